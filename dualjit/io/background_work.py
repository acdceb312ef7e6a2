"""Reading a live source and writing results. Both may block, so each has a thread of its own."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

Item = TypeVar("Item")

_POLL = 0.1  # seconds
_PENDING_WRITES = 4


def ahead(
    items: Iterable[Item], depth: int, give_up: Callable[[], bool] = lambda: False
) -> Generator[Item, None, None]:
    """`items`, made up to `depth` early. An error is raised where its item would have come."""
    ready: queue.Queue[list[Item] | Exception] = queue.Queue(depth)
    abandoned = threading.Event()

    def produce() -> None:
        try:
            for item in items:
                ready.put([item])
                if abandoned.is_set():
                    return
            ready.put([])
        except Exception as error:
            ready.put(error)

    # A daemon, so that a stream that has gone silent cannot keep the process alive.
    thread = threading.Thread(target=produce, name="dualjit-decode", daemon=True)
    thread.start()
    try:
        while not give_up():
            try:
                parcel = ready.get(timeout=_POLL)
            except queue.Empty:
                continue
            if isinstance(parcel, Exception):
                raise parcel
            if not parcel:
                return
            yield parcel[0]
    finally:
        abandoned.set()
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
        thread.join(10 * _POLL)


class Behind:
    """Runs tasks in order. After one fails, the rest are dropped and the caller gets its error."""

    def __init__(self, threaded: bool) -> None:
        self._pool = ThreadPoolExecutor(1, "dualjit-write") if threaded else None
        self._pending: deque[Future[None]] = deque()
        self._failed = False

    def submit(self, task: Callable[..., object], *arguments: Any) -> None:
        if self._pool is None:
            task(*arguments)
            return
        self._pending.append(self._pool.submit(self._attempt, task, arguments))
        while self._pending and (len(self._pending) > _PENDING_WRITES or self._pending[0].done()):
            self._pending.popleft().result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown()
        for future in self._pending:
            future.result()

    def _attempt(self, task: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        if not self._failed:
            self._failed = True
            task(*arguments)
            self._failed = False

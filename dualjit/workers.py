"""The threads beside the tracker's own, and the order in which they take on work."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count, islice
from queue import PriorityQueue
from threading import Lock
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")

_SOON, _LATER = 0, 1


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Task(Generic[Result]):
    """A call, which is made by the first thread that has time for it or needs its result."""

    def __init__(self, call: Callable[[], Result]) -> None:
        self._call: Callable[[], Result] | None = call
        self._claim = Lock()
        self.future: Future[Result] = Future()

    def attempt(self) -> None:
        """Make the call, unless another thread has begun to."""
        if self._claim.acquire(blocking=False) and (call := self._call):
            self._call = None  # or a chain of tasks would keep every result alive
            try:
                self.future.set_result(call())
            except BaseException as error:
                self.future.set_exception(error)
                if not isinstance(error, Exception):
                    raise

    def result(self) -> Result:
        self.attempt()
        return self.future.result()

    def abandon(self) -> None:
        """When this returns, the call is over or will never be made."""
        if not self._claim.acquire(blocking=False):
            self.future.exception()


def results(tasks: Iterable[Task[Result]]) -> list[Result]:
    """Help with all of `tasks` before waiting for any."""
    tasks = list(tasks)
    for task in tasks:
        task.attempt()
    return [task.result() for task in tasks]


class Workers:
    """The caller is one of the `threads`. A task may ask for the result of an earlier one."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads - 1, "dualjit") if threads > 1 else None
        self._queue: PriorityQueue[tuple[int, int, Task[Any]]] = PriorityQueue()
        self._numbers = count()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Task[Result]:
        task = Task(partial(function, *arguments))
        self._offer(task, _SOON)
        return task

    def ahead(
        self, calls: Iterable[Callable[[], Result]], depth: int, *, one_by_one: bool
    ) -> Generator[Result, None, None]:
        """The results of `calls`, made up to `depth` early when a worker has nothing else to do.

        An error is raised where its result would have come.
        """
        tasks = map(Task, calls)
        coming: deque[Task[Result]] = deque()
        try:
            while True:
                for task in islice(tasks, depth + 1 - len(coming)):
                    if one_by_one and coming:
                        coming[-1].future.add_done_callback(partial(self._offer, task, _LATER))
                    else:
                        self._offer(task, _LATER)
                    coming.append(task)
                if not coming:
                    return
                for task in coming:
                    task.attempt()
                    if one_by_one or coming[0].future.done():
                        break
                yield coming[0].result()
                coming.popleft()
        finally:
            for task in reversed(coming):
                task.abandon()

    def close(self) -> None:
        """Free the threads. Tasks then run on the caller's."""
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown()

    def _offer(self, task: Task[Any], urgency: int, *_: object) -> None:
        if pool := self._pool:
            self._queue.put((urgency, next(self._numbers), task))
            with suppress(RuntimeError):  # the pool, or Python, is shutting down
                pool.submit(lambda: self._queue.get()[2].attempt())

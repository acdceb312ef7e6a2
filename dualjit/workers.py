"""Where work goes that the tracker's own thread need not wait for."""

from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


class _AtOnce(Executor):
    def submit(self, task: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(task(*args, **kwargs))
        return future


def workers_for(threads: int) -> Executor:
    """The caller is one of the `threads`. Tasks start in order, so one may wait for an earlier."""
    return ThreadPoolExecutor(threads - 1, "dualjit") if threads > 1 else _AtOnce()

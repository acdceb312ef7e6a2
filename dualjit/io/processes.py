"""A batch on this machine, in worker processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from typing import Any

from dualjit.io.batch import POLL, Report, Task, run_task
from dualjit.workers import core_count

_stop_flag: Any = None  # in a worker process, shared with its parent


def run_here(
    tasks: Sequence[Task], threads: int | None, should_stop: Callable[[], bool]
) -> Iterator[Report]:
    """Run tasks in processes that share `threads`, and report each as it ends."""
    threads = threads or core_count()
    lanes = min(threads, len(tasks))
    context = multiprocessing.get_context("spawn")
    flag = context.RawValue("b", 0)
    waiting = list(reversed(tasks))
    running: dict[Future[Report], tuple[Task, ProcessPoolExecutor]] = {}
    idle: list[ProcessPoolExecutor] = []
    with ExitStack() as stack:

        def new_pool() -> ProcessPoolExecutor:
            # Of one process, as a pool fails all its tasks when one of its processes dies.
            return stack.enter_context(ProcessPoolExecutor(1, context, _start_worker, (flag,)))

        try:
            while waiting or running:
                while waiting and len(running) < lanes:
                    pool = idle.pop() if idle else new_pool()
                    task = waiting.pop().for_worker(threads // lanes)
                    running[pool.submit(run_task, task, _told_to_stop)] = task, pool
                done, _ = wait(running, POLL, FIRST_COMPLETED)
                flag.value = should_stop()
                for future in done:
                    task, pool = running.pop(future)
                    if isinstance(future.exception(), BrokenProcessPool):
                        yield task.cut_short("its process was killed, perhaps for lack of memory")
                    else:
                        idle.append(pool)
                        yield future.result()
        finally:
            flag.value = True


def _start_worker(flag: Any) -> None:
    global _stop_flag
    _stop_flag = flag
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent passes it on, through the flag
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Or a killed batch would leave workers that hold their folders."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _told_to_stop() -> bool:
    return bool(_stop_flag.value)

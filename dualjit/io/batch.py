"""Many sequences side by side: in processes on this machine, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import cv2
from threadpoolctl import threadpool_limits

from dualjit.errors import DualjitError, InputError, missing_extra
from dualjit.io.folder import Existing
from dualjit.io.frames import core_count
from dualjit.io.job import Hooks, Job
from dualjit.io.run import Outcome, run
from dualjit.io.sources import absolute, source_name

_POLL = 0.1  # seconds
_stop_flag: Any = None  # in a worker process, shared with its parent


class Task(NamedTuple):
    job: Job
    folder: Path
    existing: Existing = "continue"
    video: bool = False


class Report(NamedTuple):
    """How a task ended. With an error, the outcome holds only its folder."""

    outcome: Outcome
    error: str | None = None
    notices: tuple[tuple[int, str], ...] = ()  # each with its logging level


def folder_names(sources: Sequence[str]) -> list[str]:
    """A name for each source's result: its own, or where two share it, more of its path."""
    names = [source_name(source) for source in sources]
    parts = [absolute(source).parts[1:] for source in sources]
    for depth in range(2, max(map(len, parts)) + 2):
        counts = Counter(name.casefold() for name in names)
        if len(counts) == len(names):
            return names
        names = [
            name if counts[name.casefold()] == 1 else "-".join(path[-depth:])
            for name, path in zip(names, parts, strict=True)
        ]
    raise InputError(f"two sources would share the result {counts.most_common(1)[0][0]}")


def use_one_library_thread() -> None:
    """For whoever owns the process: leave the cores to the tracker's own threads."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def run_task(task: Task, should_stop: Callable[[], bool]) -> Report:
    """Run one task in a worker. Whatever goes wrong is reported, so that the batch carries on."""
    notices: list[tuple[int, str]] = []
    hooks = Hooks(notify=lambda level, line: notices.append((level, line)), should_stop=should_stop)
    outcome, problem = Outcome(task.folder, finished=False), None
    try:
        use_one_library_thread()
        if not should_stop():
            outcome = run(
                task.job, task.folder, existing=task.existing, video=task.video, hooks=hooks
            )
    except Exception as error:
        problem = str(error) if isinstance(error, DualjitError) else repr(error)
    return Report(outcome, problem, tuple(notices))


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
        try:
            while waiting or running:
                while waiting and len(running) < lanes:
                    # A pool for each process, as a pool fails all its tasks when one process dies.
                    pool = (
                        idle.pop()
                        if idle
                        else stack.enter_context(
                            ProcessPoolExecutor(1, context, _start_worker, (flag,))
                        )
                    )
                    task = _for_worker(waiting.pop(), threads // lanes)
                    running[pool.submit(run_task, task, _told_to_stop)] = task, pool
                done, _ = wait(running, _POLL, FIRST_COMPLETED)
                flag.value = should_stop()
                for future in done:
                    task, pool = running.pop(future)
                    if isinstance(future.exception(), BrokenProcessPool):
                        yield _failed(task, "its process was killed, perhaps for lack of memory")
                    else:
                        idle.append(pool)
                        yield future.result()
        finally:
            flag.value = True


def run_on_cluster(
    tasks: Sequence[Task], address: str, should_stop: Callable[[], bool]
) -> Iterator[Report]:
    """Run tasks on Dask workers that see the same files. A lost worker's task moves to another."""
    try:
        import distributed
    except ImportError:
        raise missing_extra("--scheduler", "cluster") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        name = f"dualjit-stop-{uuid4()}"
        stop = distributed.Event(name, client)
        running = {
            client.submit(
                _run_on_worker, _for_worker(task, task.job.threads or 1), name, pure=False
            ): task
            for task in tasks
        }
        while running:
            if should_stop():
                stop.set()
            if should_stop() and not client.nthreads():  # no worker is left to answer
                yield from (Report(Outcome(task.folder, False)) for task in running.values())
                return
            for future in [future for future in running if future.done()]:
                task = running.pop(future)
                try:
                    yield future.result()
                except Exception as error:
                    yield _failed(task, f"the cluster could not run it: {error!r}")
                future.release()
            time.sleep(_POLL)


def _run_on_worker(task: Task, stop_name: str) -> Report:
    import distributed

    return run_task(task, distributed.Event(stop_name, distributed.get_client()).is_set)


def _for_worker(task: Task, threads: int) -> Task:
    """A worker may have another working directory."""
    job = replace(task.job.located(), threads=threads)
    return task._replace(job=job, folder=absolute(task.folder))


def _failed(task: Task, problem: str) -> Report:
    return Report(Outcome(task.folder, finished=False), problem)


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

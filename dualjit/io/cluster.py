"""A batch on a Dask cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from uuid import uuid4

from dualjit.errors import InputError, missing_extra
from dualjit.io.batch import POLL, Report, Task, run_task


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
                _run_on_worker, task.for_worker(task.job.threads or 1), name, pure=False
            ): task
            for task in tasks
        }
        while running:
            if should_stop():
                stop.set()
            if should_stop() and not client.nthreads():  # no worker is left to answer
                yield from (task.cut_short() for task in running.values())
                return
            for future in [future for future in running if future.done()]:
                task = running.pop(future)
                try:
                    yield future.result()
                except Exception as error:
                    yield task.cut_short(f"the cluster could not run it: {error!r}")
                future.release()
            time.sleep(POLL)


def _run_on_worker(task: Task, stop_name: str) -> Report:
    import distributed

    return run_task(task, distributed.Event(stop_name, distributed.get_client()).is_set)

"""Many sequences as tasks, which `processes.py` or `cluster.py` runs side by side."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
from threadpoolctl import threadpool_limits

from dualjit.errors import DualjitError, InputError
from dualjit.io.folder import Existing
from dualjit.io.job import Hooks, Job
from dualjit.io.run import Outcome, run
from dualjit.io.sources import absolute, source_name

POLL = 0.1  # seconds between two looks at whether to stop


class Task(NamedTuple):
    """A job, and where and how its result is written."""

    job: Job
    folder: Path
    existing: Existing = "continue"
    video: bool = False

    def run(self, hooks: Hooks) -> Outcome:
        """For whoever owns the process, as it limits the libraries' threads."""
        use_one_library_thread()
        return run(self.job, self.folder, existing=self.existing, video=self.video, hooks=hooks)

    def for_each(self, sources: Sequence[str]) -> list["Task"]:
        """The same task for each of `sources`, with a result folder inside this one's."""
        sources = list(dict.fromkeys(str(absolute(source)) for source in sources))
        return [
            self._replace(job=replace(self.job, source=source), folder=self.folder / name)
            for source, name in zip(sources, folder_names(sources), strict=True)
        ]

    def for_worker(self, threads: int) -> "Task":
        """With absolute paths, as a worker may have another working directory."""
        job = replace(self.job.located(), threads=threads)
        return self._replace(job=job, folder=absolute(self.folder))

    def cut_short(self, error: str | None = None) -> "Report":
        return Report(Outcome(self.folder, finished=False), error)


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
        if not should_stop():
            outcome = task.run(hooks)
    except Exception as error:
        problem = str(error) if isinstance(error, DualjitError) else repr(error)
    return Report(outcome, problem, tuple(notices))

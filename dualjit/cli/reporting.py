"""What a person sees of a run, and how they stop it."""

import logging
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer
from rich import progress as bars
from rich.console import Console

from dualjit.io.batch import Report
from dualjit.io.job import Hooks, Progress
from dualjit.io.run import Outcome

INTERRUPTED = 130


@contextmanager
def console_hooks(quiet: bool = False, unit: str = "frames") -> Iterator[Hooks]:
    """Notices and a progress bar on standard error, and Ctrl-C as a request to stop."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    bar = bars.Progress(
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn(unit),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=quiet or not console.is_terminal,
    )
    task = bar.add_task("Starting", total=None)

    def notify(level: int, line: str) -> None:
        if level >= logging.WARNING or not quiet:
            console.print(line)

    def advance(progress: Progress) -> None:
        title = "Tracking" if progress.direction == "forward" else "Tracking backwards"
        if bar.tasks[0].description != title:
            bar.reset(task, description=title, total=progress.total, completed=progress.done)
        bar.update(task, completed=progress.done)

    with _stop_on_signal() as stop:
        if not bar.disable:
            bar.start()
        try:
            yield Hooks(notify, advance, stop.is_set)
        finally:
            if not bar.disable:
                bar.stop()


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM sets the event. A second one has its usual effect."""
    stop = threading.Event()
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def request(*_: object) -> None:
        stop.set()
        restore()

    for number in before:
        signal.signal(number, request)
    try:
        yield stop
    finally:
        restore()


def summary(outcome: Outcome) -> str:
    if not outcome.finished:
        return f"Stopped. Continue {outcome.folder} with --resume"
    if not outcome.seconds:
        return f"Already finished: {outcome.folder}"
    return (
        f"Tracked {_count(outcome.targets, 'target')} through {_count(outcome.frames, 'frame')} in "
        f"{outcome.seconds:.1f} s ({outcome.frames / outcome.seconds:.1f} fps): {outcome.folder}"
    )


def follow_batch(reports: Iterable[Report], total: int, hooks: Hooks) -> tuple[str, int]:
    """Tell of each sequence as it ends. Gives the closing summary and the exit status."""
    failed, ended = [], {"tracked": 0, "already finished": 0, "stopped": 0}
    hooks.progress(Progress(0, total))
    for done, (outcome, error, notices) in enumerate(reports, 1):
        name = outcome.folder.name
        for level, line in notices:
            hooks.notify(level, f"{name}: {line}")
        if error:
            failed.append(name)
            hooks.notify(logging.ERROR, f"{name}: Error: {error}")
        else:
            hooks.tell(f"{name}: {summary(outcome)}")
            kind = "tracked" if outcome.seconds else "already finished"
            ended[kind if outcome.finished else "stopped"] += 1
        hooks.progress(Progress(done, total))
    parts = [f"{count} {kind}" for kind, count in ended.items() if count]
    if failed:
        parts.append(f"{len(failed)} failed ({', '.join(failed)})")
    status = 2 if failed else INTERRUPTED if ended["stopped"] else 0
    return f"{_count(total, 'sequence')}: {', '.join(parts)}", status


def finish(line: str, status: int, quiet: bool) -> None:
    if status or not quiet:
        typer.echo(line, err=bool(status))
    raise typer.Exit(status)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

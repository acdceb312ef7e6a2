"""`dualjit track`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from dualjit.cli.options import frame_range
from dualjit.errors import InputError

if TYPE_CHECKING:
    from dualjit.io.batch import Task

# Not imported from config.py, which would make --help wait for Pydantic.
Mode = Literal["joint", "track", "seg"]
Preset = Literal["default", "paper"]


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def _value(metavar: str, text: str, *names: str, **rules: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False, **rules)


def track(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A sequence folder, a folder of images, a video, a camera's number, a stream's "
            "address, or a folder of sequences.",
        ),
    ],
    output: Annotated[
        Path | None,
        _value("DIR", "The result folder, or the parent of several [runs/NAME].", "-o", "--output"),
    ] = None,
    init: Annotated[
        Path | None, _value("PATH", "Keyframes: MOT rows, CSV, a label PNG or a folder of them.")
    ] = None,
    first_only: Annotated[bool, _flag("--first-only", "Use only each id's first box.")] = False,
    end_at_last_box: Annotated[
        bool, _flag("--end-at-last-box", "End each target at its last box.")
    ] = False,
    backward: Annotated[
        bool, _flag("--backward", "Also track each target back from its first box.")
    ] = False,
    detections: Annotated[Path | None, _value("FILE", "Detections: MOT rows or CSV.")] = None,
    detector: Annotated[str | None, _value("NAME", "motion, or hf:MODEL.")] = None,
    classes: Annotated[
        list[str] | None, _value("A,B", "Keep only detections with these labels.")
    ] = None,
    count: Annotated[
        int | None, _value("N", "There are this many targets, and none comes or goes.", min=1)
    ] = None,
    reidentify: Annotated[
        bool, _flag("--reidentify", "Give a target that left and returns its old id.")
    ] = False,
    roi: Annotated[Path | None, _value("MASK", "An image, white where to track.")] = None,
    background: Annotated[Path | None, _value("IMAGE", "The empty scene.")] = None,
    mode: Annotated[
        Mode | None, typer.Option(help="Boxes and masks together, boxes alone, or masks alone.")
    ] = None,
    preset: Annotated[Preset, typer.Option(help="The settings to start from.")] = "default",
    config: Annotated[Path | None, _value("FILE.toml", "Settings on top of the preset.")] = None,
    frames: Annotated[str | None, _value("A:B", "Only these frames: from 1, inclusive.")] = None,
    fps: Annotated[float | None, _value("F", "The frame rate [the source's, else 25].")] = None,
    zero_based: Annotated[
        bool, _flag("--zero-based", "--init and --detections count frames from 0.")
    ] = False,
    threads: Annotated[int | None, _value("N", "Threads in all [one a core].", min=1)] = None,
    video: Annotated[bool, _flag("--video", "Also write overlay.mp4.")] = False,
    resume: Annotated[bool, _flag("--resume", "Continue the result that is there.")] = False,
    overwrite: Annotated[bool, _flag("--overwrite", "Replace the result that is there.")] = False,
    scheduler: Annotated[str | None, _value("ADDRESS", "Run on this Dask cluster.")] = None,
    quiet: Annotated[bool, _flag("--quiet", "Print only warnings and errors.")] = False,
) -> None:
    """Follow objects through a video, and write their boxes, masks and ids.

    With no --init, --detections or --detector, it starts from the folder's init.txt, else its
    det/det.txt, else the motion detector.
    """
    from dualjit.io.batch import Task
    from dualjit.io.folder import Existing
    from dualjit.io.job import Job
    from dualjit.io.settings import read_config
    from dualjit.io.sources import find_sequences, is_live, source_name

    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")
    if quiet:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    settings = {"mode": mode, "count": count, "reidentify": reidentify}
    start, stop = frame_range(frames)
    job = Job(
        sources[0],
        init=init,
        first_only=first_only,
        end_at_last_box=end_at_last_box,
        backward=backward,
        detections=detections,
        detector=detector,
        classes=[n.strip() for names in classes or [] for n in names.split(",") if n.strip()],
        roi=roi,
        background=background,
        config=read_config(config, preset, **{k: v for k, v in settings.items() if v}),
        start=start,
        stop=stop,
        fps=fps,
        zero_based=zero_based,
        threads=threads,
    )
    found = [source for name in sources for source in find_sequences(name)]
    alone = len(sources) == 1 and found == sources
    folder = output or Path("runs", source_name(sources[0]) if alone else "")
    unasked: Existing = "refuse" if alone and not scheduler else "continue"
    task = Task(job, folder, "overwrite" if overwrite else "resume" if resume else unasked, video)
    if alone and not scheduler:
        _run_one(task, quiet)
    elif any(map(is_live, found)):
        raise InputError("a camera or a stream cannot be part of a batch. Give it its own command")
    else:
        _run_batch([task] if alone else task.for_each(found), scheduler, quiet)


def _run_one(task: "Task", quiet: bool) -> None:
    from dualjit.cli.reporting import INTERRUPTED, console_hooks, finish, summary

    with console_hooks(quiet) as hooks:
        outcome = task.run(hooks)
    finish(summary(outcome), 0 if outcome.finished else INTERRUPTED, quiet)


def _run_batch(tasks: list["Task"], scheduler: str | None, quiet: bool) -> None:
    from dualjit.cli.reporting import console_hooks, finish, follow_batch
    from dualjit.io.cluster import run_on_cluster
    from dualjit.io.processes import run_here

    with console_hooks(quiet, "sequences") as hooks:
        if scheduler:
            reports = run_on_cluster(tasks, scheduler, hooks.should_stop)
        else:
            reports = run_here(tasks, tasks[0].job.threads, hooks.should_stop)
        line, status = follow_batch(reports, len(tasks), hooks)
    finish(line, status, quiet)

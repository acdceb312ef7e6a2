"""`dualjit track`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dualjit.cli.options import frame_range
from dualjit.errors import InputError

if TYPE_CHECKING:
    from dualjit.io.job import Job


class Mode(StrEnum):
    joint = "joint"
    track = "track"
    seg = "seg"


class Preset(StrEnum):
    default = "default"
    paper = "paper"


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
    preset: Annotated[Preset, typer.Option(help="The settings to start from.")] = Preset.default,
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
    from dualjit.io.job import Job
    from dualjit.io.settings import read_config

    if resume and overwrite:
        raise InputError("give --resume or --overwrite, not both")
    if quiet:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    settings = {"mode": mode and mode.value, "count": count, "reidentify": reidentify}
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
        config=read_config(config, preset.value, **{k: v for k, v in settings.items() if v}),
        start=start,
        stop=stop,
        fps=fps,
        zero_based=zero_based,
        threads=threads,
    )
    existing = "overwrite" if overwrite else "resume" if resume else None
    _run(job, sources, output, existing, video, scheduler, quiet)


def _run(
    job: "Job",
    named: list[str],
    output: Path | None,
    existing: Any,
    video: bool,
    scheduler: str | None,
    quiet: bool,
) -> None:
    from dataclasses import replace

    from dualjit.cli.reporting import INTERRUPTED, console_hooks, finish, follow_batch, summary
    from dualjit.io import batch
    from dualjit.io.run import run
    from dualjit.io.sources import absolute, find_sequences, is_live, source_name

    sources = [source for name in named for source in find_sequences(name)]
    alone = len(named) == 1 and sources == named
    folder = output or Path("runs", source_name(sources[0]) if alone else "")
    if alone and not scheduler:
        batch.use_one_library_thread()
        with console_hooks(quiet) as hooks:
            outcome = run(job, folder, existing=existing or "refuse", video=video, hooks=hooks)
        finish(summary(outcome), 0 if outcome.finished else INTERRUPTED, quiet)

    if any(map(is_live, sources)):
        raise InputError("a camera or a stream cannot be part of a batch. Give it its own command")
    sources = list(dict.fromkeys(str(absolute(source)) for source in sources))
    folders = [folder] if alone else [folder / name for name in batch.folder_names(sources)]
    tasks = [
        batch.Task(replace(job, source=source), folder, existing or "continue", video)
        for source, folder in zip(sources, folders, strict=True)
    ]
    with console_hooks(quiet, "sequences") as hooks:
        if scheduler:
            reports = batch.run_on_cluster(tasks, scheduler, hooks.should_stop)
        else:
            reports = batch.run_here(tasks, job.threads, hooks.should_stop)
        line, status = follow_batch(reports, len(tasks), hooks)
    finish(line, status, quiet)

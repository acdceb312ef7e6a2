"""Who may write a result folder: one run at a time, and never over somebody's work."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from dualjit.errors import InputError
from dualjit.io.results import RUN, RunInfo, result_files

Existing = Literal["refuse", "continue", "resume", "overwrite"]
"""What to do about a result that is already there. Only "resume" accepts changed keyframes."""

LOCK = ".lock"
_CHANGEABLE = ("keyframes", "frames in source")
_DIGESTS = ("first image", "detections", "roi", "background", "keyframes")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system lets go of it when the process ends, however it does."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / LOCK, timeout=0.5)
        lock.acquire()
    except Timeout:
        raise InputError(f"another run is writing {folder}. Wait, or choose another -o") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}. Choose another -o") from None
    try:
        yield
    finally:
        lock.release()


def earlier_run(folder: Path, wanted: RunInfo, existing: Existing) -> RunInfo | None:
    """The run in `folder` that `wanted` continues, or None if it is to start afresh."""
    files = [path for path in result_files(folder) if not path.name.startswith(".")]
    if not files:
        return None
    _protect_inputs(files, wanted)
    try:
        stored = RunInfo.load(folder)
    except InputError:
        names = ", ".join(path.name for path in files)
        raise InputError(
            f"{folder} holds {names}, but no {RUN} that shows them to be this dualjit's. They are "
            "never replaced: move them, or choose another -o"
        ) from None
    if existing == "overwrite":
        return None
    if existing == "refuse":
        raise InputError(
            f"{folder} already holds {'a' if stored.finished else 'an unfinished'} result. "
            "Continue it with --resume, replace it with --overwrite, or choose another -o"
        )
    # A setting that is newer than the stored run cannot have changed.
    old, new = wanted.settings | _facts(stored), _facts(wanted)
    changed = [name for name in new if old.get(name) != new[name]]
    refused = [name for name in changed if name not in _CHANGEABLE]
    if refused or (changed and existing == "continue"):
        differences = "; ".join(_difference(n, old.get(n), new[n]) for n in refused or changed)
        cure = "Use the same source and options" if refused else "Update it with --resume"
        raise InputError(
            f"cannot continue {folder}: {differences}. {cure}, or start again with --overwrite"
        )
    return stored


def _protect_inputs(files: list[Path], wanted: RunInfo) -> None:
    """People mend tracks.txt by hand, and give it back as keyframes."""
    for path in map(Path, [wanted.source, *wanted.inputs.get("files", {}).values()]):
        if path.is_file() and any(map(path.samefile, files)):
            raise InputError(
                f"{path} is an input of this run, which would replace it. Give a copy of it, or "
                "choose another -o"
            )


def _facts(info: RunInfo) -> dict[str, Any]:
    return {
        "source": info.source,
        "frame size": f"{info.shape[1]}x{info.shape[0]}",
        "fps": info.fps,
        "frames": f"{info.start + 1}:{info.stop or ''}",
        **info.settings,
        **{name: value for name, value in info.inputs.items() if name != "files"},
    }


def _difference(name: str, old: Any, new: Any) -> str:
    if name not in _DIGESTS:
        return f"{name} was {old} and is now {new}"
    if old is None or new is None:
        return f"it was tracked {'without' if old is None else 'with'} --{name}"
    return f"the {name} changed"

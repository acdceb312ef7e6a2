"""The result folder: its files, the record of the run, and the writer."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from itertools import starmap
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, ValidationError

from dualjit import __version__
from dualjit.errors import InputError
from dualjit.io import rle
from dualjit.io.atomic import partial_path, replacing
from dualjit.records import FrameResult

FORMAT = 1

RUN = "run.json"
TRACKS = "tracks.txt"
MASKS = "masks.txt"
FRAMES = "frames.jsonl"
OVERLAY = "overlay.mp4"

_MOTS_CLASSES = {"car": 1, "pedestrian": 2, "person": 2}
_OTHER_CLASS = 3


def appended_files(masks: bool) -> list[str]:
    # A frame counts once its line is in FRAMES, so that file is cut first and written last.
    return [FRAMES, TRACKS, MASKS] if masks else [FRAMES, TRACKS]


def result_files(folder: Path) -> list[Path]:
    """The files of a result that exist in `folder`, with any that a crash left half written."""
    paths = [folder / name for name in (TRACKS, MASKS, FRAMES, OVERLAY, RUN)]
    return [path for path in [*map(partial_path, paths), *paths] if path.is_file()]


def mots_class(label: str | None) -> int:
    """MOTS knows cars and pedestrians. No label means a pedestrian; the rest share one class."""
    return _MOTS_CLASSES.get((label or "pedestrian").casefold(), _OTHER_CLASS)


class RunInfo(BaseModel):
    """The content of `run.json`."""

    format: int = FORMAT
    version: str = __version__
    source: str  # an absolute path, or a camera or stream without its password
    fps: PositiveFloat
    shape: tuple[PositiveInt, PositiveInt]  # height, width
    start: int = 0  # the frames asked for, as in a slice: from 0, and `stop` is left out
    stop: int | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    inputs: dict[str, Any] = Field(default_factory=dict)
    finished: bool = False
    timings: dict[str, float] = Field(default_factory=dict)
    iterations: list[int] = Field(default_factory=list)  # of each segment

    def save(self, folder: Path) -> None:
        # Not model_dump_json, which fails on a file name that is not valid Unicode.
        with replacing(folder / RUN) as path:
            path.write_bytes(json.dumps(self.model_dump(), indent=2).encode() + b"\n")

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / RUN
        if not path.is_file():
            raise InputError(f"{folder} has no {RUN}: name a folder that `dualjit track` wrote")
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] <= FORMAT:
                return cls.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(
                f"{path} is damaged ({problem['loc'][0]}: {problem['msg']}): track again"
            ) from None
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{path} is damaged, or is not dualjit's: track again") from None
        raise InputError(f"{path} has format {fields['format']}, above {FORMAT}: upgrade dualjit")


def box_row(frame: int, target: int, box: list[float]) -> str:
    """The first six columns of a MOT row, in which frames and pixels count from 1."""
    left, top, right, bottom = box
    return (
        f"{frame + 1},{target},{left + 1:.2f},{top + 1:.2f},{right - left:.2f},{bottom - top:.2f}"
    )


class ResultWriter:
    """Appends frames, in order, to the files of a result folder.

    Without `sizes` the files start empty. With those of an earlier `sizes()` call, they are cut
    back to that moment and continued. `masks=False` leaves out the mask file.
    """

    def __init__(
        self, folder: Path, *, masks: bool = True, sizes: Mapping[str, int] | None = None
    ) -> None:
        names = appended_files(masks)
        sizes = sizes or dict.fromkeys(names, 0)
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._files = {name: stack.enter_context((folder / name).open("ab")) for name in names}
            for name, file in self._files.items():
                if file.tell() < sizes[name]:
                    raise InputError(
                        f"{folder / name} is shorter than when it was written: "
                        "track again with --overwrite"
                    )
            for name, file in self._files.items():
                file.truncate(sizes[name])
                file.seek(sizes[name])
            self._stack = stack.pop_all()

    def write(self, results: Sequence[FrameResult], times: Sequence[float]) -> None:
        """Append `results`, whose frames are shown at `times`, in seconds into the source."""
        if MASKS in self._files:
            self._append(MASKS, map(_mask_rows, results))
        self._append(TRACKS, map(_track_rows, results))
        self._append(FRAMES, starmap(_frame_row, zip(results, times, strict=True)))

    def sizes(self) -> dict[str, int]:
        """Force the files to disk, and give the length of each."""
        for file in self._files.values():
            os.fsync(file.fileno())
        return {name: file.tell() for name, file in self._files.items()}

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _append(self, name: str, rows: Iterable[str]) -> None:
        self._files[name].write("".join(rows).encode("ascii"))
        self._files[name].flush()


def _track_rows(result: FrameResult) -> str:
    rows = zip(result.ids.tolist(), result.boxes.tolist(), result.confidence.tolist(), strict=True)
    return "".join(
        f"{box_row(result.frame, target, box)},{confidence:.3f},-1,-1,-1\n"
        for target, box, confidence in rows
    )


def _mask_rows(result: FrameResult) -> str:
    height, width = result.shape
    return "".join(
        f"{result.frame + 1} {target} {mots_class(label)} {height} {width} "
        f"{rle.encode(mask, result.shape)}\n"
        for target, label, mask in zip(result.ids.tolist(), result.names, result.masks, strict=True)
        if mask is not None
    )


def _frame_row(result: FrameResult, time: float) -> str:
    ids = result.ids.tolist()
    row = {
        "frame": result.frame + 1,
        "time": round(float(time), 6),
        "visibility": {
            i: round(v, 3) for i, v in zip(ids, result.visibility.tolist(), strict=True)
        },
        "labels": {i: name for i, name in zip(ids, result.names, strict=True) if name is not None},
    }
    return json.dumps(row, separators=(",", ":")) + "\n"

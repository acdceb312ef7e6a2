"""Reading a result folder, a frame at a time."""

import json
import math
from collections.abc import Callable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dualjit.errors import InputError
from dualjit.io import rle
from dualjit.io.frame_rows import FrameRows
from dualjit.io.frames import size_text
from dualjit.io.results import FRAMES, MASKS, TRACKS, RunInfo
from dualjit.io.sources import Location, Source, is_live, open_source
from dualjit.limits import MAX_ID
from dualjit.records import FrameResult, Mask


class Track(NamedTuple):
    """One target in the N frames that hold it."""

    id: int
    label: str | None
    frames: np.ndarray  # (N,)
    boxes: np.ndarray  # (N, 4) xyxy
    confidence: np.ndarray  # (N,)
    visibility: np.ndarray  # (N,)


class SavedResult:
    """A result folder as it was when opened: `result[frame]`, `result.track(id)`, or a loop.

    Frames keep the source's numbers, from 0. Only an index is held; rows are read on demand. An
    unfinished result (see `info.finished`) has the frames that were written whole.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.info = RunInfo.load(folder)
        whole = self.info.finished
        self._notes = FrameRows(folder / FRAMES, _notes_frame, _parse_notes, whole)
        self._boxes = FrameRows(folder / TRACKS, _leading_frame(b","), _parse_box, whole)
        self._masks = FrameRows(folder / MASKS, _leading_frame(b" "), self._parse_mask, whole)
        self.refresh()

    def refresh(self) -> None:
        """Take in the frames that a run has appended since. After a resume, load again instead."""
        for rows in (self._notes, self._boxes, self._masks):
            rows.may_have_grown = True
        for summary in ("names", "_rows_by_id"):
            vars(self).pop(summary, None)
        self.has_masks = self._masks.path.is_file()
        written = self._notes.index or [self.info.start, self.info.start - 1]
        self.frames = range(next(iter(written)), next(reversed(written)) + 1)
        if len(self.frames) != len(self._notes.index):
            raise InputError(f"{self.folder / FRAMES} lacks some frames: track again")

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[FrameResult]:
        return map(self.read, self.frames)

    def __getitem__(self, frame: int) -> FrameResult:
        return self.read(frame)

    def read(self, frame: int, *, masks: bool = True) -> FrameResult:
        """The targets of `frame`. It is quicker with `masks=False`, which gives None for each."""
        notes = self._notes_of(frame)
        rows = sorted(self._boxes.read(frame))
        ids = [target for target, _ in rows]
        values = np.array([row for _, row in rows]).reshape(-1, 5)
        found = dict(self._masks.read(frame)) if masks and self.has_masks else {}
        return FrameResult(
            frame=frame,
            shape=self.info.shape,
            ids=np.array(ids, np.int64),
            boxes=values[:, :4],
            confidence=values[:, 4],
            visibility=np.array([notes.visibility.get(target, 1.0) for target in ids]),
            masks=tuple(map(found.get, ids)),
            names=tuple(map(notes.labels.get, ids)),
        )

    def time(self, frame: int) -> float:
        """When `frame` is shown, in seconds from the start of the source."""
        return self._notes_of(frame).time

    def open_source(self, location: Location | None = None) -> Source:
        """The frames that were tracked. Give their `location` if they have moved."""
        location = location or self.info.source
        if is_live(location):
            raise InputError(f"{self.folder} is from a camera or stream, whose frames are gone")
        if not Path(str(location)).exists():
            raise InputError(f"the source {location} is not there. Name its place with --source")
        source = open_source(location, self.info.fps)
        if source.shape != self.info.shape or (source.length or 0) < self.frames.stop:
            source.close()
            raise InputError(
                f"{location} has {source.length} frames of {size_text(source.shape)}, but "
                f"{self.folder} needs {self.frames.stop} of {size_text(self.info.shape)}. "
                "Name the source that was tracked with --source"
            )
        return source

    @property
    def notices(self) -> list[str]:
        """What whoever passes this result on should tell the user."""
        if self.info.finished:
            return []
        return [f"{self.folder} is unfinished: it has {len(self)} frames. --resume continues it"]

    @cached_property
    def names(self) -> dict[int, str | None]:
        """Every id, in order, with the last label that it had."""
        names: dict[int, str | None] = {}
        for frame in self.frames:
            result = self.read(frame, masks=False)
            names.update(zip(result.ids.tolist(), result.names, strict=True))
        return dict(sorted(names.items()))

    @property
    def ids(self) -> list[int]:
        return list(self.names)

    def track(self, target: int) -> Track:
        """The boxes of the id `target`. Its masks are in `result[frame]`."""
        if target not in self.names:
            raise KeyError(f"{self.folder} has no target {target}")
        rows = np.concatenate(self._rows_by_id[target]).reshape(-1, 7)
        frames = rows[:, 0].astype(np.int64)
        return Track(target, self.names[target], frames, rows[:, 1:5], rows[:, 5], rows[:, 6])

    @cached_property
    def _rows_by_id(self) -> dict[int, list[np.ndarray]]:
        by_id: dict[int, list[np.ndarray]] = {}
        for frame in self.frames:
            result = self.read(frame, masks=False)
            columns = [frame] * len(result.ids), result.boxes, result.confidence, result.visibility
            for target, row in zip(result.ids.tolist(), np.column_stack(columns), strict=True):
                by_id.setdefault(target, []).append(row)
        return by_id

    def _notes_of(self, frame: int) -> "_Notes":
        if frame not in self._notes.index:
            raise IndexError(f"frame {frame} is not in {self.folder}, which has {self.frames}")
        return self._notes.read(frame)[0]

    def _parse_mask(self, line: bytes) -> tuple[int, Mask | None]:
        _, target, _, height, width, code = line.decode().split()
        if (int(height), int(width)) != self.info.shape:
            raise ValueError("the mask is not the size of the frames")
        return int(target), rle.decode(code, self.info.shape)


def load(folder: str | PathLike[str]) -> SavedResult:
    """Open a result folder that `dualjit track` wrote, finished or not."""
    return SavedResult(Path(folder))


class _Notes(NamedTuple):
    time: float
    visibility: dict[int, float]
    labels: dict[int, str]


def _leading_frame(separator: bytes) -> Callable[[bytes], int]:
    return lambda line: int(line.partition(separator)[0])


def _notes_frame(line: bytes) -> int:
    return int(json.loads(line)["frame"])


def _parse_notes(line: bytes) -> _Notes:
    row = json.loads(line)
    return _Notes(
        _finite(row["time"]),
        {int(target): _finite(share) for target, share in row["visibility"].items()},
        {int(target): str(label) for target, label in row["labels"].items()},
    )


def _parse_box(line: bytes) -> tuple[int, tuple[float, ...]]:
    _, target, *values = line.split(b",")
    left, top, width, height, confidence = map(_finite, values[:5])
    if not 0 <= int(target) <= MAX_ID:
        raise ValueError(f"an id must be from 0 to {MAX_ID}")
    return int(target), (left - 1, top - 1, left - 1 + width, top - 1 + height, confidence)


def _finite(value: bytes | float) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(f"{number} is not a finite number")
    return number

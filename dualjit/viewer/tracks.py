"""The result as it grows and is redone. While it is redone, the old boxes stand in."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dualjit import boxes
from dualjit.errors import InputError
from dualjit.io.saved import SavedResult, load
from dualjit.records import FrameResult, Keyframe, Mask
from dualjit.viewer.plan import Entry

HIDDEN_BELOW = 0.25  # visibility


class Place(NamedTuple):
    """One target in one frame."""

    box: tuple[float, float, float, float]
    confidence: float
    visibility: float


class Life(NamedTuple):
    """One target in the N frames that hold it."""

    frames: np.ndarray
    boxes: np.ndarray
    confidence: np.ndarray
    visibility: np.ndarray


class Tracks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._saved: SavedResult | None = None
        self._rows: dict[int, np.ndarray] = {}  # by frame: id, frame, box, confidence, visibility
        self._lives: dict[int, Life] | None = None
        self.names: dict[int, str | None] = {}

    @property
    def written(self) -> range:
        return self._saved.frames if self._saved else range(0)

    def reload(self) -> None:
        self._saved = load(self._folder)
        self._take(self._saved, self._saved.frames)

    def extend(self) -> None:
        """Read what the run that was under way at `reload` has added."""
        if self._saved is not None:
            known = len(self._saved)
            self._saved.refresh()
            self._take(self._saved, self._saved.frames[known:])

    def forget_unwritten(self) -> None:
        self._rows = {frame: self._rows[frame] for frame in self.written}
        self._lives = None

    def _take(self, saved: SavedResult, frames: range) -> None:
        for frame in frames:
            result = saved.read(frame, masks=False)
            columns = result.boxes, result.confidence, result.visibility
            self._rows[frame] = np.column_stack([result.ids, [frame] * len(result.ids), *columns])
            self.names.update(zip(result.ids.tolist(), result.names, strict=True))
        self._lives = None

    @property
    def lives(self) -> dict[int, Life]:
        if self._lives is None:
            rows = np.concatenate([np.empty((0, 8)), *self._rows.values()])
            rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
            ids, starts = np.unique(rows[:, 0], return_index=True)
            self._lives = {
                int(target): Life(own[:, 1].astype(int), own[:, 2:6], own[:, 6], own[:, 7])
                for target, own in zip(ids, np.split(rows, starts)[1:], strict=True)
            }
        return self._lives

    def at(self, frame: int) -> dict[int, Place]:
        rows = self._rows[frame].tolist() if frame in self._rows else []
        return {
            int(target): Place(tuple(box), confidence, visibility)
            for target, _, *box, confidence, visibility in rows
        }

    def masks(self, frame: int) -> dict[int, Mask | None]:
        result: FrameResult | None = None
        if self._saved and frame in self.written:
            with suppress(InputError, OSError):  # a run has just cut the files back
                result = self._saved[frame]
        return dict(zip(result.ids.tolist(), result.masks, strict=True)) if result else {}

    def trail(self, target: int, frames: range) -> list[list[float]]:
        rows = (row for frame in frames for row in self._rows.get(frame, ()) if row[0] == target)
        return [boxes.centre(row[2:6]).round(1).tolist() for row in rows]

    def keyframe(self, target: int, frame: int) -> Keyframe | None:
        """The keyframe that would hold `target` where it is in `frame`."""
        if (place := self.at(frame).get(target)) is None:
            return None
        hidden = place.visibility < HIDDEN_BELOW
        return Keyframe(
            target, place.box, "hidden" if hidden else "visible", self.names.get(target)
        )

    def entries_and_exits(self, target: int, stop: int) -> Iterator[Entry]:
        """Keyframes for where `target` comes and goes, in a video that ends before `stop`."""
        frames = self.lives[target].frames
        for stay in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1):
            first, gone = int(stay[0]), int(stay[-1]) + 1
            if keyframe := self.keyframe(target, first):
                yield first, keyframe
            if gone < stop:
                yield gone, Keyframe(target, None, "end")

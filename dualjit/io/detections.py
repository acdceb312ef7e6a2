"""Detection files: MOT rows or CSV, in any order."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dualjit.errors import InputError
from dualjit.io.box_rows import read_box_rows
from dualjit.records import Detections


class DetectionFile:
    """The detections of a file, checked against frames of `shape` and a source of `length`."""

    def __init__(
        self,
        path: Path | str,
        shape: tuple[int, int],
        length: int | None = None,
        *,
        zero_based: bool = False,
        classes: Sequence[str] = (),
    ) -> None:
        rows = read_box_rows(path)
        frames = rows.frames(zero_based)
        rows.check_length(frames, length)
        boxes, scores = rows.boxes_in(shape).round(4) + 0.0, rows.numbers("score", 1)
        labels = np.array(rows.labels(), object)
        # Best first within a frame, and ties by place, so the order of the rows has no effect.
        order = np.lexsort((*boxes.T, -scores, frames))
        if classes:
            order = order[_of_classes(path, labels, classes)[order]]
        self._frames, self._boxes = frames[order], boxes[order]
        self._scores, self._labels = scores[order], labels[order]
        self._seen = np.unique(frames)  # of any class
        self._stride = int(np.diff(self._seen).min()) if len(self._seen) > 1 else 1

    def at(self, frame: int) -> Detections | None:
        """A frame's detections. None where the detector, going by its stride, did not look."""
        # By the rows on both sides, as "once a second" at 7.5 fps is now 7 frames and now 8.
        place = int(np.searchsorted(self._seen, frame))
        distances = self._seen[max(place - 1, 0) : place + 1] - frame
        if distances.all() and (distances % self._stride).any():
            return None
        rows = slice(*np.searchsorted(self._frames, (frame, frame + 1)))
        labels = tuple(self._labels[rows])
        return Detections(self._boxes[rows], self._scores[rows], labels if any(labels) else None)

    def digest(self) -> str:
        digest = hashlib.sha256(ascii(self._labels.tolist()).encode())
        digest.update(np.column_stack([self._frames, self._boxes, self._scores]).tobytes())
        return digest.hexdigest()[:16]


def _of_classes(path: Path | str, labels: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    wanted = {name.casefold() for name in classes}
    chosen = np.array([(label or "").casefold() in wanted for label in labels], bool)
    if len(labels) and not chosen.any():
        known = ", ".join(sorted({label for label in labels if label})[:20]) or "none"
        raise InputError(f"{path} has no detection of {', '.join(classes)}. Its labels: {known}")
    return chosen

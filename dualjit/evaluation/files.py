"""MOT and MOTS text files, from any tracker or data set, as annotations."""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from dualjit.errors import InputError
from dualjit.evaluation.annotation import Annotation, BoxFrame, MaskFrame
from dualjit.io import rle
from dualjit.io.box_rows import FRAME_ZERO, BoxRows, read_box_rows
from dualjit.io.results import MASKS
from dualjit.io.tables import read_text
from dualjit.limits import MAX_ID
from dualjit.records import Mask

Value = TypeVar("Value")

DISTRACTORS = {"MOT15": (), "MOT17": (2, 7, 8, 12), "MOT20": (2, 6, 7, 8, 12)}
"""By rules, the true classes that a tracker may follow without blame. MOT16 is as MOT17."""

_PEDESTRIAN = 1
_IGNORE_REGION = 10


class OnDemand(Mapping[int, Value]):
    """Frames that are read when asked for: a sequence's decoded masks may not fit in memory."""

    def __init__(self, frames: Collection[int], read: Callable[[int], Value]) -> None:
        self._frames, self._read = frames, read

    def __getitem__(self, frame: int) -> Value:
        if frame not in self._frames:
            raise KeyError(frame)
        return self._read(frame)

    def __iter__(self) -> Iterator[int]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)


def read_found_boxes(path: Path, zero_based: bool = False) -> dict[int, BoxFrame]:
    rows = read_box_rows(path)
    ids, boxes = rows.ids(), rows.boxes()
    return {frame: BoxFrame(ids[n], boxes[n]) for frame, n in _by_frame(rows, ids, zero_based)}


def read_true_boxes(
    path: Path, rules: str | None, zero_based: bool = False
) -> tuple[dict[int, BoxFrame], str]:
    """The truth, and the rules that it was read by: `rules`, or else those that fit the file."""
    rows = read_box_rows(path)
    if rules is None:
        # MOT20's files look like MOT17's. Only the name of the sequence tells them apart.
        newest = any(part.startswith("MOT20") for part in path.absolute().parts[-3:])
        rules = ("MOT20" if newest else "MOT17") if rows.has_classes() else "MOT15"
    elif rules not in DISTRACTORS:
        raise InputError(f"there are no rules {rules!r}: choose from {', '.join(DISTRACTORS)}")
    elif rules != "MOT15" and not rows.has_classes():
        raise InputError(f"{path} has no class and visibility, which {rules} needs: use MOT15")
    ids, boxes = rows.ids(), rows.boxes()
    classes = np.full(len(rows), _PEDESTRIAN) if rules == "MOT15" else rows.numbers("class", -1)
    unscored = (rows.numbers("score", 1) == 0) | (classes != _PEDESTRIAN)
    distractors = np.isin(classes, DISTRACTORS[rules])
    return {
        frame: BoxFrame(ids[n], boxes[n], unscored[n], distractors[n])
        for frame, n in _by_frame(rows, ids, zero_based)
    }, rules


def _by_frame(rows: BoxRows, ids: np.ndarray, zero_based: bool) -> Iterator[tuple[int, np.ndarray]]:
    """Each frame, counted from 0, and its rows in the file's order."""
    frames = rows.frames(zero_based)
    by_id = np.lexsort((ids, frames))
    repeats = by_id[1:][(np.diff(frames[by_id]) == 0) & (np.diff(ids[by_id]) == 0)]
    if len(repeats):
        raise rows.table.error(repeats.min(), _twice(ids[repeats.min()]))
    order = np.argsort(frames, kind="stable")
    numbers, starts = np.unique(frames[order], return_index=True)
    return zip(numbers.tolist(), np.split(order, starts)[1:], strict=True)


def _twice(target: int) -> str:
    return f"the id {target} is in this frame twice. Give each object an id of its own"


class _MaskRow(NamedTuple):
    frame: int
    id: int
    kind: int
    shape: tuple[int, int]
    code: str
    line: int

    @classmethod
    def parse(cls, text: str, line: int) -> "_MaskRow":
        *numbers, code = text.split()
        frame, target, kind, height, width = map(int, numbers)
        if frame < 0 or abs(target) > MAX_ID:
            raise ValueError
        return cls(frame, target, kind, (height, width), code, line)


def holds_masks(path: Path) -> bool:
    """Whether this is MOTS text. The benchmarks give it the same names as their box files."""
    if path.name == MASKS:  # even if it is empty
        return True
    try:
        row = _MaskRow.parse(read_text(path).lstrip().partition("\n")[0], 1)
    except ValueError:
        return False
    return any(character not in "0123456789.-" for character in row.code)


def read_masks(path: Path, zero_based: bool = False) -> Annotation:
    """All classes count as one, but for the ignore region."""
    objects: dict[int, dict[int, _MaskRow]] = {}
    ignored: dict[int, list[_MaskRow]] = {}
    shape = None

    def refuse(line: int, problem: object) -> InputError:
        return InputError(f"{path}, line {line}: {problem}")

    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            row = _MaskRow.parse(text, line)
        except ValueError:
            expected = "frame, id, class, height, width and run-length code, between spaces"
            raise refuse(line, f"expected {expected}, not {text[:40]!r}") from None
        frame, shape = row.frame - (not zero_based), shape or row.shape
        if frame < 0:
            raise refuse(line, FRAME_ZERO)
        if row.shape != shape:
            raise refuse(line, f"the height and width are {row.shape}, but were {shape} before")
        in_frame = objects.setdefault(frame, {})
        if row.kind == _IGNORE_REGION:
            ignored.setdefault(frame, []).append(row)
        elif in_frame.setdefault(row.id, row) is not row:
            raise refuse(line, _twice(row.id))

    def decode(row: _MaskRow) -> Mask | None:
        try:
            return rle.decode(row.code, row.shape)
        except InputError as error:
            raise refuse(row.line, error) from None

    def read(frame: int) -> MaskFrame:
        ids, masks = np.array([*objects[frame]], np.int64), map(decode, objects[frame].values())
        regions = [mask for mask in map(decode, ignored.get(frame, ())) if mask]
        return MaskFrame(ids, tuple(masks), _union(regions))

    return Annotation(masks=OnDemand(objects, read), shape=shape)


def _union(masks: list[Mask]) -> Mask | None:
    if len(masks) < 2:
        return masks[0] if masks else None
    right, bottom = np.max([mask.box[2:] for mask in masks], axis=0).astype(int)
    pixels = np.zeros((bottom, right), bool)
    for mask in masks:
        pixels[mask.region] |= mask.pixels
    return Mask.tight(pixels)

"""Keyframe files: MOT rows, or CSV that can also carry a label, a state, a mask and strokes."""

import csv
import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dualjit.errors import InputError
from dualjit.io import rle
from dualjit.io.atomic import replacing
from dualjit.io.box_rows import BoxRows, read_box_rows
from dualjit.io.tables import as_text_cell, from_text_cell
from dualjit.limits import MAX_TARGETS
from dualjit.records import Keyframe, Mask

Keyframes = dict[int, list[Keyframe]]
"""By frame, and within a frame by id, both in rising order."""

_STATES = ("visible", "hidden", "end")
_MASKS = ("mask", "foreground", "background")
_HEADER = ("frame", "id", "x1", "y1", "x2", "y2", "state", "label", *_MASKS)


def by_frame(entries: Iterable[tuple[int, Keyframe]]) -> Keyframes:
    """Sort keyframes, and round their boxes so that every spelling of one gives the same result."""
    keyframes: Keyframes = {}
    for frame, keyframe in sorted(entries, key=lambda entry: (entry[0], entry[1].id)):
        if keyframe.box is not None:
            box: Any = tuple(round(float(edge), 4) + 0.0 for edge in keyframe.box)
            keyframe = replace(keyframe, box=box)
        keyframes.setdefault(int(frame), []).append(keyframe)
    return keyframes


def entries_of(keyframes: Mapping[int, Iterable[Keyframe]]) -> Iterator[tuple[int, Keyframe]]:
    return ((frame, keyframe) for frame, group in keyframes.items() for keyframe in group)


def first_keyframes(keyframes: Keyframes) -> Keyframes:
    """Only the keyframe that starts each target."""
    firsts: dict[int, tuple[int, Keyframe]] = {}
    for frame, keyframe in entries_of(keyframes):
        if keyframe.state != "end":
            firsts.setdefault(keyframe.id, (frame, keyframe))
    return by_frame(firsts.values())


def ends_after_last(keyframes: Keyframes) -> list[tuple[int, Keyframe]]:
    """An "end" for each target that has none, in the frame after its last box."""
    lasts = {keyframe.id: (frame, keyframe.state) for frame, keyframe in entries_of(keyframes)}
    return [
        (frame + 1, Keyframe(target, None, "end"))
        for target, (frame, state) in lasts.items()
        if state != "end"
    ]


def read_keyframes(
    path: Path | str,
    shape: tuple[int, int],
    length: int | None = None,
    *,
    zero_based: bool = False,
    warn: Callable[[str], object] = lambda _: None,
) -> Keyframes:
    """The keyframes of a box file, checked against frames of `shape` and a source of `length`."""
    rows = read_box_rows(path)
    scored = rows.scored()
    if not scored.all():
        warn(
            f"{path}: skipped {np.count_nonzero(~scored)} of {len(rows)} rows, which are flagged 0 "
            "or of a class that MOTChallenge does not score"
        )
    rows = rows.select(scored)
    frames, ids, states = rows.frames(zero_based), rows.ids(), _states(rows)
    rows.refuse(ids < 0, "id", "the id is {}. Ids count from 0; detections go to --detections")
    rows.check_length(frames - (states == "end"), length)
    masks = [_masks(rows, name, shape) for name in _MASKS]
    boxes = _boxes(rows, states, masks[0], shape)

    found: dict[tuple[int, int], tuple[int, Keyframe]] = {}
    columns = ids.tolist(), boxes, states.tolist(), rows.labels(), *masks
    for row, (frame, *fields) in enumerate(zip(frames.tolist(), *columns, strict=True)):
        keyframe = Keyframe(*fields)
        first, _ = found.setdefault((frame, keyframe.id), (row, keyframe))
        if first != row and (rows.table.cells[first] != rows.table.cells[row]).any():
            line = rows.table.lines[first]
            raise rows.table.error(
                row, f"id {keyframe.id} is already in this frame, on line {line}. Remove one"
            )
    keyframes = by_frame((frame, keyframe) for (frame, _), (_, keyframe) in found.items())
    for frame, group in keyframes.items():
        if sum(keyframe.state != "end" for keyframe in group) > MAX_TARGETS:
            row = int(np.flatnonzero(frames == frame)[-1])
            raise rows.table.error(
                row, f"this frame has more than {MAX_TARGETS} targets, the limit"
            )
    return keyframes


def _states(rows: BoxRows) -> np.ndarray:
    states = np.strings.lower(rows.texts("state"))
    states = np.array([state or "visible" for state in states.tolist()], object)
    unknown = np.array([state not in _STATES for state in states], bool)
    rows.refuse(unknown, "state", "the state is {}. Use visible, hidden or end")
    return states


def _masks(rows: BoxRows, name: str, shape: tuple[int, int]) -> list[Mask | None]:
    masks: list[Mask | None] = []
    for row, text in enumerate(rows.texts(name).tolist()):
        try:
            masks.append(rle.decode(from_text_cell(text), shape) if text else None)
        except InputError as error:
            raise rows.table.error(row, f"bad {name}: {error}") from None
    return masks


def _boxes(
    rows: BoxRows, states: np.ndarray, masks: list[Mask | None], shape: tuple[int, int]
) -> list[list[float] | None]:
    """An "end" has no box, and a mask can stand in for one."""
    boxes = [None if mask is None else mask.box.tolist() for mask in masks]
    no_mask = np.array([mask is None for mask in masks], bool)
    written = (states != "end") & (no_mask | (rows.texts("left") != ""))
    if written.any():
        for row, box in zip(
            np.flatnonzero(written), rows.select(written).boxes_in(shape).tolist(), strict=True
        ):
            boxes[row] = box
    return boxes


def write_keyframes(
    path: Path, keyframes: Mapping[int, Iterable[Keyframe]], shape: tuple[int, int]
) -> None:
    """Replace `path`, in one step, with a CSV file that `read_keyframes` reads back."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_HEADER)
        writer.writerows(
            _row(*entry, shape) for entry in entries_of(by_frame(entries_of(keyframes)))
        )


def _row(frame: int, keyframe: Keyframe, shape: tuple[int, int]) -> list[object]:
    box = [""] * 4 if keyframe.box is None else [round(edge + 1.0, 4) for edge in keyframe.box]
    masks = keyframe.mask, keyframe.foreground, keyframe.background
    texts = [
        " ".join((keyframe.label or "").splitlines()).strip(),
        *("" if mask is None else rle.encode(mask, shape) for mask in masks),
    ]
    return [frame + 1, int(keyframe.id), *box, keyframe.state, *map(as_text_cell, texts)]


class KeyframeHistory:
    """Digests that tell whether two sets of keyframes agree before a frame."""

    def __init__(self, keyframes: Keyframes, shape: tuple[int, int]) -> None:
        digest = hashlib.sha256()
        self._frames, self._digests = list(keyframes), [digest.hexdigest()[:16]]
        for frame, group in keyframes.items():
            digest.update(ascii([_row(frame, keyframe, shape) for keyframe in group]).encode())
            self._digests.append(digest.hexdigest()[:16])

    def before(self, frame: int) -> str:
        return self._digests[bisect_left(self._frames, frame)]

    @property
    def whole(self) -> str:
        return self._digests[-1]

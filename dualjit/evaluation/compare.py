"""One frame's truth against what was found, without what the benchmarks' rules leave out."""

from collections.abc import Sequence

import numpy as np

from dualjit import boxes
from dualjit.errors import InputError
from dualjit.evaluation.annotation import BoxFrame, MaskFrame
from dualjit.evaluation.overlaps import MATCH_IOU, ROUNDING, Overlap
from dualjit.evaluation.pixels import Pixels
from dualjit.records import Mask

NO_BOXES = BoxFrame(np.zeros(0, np.int64), np.zeros((0, 4)))
NO_MASKS = MaskFrame(np.zeros(0, np.int64), ())


def compare_boxes(frame: int, truth: BoxFrame, found: BoxFrame) -> Overlap:
    iou = boxes.iou(truth.boxes[:, None], found.boxes)
    kept = np.ones(len(found.ids), bool)
    if truth.distractors is not None and truth.distractors.any():
        everything = Overlap.of(frame, truth.ids, found.ids, iou * (iou >= MATCH_IOU - ROUNDING))
        excused = everything.best_pairs(everything.iou) & truth.distractors[everything.rows]
        kept[everything.columns[excused]] = False
    scored = slice(None) if truth.unscored is None else ~truth.unscored
    return Overlap.of(frame, truth.ids[scored], found.ids[kept], iou[scored][:, kept])


def compare_masks(
    frame: int, truth: MaskFrame, found: MaskFrame, shape: tuple[int, int]
) -> tuple[Overlap, Pixels]:
    _refuse_overlap(frame, truth, "true")
    _refuse_overlap(frame, found, "result's")
    true_area, found_area = _areas(truth.masks), _areas(found.masks)
    shared = _shared(truth.masks, found.masks)
    iou = shared / np.maximum(true_area[:, None] + found_area - shared, 1)
    ignored = _shared([truth.ignored], found.masks)[0]
    kept = (iou >= MATCH_IOU).any(axis=0) | (2 * ignored <= found_area)
    overlap = Overlap.of(frame, truth.ids, found.ids[kept], iou[:, kept])
    return overlap, Pixels(
        truth=true_area,
        shared=shared[:, kept][overlap.rows, overlap.columns],
        stray=np.maximum(found_area - ignored - shared.sum(axis=0), 0)[kept].sum(),
        scored=shape[0] * shape[1] - _areas([truth.ignored])[0],
    )


def _refuse_overlap(frame: int, objects: MaskFrame, whose: str) -> None:
    extents = _extents(objects.masks)
    near = np.triu(boxes.intersection(extents[:, None], extents), 1)
    for a, b in np.argwhere(near):
        if _common(objects.masks[a], objects.masks[b]):
            raise InputError(
                f"the {whose} masks {objects.ids[a]} and {objects.ids[b]} overlap in frame "
                f"{frame + 1} (counted from 1): give each pixel to one object only"
            )


def _shared(first: Sequence[Mask | None], second: Sequence[Mask | None]) -> np.ndarray:
    """The number of pixels that each mask of `first` has in common with each of `second`."""
    shared = boxes.intersection(_extents(first)[:, None], _extents(second))
    for a, b in np.argwhere(shared):
        shared[a, b] = _common(first[a], second[b])
    return shared


def _common(first: Mask | None, second: Mask | None) -> int:
    assert first is not None and second is not None
    left, top = max(first.left, second.left), max(first.top, second.top)
    a, b = (mask.pixels[top - mask.top :, left - mask.left :] for mask in (first, second))
    height, width = map(min, a.shape, b.shape)
    return int(np.count_nonzero(a[:height, :width] & b[:height, :width]))


def _extents(masks: Sequence[Mask | None]) -> np.ndarray:
    return np.reshape([mask.box if mask else np.zeros(4) for mask in masks], (-1, 4))


def _areas(masks: Sequence[Mask | None]) -> np.ndarray:
    return np.array([np.count_nonzero(mask.pixels) if mask else 0 for mask in masks], np.int64)

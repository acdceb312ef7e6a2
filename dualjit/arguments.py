"""Checking what callers hand to the tracker, and copying it so that they may reuse it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dualjit import boxes
from dualjit.errors import InputError
from dualjit.limits import MAX_ID, MAX_SIDE
from dualjit.records import Detections, Keyframe, Mask

GivenBoxes = Mapping[int, Any] | Iterable[Keyframe] | None
GivenDetections = Detections | ArrayLike | None

_FARTHEST = 10 * MAX_SIDE


def checked_image(
    image: Any, shape: tuple[int, int] | None, what: str, *, copy: bool
) -> np.ndarray:
    """An RGB or grey image, as RGB. `shape` is that of the frames so far."""
    image = np.asarray(image)
    if (
        image.dtype != np.uint8
        or not image.size
        or image.ndim < 2
        or image.shape[2:] not in ((), (3,))
    ):
        raise InputError(
            f"{what} must be uint8 of shape (H, W, 3), not {image.dtype} {image.shape}"
        )
    if max(image.shape) > MAX_SIDE:
        raise InputError(f"{what} is {_size(image.shape)}: scale it to at most {MAX_SIDE} a side")
    if shape not in (None, image.shape[:2]):
        raise InputError(
            f"{what} is {_size(image.shape)}, but must be {_size(shape or ())} like the rest"
        )
    if image.ndim == 2:
        return np.dstack([image] * 3)
    return image.copy() if copy else np.ascontiguousarray(image)


def checked_roi(roi: Any) -> np.ndarray:
    pixels = np.asarray(roi)
    if pixels.ndim != 2 or not pixels.any():
        raise InputError(f"roi must be an (H, W) image with some pixels set; it is {pixels.shape}")
    return np.ascontiguousarray(pixels != 0)


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"


def checked_keyframes(given: GivenBoxes, shape: tuple[int, int], frame: int) -> list[Keyframe]:
    if isinstance(given, Mapping):
        given = [Keyframe(key, box) for key, box in given.items()]
    keyframes = list(() if given is None else given)
    if not all(isinstance(keyframe, Keyframe) for keyframe in keyframes):
        raise InputError("boxes must be {id: (left, top, right, bottom)} or a list of Keyframe")
    checked: dict[int, Keyframe] = {}
    for keyframe in keyframes:
        where = f"frame {frame}, id {keyframe.id!r}"
        if not isinstance(keyframe.id, int | np.integer) or not 0 <= keyframe.id <= MAX_ID:
            raise InputError(f"{where}: an id is a whole number from 0 to {MAX_ID}")
        if keyframe.id in checked:
            raise InputError(f"{where}: it has two keyframes; keep one")
        if keyframe.state not in ("visible", "hidden", "end"):
            raise InputError(f"{where}: state {keyframe.state!r} is not visible, hidden or end")
        checked[int(keyframe.id)] = replace(
            keyframe,
            id=int(keyframe.id),
            box=None if keyframe.state == "end" else _checked_box(keyframe.box, shape, where),
            mask=_checked_mask(keyframe.mask, shape, where),
            foreground=_checked_mask(keyframe.foreground, shape, where),
            background=_checked_mask(keyframe.background, shape, where),
        )
    return [checked[key] for key in sorted(checked)]


def _numbers(values: Any, message: str) -> np.ndarray:
    try:
        numbers = np.array(values, float)
    except (TypeError, ValueError):
        raise InputError(message) from None
    if not np.isfinite(numbers).all():
        raise InputError(message)
    return numbers


def _checked_box(given: Any, shape: tuple[int, int], where: str) -> Any:
    message = f"{where}: the box {given!r} must be four finite numbers: left, top, right, bottom"
    box = _numbers(given, message)
    if box.shape != (4,) or abs(box).max() > _FARTHEST:
        raise InputError(message)
    if boxes.size(box).min() <= 0:
        raise InputError(f"{where}: the box {given!r} has no area; give left, top, right, bottom")
    if boxes.area(boxes.clip(box, shape)) <= 0:
        raise InputError(f"{where}: the box {given!r} lies outside the {_size(shape)} image")
    return tuple(box.tolist())


def _checked_mask(mask: Mask | None, shape: tuple[int, int], where: str) -> Mask | None:
    if mask is None:
        return None
    if not isinstance(mask, Mask) or np.ndim(mask.pixels) != 2:
        raise InputError(f"{where}: a mask must be a Mask, such as Mask.tight(pixels)")
    if (boxes.clip(mask.box, shape) != mask.box).any():
        raise InputError(f"{where}: a mask reaches outside the {_size(shape)} image")
    return Mask.tight(mask.pixels, mask.left, mask.top)


def checked_detections(
    given: GivenDetections, shape: tuple[int, int], frame: int, roi: np.ndarray | None
) -> Detections | None:
    """The detections that have some area in the image, and their middle in `roi`."""
    if given is None:
        return None
    message = f"frame {frame}: detections must be finite rows of left, top, right, bottom[, score]"
    if not isinstance(given, Detections):
        rows = _numbers(given, message)
        rows = rows if rows.size else np.zeros((0, 4))
        if rows.ndim != 2 or rows.shape[1] not in (4, 5):
            raise InputError(message)
        given = Detections(rows[:, :4], rows[:, 4] if rows.shape[1] == 5 else np.ones(len(rows)))
    found, scores = _numbers(given.boxes, message), _numbers(given.scores, message)
    labels = (None,) * scores.size if given.labels is None else tuple(given.labels)
    if scores.ndim != 1 or found.size != 4 * len(scores) or len(labels) != len(scores):
        raise InputError(f"frame {frame}: detections need one box, score and label each")
    found = found.reshape(-1, 4).clip(-_FARTHEST, _FARTHEST)
    kept = np.flatnonzero(boxes.size(boxes.clip(found, shape)).min(axis=1) >= 1)
    if roi is not None:
        x, y = boxes.centre(boxes.clip(found[kept], shape)).astype(int).T
        kept = kept[roi[y, x]]
    return Detections(found[kept], scores[kept], tuple(labels[i] for i in kept))

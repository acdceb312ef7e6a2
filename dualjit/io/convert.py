"""Results as other libraries hold them."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from dualjit import boxes
from dualjit.errors import DualjitError
from dualjit.io.saved import SavedResult
from dualjit.records import Detections, FrameResult, Keyframe, Mask

if TYPE_CHECKING:
    import supervision

COLUMNS = {
    "frame": np.int64,
    "time": float,
    "id": np.int64,
    "label": object,
    "x1": float,
    "y1": float,
    "x2": float,
    "y2": float,
    "centroid_x": float,
    "centroid_y": float,
    "area": float,
    "orientation": float,
    "visibility": float,
    "confidence": float,
}


def to_table(results: Iterable[FrameResult], *, fps: float | None = None) -> dict[str, np.ndarray]:
    """One row per target and frame, as columns that `pandas.DataFrame` takes.

    A loaded result brings its true times. For others they follow from `fps`, or are NaN.
    """
    rows: list[dict[str, Any]] = []
    for result in results:
        time = result.frame / fps if fps else math.nan
        if isinstance(results, SavedResult):
            time = results.time(result.frame)
        rows += table_rows(result, time)
    return {name: np.array([row[name] for row in rows], kind) for name, kind in COLUMNS.items()}


def table_rows(result: FrameResult, time: float) -> Iterator[dict[str, Any]]:
    for n, (box, mask) in enumerate(zip(result.boxes, result.masks, strict=True)):
        shape = (*boxes.centre(box), math.nan, math.nan) if mask is None else _measure(mask)
        target = result.frame, time, int(result.ids[n]), result.names[n]
        values = *target, *box, *shape, result.visibility[n], result.confidence[n]
        yield dict(zip(COLUMNS, values, strict=True))


def _measure(mask: Mask) -> tuple[float, float, float, float]:
    """Centroid, area, and the long axis in degrees from the x axis towards the y axis (down)."""
    moments = cv2.moments(mask.pixels.astype(np.uint8), binaryImage=True)
    area = moments["m00"]
    # A pixel's centre is half a pixel from its corner, which is what boxes count.
    x, y = mask.left + moments["m10"] / area + 0.5, mask.top + moments["m01"] / area + 0.5
    angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    return x, y, area, math.degrees(angle)


def to_supervision(result: FrameResult) -> "supervision.Detections":
    """One frame as `supervision.Detections`, with labels as `class_name` and a `class_id` of 0."""
    try:
        import supervision
    except ImportError:
        raise DualjitError("this needs supervision: pip install supervision") from None
    masks = None
    if any(mask is not None for mask in result.masks):
        masks = result.labels == result.ids[:, None, None]
    return supervision.Detections(
        xyxy=result.boxes.copy(),
        mask=masks,
        confidence=result.confidence.copy(),
        class_id=np.zeros(len(result.ids), int),
        tracker_id=result.ids.copy(),
        data={
            "class_name": np.array([name or "" for name in result.names], str),
            "visibility": result.visibility.copy(),
        },
    )


def from_supervision(found: "supervision.Detections") -> Detections:
    """A detector's output, for `Tracker.update(image, detections=...)`."""
    scores = np.ones(len(found)) if found.confidence is None else found.confidence
    return Detections(np.array(found.xyxy, float), np.array(scores, float), _labels(found))


def keyframes_from_supervision(found: "supervision.Detections") -> list[Keyframe]:
    """Boxes, masks and labels for `Tracker.update(image, boxes=...)`.

    The ids are `tracker_id`, or count from 1 if there is none.
    """
    ids = range(1, len(found) + 1) if found.tracker_id is None else found.tracker_id.tolist()
    return [
        Keyframe(
            target,
            tuple(found.xyxy[n].tolist()),
            label=label,
            mask=None if found.mask is None else Mask.tight(np.asarray(found.mask[n])),
        )
        for n, (target, label) in enumerate(zip(ids, _labels(found), strict=True))
    ]


def _labels(found: "supervision.Detections") -> tuple[str | None, ...]:
    names = found.data.get("class_name", [None] * len(found))
    return tuple(str(name) if name else None for name in names)

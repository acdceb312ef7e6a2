"""People in the foreground: places where the silhouette is filled, and its surroundings are not."""

from collections.abc import Callable, Iterator
from functools import cache

import cv2
import numpy as np

from dualjit import boxes
from dualjit.detection.foreground import Foreground, outlines
from dualjit.joint.shape import Shape
from dualjit.joint.target import PERSON_ASPECT
from dualjit.tracking.candidates import PAD, UPRIGHT

HEIGHTS = 1.12 ** np.arange(1, -7, -1.0)  # that are tried, in heights of the blob
SHORTEST = 14  # samples
BESIDE, BEYOND = 0.6, 0.5  # what foreground costs at the sides, and past the head and the feet
TALLER = 0.2  # what a find gains over its rivals per log of its height, as legs look like people
SAME = 0.4  # of the smaller of two finds: more overlap makes them one
_MARGIN = PAD + 1  # cells round the template's box
_PEAK = np.ones((5, 5), np.uint8)


def find_people(
    foreground: Foreground, least: float, fits: Callable[[np.ndarray], bool] = lambda _: True
) -> np.ndarray:
    """The source boxes that `fits` allows, and whose score, of at most 1, is above `least`."""
    finds = [
        (score + TALLER * np.log(box[3] - box[1]), box)
        for outline in outlines(foreground.pixels)
        for box, score in _peaks(foreground, outline, least)
        if fits(box)
    ]
    kept = np.zeros((0, 4))
    for _, box in sorted(finds, key=lambda find: -find[0]):
        smaller = np.minimum(boxes.area(box), boxes.area(kept))
        if not (boxes.intersection(box, kept) > SAME * smaller).any():
            kept = np.vstack([kept, box])
    return kept


def _peaks(
    foreground: Foreground, outline: np.ndarray, least: float
) -> Iterator[tuple[np.ndarray, float]]:
    """The local maxima of the score on one blob, at each height."""
    left, top, width, height = cv2.boundingRect(outline)
    margin, template, layout = height // 4 + 1, _template(), np.array(UPRIGHT[::-1])
    corner, size = np.array([left, top]) - margin, np.array([width, height]) + 2 * margin
    shift = np.column_stack([np.eye(2), -corner])  # unlike a slice, this pads at the border
    crop = cv2.warpAffine(foreground.pixels, shift, size.tolist(), flags=cv2.INTER_NEAREST)
    crop = crop.astype(np.float32)
    for tall in height * HEIGHTS[height * HEIGHTS >= SHORTEST]:
        cell = np.array([PERSON_ASPECT * tall, tall]) / layout
        counts = np.maximum(np.rint(size / cell).astype(int), template.shape[::-1])
        cells = cv2.resize(crop, counts.tolist(), interpolation=cv2.INTER_AREA)
        scores = cv2.matchTemplate(cells, template, cv2.TM_CCORR)
        for row, column in np.argwhere((scores > least) & (scores == cv2.dilate(scores, _PEAK))):
            first = np.array([column, row]) + _MARGIN
            box = corner + np.array([first, first + layout]) * size / counts
            yield box.ravel() * foreground.step, float(scores[row, column])


@cache
def _template() -> np.ndarray:
    body = np.pad(Shape.person().mean, _MARGIN - PAD)
    beyond = np.zeros(body.shape, bool)
    beyond[:_MARGIN, _MARGIN:-_MARGIN] = beyond[-_MARGIN:, _MARGIN:-_MARGIN] = True
    beside = (body < 0.1) & ~beyond
    template = body / body.sum() - BESIDE * beside / beside.sum() - BEYOND * beyond / beyond.sum()
    return template.astype(np.float32)

"""Geometry of `xyxy` boxes: pixels count from 0, and the right and bottom edges are exclusive."""

import numpy as np


def size(boxes: np.ndarray) -> np.ndarray:
    """Width and height, (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def centre(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def around(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)


def clip(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Cut boxes to an image of `shape` (height, width)."""
    return np.minimum(np.maximum(boxes, 0), (shape[1], shape[0], shape[1], shape[0]))


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Shared area. Broadcasts, so `intersection(a[:, None], b)` gives all pairs."""
    low = np.maximum(first[..., :2], second[..., :2])
    sides = np.maximum(np.minimum(first[..., 2:], second[..., 2:]) - low, 0)
    return sides[..., 0] * sides[..., 1]


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, broadcast as in `intersection`; 0 for boxes of no area."""
    shared = intersection(first, second)
    return shared / np.maximum(area(first) + area(second) - shared, 1e-12)

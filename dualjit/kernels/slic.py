"""SLIC superpixels (Achanta et al., 2012): k-means on colour and position, made connected."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dualjit.jit import kernel
from dualjit.kernels.arguments import as_array, as_count, as_positive


class Superpixels(NamedTuple):
    labels: np.ndarray  # int32 (H, W), from 0 to count - 1
    count: int  # type: ignore[assignment]  # hides tuple.count


def slic(
    lab: ArrayLike, step: int, *, compactness: float = 10.0, iterations: int = 4
) -> Superpixels:
    """Cut a uint8 (H, W, 3) image into 4-connected superpixels about `step` pixels across."""
    lab = as_array(lab, "lab", np.uint8, ("H", "W", 3))
    step, iterations = as_count(step, "step"), as_count(iterations, "iterations")
    weight = np.float32((as_positive(compactness, "compactness") / step) ** 2)
    height, width = lab.shape[:2]
    labels = np.empty((height, width), np.int32)
    if not labels.size:
        return Superpixels(labels, 0)
    step = min(step, max(height, width))
    rows, columns = -(-height // step), -(-width // step)
    labels[:] = (np.arange(height) // step * columns)[:, None] + np.arange(width) // step
    centres = np.empty((rows * columns, 5), np.float32)
    for _ in range(iterations):
        _update(lab, labels, np.zeros((rows * columns, 6), np.int64), centres)
        _assign(lab, centres, step, weight, labels)
    return Superpixels(labels, _connect(labels.ravel(), width, step * step // 4))


@kernel
def _update(lab, labels, sums, centres):
    for y in range(lab.shape[0]):
        for x in range(lab.shape[1]):
            k = np.uint32(labels[y, x])
            for c in range(3):
                sums[k, c] += lab[y, x, c]
            sums[k, 3] += x
            sums[k, 4] += y
            sums[k, 5] += 1
    for k in range(len(sums)):
        if sums[k, 5]:
            for c in range(5):
                centres[k, c] = sums[k, c] / sums[k, 5]


@kernel
def _assign(lab, centres, step, weight, labels):
    height, width = labels.shape
    rows, columns = -(-height // step), -(-width // step)
    for y in range(height):
        row = (2 * y - step) // (2 * step)
        for x in range(width):
            column = (2 * x - step) // (2 * step)
            best = np.inf
            for r in range(max(row, 0), min(row + 2, rows)):
                for c in range(max(column, 0), min(column + 2, columns)):
                    k = r * columns + c
                    d = weight * ((centres[k, 3] - x) ** 2 + (centres[k, 4] - y) ** 2)
                    for i in range(3):
                        d += (centres[k, i] - lab[y, x, i]) ** 2
                    if d < best:
                        best, labels[y, x] = d, k


@kernel
def _connect(labels, width, least):
    out = np.full(len(labels), -1, np.int32)
    queue = np.empty(len(labels), np.int64)
    count = 0
    for first in range(len(labels)):
        if out[first] >= 0:
            continue
        queue[0], out[first], head, tail = first, count, 0, 1
        while head < tail:
            p = queue[head]
            head += 1
            for q in (
                p - 1 if p % width else -1,
                p + 1 if (p + 1) % width else -1,
                p - width,
                p + width,
            ):
                if 0 <= q < len(labels) and out[q] < 0 and labels[q] == labels[first]:
                    out[q], queue[tail] = count, q
                    tail += 1
        if tail < least and first:
            for i in range(tail):
                out[queue[i]] = out[first - 1 if first % width else first - width]
        else:
            count += 1
    for p in range(len(labels)):
        labels[p] = out[p]
    return count

"""Histograms of many boxes in one window, from an integral histogram."""

import numpy as np
from numpy.typing import ArrayLike

from dualjit.errors import InputError
from dualjit.jit import kernel
from dualjit.kernels.arguments import as_array, as_count

# A bin is a difference of float32 sums. Below this share of the largest, it is rounding error.
_ROUNDING = np.float32(2.0**-22)


def integral_histogram(
    codes: ArrayLike, bins: int, *, cell: int = 1, weights: ArrayLike | None = None
) -> np.ndarray:
    """Running counts of `codes`, a uint8 (H, W) image of bin numbers.

    Returns float32 (H // cell + 1, W // cell + 1, bins). Entry [y, x] is the histogram of
    `codes[: y * cell, : x * cell]`, in which a pixel counts as much as its `weights` (H, W).
    """
    codes = as_array(codes, "codes", np.uint8, ("H", "W"))
    bins, cell = as_count(bins, "bins"), as_count(cell, "cell")
    if weights is None:
        weights = np.ones(codes.shape, np.float32)
    weights = as_array(weights, "weights", np.float32, codes.shape)
    integral = np.zeros((codes.shape[0] // cell + 1, codes.shape[1] // cell + 1, bins), np.float32)
    if not _integrate(codes, weights, cell, np.zeros(integral.shape[1:]), np.empty(bins), integral):
        raise InputError(f"codes must be below bins={bins}, but reach {codes.max()}")
    return integral


def box_histograms(integral: ArrayLike, boxes: ArrayLike) -> np.ndarray:
    """The histogram of each integer `xyxy` box (N, 4), given in cells and clipped to the grid.

    Returns float32 (N, bins). A row sums to 1, or is all zero if the box holds no weight.
    """
    integral = as_array(integral, "integral", np.float32, ("rows", "columns", "bins"))
    boxes = as_array(boxes, "boxes", np.int64, ("N", 4))
    if not integral.size:
        raise InputError(f"integral is empty, {integral.shape}: make it with integral_histogram")
    histograms = np.zeros((len(boxes), integral.shape[2]), np.float32)
    _look_up(integral, boxes, histograms)
    return histograms


def intersections(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The sum of bin-wise minima for all pairs of (N, bins) and (M, bins): float32 (N, M).

    Stacks (T, N, bins) and (T, M, bins) give (T, N, M).
    """
    stack = ("T",) * (np.ndim(first) == 3)
    first = as_array(first, "first", np.float32, (*stack, "N", "bins"))
    second = as_array(second, "second", np.float32, (*first.shape[:-2], "M", first.shape[-1]))
    if not stack:
        return intersections(first[None], second[None])[0]
    shared = np.zeros((*first.shape[:2], second.shape[1]), np.float32)
    _intersect(first, second.transpose(0, 2, 1).copy(), shared)
    return shared


@kernel
def _integrate(
    codes: np.ndarray,
    weights: np.ndarray,
    cell: int,
    strips: np.ndarray,
    running: np.ndarray,
    integral: np.ndarray,
) -> bool:
    """Sum down `strips` of cells, then across: in float64, so an entry is rounded only once."""
    rows, columns, bins = integral.shape
    for row in range(rows - 1):
        for column in range(columns - 1):
            for down in range(cell):
                for across in range(cell):
                    y, x = np.uint64(row * cell + down), np.uint64(column * cell + across)
                    if codes[y, x] >= bins:
                        return False
                    strips[column, codes[y, x]] += weights[y, x]
        for code in range(bins):
            running[code] = 0
        for column in range(columns - 1):
            for code in range(bins):
                running[code] += strips[column, code]
                integral[row + 1, column + 1, code] = running[code]
    return True


@kernel
def _look_up(integral: np.ndarray, boxes: np.ndarray, histograms: np.ndarray) -> None:
    rows, columns, bins = integral.shape
    for box in range(len(boxes)):
        left, right = max(boxes[box, 0], 0), min(boxes[box, 2], columns - 1)
        top, bottom = max(boxes[box, 1], 0), min(boxes[box, 3], rows - 1)
        if right <= left or bottom <= top:
            continue
        total = np.float32(0)
        for code in range(bins):
            largest = integral[bottom, right, code]
            count = largest - integral[bottom, left, code]
            count -= integral[top, right, code] - integral[top, left, code]
            count = count if count > largest * _ROUNDING else np.float32(0)
            histograms[box, code] = count
            total += count
        if total > 0:
            for code in range(bins):
                histograms[box, code] /= total


@kernel
def _intersect(first: np.ndarray, by_bin: np.ndarray, shared: np.ndarray) -> None:
    for layer in range(len(first)):
        for i in range(first.shape[1]):
            for code in range(first.shape[2]):
                own = first[layer, i, code]
                for j in range(shared.shape[2]):
                    other = by_bin[layer, code, j]
                    shared[layer, i, j] += own if own < other else other

"""Smoothing a track, which also carries it across the frames in which it was not seen."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
from scipy.linalg import solveh_banded

from dualjit import boxes
from dualjit.imaging.flow import Camera

LEAST_WEIGHT = 0.003  # keeps a track that was never seen well where it is
MOST_STIFFNESS = 20.0  # frames; beyond it, rounding errors outweigh the boxes
SIZE_STIFFNESS = 2.0  # relative to that of the position


def smooth(
    track: np.ndarray, weights: np.ndarray, cameras: Sequence[Camera], stiffness: float
) -> np.ndarray:
    """Whittaker's smoother for boxes (T, 4), over about `stiffness` frames where weights are 1.

    `cameras` is each frame's motion since the one before, which is not smoothed.
    """
    if len(track) < 3:
        return track
    total = np.array(list(accumulate(cameras, Camera.then)))
    zoom, shift = total[:, :1], total[:, 1:]
    weights, stiffness = weights.clip(LEAST_WEIGHT, 1e6), min(stiffness, MOST_STIFFNESS)
    centres = _whittaker((boxes.centre(track) - shift) / zoom, weights, (1, -2, 1), stiffness)
    sizes = _whittaker(
        np.log(boxes.size(track) / zoom), weights, (1, -1), SIZE_STIFFNESS * stiffness
    )
    return boxes.around(centres * zoom + shift, np.exp(sizes) * zoom)


def _whittaker(
    values: np.ndarray, weights: np.ndarray, difference: tuple[int, ...], stiffness: float
) -> np.ndarray:
    """Least squares with a penalty on a finite `difference` of the result."""
    bands = _penalty(len(values), difference, stiffness).copy()
    bands[0] += weights
    return solveh_banded(bands, weights[:, None] * values, lower=True, check_finite=False)


@lru_cache(maxsize=256)
def _penalty(length: int, difference: tuple[int, ...], stiffness: float) -> np.ndarray:
    """The lower bands of the penalty's matrix."""
    order = len(difference) - 1
    penalties = np.full(length - order, stiffness ** (2 * order))
    bands = np.zeros((order + 1, length))
    for lag, band in enumerate(bands):
        products = np.multiply(difference[lag:], difference[: order + 1 - lag])
        band[: length - lag] = np.convolve(penalties, products)
    return bands

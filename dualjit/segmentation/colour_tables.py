"""A mixture's probability for every colour bin, so that a pixel costs one look-up."""

import math

import numpy as np

from dualjit.imaging.colours import BINS, LEVELS
from dualjit.jit import kernel, subroutine
from dualjit.kernels.gmm import Gmm

_REACH = 4.5  # deviations, beyond which a Gaussian adds less than the floor
_PEAK = (2 * math.pi) ** -1.5


def tabulate(gmm: Gmm, weights: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """(BINS, M) for M mixtures of the same Gaussians, with `weights` (K, M) over `floors` (M,)."""
    table = np.empty((BINS, len(floors)), np.float32)
    factors, mixing = np.linalg.cholesky(gmm.covariances), np.array(weights, np.float32, order="C")
    _tabulate(gmm.means, factors, mixing, floors.astype(np.float32), LEVELS, table)
    return table


@kernel
def _tabulate(
    means: np.ndarray,
    factors: np.ndarray,
    weights: np.ndarray,
    floors: np.ndarray,
    levels: int,
    table: np.ndarray,
) -> None:
    """Each Gaussian visits only the bins in its reach, with each axis given those before it."""
    flat, row = table.ravel(), levels * len(floors)
    for i in range(row):
        flat[i] = floors[i % len(floors)]
    for start in range(row, len(flat), row):
        for i in range(row):
            flat[np.uint64(start + i)] = flat[i]
    for k in range(len(means)):
        f = factors[k]
        peak = _PEAK / (f[0, 0] * f[1, 1] * f[2, 2])
        for light in range(*_within(means[k, 0], f[0, 0], 0.0, levels)):
            x = (light - means[k, 0]) / f[0, 0]
            middle_a = means[k, 1] + f[1, 0] * x
            for a in range(*_within(middle_a, f[1, 1], x * x, levels)):
                y = (a - middle_a) / f[1, 1]
                middle_b = means[k, 2] + f[2, 0] * x + f[2, 1] * y
                for b in range(*_within(middle_b, f[2, 2], x * x + y * y, levels)):
                    z = (b - middle_b) / f[2, 2]
                    density = np.float32(peak) * np.exp(np.float32(-0.5 * (x * x + y * y + z * z)))
                    code = np.uint64((light * levels + a) * levels + b)
                    for mixture in range(len(floors)):
                        table[code, mixture] += density * weights[k, mixture]


@subroutine
def _within(middle: float, deviation: float, used: float, levels: int) -> tuple[int, int]:
    """The range of levels in reach, when other axes have `used` so much of its square."""
    reach = deviation * math.sqrt(max(_REACH * _REACH - used, 0.0))
    return max(math.ceil(middle - reach), 0), min(math.floor(middle + reach) + 1, levels)

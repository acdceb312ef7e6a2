"""The compiled loops behind `gmm`. They take one block of colours at a time."""

import numpy as np

from dualjit.jit import kernel, subroutine

_BLOCK = 512  # colours handled at a time, so that their densities stay in the cache
_LOG_TINY = np.float32(-60)  # below this, exp gives 0: denormals are slow, here and for callers
_LOG2_E = np.float32(np.log2(np.e))
_LOG_NORMALISER = -1.5 * np.log(2 * np.pi)
# 2 ** t on [-0.5, 0.5], lowest power first
_EXP2 = tuple(
    np.polynomial.Chebyshev.interpolate(np.exp2, 5, [-0.5, 0.5])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


def new_scratch(components: int) -> np.ndarray:
    """Rows for one block: three channels, the peak and the total, then one per component."""
    return np.empty((5 + components, _BLOCK), np.float32)


@kernel
def approach(colours: np.ndarray, mean: np.ndarray, distances: np.ndarray) -> None:
    """Lower the squared `distances` of the colours that are nearer to `mean`."""
    a, b, c = np.float32(mean[0]), np.float32(mean[1]), np.float32(mean[2])
    for i in range(len(colours)):
        x, y, z = colours[i, 0] - a, colours[i, 1] - b, colours[i, 2] - c
        distances[i] = min(distances[i], x * x + y * y + z * z)


@kernel
def factorise(
    weights: np.ndarray, means: np.ndarray, covariances: np.ndarray, factors: np.ndarray
) -> bool:
    """Per component: the mean, the LDL' factors of the covariance, and the log of the peak."""
    total = 0.0
    for k in range(len(weights)):
        c = covariances[k]
        yx, zx = c[1, 0] / c[0, 0], c[2, 0] / c[0, 0]
        y_variance = c[1, 1] - yx * c[1, 0]
        zy = (c[2, 1] - zx * c[1, 0]) / y_variance
        z_variance = c[2, 2] - zx * c[2, 0] - zy * zy * y_variance
        log_peak = _LOG_NORMALISER - 0.5 * np.log(c[0, 0] * y_variance * z_variance)
        finite = np.isfinite(log_peak + means[k, 0] + means[k, 1] + means[k, 2] + weights[k])
        if not (finite and c[0, 0] > 0 and y_variance > 0 and weights[k] >= 0):
            return False
        values = (
            means[k, 0],
            means[k, 1],
            means[k, 2],
            yx,
            zx,
            zy,
            0.5 / c[0, 0],
            0.5 / y_variance,
            0.5 / z_variance,
            log_peak,
        )
        for i in range(10):
            factors[k, i] = values[i]
        total += weights[k]
    return total > 0


@subroutine
def _exp(x: np.float32) -> np.float32:
    """exp(x) for x < 88, to five digits. Unlike np.exp, it vectorises."""
    power = x * _LOG2_E
    whole = np.rint(power)
    t = power - whole
    a, b, c, d, e, f = _EXP2
    scale = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    value = scale * (a + t * (b + t * (c + t * (d + t * (e + t * f)))))
    return value if x > _LOG_TINY else np.float32(0)


@subroutine
def _load(colours: np.ndarray, first: int, scratch: np.ndarray) -> int:
    """Copy the block of colours from `first` into one row per channel, and return its length."""
    count = min(_BLOCK, len(colours) - first)
    for i in range(count):
        for channel in range(3):
            scratch[channel, i] = colours[np.uint64(first + i), channel]
    return count


@subroutine
def _log_gaussian(scratch: np.ndarray, count: int, f: np.ndarray, out: np.ndarray) -> None:
    """The block's log densities under the Gaussian whose factors are `f`."""
    x0, y0, z0, yx, zx, zy = f[0], f[1], f[2], f[3], f[4], f[5]
    x_scale, y_scale, z_scale, log_peak = f[6], f[7], f[8], f[9]
    for i in range(count):
        x = scratch[0, i] - x0
        y = scratch[1, i] - y0 - yx * x
        z = scratch[2, i] - z0 - zx * x - zy * y
        out[i] = log_peak - x_scale * x * x - y_scale * y * y - z_scale * z * z


@kernel
def evaluate(
    colours: np.ndarray, factors: np.ndarray, scratch: np.ndarray, densities: np.ndarray
) -> None:
    for first in range(0, len(colours), _BLOCK):
        count = _load(colours, first, scratch)
        for k in range(len(factors)):
            out = densities[k, first:]
            _log_gaussian(scratch, count, factors[k], out)
            for i in range(count):
                out[i] = _exp(out[i])


@subroutine
def _mix(scratch: np.ndarray, count: int, factors: np.ndarray, weights: np.ndarray) -> None:
    """Fill in each weighted density and their total, relative to the peak of their logs."""
    peak, total = scratch[3], scratch[4]
    for i in range(count):
        peak[i], total[i] = -np.inf, 0
    for k in range(len(factors)):
        row, log_weight = scratch[5 + k], np.float32(np.log(weights[k]))
        _log_gaussian(scratch, count, factors[k], row)
        for i in range(count):
            row[i] += log_weight
            peak[i] = row[i] if row[i] > peak[i] else peak[i]
    for k in range(len(factors)):
        row = scratch[5 + k]
        for i in range(count):
            row[i] = _exp(row[i] - peak[i])
            total[i] += row[i]


@kernel
def score(
    colours: np.ndarray,
    factors: np.ndarray,
    weights: np.ndarray,
    scratch: np.ndarray,
    peaks: np.ndarray,
    totals: np.ndarray,
) -> None:
    for first in range(0, len(colours), _BLOCK):
        count = _load(colours, first, scratch)
        _mix(scratch, count, factors, weights)
        for i in range(count):
            at = np.uint64(first + i)
            peaks[at], totals[at] = scratch[3, i], scratch[4, i]


@kernel
def expect(
    colours: np.ndarray,
    shares: np.ndarray,
    factors: np.ndarray,
    weights: np.ndarray,
    scratch: np.ndarray,
    moments: np.ndarray,
) -> None:
    """The E step: sum the moments of (1, colour - mean), into a lower triangle per component."""
    for first in range(0, len(colours), _BLOCK):
        count = _load(colours, first, scratch)
        _mix(scratch, count, factors, weights)
        for i in range(count):
            scratch[4, i] = shares[np.uint64(first + i)] / scratch[4, i]
        for k in range(len(factors)):
            n = sx = sy = sz = xx = yx = yy = zx = zy = zz = np.float32(0)
            x0, y0, z0 = factors[k, 0], factors[k, 1], factors[k, 2]
            for i in range(count):
                r = scratch[5 + k, i] * scratch[4, i]
                x, y, z = scratch[0, i] - x0, scratch[1, i] - y0, scratch[2, i] - z0
                rx, ry, rz = r * x, r * y, r * z
                n, sx, sy, sz = n + r, sx + rx, sy + ry, sz + rz
                xx, yx, yy = xx + rx * x, yx + ry * x, yy + ry * y
                zx, zy, zz = zx + rz * x, zy + rz * y, zz + rz * z
            sums = (n, sx, xx, sy, yx, yy, sz, zx, zy, zz)
            for i in range(4):
                for j in range(i + 1):
                    moments[k, i, j] += sums[i * (i + 1) // 2 + j]


@kernel
def maximise(
    moments: np.ndarray,
    min_variance: float,
    axes: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
) -> None:
    """The M step. A component that explains nothing keeps its place, with no weight."""
    total = 0.0
    for k in range(len(weights)):
        total += moments[k, 0, 0]
    for k in range(len(weights)):
        m, mass = moments[k], moments[k, 0, 0]
        weights[k] = mass / total if mass > 1e-20 else 0
        if weights[k] > 0:
            for i in range(3):
                means[k, i] += m[i + 1, 0] / mass
                for j in range(i + 1):
                    value = (m[i + 1, j + 1] - m[i + 1, 0] * m[j + 1, 0] / mass) / mass
                    covariances[k, i, j] = covariances[k, j, i] = value
        _raise_variances(covariances[k], min_variance, axes)


@subroutine
def _raise_variances(covariance: np.ndarray, least: float, axes: np.ndarray) -> None:
    """Lift the eigenvalues to `least`, which is the exact M step under that bound.

    Adding to the diagonal instead would be simpler, but can lower the likelihood.
    """
    c = covariance
    for i in range(3):
        for j in range(3):
            axes[i, j] = i == j
    for rotation in range(15):  # Jacobi's method, five sweeps
        p, q = rotation % 3, (rotation + 1) % 3
        if abs(c[p, q]) <= 1e-9 * least:
            continue
        ratio = (c[q, q] - c[p, p]) / (2 * c[p, q])
        tan = np.copysign(1.0, ratio) / (abs(ratio) + np.sqrt(ratio * ratio + 1))
        cos = 1 / np.sqrt(tan * tan + 1)
        sin = tan * cos
        for i in range(3):
            c[i, p], c[i, q] = cos * c[i, p] - sin * c[i, q], sin * c[i, p] + cos * c[i, q]
        for i in range(3):
            c[p, i], c[q, i] = cos * c[p, i] - sin * c[q, i], sin * c[p, i] + cos * c[q, i]
            axes[p, i], axes[q, i] = (
                cos * axes[p, i] - sin * axes[q, i],
                sin * axes[p, i] + cos * axes[q, i],
            )
    x, y, z = max(c[0, 0], least), max(c[1, 1], least), max(c[2, 2], least)
    for i in range(3):
        for j in range(i + 1):
            c[i, j] = c[j, i] = (
                x * axes[0, i] * axes[0, j]
                + y * axes[1, i] * axes[1, j]
                + z * axes[2, i] * axes[2, j]
            )

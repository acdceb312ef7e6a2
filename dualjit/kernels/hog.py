"""Histograms of oriented gradients, dense over an image."""

import numpy as np
from numpy.typing import ArrayLike

from dualjit.jit import kernel, subroutine
from dualjit.kernels.arguments import as_array, as_count

CLIP = np.float32(0.2)
# Every block is normalised as if it also held a gradient of this many grey levels per two
# pixels, so that noise on a flat region is not blown up to look like texture.
NOISE_FLOOR = 8.0

# arctan(t) / pi on [-1, 1] as an odd polynomial, to 1e-5. Unlike arctan2, it vectorises.
_ARCTAN = tuple(
    np.float32(c / np.pi) for c in (0.999866, -0.3302995, 0.180141, -0.085133, 0.0208351)
)


def hog(image: ArrayLike, *, cell: int = 8, bins: int = 9) -> np.ndarray:
    """Features of a uint8 (H, W) image: float32 (H // cell, W // cell, bins), from 0 to 0.2.

    Bin k is centred on gradients at k / bins of a half turn from the x axis towards the y axis,
    and a pixel votes linearly for the two nearest. A cell is normalised by each of the four
    2x2 blocks that hold it, clipped, and averaged over the four (Felzenszwalb et al., 2010).
    """
    image = as_array(image, "image", np.uint8, ("H", "W"))
    cell, bins = as_count(cell, "cell"), as_count(bins, "bins")
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    features = np.zeros((rows, columns, bins), np.float32)
    if features.size:
        width = image.shape[1]
        _vote(
            image, cell, np.empty((3, width), np.float32), np.empty((2, width), np.uint32), features
        )
        floor = 4 * (cell * cell * NOISE_FLOOR) ** 2
        _normalise(features, floor, np.empty((rows + 2, columns + 2), np.float32))
    return features


@subroutine
def _orientation(dx: np.float32, dy: np.float32) -> np.float32:
    """The unsigned direction of a gradient, in half turns from 0 to 1."""
    t = (abs(dy) - abs(dx)) / (abs(dy) + abs(dx) + np.float32(1e-9))
    s = t * t
    a, b, c, d, e = _ARCTAN
    angle = np.float32(0.25) + t * (a + s * (b + s * (c + s * (d + s * e))))
    return np.float32(1) - angle if dx * dy < 0 else angle


@kernel
def _vote(
    image: np.ndarray, cell: int, votes: np.ndarray, slots: np.ndarray, features: np.ndarray
) -> None:
    """Sum the votes of each cell. A row's are worked out first, as that part vectorises."""
    height, width = image.shape
    rows, columns, bins = features.shape
    cells = features.reshape(rows, columns * bins)
    for y in range(rows * cell):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width - 2):
            votes[2, x + 1] = np.float32(image[y, x + 2]) - np.float32(image[y, x])
        for x in (0, width - 1):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            votes[2, x] = np.float32(image[y, right]) - np.float32(image[y, left])
        for x in range(width):
            dx, dy = votes[2, x], np.float32(image[below, x]) - np.float32(image[above, x])
            position = _orientation(dx, dy) * np.float32(bins)
            lower = np.int32(position)
            magnitude = np.sqrt(dx * dx + dy * dy)
            share = magnitude * abs(position - np.float32(lower))
            votes[0, x], votes[1, x] = magnitude - share, share
            slots[0, x] = lower
        row = y // cell
        for column in range(columns):
            first = np.uint64(column * bins)
            for across in range(cell):
                at = np.uint64(column * cell + across)
                low = slots[0, at]
                high = np.uint32(low + 1 if low + 1 < bins else 0)
                cells[row, first + low] += votes[0, at]
                cells[row, first + high] += votes[1, at]


@kernel
def _normalise(features: np.ndarray, floor: float, scales: np.ndarray) -> None:
    rows, columns, bins = features.shape
    # Each cell's energy, with the border cells repeated once.
    for y in range(rows + 2):
        for x in range(columns + 2):
            row, column = min(max(y - 1, 0), rows - 1), min(max(x - 1, 0), columns - 1)
            energy = np.float32(0)
            for k in range(bins):
                energy += features[row, column, k] * features[row, column, k]
            scales[y, x] = energy
    for y in range(rows + 1):
        for x in range(columns + 1):
            block = scales[y, x] + scales[y, x + 1] + scales[y + 1, x] + scales[y + 1, x + 1]
            scales[y, x] = np.float32(1) / np.sqrt(block + np.float32(floor))
    for y in range(rows):
        for x in range(columns):
            a, b, c, d = scales[y, x], scales[y, x + 1], scales[y + 1, x], scales[y + 1, x + 1]
            for k in range(bins):
                v = features[y, x, k]
                total = min(v * a, CLIP) + min(v * b, CLIP) + min(v * c, CLIP) + min(v * d, CLIP)
                features[y, x, k] = total * np.float32(0.25)

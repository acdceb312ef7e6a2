"""The feature map phi of Eq. 1: HOG and a colour histogram for each cell of a window."""

from typing import NamedTuple

import numpy as np

from dualjit.imaging.colours import COORDINATES, LEVELS
from dualjit.jit import kernel
from dualjit.kernels.histograms import integral_histogram
from dualjit.kernels.hog import hog

HOG_SAMPLES = 3  # along a cell's side
ORIENTATIONS = 8
COLOURS = 8
COLOUR_WEIGHT = 0.5  # against HOG


def _name_colours() -> np.ndarray:
    """Sort the colour bins into four greys, red, yellow, green and blue."""
    light, a, b = (COORDINATES - (0, LEVELS // 2, LEVELS // 2)).T
    grey = np.digitize(light, (4, 11, 21))
    hue = np.argmax([a + 0.2 * b, b - 0.2 * a, -1.2 * a, -1.2 * b], axis=0)
    return np.where(np.hypot(a, b) < 3.2, grey, 4 + hue).astype(np.uint8)


_COLOUR_NAMES = _name_colours()


class Features(NamedTuple):
    cells: np.ndarray  # (rows, columns, ORIENTATIONS + COLOURS)
    colours: np.ndarray  # the integral histogram, from which any box's is read


def describe(lightness: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> Features:
    """The features of a window. `weights` scale those of each cell."""
    gradients = hog(lightness, cell=HOG_SAMPLES, bins=ORIENTATIONS)
    samples = len(codes) // len(weights)
    colours = integral_histogram(_COLOUR_NAMES.take(codes), COLOURS, cell=samples)
    cells = np.empty((*weights.shape, ORIENTATIONS + COLOURS), np.float32)
    _assemble(gradients, colours, np.float32(COLOUR_WEIGHT / samples**2), weights, cells)
    return Features(cells, colours)


@kernel
def _assemble(
    gradients: np.ndarray,
    colours: np.ndarray,
    colour_weight: np.float32,
    weights: np.ndarray,
    cells: np.ndarray,
) -> None:
    for y in range(len(cells)):
        for x in range(cells.shape[1]):
            weight = weights[y, x]
            for i in range(ORIENTATIONS):
                cells[y, x, i] = weight * gradients[y, x, i]
            for i in range(COLOURS):
                count = (
                    colours[y + 1, x + 1, i]
                    - colours[y + 1, x, i]
                    - colours[y, x + 1, i]
                    + colours[y, x, i]
                )
                cells[y, x, ORIENTATIONS + i] = weight * colour_weight * count

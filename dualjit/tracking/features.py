"""The feature map phi of Eq. 1: HOG and a colour histogram for each cell of a window."""

import numpy as np

from dualjit.imaging.colours import COORDINATES, LEVELS
from dualjit.jit import kernel
from dualjit.kernels.hog import hog
from dualjit.tracking.candidates import CELL

ORIENTATIONS = 8
COLOURS = 8
COLOUR_WEIGHT = 0.5  # against HOG


def _name_colours() -> np.ndarray:
    """Sort the colour bins into four greys, red, yellow, green and blue."""
    light, a, b = (COORDINATES - (0, LEVELS // 2, LEVELS // 2)).T
    grey = np.digitize(light, (4, 11, 21))
    hue = np.argmax([a + 0.2 * b, b - 0.2 * a, -1.2 * a, -1.2 * b], axis=0)
    return np.where(np.hypot(a, b) < 3.2, grey, 4 + hue).astype(np.uint8)


COLOUR_NAMES = _name_colours()


def cell_features(lightness: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(rows, columns, ORIENTATIONS + COLOURS) for a window; `weights` scale each cell."""
    features = np.zeros((*weights.shape, ORIENTATIONS + COLOURS), np.float32)
    gradients = hog(lightness, cell=CELL, bins=ORIENTATIONS)
    _assemble(gradients, codes, COLOUR_NAMES, COLOUR_WEIGHT, CELL, weights, features)
    return features


@kernel
def _assemble(
    gradients: np.ndarray,
    codes: np.ndarray,
    names: np.ndarray,
    colour_weight: float,
    cell: int,
    weights: np.ndarray,
    features: np.ndarray,
) -> None:
    for row in range(len(features)):
        for column in range(features.shape[1]):
            weight = weights[row, column]
            for i in range(ORIENTATIONS):
                features[row, column, i] = weight * gradients[row, column, i]
            share = np.float32(weight * colour_weight / cell**2)
            for y in range(cell):
                for x in range(cell):
                    name = names[codes[np.uint32(row * cell + y), np.uint32(column * cell + x)]]
                    features[row, column, np.uint32(ORIENTATIONS + name)] += share

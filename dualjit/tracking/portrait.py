"""A target's portrait: the recent colour of each cell of its box.

The colour model knows which colours a target has, and the portrait where it has them. That tells
it from a neighbour in like clothes, and needs no model of the background.
"""

from dataclasses import dataclass, field

import numpy as np

from dualjit.imaging.colours import LEVELS
from dualjit.jit import kernel, subroutine

LIGHT_SPREAD = 5.0  # in colour bins: the difference that halves a similarity
CHROMA_SPREAD = 2.2
FIRST_SIMILARITY = 0.6  # what a cell is expected to reach before it has been compared
CHANCE = 0.62  # the resemblance that something else reaches
FIRST_WEIGHT = 0.5  # of the first view, where a full memory weighs 1
KNOWN = 0.02  # the weight from which a cell counts in full
_BODY = 0.15  # the shape prior of a cell that is worth comparing

# The planes of Portrait.cells, after the three of the colour.
_SIMILARITY, _WEIGHT = 3, 4


def cell_colours(codes: np.ndarray, samples: int) -> np.ndarray:
    """The mean colour of each cell of a window, (3, rows, columns), in units of the spreads."""
    colours = np.empty((3, len(codes) // samples, codes.shape[1] // samples), np.float32)
    _average(codes, LEVELS.bit_length() - 1, LIGHT_SPREAD, CHROMA_SPREAD, colours)
    return colours


@dataclass
class Portrait:
    cells: np.ndarray = field(default_factory=lambda: np.zeros((5, 0, 0), np.float32))

    def compare(
        self, colours: np.ndarray, visible: np.ndarray, shape: np.ndarray, scales: tuple[float, ...]
    ) -> np.ndarray:
        """The similarity that each candidate reaches, and that the target would: (2, scales, H, W).

        Both count only `visible` cells, and are shares of what the target reaches in full view.
        """
        rows, columns = len(visible) - len(shape) + 1, visible.shape[1] - shape.shape[1] + 1
        found = np.zeros((2, len(scales), rows, visible.shape[1]), np.float32)
        if self.cells.shape[1:] == shape.shape:
            _compare(self.cells, shape, np.array(scales), colours, visible, found)
        return found[..., :columns]

    def learn(
        self,
        colours: np.ndarray,
        visible: np.ndarray,
        shape: np.ndarray,
        extent: np.ndarray,
        weight: float,
    ) -> None:
        """Mix in the visible cells of `extent`, a box in units of the window's cells."""
        if self.cells.shape[1:] != shape.shape:
            self.cells = np.zeros((5, *shape.shape), np.float32)
            self.cells[_SIMILARITY], weight = FIRST_SIMILARITY, FIRST_WEIGHT
        _learn(colours, visible, extent, weight, self.cells)


@kernel
def _average(
    codes: np.ndarray, bits: int, light: float, chroma: float, colours: np.ndarray
) -> None:
    cell, level = len(codes) // colours.shape[1], (1 << bits) - 1
    sums = np.empty(codes.shape[1], np.int32)
    for channel in range(3):
        shift = np.int32(bits * (2 - channel))
        unit = np.float32(1 / (cell * cell * (chroma if channel else light)))
        for row in range(colours.shape[1]):
            for x in range(len(sums)):
                sums[x] = 0
            for y in range(row * cell, (row + 1) * cell):
                for x in range(len(sums)):
                    sums[x] += np.int32(codes[y, x]) >> shift & np.int32(level)
            for column in range(colours.shape[2]):
                total = 0
                for x in range(cell):
                    total += sums[np.uint32(column * cell + x)]
                colours[channel, row, column] = unit * np.float32(total)


@subroutine
def _between(plane: np.ndarray, y: float, x: float) -> np.float32:
    """Bilinear interpolation, held at the border."""
    rows, columns = plane.shape
    y, x = min(max(y, 0.0), rows - 1.001), min(max(x, 0.0), columns - 1.001)
    row, column = np.uint32(y), np.uint32(x)
    upper = plane[row, column] + (x - column) * (plane[row, column + 1] - plane[row, column])
    lower = plane[row + 1, column] + (x - column) * (
        plane[row + 1, column + 1] - plane[row + 1, column]
    )
    return np.float32(upper + (y - row) * (lower - upper))


@kernel
def _compare(
    portrait: np.ndarray,
    shape: np.ndarray,
    scales: np.ndarray,
    colours: np.ndarray,
    visible: np.ndarray,
    found: np.ndarray,
) -> None:
    """Rows of candidates are laid end to end, so that the inner loop is long and vectorises."""
    rows, columns = shape.shape
    width = visible.shape[1]
    count = found.shape[2] * width - columns + 1
    planes, seen = colours.reshape(3, -1), visible.ravel()
    for scale in range(len(scales)):
        reached, expected, whole = found[0, scale].ravel(), found[1, scale].ravel(), 1e-3
        for row in range(rows):
            for column in range(columns):
                if shape[row, column] < _BODY:
                    continue
                y = (row - (rows - 1) / 2) / scales[scale] + (rows - 1) / 2
                x = (column - (columns - 1) / 2) / scales[scale] + (columns - 1) / 2
                light, a = _between(portrait[0], y, x), _between(portrait[1], y, x)
                b, usual = _between(portrait[2], y, x), portrait[_SIMILARITY, row, column]
                known = min(portrait[_WEIGHT, row, column] / KNOWN, 1.0)
                weight, first = np.float32(shape[row, column] * known), row * width + column
                whole += shape[row, column] * usual
                ls, reds, blues = planes[0, first:], planes[1, first:], planes[2, first:]
                clear = seen[first:]
                for i in range(count):
                    dl, da, db = ls[i] - light, reds[i] - a, blues[i] - b
                    reached[i] += weight * clear[i] / (np.float32(1) + dl * dl + da * da + db * db)
                    expected[i] += weight * clear[i] * usual
        for i in range(count):
            reached[i] /= np.float32(whole)
            expected[i] /= np.float32(whole)


@kernel
def _learn(
    colours: np.ndarray,
    visible: np.ndarray,
    extent: np.ndarray,
    weight: float,
    portrait: np.ndarray,
) -> None:
    _, rows, columns = portrait.shape
    for row in range(rows):
        y = extent[1] + (row + 0.5) * (extent[3] - extent[1]) / rows - 0.5
        for column in range(columns):
            x = extent[0] + (column + 0.5) * (extent[2] - extent[0]) / columns - 0.5
            added, before = weight * _between(visible, y, x) ** 4, portrait[_WEIGHT, row, column]
            share, distance = added / (added + before + 1e-9), 0.0
            for channel in range(3):
                difference = _between(colours[channel], y, x) - portrait[channel, row, column]
                portrait[channel, row, column] += share * difference
                distance += difference * difference
            surprise = 1 / (1 + distance) - portrait[_SIMILARITY, row, column]
            portrait[_SIMILARITY, row, column] += min(before / KNOWN, 1.0) * added * surprise
            portrait[_WEIGHT, row, column] = min(before + added, 1.0)

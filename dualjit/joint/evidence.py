"""What each pixel of a window says about a target, given who stands before and behind it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dualjit.imaging.grid import Grid, resample
from dualjit.jit import kernel
from dualjit.joint.shape import Shape
from dualjit.segmentation.background import Patch
from dualjit.segmentation.colour_model import BANDS

RIM = 0.5  # how much the target's colours all round a box count against it
# The channels of Evidence.cells, after one for each band.
LIKENESS, HIDDEN = BANDS, BANDS + 1


class Neighbour(NamedTuple):
    box: np.ndarray
    shape: Shape
    colours: np.ndarray  # TargetColours.table
    presence: float  # the chance that it is there at all
    in_front: float  # the chance that it is nearer than the target


class Surroundings(NamedTuple):
    """The layers of a window other than the target. Each field is (H, W)."""

    behind: np.ndarray  # the probability of the pixel's colour if the target is not there
    before: np.ndarray  # the joint probability that someone hides it, and of its colour
    clear: np.ndarray  # the chance that nobody hides it; 0 outside the image
    alone: np.ndarray  # the chance that no other target is there, before or behind


class Evidence(NamedTuple):
    """For each cell: per band, from -1 (not the target) to 1; the best of those; how hidden."""

    cells: np.ndarray

    def at(self, shape: Shape, row: int, column: int) -> tuple[float, float]:
        """The visible share of one candidate, and how much of that share looks like it."""
        hidden, inside, around = _tally(self.cells, row, column, shape.weights, shape.rim)
        visible = max(1 - hidden, 0.0)
        return visible, inside / max(visible, 0.05) - RIM * around


def surroundings(grid: Grid, patch: Patch, neighbours: Iterable[Neighbour]) -> Surroundings:
    """Paint `neighbours`, given from back to front, over the background."""
    layers = np.empty((4, *patch.codes.shape), np.float32)
    _start_layers(patch.background, patch.lab, patch.obstacle, layers)
    for box, shape, colours, presence, in_front in neighbours:
        _paint(
            patch.codes,
            grid[:4],
            box,
            shape.margins,
            shape.claim,
            colours,
            presence,
            in_front,
            layers,
        )
    return Surroundings(layers[0], layers[1], layers[2], layers[3])


def weigh(patch: Patch, around: Surroundings, colours: np.ndarray, samples: int) -> Evidence:
    rows, columns = patch.codes.shape
    cells = np.empty((rows // samples, columns // samples, BANDS + 2), np.float32)
    _weigh(patch.codes, colours, around.behind, around.before, around.clear, samples, cells)
    return Evidence(cells)


def silhouette(grid: Grid, box: np.ndarray, shape: Shape) -> np.ndarray:
    """The shape prior of a target that has `box`, at each pixel of the window."""
    points = Grid.over(shape.extent(box), shape.fine.shape)
    return resample(shape.fine.view(np.uint32), points, grid).view(np.float32)


def bands(grid: Grid, box: np.ndarray) -> np.ndarray:
    """The colour band of each row of the window."""
    _, top, _, bottom = grid.locate(box)
    rows = np.arange(grid.rows) + 0.5
    return ((rows - top) / (bottom - top) * BANDS).clip(0, BANDS - 1).astype(int)


def ownership(
    around: Surroundings, prior: np.ndarray, likelihood: np.ndarray | float
) -> np.ndarray:
    """Each pixel's chance of showing the target, from its silhouette and its colours."""
    own = around.clear * prior * likelihood
    return own / (own + around.before + around.clear * (1 - prior) * around.behind + 1e-12)


@kernel
def _tally(
    cells: np.ndarray, row: int, column: int, weights: np.ndarray, rim: np.ndarray
) -> tuple[float, float, float]:
    """Under one candidate: the hidden share, and the target's colours within and round it."""
    rows, columns, bands = weights.shape
    hidden = inside = around = 0.0
    for y in range(rows):
        for x in range(columns):
            cell = cells[row + y, column + x]
            for band in range(bands):
                hidden += weights[y, x, band] * cell[bands + 1]
                inside += weights[y, x, band] * max(cell[band], 0)
                around += rim[y, x, band] * max(cell[band], 0)
    return hidden, inside, around


@kernel
def _start_layers(
    background: np.ndarray, lab: np.ndarray, obstacle: np.ndarray, layers: np.ndarray
) -> None:
    for y in range(len(lab)):
        for x in range(lab.shape[1]):
            inside = np.float32(lab[y, x] > 0)
            layers[0, y, x], layers[3, y, x] = background[y, x], inside
            layers[1, y, x] = inside * obstacle[y, x] * background[y, x]
            layers[2, y, x] = inside - inside * obstacle[y, x]


@kernel
def _paint(
    codes: np.ndarray,
    grid: tuple[float, float, float, float],
    box: np.ndarray,
    margins: np.ndarray,
    shape: np.ndarray,
    colours: np.ndarray,
    presence: float,
    in_front: float,
    layers: np.ndarray,
) -> None:
    width, height = (box[2] - box[0]) / grid[2], (box[3] - box[1]) / grid[3]
    side, head = (box[0] - grid[0]) / grid[2], (box[1] - grid[1]) / grid[3]
    left, right = side + margins[0] * width, side + (1 + margins[2]) * width
    top, bottom = head + margins[1] * height, head + (1 + margins[3]) * height
    first, end = max(int(left + 0.5), 0), min(int(right + 0.5), codes.shape[1])
    per_column = shape.shape[1] / (right - left)
    for row in range(max(int(top + 0.5), 0), min(int(bottom + 0.5), codes.shape[0])):
        outline = shape[
            min(max(int((row + 0.5 - top) / (bottom - top) * len(shape)), 0), len(shape) - 1)
        ]
        band = int((row + 0.5 - head) / height * colours.shape[1])
        band = min(max(band, 0), colours.shape[1] - 1)
        for x in range(first, end):
            point = min(max(int((x + 0.5 - left) * per_column), 0), len(outline) - 1)
            cover, colour = np.float32(presence) * outline[point], colours[codes[row, x], band]
            front = cover * np.float32(in_front)
            layers[0, row, x] += (
                (cover - front) / (np.float32(1) - front) * (colour - layers[0, row, x])
            )
            layers[1, row, x] += front * (colour - layers[1, row, x])
            layers[2, row, x] *= np.float32(1) - front
            layers[3, row, x] *= np.float32(1) - cover


@kernel
def _weigh(
    codes: np.ndarray,
    colours: np.ndarray,
    behind: np.ndarray,
    before: np.ndarray,
    clear: np.ndarray,
    cell: int,
    cells: np.ndarray,
) -> None:
    """Evidence is (with - without) / (with + without): the likelihoods of the pixel's colour."""
    columns, bands = codes.shape[1], colours.shape[1]
    own, sums = np.empty((bands, columns), np.float32), np.empty((bands + 2, columns), np.float32)
    best, doubt = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for cell_row in range(len(cells)):
        for channel in range(bands + 2):
            for x in range(columns):
                sums[channel, x] = 0
        for row in range(cell_row * cell, (cell_row + 1) * cell):
            back = behind[row]
            for x in range(columns):
                for band in range(bands):
                    own[band, x] = colours[codes[row, x], band]
            for x in range(columns):
                best[x] = 0
                doubt[x] = (before[row, x] + before[row, x] + np.float32(1e-12)) / (
                    clear[row, x] + np.float32(1e-20)
                )
            for band in range(bands):
                for x in range(columns):
                    sums[band, x] += (own[band, x] - back[x]) / (own[band, x] + back[x] + doubt[x])
                    best[x] += own[band, x]
            for x in range(columns):
                mean = best[x] / np.float32(bands)
                total = mean + back[x] + doubt[x]
                sums[bands, x] += max(mean - back[x], np.float32(0)) / total
                sums[bands + 1, x] += doubt[x] / total
        for column in range(cells.shape[1]):
            for channel in range(bands + 2):
                total = np.float32(0)
                for x in range(cell):
                    total += sums[channel, np.uint32(column * cell + x)]
                cells[cell_row, column, channel] = total / np.float32(cell * cell)

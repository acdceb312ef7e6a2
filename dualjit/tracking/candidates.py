"""Dense candidate boxes around a predicted one, and their scores as correlations."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dualjit.imaging.grid import Grid
from dualjit.jit import kernel

PAD = 1  # cells around the box that a template also sees

SCALES = (1.0, 0.95, 1.05)


class Layout(NamedTuple):
    """The cells into which a target's box is divided."""

    rows: int
    columns: int

    @property
    def template_shape(self) -> tuple[int, int]:
        return self.rows + 2 * PAD, self.columns + 2 * PAD


UPRIGHT = Layout(20, 8)
FREE = Layout(12, 12)


class Lattice(NamedTuple):
    """Candidates (scale, row, column): `box` at each scale, moved by up to `reach` cells."""

    box: np.ndarray
    layout: Layout
    reach_y: int
    reach_x: int
    samples: int  # along a cell's side, at which colours are read

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(SCALES), 2 * self.reach_y + 1, 2 * self.reach_x + 1

    @property
    def cell(self) -> np.ndarray:
        """A cell's width and height in source pixels."""
        left, top, right, bottom = self.box.tolist()
        return np.array([(right - left) / self.layout.columns, (bottom - top) / self.layout.rows])

    def window(self, samples: int) -> Grid:
        """What all candidates' templates cover together, with `samples` along a cell's side."""
        left, top, right, bottom = self.box.tolist()
        rows, columns = self.layout
        width, height = (right - left) / columns, (bottom - top) / rows
        across, down = self.reach_x + PAD, self.reach_y + PAD
        return Grid(
            left - across * width,
            top - down * height,
            width / samples,
            height / samples,
            (rows + 2 * down) * samples,
            (columns + 2 * across) * samples,
        )

    def positions(self) -> np.ndarray:
        """The candidates of the first scale, (rows, columns, 4)."""
        return self.box + _offsets(self.reach_y, self.reach_x) * (self.cell.tolist() * 2)

    def at(self, row: int, column: int) -> np.ndarray:
        """One of them."""
        return self.positions()[row, column]

    def nearest(self, box: np.ndarray) -> tuple[int, int]:
        """The row and column of the candidates that lie closest to `box`."""
        left, top, right, bottom = self.box.tolist()
        x0, y0, x1, y1 = box.tolist()
        x = (x0 + x1 - left - right) / 2 * self.layout.columns / (right - left)
        y = (y0 + y1 - top - bottom) / 2 * self.layout.rows / (bottom - top)
        row, column = round(y) + self.reach_y, round(x) + self.reach_x
        return min(max(row, 0), 2 * self.reach_y), min(max(column, 0), 2 * self.reach_x)

    def under(self, cells: np.ndarray, row: int, column: int) -> np.ndarray:
        """The part of the window's `cells` that one candidate's template covers."""
        rows, columns = self.layout.template_shape
        return cells[row : row + rows, column : column + columns]


@cache
def _offsets(reach_y: int, reach_x: int) -> np.ndarray:
    rows, columns = np.mgrid[-reach_y : reach_y + 1, -reach_x : reach_x + 1]
    return np.stack([columns, rows] * 2, axis=-1).astype(np.int8)


def at_each_scale(template: np.ndarray, height: float = 1.0) -> np.ndarray:
    """Stretch `template` (rows, columns, channels) to each scale, with its values kept."""
    rows, columns, _ = template.shape
    taller = _stretches(rows, height) @ template.reshape(rows, -1)
    return _stretches(columns, 1.0)[:, None] @ taller.reshape(-1, *template.shape)


@cache
def _stretches(cells: int, factor: float) -> np.ndarray:
    """For each scale, the share of each cell that each of the stretched cells covers."""
    edges = np.arange(cells + 1) - cells / 2
    stretched = factor * np.multiply.outer(SCALES, edges)[:, None]
    low = np.maximum(edges[:-1, None], stretched[..., :-1])
    return np.maximum(np.minimum(edges[1:, None], stretched[..., 1:]) - low, 0).astype(np.float32)


def correlate(cells: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Score `templates` (sizes, h, w, channels) everywhere on `cells` (H, W, channels)."""
    sizes, height, width, depth = templates.shape
    scores = np.empty((sizes, len(cells) - height + 1, cells.shape[1] - width + 1), np.float32)
    _correlate(cells.reshape(len(cells), -1), templates.reshape(sizes, height, -1), depth, scores)
    return scores


@kernel
def _correlate(cells: np.ndarray, templates: np.ndarray, depth: int, scores: np.ndarray) -> None:
    sizes, height, length = templates.shape
    # Rows of cells that one column of candidates covers, packed so that a score is one long sum.
    strip = np.empty(len(cells) * length, np.float32)
    flat = templates.reshape(sizes, height * length)
    for column in range(scores.shape[2]):
        for row in range(len(cells)):
            source, packed = cells[row, column * depth :], strip[row * length :]
            for i in range(length):
                packed[i] = source[i]
        # Three rows by three sizes at a time save loads. The last stands in for any missing.
        for row in range(0, scores.shape[1], 3):
            middle, low = min(row + 1, scores.shape[1] - 1), min(row + 2, scores.shape[1] - 1)
            u, v, w = strip[row * length :], strip[middle * length :], strip[low * length :]
            for size in range(0, sizes, 3):
                second, third = min(size + 1, sizes - 1), min(size + 2, sizes - 1)
                au = av = aw = bu = bv = bw = cu = cv = cw = np.float32(0)
                for i in range(height * length):
                    a, b, c = flat[size, i], flat[second, i], flat[third, i]
                    x, y, z = u[i], v[i], w[i]
                    au, av, aw = au + a * x, av + a * y, aw + a * z
                    bu, bv, bw = bu + b * x, bv + b * y, bw + b * z
                    cu, cv, cw = cu + c * x, cv + c * y, cw + c * z
                sums = au, av, aw, bu, bv, bw, cu, cv, cw
                for k in range(9):
                    at = min(size + k // 3, third), min(row + k % 3, low), column
                    scores[at] = sums[k]

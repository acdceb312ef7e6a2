"""Some tiles, laid end to end in flat arrays and cut into superpixels.

One call then does a step for all of them, which leaves Python, and its lock, little to do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualjit.imaging.colours import channels
from dualjit.imaging.grid import Grid, resample
from dualjit.jit import kernel
from dualjit.kernels.slic import slic_each
from dualjit.segmentation.background import Background, Patch
from dualjit.segmentation.tiles import Guest, Tile

SUPERPIXEL_STEP = 4
COMPACTNESS = 10.0

# The columns of Mosaic.superpixels. Positions are in source pixels, and flow in samples.
AREA, X, Y, LAB, FLOW = 0, 1, 2, slice(3, 6), slice(6, 8)


class Panes(NamedTuple):
    """The rectangles of samples that a label may take: each tile, then each guest's window.

    Row r of a pane is the `columns` samples from `first + r * stride`. An array with a value for
    each sample of each pane holds that row from `start + r * columns`.
    """

    layout: np.ndarray  # (P, 5) int64: first, stride, rows, columns, start
    places: np.ndarray  # (P, 4): left, top, dx, dy in source pixels
    size: int  # of such an array


@dataclass
class Mosaic:
    tiles: Sequence[Tile]
    guests: list[tuple[int, Guest]]  # each with its tile's number; target by target, in time
    panes: Panes
    patch: Patch  # of all S samples
    flow: np.ndarray  # (S, 2): how each sample moves on to the next frame
    index: np.ndarray  # (S,): each sample's superpixel
    superpixels: np.ndarray  # (N, 8)

    @property
    def tile_layout(self) -> np.ndarray:
        return self.panes.layout[: len(self.tiles)]


def build_mosaic(tiles: Sequence[Tile], background: Background) -> Mosaic:
    guests = [(number, guest) for number, tile in enumerate(tiles) for guest in tile.guests]
    guests.sort(key=lambda pair: pair[1].target)
    panes = _lay_out(tiles, guests)
    patch = background.patches([(tile.frame, tile.grid, tile.camera) for tile in tiles])
    flow = np.concatenate([_flow_in(tile) for tile in tiles], axis=None)
    flow = flow.view(np.float32).reshape(-1, 2)
    lab, layout = channels(patch.lab), panes.layout[: len(tiles)]
    index, count = slic_each(lab, layout[:, 2:4].copy(), SUPERPIXEL_STEP, COMPACTNESS)
    superpixels = np.zeros((count, 8), np.float32)
    _describe(layout, panes.places, index, lab, flow, superpixels)
    return Mosaic(tiles, guests, panes, patch, flow, index, superpixels)


def _lay_out(tiles: Sequence[Tile], guests: Sequence[tuple[int, Guest]]) -> Panes:
    layout, places, start = [], [], 0

    def add(first: int, stride: int, grid: Grid) -> None:
        nonlocal start
        layout.append((first, stride, grid.rows, grid.columns, start))
        places.append(grid[:4])
        start += grid.rows * grid.columns

    for tile in tiles:
        add(start, tile.grid.columns, tile.grid)
    for number, guest in guests:
        grid = tiles[number].grid
        rows, columns = grid.region(guest.window)
        first = layout[number][0] + rows.start * grid.columns + columns.start
        add(first, grid.columns, grid.part(rows, columns))
    return Panes(np.array(layout, np.int64), np.array(places, float), start)


def _flow_in(tile: Tile) -> np.ndarray:
    """Both axes of the flow, packed into one number for each sample."""
    if tile.following is None:
        return np.zeros(tile.grid.shape, np.uint64)
    packed = tile.following.flow.view(np.uint64)[..., 0]
    return resample(packed, tile.following.flow_grid, tile.grid)


@kernel
def _describe(
    layout: np.ndarray,
    places: np.ndarray,
    index: np.ndarray,
    lab: np.ndarray,
    flow: np.ndarray,
    means: np.ndarray,
) -> None:
    for tile in range(len(layout)):
        sample = np.uint64(layout[tile, 0])
        for row in range(layout[tile, 2]):
            y = np.float32(places[tile, 1] + (row + 0.5) * places[tile, 3])
            for column in range(layout[tile, 3]):
                node = np.uint32(index[sample])
                means[node, AREA] += np.float32(1)
                means[node, X] += np.float32(places[tile, 0] + (column + 0.5) * places[tile, 2])
                means[node, Y] += y
                for channel in range(3):
                    means[node, 3 + channel] += np.float32(lab[sample, channel])
                for axis in range(2):
                    means[node, 6 + axis] += flow[sample, axis] / np.float32(places[tile, 2])
                sample += np.uint64(1)
    for superpixel in range(len(means)):
        for column in range(1, 8):
            means[superpixel, column] /= means[superpixel, AREA]

"""The edges of the spatio-temporal superpixel graph, and their strength (Eq. 5)."""

import numpy as np

from dualjit.jit import kernel
from dualjit.segmentation.tiles import AREA, Tile, flow_in

_STILL = 0.3  # samples per frame: slower flow has no direction


def spatial_edges(tile: Tile) -> np.ndarray:
    """The pairs (E, 2) of superpixels that share a border."""
    pairs = np.empty((2 * tile.index.size, 2), np.int32)
    return _tally(pairs[: _borders(tile.index, pairs)], len(tile.superpixels))[:, :2]


def temporal_edges(tile: Tile, later: Tile) -> np.ndarray:
    """The pairs (k, l) where flow carries at least a third of k's pixels into l of `later`."""
    grid, later_grid = tile.patch.grid, later.patch.grid
    pairs = np.empty((tile.index.size, 2), np.int32)
    flow, step = flow_in(grid, later.frame), (later_grid.dx, later_grid.dy)
    count = _arrivals(tile.index, flow, grid.inside(later_grid), step, later.index, pairs)
    votes = _tally(pairs[:count], len(tile.superpixels))
    return votes[3 * votes[:, 2] >= tile.superpixels[votes[:, 0], AREA], :2]


def similarity(tile: Tile, other: Tile, edges: np.ndarray) -> np.ndarray:
    """Eq. 5, D_c * D_f, for `edges` from superpixels of `tile` to those of `other`."""
    values = np.empty(len(edges), np.float32)
    still = _STILL * tile.patch.grid.dx
    _similarity(tile.superpixels, other.superpixels, np.ascontiguousarray(edges), still, values)
    return values


@kernel
def _similarity(
    first: np.ndarray, second: np.ndarray, edges: np.ndarray, still: float, values: np.ndarray
) -> None:
    for edge in range(len(edges)):
        k, m = edges[edge, 0], edges[edge, 1]
        distance = ((first[k, 3] - second[m, 3]) * (100 / 255)) ** 2
        distance += (first[k, 4] - second[m, 4]) ** 2 + (first[k, 5] - second[m, 5]) ** 2
        # A third, constant component gives still superpixels a direction, the same for all.
        u, v, other_u, other_v = first[k, 6], first[k, 7], second[m, 6], second[m, 7]
        lengths = (u * u + v * v + still**2) * (other_u * other_u + other_v * other_v + still**2)
        cosine = (u * other_u + v * other_v + still**2) / np.sqrt(lengths)
        values[edge] = (1 + cosine) / 2 / (1 + np.sqrt(distance))


@kernel
def _borders(index: np.ndarray, pairs: np.ndarray) -> int:
    rows, columns = index.shape
    count = 0
    for row in range(rows):
        line, above, below = index[row], index[max(row - 1, 0)], index[min(row + 1, rows - 1)]
        for x in range(columns):
            here, before, after = line[x], max(x - 1, 0), min(x + 1, columns - 1)
            # A border is noted only where it begins, not again along its length.
            there = line[after]
            pairs[count, 0], pairs[count, 1] = min(here, there), max(here, there)
            count += (here != there) & ((row == 0) | (above[x] != here) | (above[after] != there))
            there = below[x]
            pairs[count, 0], pairs[count, 1] = min(here, there), max(here, there)
            count += (here != there) & (
                (x == 0) | (line[before] != here) | (below[before] != there)
            )
    return count


@kernel
def _arrivals(
    index: np.ndarray,
    flow: np.ndarray,
    placement: tuple[float, float, float, float],
    step: tuple[float, float],
    later: np.ndarray,
    pairs: np.ndarray,
) -> int:
    left, top, step_x, step_y = placement
    count = 0
    for row in range(index.shape[0]):
        for column in range(index.shape[1]):
            x = left + column * step_x + flow[row, column, 0] / step[0]
            y = top + row * step_y + flow[row, column, 1] / step[1]
            if 0 <= x < later.shape[1] and 0 <= y < later.shape[0]:
                pairs[count, 0], pairs[count, 1] = index[row, column], later[int(y), int(x)]
                count += 1
    return count


@kernel
def _tally(pairs: np.ndarray, nodes: int) -> np.ndarray:
    """Each distinct pair and how often it occurs, (E, 3), through a list per first member."""
    tally = np.empty((len(pairs), 3), np.int32)
    following = np.empty(len(pairs), np.int32)
    latest = np.full(nodes, -1, np.int32)
    count = 0
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        entry = latest[first]
        while entry >= 0 and tally[entry, 1] != second:
            entry = following[entry]
        if entry >= 0:
            tally[entry, 2] += 1
        else:
            tally[count, 0], tally[count, 1], tally[count, 2] = first, second, 1
            following[count], latest[first] = latest[first], count
            count += 1
    return tally[:count]

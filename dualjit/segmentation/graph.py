"""The edges of the spatio-temporal superpixel graph, and their strength (Eq. 5)."""

import math

import numpy as np

from dualjit.jit import kernel
from dualjit.segmentation.mosaic import AREA, Mosaic

_STILL = np.float32(0.3)  # samples per frame: slower flow has no direction
STRIDE = 2  # flow is followed from one sample in each square of this side


def spatial_edges(mosaic: Mosaic) -> np.ndarray:
    """The pairs (E, 2) of superpixels that share a border."""
    pairs = np.empty((2 * len(mosaic.index) + 1, 3), np.int32)
    count = _borders(mosaic.tile_layout, mosaic.index, pairs)
    return _distinct(pairs[:count], np.zeros(len(mosaic.superpixels), np.float32))


def temporal_edges(mosaic: Mosaic, later: Mosaic) -> np.ndarray:
    """The pairs (k, l) where flow carries a third of k's pixels into l, a frame on in `later`.

    Only tiles that share a target are joined. `later` may be the same mosaic.
    """
    tile_of = {(guest.target, later.tiles[n].frame.number): n for n, guest in later.guests}
    links = {
        (tile, tile_of[key])
        for tile, guest in mosaic.guests
        if (key := (guest.target, mosaic.tiles[tile].frame.number + 1)) in tile_of
    }
    samples = sum(math.prod(mosaic.tiles[tile].grid.shape) for tile, _ in links)
    pairs = np.empty((samples + 1, 3), np.int32)
    here, there = [(m.panes.layout, m.panes.places, m.index) for m in (mosaic, later)]
    count = _arrivals(
        np.array(sorted(links), np.int64).reshape(-1, 2), here, there, mosaic.flow, pairs
    )
    return _distinct(pairs[:count], mosaic.superpixels[:, AREA] / np.float32(3 * STRIDE**2))


def similarity(mosaic: Mosaic, other: Mosaic, edges: np.ndarray) -> np.ndarray:
    """Eq. 5, D_c * D_f, for `edges` from superpixels of `mosaic` to those of `other`."""
    values = np.empty(len(edges), np.float32)
    _similarity(mosaic.superpixels, other.superpixels, edges, values)
    return values


def _distinct(pairs: np.ndarray, least: np.ndarray) -> np.ndarray:
    """Of rows (k, l, count), each pair once whose counts add up to `least[k]`."""
    latest, following = np.full(len(least), -1, np.int32), np.empty(len(pairs), np.int32)
    edges = np.empty((len(pairs), 2), np.int32)
    return edges[: _tally(pairs, least, latest, following, edges)]


@kernel
def _similarity(
    first: np.ndarray, second: np.ndarray, edges: np.ndarray, values: np.ndarray
) -> None:
    still = _STILL * _STILL
    for edge in range(len(edges)):
        k, m = np.uint32(edges[edge, 0]), np.uint32(edges[edge, 1])
        light = (first[k, 3] - second[m, 3]) * np.float32(100 / 255)
        a, b = first[k, 4] - second[m, 4], first[k, 5] - second[m, 5]
        # A third, constant component gives still superpixels a direction, the same for all.
        u, v, other_u, other_v = first[k, 6], first[k, 7], second[m, 6], second[m, 7]
        lengths = (u * u + v * v + still) * (other_u * other_u + other_v * other_v + still)
        cosine = (u * other_u + v * other_v + still) / np.sqrt(lengths)
        values[edge] = (1 + cosine) / 2 / (1 + np.sqrt(light * light + a * a + b * b))


@kernel
def _borders(layout: np.ndarray, index: np.ndarray, pairs: np.ndarray) -> int:
    count = np.uint64(0)
    for tile in range(len(layout)):
        first, _, rows, columns, _ = layout[tile]
        for row in range(rows):
            line, above = index[first + row * columns :], index[first + max(row - 1, 0) * columns :]
            below = index[first + min(row + 1, rows - 1) * columns :]
            for x in range(columns):
                here = line[x]
                before, after = np.uint64(max(x - 1, 0)), np.uint64(min(x + 1, columns - 1))
                # A border is noted only where it begins, not again along its length.
                there = line[after]
                pairs[count, 0], pairs[count, 1] = min(here, there), max(here, there)
                begins = (row == 0) | (above[x] != here) | (above[after] != there)
                count += np.uint64((here != there) & begins)
                there = below[x]
                pairs[count, 0], pairs[count, 1] = min(here, there), max(here, there)
                begins = (x == 0) | (line[before] != here) | (below[before] != there)
                count += np.uint64((here != there) & begins)
    for pair in range(count):
        pairs[pair, 2] = 1
    return int(np.int64(count))


@kernel
def _arrivals(
    links: np.ndarray, origin: tuple, destination: tuple, flow: np.ndarray, pairs: np.ndarray
) -> int:
    """Write each run of samples that go from one superpixel to one other, with its length."""
    (layout, places, index), (later_layout, later_places, later_index) = origin, destination
    last, source, landing, length = -1, -1, -1, 0
    for link in range(len(links)):
        tile, later = links[link]
        first, _, rows, columns, _ = layout[tile]
        later_first, _, height, width, _ = later_layout[later]
        left, top, dx, dy = places[tile]
        later_left, later_top, across, down = later_places[later]
        left, top = left - later_left, top - later_top
        for row in range(0, rows, STRIDE):
            for column in range(0, columns, STRIDE):
                sample = np.uint64(first + row * columns + column)
                x = (left + (column + 0.5) * dx + flow[sample, 0]) / across
                y = (top + (row + 0.5) * dy + flow[sample, 1]) / down
                if (x >= 0) & (x < width) & (y >= 0) & (y < height):
                    here = index[sample]
                    there = later_index[np.uint64(later_first + int(y) * width + int(x))]
                    same = (here == source) & (there == landing)
                    last, length, source, landing = last + 1 - same, length * same + 1, here, there
                    at = np.uint64(last)
                    pairs[at, 0], pairs[at, 1], pairs[at, 2] = here, there, length
    return last + 1


@kernel
def _tally(
    pairs: np.ndarray,
    least: np.ndarray,
    latest: np.ndarray,
    following: np.ndarray,
    edges: np.ndarray,
) -> int:
    """Add each pair to its first occurrence, which is found through a list per first member."""
    for pair in range(len(pairs)):
        first, second = np.uint32(pairs[pair, 0]), pairs[pair, 1]
        entry = latest[first]
        while entry >= 0 and pairs[np.uint32(entry), 1] != second:
            entry = following[np.uint32(entry)]
        if entry >= 0:
            pairs[np.uint32(entry), 2] += pairs[pair, 2]
            pairs[pair, 2] = -1
        else:
            following[pair], latest[first] = latest[first], pair
    count = 0
    for pair in range(len(pairs)):
        edges[count, 0], edges[count, 1] = pairs[pair, 0], pairs[pair, 1]
        count += pairs[pair, 2] >= least[np.uint32(pairs[pair, 0])]
    return count

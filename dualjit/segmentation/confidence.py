"""The confidence maps of Section 3.2: how well each label explains a sample's colour."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from dualjit.jit import kernel
from dualjit.segmentation.mosaic import AREA, Mosaic


class Terms(NamedTuple):
    """Each pair of a pane and a superpixel that it touches."""

    starts: np.ndarray  # (P + 1,) where each pane's terms begin
    nodes: np.ndarray  # (M,)
    confidence: np.ndarray  # (M,) the mean over the superpixel

    def of_panes(self, values: np.ndarray) -> np.ndarray:
        """For each term, the one of `values` that belongs to its pane."""
        return values.repeat(self.starts[1:] - self.starts[:-1])

    def scatter(self, values: np.ndarray, labels: np.ndarray, table: np.ndarray) -> None:
        """Put the terms' `values` into `table` (labels, nodes), by their panes' `labels`."""
        table[self.of_panes(labels), self.nodes] = values


def likelihoods(mosaic: Mosaic) -> np.ndarray:
    """For each sample of each pane, the probability of its colour under the pane's label."""
    layout, places, size = mosaic.panes
    values = np.empty(size, np.float32)
    values[: len(mosaic.index)] = mosaic.patch.background
    first = len(mosaic.tiles)
    for _, run in groupby((guest for _, guest in mosaic.guests), lambda guest: guest.target):
        guests = list(run)
        own, boxes = slice(first, first + len(guests)), np.array([guest.box for guest in guests])
        _look_up(layout[own], places[own], boxes, mosaic.patch.codes, guests[0].colours, values)
        first += len(guests)
    return values


def shares(mosaic: Mosaic, values: np.ndarray) -> np.ndarray:
    """`values`, scaled to sum to 1 over the panes at each sample: S_bg and each S_fg."""
    scaled = np.empty_like(values)
    _normalise(mosaic.panes.layout, values, np.zeros(len(mosaic.index), np.float32), scaled)
    return scaled


def pool(mosaic: Mosaic, confidence: np.ndarray) -> Terms:
    layout = mosaic.panes.layout
    starts = np.zeros(len(layout) + 1, np.int64)
    nodes, sums = np.empty(len(confidence) + 1, np.uint32), np.empty(len(confidence), np.float32)
    running = np.zeros(len(mosaic.superpixels), np.float32)
    _pool(layout, mosaic.index, confidence, running, starts, nodes, sums)
    nodes = nodes[: starts[-1]].copy()
    return Terms(starts, nodes, sums[: starts[-1]] / mosaic.superpixels[:, AREA].take(nodes))


@kernel
def _look_up(
    layout: np.ndarray,
    places: np.ndarray,
    boxes: np.ndarray,
    codes: np.ndarray,
    colours: np.ndarray,
    values: np.ndarray,
) -> None:
    bands = colours.shape[1]
    for pane in range(len(layout)):
        first, stride, rows, columns, start = layout[pane]
        for row in range(rows):
            y = places[pane, 1] + (row + 0.5) * places[pane, 3] - boxes[pane, 1]
            band = min(max(int(y / (boxes[pane, 3] - boxes[pane, 1]) * bands), 0), bands - 1)
            line, found = codes[first + row * stride :], values[start + row * columns :]
            for x in range(columns):
                found[x] = colours[line[x], band]


@kernel
def _normalise(
    layout: np.ndarray, values: np.ndarray, totals: np.ndarray, scaled: np.ndarray
) -> None:
    for summed in (False, True):
        for pane in range(len(layout)):
            first, stride, rows, columns, start = layout[pane]
            for row in range(rows):
                at, own = np.uint64(first + row * stride), np.uint64(start + row * columns)
                for x in range(np.uint64(columns)):
                    if summed:
                        scaled[own + x] = values[own + x] / totals[at + x]
                    else:
                        totals[at + x] += values[own + x]


@kernel
def _pool(
    layout: np.ndarray,
    index: np.ndarray,
    confidence: np.ndarray,
    running: np.ndarray,
    starts: np.ndarray,
    nodes: np.ndarray,
    sums: np.ndarray,
) -> None:
    count = 0
    for pane in range(len(layout)):
        first, stride, rows, columns, start = layout[pane]
        for row in range(rows):
            line, values = index[first + row * stride :], confidence[start + row * columns :]
            for x in range(columns):
                # A node is noted at its first sample, as no confidence is 0.
                node = nodes[count] = np.uint32(line[x])
                count += running[node] == 0
                running[node] += values[x]
        for term in range(starts[pane], count):
            sums[term], running[nodes[term]] = running[nodes[term]], 0
        starts[pane + 1] = count

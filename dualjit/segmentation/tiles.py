"""Tiles: the parts of a frame that are segmented, at a resolution set by the targets in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualjit import boxes
from dualjit.imaging.colours import channels
from dualjit.imaging.frame import Frame
from dualjit.imaging.grid import Grid, resample
from dualjit.jit import kernel
from dualjit.kernels.slic import slic
from dualjit.segmentation.background import Patch
from dualjit.segmentation.colour_model import BANDS

TARGET_SAMPLES = 54  # across a target of square shape
MOST_SAMPLES = 12_000  # per target of a tile: a small one may not make a large one costly
SUPERPIXEL_STEP = 4
COMPACTNESS = 10.0

# The columns of Tile.superpixels. Positions and flow are in source pixels.
AREA, X, Y, LAB, FLOW = 0, 1, 2, slice(3, 6), slice(6, 8)


class Guest(NamedTuple):
    """A target in one frame, as segmentation knows it."""

    target: int
    box: np.ndarray  # roughly where it is, which lays out the bands of its colours
    window: np.ndarray  # the box outside which no pixel may be its own
    colours: np.ndarray  # TargetColours.table


@dataclass
class Tile:
    frame: Frame
    guests: Sequence[Guest]
    patch: Patch
    index: np.ndarray  # (H, W): each sample's superpixel
    superpixels: np.ndarray  # (N, 8)
    confidence: np.ndarray  # (1 + guests, H, W): S_bg, then each S_fg
    mean_confidence: np.ndarray  # (1 + guests, N)


def plan_tiles(frame: Frame, guests: Sequence[Guest]) -> list[tuple[Grid, list[Guest]]]:
    """Cover the guests' windows with rectangles that do not touch."""
    clusters: list[tuple[np.ndarray, list[Guest]]] = []
    for guest in guests:
        extent = np.rint(boxes.clip(guest.window, frame.shape))
        members = [guest]
        if boxes.size(extent).min() < 1:
            continue
        while touching := [c for c in clusters if boxes.intersection(c[0], extent) > 0]:
            clusters = [c for c in clusters if not any(c is other for other in touching)]
            extents = np.array([extent, *(c[0] for c in touching)])
            extent = np.concatenate([extents[:, :2].min(axis=0), extents[:, 2:].max(axis=0)])
            members += [member for c in touching for member in c[1]]
        clusters.append((extent, members))
    return [(_grid(frame, extent, members), members) for extent, members in clusters]


def _grid(frame: Frame, extent: np.ndarray, guests: Sequence[Guest]) -> Grid:
    sizes = np.sqrt([boxes.area(guest.box) for guest in guests])
    affordable = np.sqrt(boxes.area(extent) / (MOST_SAMPLES * len(guests)))
    step = max(1 / np.mean(1 / sizes) / TARGET_SAMPLES, affordable, frame.grid.dx)
    width, height = boxes.size(extent).tolist()
    rows, columns = max(round(height / step), 1), max(round(width / step), 1)
    return Grid(float(extent[0]), float(extent[1]), width / columns, height / rows, rows, columns)


def build_tile(frame: Frame, patch: Patch, guests: Sequence[Guest], flow: Frame | None) -> Tile:
    """Find superpixels and confidence maps. `flow` is the next frame, if the segment has one."""
    grid = patch.grid
    lab = np.ascontiguousarray(channels(patch.lab)[..., :3])
    index, count = slic(lab, SUPERPIXEL_STEP, compactness=COMPACTNESS)

    confidence = np.zeros((1 + len(guests), *grid.shape), np.float32)
    confidence[0] = patch.background
    for guest, own in zip(guests, confidence[1:], strict=True):
        rows, columns = grid.region(guest.window)
        _, top, _, bottom = grid.locate(guest.box).tolist()
        limits = (rows.start, rows.stop, columns.start, columns.stop)
        _look_up(patch.codes, guest.colours, limits, top, BANDS / (bottom - top), own)
    mean_confidence = np.zeros((len(confidence), count), np.float32)
    superpixels = np.zeros((count, 8), np.float32)
    _describe(index, lab, flow_in(grid, flow), superpixels)
    _normalise(confidence, index, mean_confidence)
    mean_confidence /= superpixels[:, AREA]
    superpixels[:, X] = grid.left + superpixels[:, X] * grid.dx
    superpixels[:, Y] = grid.top + superpixels[:, Y] * grid.dy
    return Tile(frame, guests, patch, index, superpixels, confidence, mean_confidence)


def flow_in(window: Grid, following: Frame | None) -> np.ndarray:
    """How each sample of `window` moves on to the frame `following`: (H, W, 2)."""
    if following is None:
        return np.zeros((*window.shape, 2), np.float32)
    packed = resample(following.flow.view(np.uint64)[..., 0], following.flow_grid, window)
    return packed.view(np.float32).reshape(*window.shape, 2)


@kernel
def _look_up(
    codes: np.ndarray,
    colours: np.ndarray,
    limits: tuple[int, int, int, int],
    top: float,
    bands_per_row: float,
    out: np.ndarray,
) -> None:
    first_row, end_row, first, end = limits
    for row in range(first_row, end_row):
        band = min(max(int((row + 0.5 - top) * bands_per_row), 0), colours.shape[1] - 1)
        line, found = codes[row, first:end], out[row, first:end]
        for x in range(len(line)):
            found[x] = colours[line[x], band]


@kernel
def _normalise(confidence: np.ndarray, index: np.ndarray, sums: np.ndarray) -> None:
    """Turn likelihoods into shares of their sum, and add them up over each superpixel."""
    labels, rows, columns = confidence.shape
    total = np.empty(columns, np.float32)
    for row in range(rows):
        for x in range(columns):
            total[x] = 0
        for label in range(labels):
            for x in range(columns):
                total[x] += confidence[label, row, x]
        for label in range(labels):
            line = confidence[label, row]
            for x in range(columns):
                line[x] /= total[x]
            for x in range(columns):
                if line[x] > 0:
                    sums[label, np.uint32(index[row, x])] += line[x]


@kernel
def _describe(index: np.ndarray, lab: np.ndarray, flow: np.ndarray, means: np.ndarray) -> None:
    for row in range(index.shape[0]):
        for x in range(index.shape[1]):
            node = np.uint32(index[row, x])
            means[node, AREA] += np.float32(1)
            means[node, X] += np.float32(x + 0.5)
            means[node, Y] += np.float32(row + 0.5)
            for channel in range(3):
                means[node, 3 + channel] += np.float32(lab[row, x, channel])
            for axis in range(2):
                means[node, 6 + axis] += flow[row, x, axis]
    for superpixel in range(len(means)):
        for column in range(1, means.shape[1]):
            means[superpixel, column] /= means[superpixel, AREA]

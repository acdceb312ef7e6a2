"""Tiles: the parts of a frame that are segmented, at a resolution set by the targets in them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dualjit.imaging.flow import Camera
from dualjit.imaging.frame import Frame
from dualjit.imaging.grid import Grid

TARGET_SAMPLES = 54  # across a target of square shape
MOST_SAMPLES = 12_000  # per target of a tile: a small one may not make a large one costly

Box = tuple[float, float, float, float]


class Guest(NamedTuple):
    """A target in one frame, as segmentation knows it."""

    target: int
    box: Box  # roughly where it is, which lays out the bands of its colours
    window: Box  # in the image; no pixel outside it may be the target's
    colours: np.ndarray  # TargetColours.table


class Tile(NamedTuple):
    frame: Frame
    following: Frame | None  # the next frame, if the segment has one
    camera: Camera  # the motion since the background last learned
    grid: Grid
    guests: list[Guest]


def plan_tiles(
    frame: Frame, following: Frame | None, camera: Camera, guests: Sequence[Guest]
) -> list[Tile]:
    """Cover the guests' windows with rectangles that do not touch."""
    clusters: dict[Box, list[Guest]] = {}
    for guest in guests:
        extent, members = guest.window, [guest]
        while touching := [other for other in clusters if _overlap(other, extent)]:
            lefts, tops, rights, bottoms = zip(extent, *touching, strict=True)
            extent = min(lefts), min(tops), max(rights), max(bottoms)
            members += [member for other in touching for member in clusters.pop(other)]
        clusters[extent] = members
    return [
        Tile(frame, following, camera, _grid(frame, extent, members), members)
        for extent, members in clusters.items()
    ]


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _grid(frame: Frame, extent: Box, guests: Sequence[Guest]) -> Grid:
    left, top, width, height = extent[0], extent[1], extent[2] - extent[0], extent[3] - extent[1]
    boxes = [guest.box for guest in guests]
    size = len(boxes) / sum(((x1 - x0) * (y1 - y0)) ** -0.5 for x0, y0, x1, y1 in boxes)
    affordable = math.sqrt(width * height / (MOST_SAMPLES * len(guests)))
    step = max(size / TARGET_SAMPLES, affordable, frame.grid.dx)
    rows, columns = max(round(height / step), 1), max(round(width / step), 1)
    return Grid(left, top, width / columns, height / rows, rows, columns)

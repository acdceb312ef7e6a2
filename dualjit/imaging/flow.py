"""Optical flow between frames, and the part of it that the camera causes."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from dualjit.imaging.grid import Grid

FLOW_PIXELS = 160_000  # flow is computed on images of at most this size
_SMALLEST_SIDE = 32  # DIS needs room for its patches
_STILL_FLOW = 4e-4  # of the image's size: what noise causes
_STILL_PIXELS = 0.12  # and the least that it causes, however small the image
_PROBES = 24  # per side: the places at which the camera's motion is read
_LEAST_PROBES = 40  # in all


class Camera(NamedTuple):
    """Scenery at `p` moves to `zoom * p + (x, y)`."""

    zoom: float = 1.0
    x: float = 0.0
    y: float = 0.0

    def then(self, later: "Camera") -> "Camera":
        zoom = later.zoom
        return Camera(self.zoom * zoom, self.x * zoom + later.x, self.y * zoom + later.y)

    def undo(self, grid: Grid) -> Grid:
        """Where the scenery in `grid` was before this motion."""
        if self == STILL:
            return grid
        left, top = (grid.left - self.x) / self.zoom, (grid.top - self.y) / self.zoom
        return Grid(left, top, grid.dx / self.zoom, grid.dy / self.zoom, *grid.shape)


STILL = Camera()


def optical_flow(before: np.ndarray, after: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The flow between two grey images, in pixels of a source frame of `shape`."""
    if before.shape != after.shape or min(after.shape) < _SMALLEST_SIDE:
        return np.zeros((1, 1, 2), np.float32)
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setFinestScale(1)
    solver.setPatchStride(6)
    solver.setGradientDescentIterations(8)
    flow = solver.calc(before, after, None)  # type: ignore[call-overload]
    grid = Grid.of_image(after, shape)
    flow *= (grid.dx + grid.dy) / 2
    return flow


def fit_camera(flow: np.ndarray, shape: tuple[int, int], targets: Iterable[np.ndarray]) -> Camera:
    """The motion of the scenery, read outside the boxes of the `targets` if they leave room."""
    grid = Grid.of_image(flow, shape)
    stride_y, stride_x = max(grid.rows // _PROBES, 1), max(grid.columns // _PROBES, 1)
    probes = np.s_[stride_y // 2 : grid.rows : stride_y, stride_x // 2 : grid.columns : stride_x]
    moves = flow[probes].reshape(-1, 2)
    calm = abs(moves) < max(_STILL_FLOW * math.sqrt(shape[0] * shape[1]), _STILL_PIXELS)
    if np.count_nonzero(calm[:, 0] & calm[:, 1]) > len(moves) / 5:
        return STILL
    rows, columns = np.mgrid[probes].reshape(2, -1) + 0.5
    points = np.column_stack([columns * grid.dx, rows * grid.dy]).astype(np.float32)
    taken = np.array(list(targets)).reshape(-1, 1, 4)
    free = ~((taken[..., :2] < points) & (points < taken[..., 2:])).all(axis=2).any(axis=0)
    if free.sum() > _LEAST_PROBES:
        points, moves = points[free], moves[free]
    matrix, _ = cv2.estimateAffinePartial2D(points, points + moves, method=cv2.LMEDS)
    if matrix is None:
        return STILL
    # Roll is dropped, as windows stay upright: keep the motion of the probes' centre.
    middle = points.mean(axis=0)
    zoom = min(max(matrix[0, 0], 0.9), 1.1)
    x, y = matrix @ (*middle, 1) - zoom * middle
    return Camera(float(zoom), float(x), float(y))

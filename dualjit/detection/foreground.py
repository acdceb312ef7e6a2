"""What differs from the background in a whole frame, at a low resolution."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from dualjit.imaging.colours import channels
from dualjit.imaging.flow import Camera
from dualjit.imaging.frame import Frame
from dualjit.imaging.grid import Grid
from dualjit.segmentation.background import Background

SAMPLES = 110_000  # at which a frame is read
SMALLEST = 3e-4  # of the frame's area
UPHEAVAL = 0.35  # if this share of the frame has changed, so has the light or the scene
GHOST = 1.0  # an outline that is this much sharper in the background than in the frame
BARE = 0.3  # the contrast of plain ground, against that with something on it
_SPECK, _GAP = np.ones((2, 2), np.uint8), np.ones((5, 3), np.uint8)


class Foreground(NamedTuple):
    pixels: np.ndarray  # uint8: 1 where something is
    step: float  # source pixels per sample


def read_foreground(
    background: Background, frame: Frame, camera: Camera, explained: Iterable[np.ndarray] = ()
) -> Foreground:
    """Outside the boxes `explained`, and without specks or the ghosts of things that have left."""
    height, width = frame.shape
    step = max((height * width / SAMPLES) ** 0.5, frame.grid.dx)
    grid = Grid(0.0, 0.0, step, step, max(int(height / step), 1), max(int(width / step), 1))
    changed, lab, empty = background.changes(frame, grid, camera)
    changed &= changed.mean() < UPHEAVAL
    for box in explained:
        changed[grid.region(box)] = False
    pixels = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, _SPECK)
    now, before = channels(lab)[..., 0], channels(empty)[..., 0]
    for outline in outlines(pixels):
        if _sharpness(before, outline) >= GHOST * _sharpness(now, outline):
            cv2.fillPoly(pixels, [outline], (0,))
    return Foreground(pixels, step)


def is_on_bare_ground(
    background: Background, frame: Frame, camera: Camera, box: np.ndarray
) -> bool:
    """Whether the background is too plain there to hold something that could leave a ghost."""
    _, lab, empty = background.changes(frame, Grid.over(box, (16, 16)), camera)
    return bool(channels(empty)[..., 0].std() < BARE * channels(lab)[..., 0].std())


def outlines(pixels: np.ndarray) -> Iterator[np.ndarray]:
    """The points (N, 2) round each blob that is large enough to be something."""
    closed = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, _GAP)
    for contour in cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        _, _, width, height = cv2.boundingRect(contour)
        if width * height >= SMALLEST * pixels.size:
            yield contour[:, 0]


def _sharpness(image: np.ndarray, points: np.ndarray) -> float:
    near = points[:, None] + np.array([(-2, 0), (2, 0), (0, -2), (0, 2)])
    values = image[near[..., 1].clip(0, len(image) - 1), near[..., 0].clip(0, image.shape[1] - 1)]
    return float(np.ptp(values, axis=1).mean())

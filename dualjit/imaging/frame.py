"""One video frame, prepared for the solver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from dualjit.imaging.colours import channels, pack, to_lab
from dualjit.imaging.flow import FLOW_PIXELS, STILL, Camera
from dualjit.imaging.grid import Grid, interpolate, resample

WORKING_PIXELS = 1_000_000  # larger frames are halved, unless that would blur a target away
SMALLEST_TARGET = 24  # working pixels across


@dataclass
class Frame:
    number: int
    shape: tuple[int, int]  # of the source image, in whose pixels all boxes are given
    rgb: np.ndarray  # packed, at the working resolution
    pyramid: list[np.ndarray]  # lightness, halved down to the size at which flow is computed
    flow: np.ndarray = field(default_factory=lambda: np.zeros((1, 1, 2), np.float32))
    """Motion from the frame before to this one, in source pixels, on a coarse grid."""
    camera: Camera = STILL
    gain: float = 1.0  # its lightness, relative to the background's

    @cached_property
    def grid(self) -> Grid:
        return Grid.of_image(self.rgb, self.shape)

    @property
    def flow_grid(self) -> Grid:
        return Grid.of_image(self.flow, self.shape)

    def lab(self, window: Grid) -> np.ndarray:
        """The window's packed Lab colours. Only windows are converted, as they are few pixels."""
        return to_lab(resample(self.rgb, self.grid, window))

    def lightness(self, window: Grid) -> np.ndarray:
        """The window's lightness, read from the level at which it does not alias."""
        step = min(window.dx, window.dy) / self.grid.dx
        image = self.pyramid[min(max(int(math.log2(step) + 0.3), 0), len(self.pyramid) - 1)]
        return interpolate(image, Grid.of_image(image, self.shape), window)


def halvings_for(shape: tuple[int, int], target_size: float = np.inf) -> int:
    """How often frames of `shape` are halved, if a target may be `target_size` pixels across."""
    count = 0
    while shape[0] * shape[1] > WORKING_PIXELS * 4**count and (
        target_size >= SMALLEST_TARGET * 2 ** (count + 1)
    ):
        count += 1
    return count


def halve(image: np.ndarray) -> np.ndarray:
    size = (max(image.shape[1] // 2, 1), max(image.shape[0] // 2, 1))
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def working_image(image: np.ndarray, halvings: int) -> np.ndarray:
    """Packed RGB at the working resolution."""
    if halvings:
        size = (max(image.shape[1] >> halvings, 1), max(image.shape[0] >> halvings, 1))
        image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    return pack(image)


def prepare_frame(number: int, image: np.ndarray, halvings: int, roi: np.ndarray | None) -> Frame:
    return frame_of(number, working_image(image, halvings), image.shape[:2], roi)


def frame_of(number: int, rgb: np.ndarray, shape: tuple[int, int], roi: np.ndarray | None) -> Frame:
    """From a working image. Pixels outside `roi` become 0, as those outside the image are."""
    if roi is not None:
        rgb = rgb * resample(roi, Grid.of_image(roi, shape), Grid.of_image(rgb, shape))
    return Frame(number, shape, rgb, _pyramid(rgb))


def camera_is_fixed(views: Sequence[np.ndarray]) -> bool:
    """Whether most of some packed images, taken far apart, show the scenery in one place."""
    greys = [_pyramid(view)[-1] for view in views[:: max(len(views) // 6, 1)]]
    return 2 * sum(_same_scenery(*pair) for pair in pairwise(greys)) >= len(greys) - 1


def _same_scenery(first: np.ndarray, second: np.ndarray) -> bool:
    """Their edges coincide; or, as a bare floor has none, nearly all their pixels do."""
    a, b = cv2.Laplacian(first, cv2.CV_32F), cv2.Laplacian(second, cv2.CV_32F)
    correlation = np.vdot(a, b) / np.sqrt((np.vdot(a, a) + 1) * (np.vdot(b, b) + 1))
    return bool(correlation > 0.3 or np.mean(cv2.absdiff(first, second) < 8) > 0.85)


def _pyramid(rgb: np.ndarray) -> list[np.ndarray]:
    pyramid = [cv2.cvtColor(channels(rgb), cv2.COLOR_RGBA2GRAY)]
    while pyramid[-1].size > FLOW_PIXELS:
        pyramid.append(halve(pyramid[-1]))
    return pyramid

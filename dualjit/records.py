"""What goes into the tracker and what comes out. Frames and pixels count from 0."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

BACKGROUND = -1
"""The value of `FrameResult.labels` where there is no target. It is not 0, which is a valid id."""


class Mask(NamedTuple):
    """A boolean crop, and the image position of its top left pixel. It lies inside the image."""

    left: int
    top: int
    pixels: np.ndarray

    @property
    def region(self) -> tuple[slice, slice]:
        """The crop's place in the image: `image[mask.region][mask.pixels]`."""
        height, width = self.pixels.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    @property
    def box(self) -> np.ndarray:
        rows, columns = self.region
        return np.array([columns.start, rows.start, columns.stop, rows.stop], float)

    @classmethod
    def tight(cls, pixels: np.ndarray, left: int = 0, top: int = 0) -> "Mask | None":
        """The smallest crop that holds every set pixel, or None if there is none."""
        rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
        if not len(rows):
            return None
        crop = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].astype(bool)
        return cls(left + int(columns[0]), top + int(rows[0]), crop)


@dataclass(frozen=True)
class Keyframe:
    """The user's word on one target in one frame. The first starts it, later ones pin it.

    `state` is "visible", "hidden" (it is at `box`, but nothing is to be learned there) or "end"
    (it is gone from this frame on, and `box` may be None). `mask` gives its exact pixels;
    `foreground` and `background` are strokes, which fix only the pixels that they cover.
    """

    id: int
    box: tuple[float, float, float, float] | None
    state: Literal["visible", "hidden", "end"] = "visible"
    label: str | None = None
    mask: Mask | None = None
    foreground: Mask | None = None
    background: Mask | None = None


class Detections(NamedTuple):
    """One frame's detections: `xyxy` boxes (N, 4), scores (N,) of any range, optional labels."""

    boxes: np.ndarray
    scores: np.ndarray
    labels: tuple[str | None, ...] | None = None


@dataclass(frozen=True)
class FrameResult:
    """The N targets of one frame, in order of id.

    Boxes cover the whole object, hidden parts too. Masks cover what is visible and never overlap;
    a target with no visible pixel has None, as have all targets in `track` mode.
    """

    frame: int
    shape: tuple[int, int]  # height, width
    ids: np.ndarray  # (N,) int64
    boxes: np.ndarray  # (N, 4) xyxy
    confidence: np.ndarray  # (N,) from 0 to 1: that the box is on this target
    visibility: np.ndarray  # (N,) from 0 to 1: the share that is in view
    masks: tuple[Mask | None, ...]
    names: tuple[str | None, ...]  # each target's label, such as "dog"

    @property
    def labels(self) -> np.ndarray:
        """An (H, W) image of ids, `BACKGROUND` elsewhere. It is built on each access."""
        image = np.full(self.shape, BACKGROUND, np.int64)
        for target, mask in zip(self.ids, self.masks, strict=True):
            if mask is not None:
                image[mask.region][mask.pixels] = target
        return image


class SegmentReport(NamedTuple):
    """How the solver fared on one segment."""

    iterations: int
    agreed: bool  # on every box, before the cap
    first_energy: float  # Eq. 6 after the first iteration
    energy: float  # Eq. 6 of the result
    disagreements: tuple[int, ...]  # boxes on which the two sides differed, by iteration

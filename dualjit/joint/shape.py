"""The shape prior: how likely each point of a box is to be on the target."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from dualjit.joint.silhouette import LEFT_HALF
from dualjit.segmentation.colour_model import BANDS
from dualjit.tracking.candidates import FREE, PAD, UPRIGHT, Layout, at_each_scale

FINE = (88, 48)  # points of the fine map
FEET = 0.35  # the least chance along the foot of a box, anywhere on which a stride can end
STRAY = 0.005  # the chance that a point beyond the silhouette is on the target all the same
FREE_STRAY = 0.06  # the same, for an object whose outline is only roughly known
CORE = 0.92  # and the most that a point within the silhouette can have
CLAIM, FREE_CLAIM, MOST_CLAIM = 3.5, 1.5, 0.97  # see Shape.claim
EVIDENT_HEIGHT = 0.96  # hair and shoes are often missed, which must not shrink the box
FRINGE = 0.26  # the reward for the target's colours anywhere in its box
UNSEEN = 0.1  # the cost of a hidden point, between a match's -1 and a mismatch's 1
_TILTS, _MOST_TILT = 10, 0.8


def ellipse_radius(x: np.ndarray, y: np.ndarray, tilt: float) -> np.ndarray:
    """1 on the ellipse that touches the four sides of the square from -1 to 1."""
    return np.sqrt((x * x - 2 * tilt * x * y + y * y) / (1 - tilt * tilt))


@dataclass(frozen=True)
class Shape:
    """A standing person's mean silhouette, or a soft ellipse whose `tilt` is from -1 to 1."""

    upright: bool
    tilt: float

    @staticmethod
    def person() -> "Shape":
        return _shared(True, 0.0)

    @staticmethod
    def ellipse(tilt: float) -> "Shape":
        return _shared(False, round(min(max(tilt, -_MOST_TILT), _MOST_TILT) * _TILTS) / _TILTS)

    @property
    def layout(self) -> Layout:
        return UPRIGHT if self.upright else FREE

    @cached_property
    def margins(self) -> np.ndarray:
        """By how much the prior reaches beyond each side of the box, in its widths and heights."""
        across, down = PAD / self.layout.columns, PAD / self.layout.rows
        return np.array([-across, -down, across, down])

    def extent(self, box: np.ndarray) -> np.ndarray:
        """The region that the prior spans when the target has `box`."""
        left, top, right, bottom = box.tolist()
        return box + self.margins * ((right - left, bottom - top) * 2)

    @cached_property
    def mean(self) -> np.ndarray:
        """One value per cell of a template: the box and a margin of PAD cells."""
        if self.upright:
            half = np.array(LEFT_HALF, np.float32) / 100
            return np.hstack([half, half[:, ::-1]])
        y, x = (np.arange(cells) * 2 - (cells - 1) for cells in FREE.template_shape)
        radius = ellipse_radius(x / FREE.columns, y[:, None] / FREE.rows, self.tilt)
        return (CORE / (1 + np.exp((radius - 1) / 0.12))).astype(np.float32)

    @cached_property
    def fine(self) -> np.ndarray:
        return cv2.resize(self.mean, FINE[::-1]).clip(0, CORE)

    @cached_property
    def claim(self) -> np.ndarray:
        """`fine`, widened to wherever the target may well be: its colours there are its own."""
        return np.minimum((CLAIM if self.upright else FREE_CLAIM) * self.fine, MOST_CLAIM)

    @cached_property
    def chance(self) -> np.ndarray:
        """`fine`, with a border that stands for all beyond it, and never quite 0."""
        fine = self.fine.copy()
        if self.upright:
            feet = fine[-14:-4, 6:-6]
            np.maximum(feet, FEET, out=feet)
        return np.maximum(np.pad(fine, 1), STRAY if self.upright else FREE_STRAY)

    @cached_property
    def penalties(self) -> np.ndarray:
        """Eq. 7's weights on the fine map, (2, rows, columns), with a border for all beyond.

        Theta is paid by a point that is not labelled as the target, and phi by one that is.
        """
        return -np.log(np.array([1 - self.chance, self.chance], np.float32))

    @cached_property
    def weights(self) -> np.ndarray:
        return self._by_band(self.mean)

    @cached_property
    def rim(self) -> np.ndarray:
        """The like of `weights` for the cells round the silhouette."""
        return self._by_band(self.mean < 0.1)

    def _by_band(self, cells: np.ndarray) -> np.ndarray:
        """`cells`, summing to 1, and shared out among the colour bands: (rows, columns, BANDS)."""
        middles = (np.arange(len(cells)) + 0.5 - PAD) / self.layout.rows * BANDS
        bands = np.maximum(1 - abs(middles.clip(0.5, BANDS - 0.5)[:, None] - 0.5 - range(BANDS)), 0)
        return (cells[..., None] * bands[:, None] / cells.sum()).astype(np.float32)

    @cached_property
    def templates(self) -> np.ndarray:
        """What scores a candidate on the channels of `evidence.Evidence.cells`, at each scale."""
        fringe = FRINGE * np.minimum(4 * self.mean, 1) / self.mean.sum()
        return at_each_scale(
            np.dstack([self.weights, fringe, -UNSEEN * self.weights.sum(axis=2)]).astype(
                np.float32
            ),
            EVIDENT_HEIGHT if self.upright else 1.0,
        )


_shared = cache(Shape)  # so that each shape's tables are built once

"""The shape prior: how likely each point of a box is to be on the target."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from dualjit import boxes
from dualjit.joint.silhouette import LEFT_HALF
from dualjit.segmentation.colour_model import BANDS
from dualjit.tracking.candidates import FREE, PAD, UPRIGHT, Layout, at_each_size

DETAIL = 4  # points of the fine map per cell
STRAY = 0.005  # the chance that a point beyond the silhouette is on the target all the same
CORE = 0.92  # and the most that one within it can have
CLAIM, MOST_CLAIM = 4.0, 0.95
FRINGE = 0.1  # the reward for the target's colours anywhere in its box
UNSEEN = 0.1  # the cost of a hidden point, between a match's -1 and a mismatch's 1


@dataclass(frozen=True)
class Shape:
    """`mean` has one value per cell of a template: the box and a margin of PAD cells."""

    mean: np.ndarray

    @classmethod
    def person(cls) -> "Shape":
        half = np.array(LEFT_HALF, np.float32) / 100
        return cls(np.hstack([half, half[:, ::-1]]))

    @classmethod
    def neutral(cls) -> "Shape":
        """A soft ellipse."""
        y, x = (np.arange(cells) - (cells - 1) / 2 for cells in FREE.template_shape)
        radius = np.hypot(y[:, None] / FREE.rows, x / FREE.columns) * 2
        return cls((0.85 / (1 + np.exp((radius - 0.85) / 0.13))).astype(np.float32))

    @property
    def layout(self) -> Layout:
        return UPRIGHT if self.mean.shape == UPRIGHT.template_shape else FREE

    def extent(self, box: np.ndarray) -> np.ndarray:
        """The region that `mean` spans when the target has `box`."""
        margin = boxes.size(box) * (PAD / self.layout.columns, PAD / self.layout.rows)
        return np.concatenate([box[..., :2] - margin, box[..., 2:] + margin], axis=-1)

    @cached_property
    def fine(self) -> np.ndarray:
        return cv2.resize(self.mean, None, fx=DETAIL, fy=DETAIL).clip(0, CORE)

    @cached_property
    def trunk(self) -> np.ndarray:
        """`mean` without a person's legs, which do not move as the person does."""
        legs = np.arange(len(self.mean)) > (
            0.6 * len(self.mean) if self.layout == UPRIGHT else np.inf
        )
        return self.mean * ~legs[:, None]

    @cached_property
    def claim(self) -> np.ndarray:
        """`fine`, widened to wherever the target may well be: its colours there are its own."""
        return np.minimum(CLAIM * cv2.resize(self.mean, None, fx=DETAIL, fy=DETAIL), MOST_CLAIM)

    @cached_property
    def penalties(self) -> np.ndarray:
        """Eq. 7's weights on the fine map, (2, rows, columns), with a border for all beyond.

        Theta is paid by a point that is not labelled as the target, and phi by one that is.
        """
        chance = np.maximum(np.pad(self.fine, 1), STRAY)
        return -np.log(np.array([1 - chance, chance], np.float32))

    @cached_property
    def weights(self) -> np.ndarray:
        """`mean`, summing to 1, and shared out among the colour bands: (rows, columns, BANDS)."""
        middles = (np.arange(len(self.mean)) + 0.5 - PAD) / self.layout.rows * BANDS
        bands = np.maximum(1 - abs(middles.clip(0.5, BANDS - 0.5)[:, None] - 0.5 - range(BANDS)), 0)
        return (self.mean[..., None] * bands[:, None] / self.mean.sum()).astype(np.float32)

    @cached_property
    def templates(self) -> np.ndarray:
        """What scores a candidate on the channels of `evidence.Evidence.cells`, at each size."""
        fringe = FRINGE * np.minimum(4 * self.mean, 1) / self.mean.sum()
        template = np.dstack([self.weights, fringe, -UNSEEN * self.weights.sum(axis=2)])
        return at_each_size(template, self.layout)

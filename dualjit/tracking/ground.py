"""The ground plane: people's height in the image is a linear function of where their feet are."""

import math
from dataclasses import dataclass, field

import numpy as np

STATURE_SPREAD = 0.07  # how much people's boxes differ in height at the same place
FIT_ERROR = 0.04  # how far one person strays from the line
STRAY_SECONDS = 0.25  # and for how long: frames closer than this are not new evidence
STEEPEST = 1.5  # the slope's deviation before anything is known


@dataclass
class Heights:
    """Weighted sums over (foot row, height), from which a line is fitted."""

    sums: np.ndarray = field(default_factory=lambda: np.zeros(5))

    def add(self, box: np.ndarray, weight: float) -> None:
        foot, height = box[3], box[3] - box[1]
        self.sums = self.sums + weight / height**2 * np.array(
            [1, foot, height, foot * foot, foot * height]
        )

    def fade(self, kept: float) -> None:
        self.sums = self.sums * kept

    @property
    def mean(self) -> tuple[float, float]:
        return self.sums[1] / self.sums[0], self.sums[2] / self.sums[0]

    def expected(self, foot: float) -> float | None:
        """The usual height with the feet at row `foot`, if enough people have been seen."""
        if not self.sums[0]:
            return None
        (mean_foot, mean_height), (slope, variance) = self.mean, self.slope()
        known = (
            self.sums[0] * mean_height**2 > 2
            and variance * (foot - mean_foot) ** 2 < (0.15 * mean_height) ** 2
        )
        return max(mean_height + slope * (foot - mean_foot), 1.0) if known else None

    def slope(self) -> tuple[float, float]:
        """Height gained per row, and the variance of that estimate."""
        _, feet, heights, squares, products = self.sums.tolist()
        foot = feet / self.sums[0]
        precision = (squares - foot * feet) / STATURE_SPREAD**2 + 1 / STEEPEST**2
        return max((products - foot * heights) / STATURE_SPREAD**2 / precision, 0), 1 / precision


def stand(
    scene: Heights, own: Heights, pose: np.ndarray, variance: np.ndarray, seconds: float
) -> tuple[np.ndarray, np.ndarray]:
    """Pull a pose towards the height that this person should have there: a Kalman update."""
    scene = scene if scene.sums[0] else own
    slope, slope_variance = scene.slope()
    (scene_foot, scene_height), (own_foot, own_height) = scene.mean, own.mean
    typical = scene_height + slope * (own_foot - scene_foot)
    slope *= min(max(own_height / max(typical, 1e-9), 0.5), 1.5)

    height = math.exp(pose[2] - pose[3])
    travelled = pose[1] + height / 2 - own_foot
    excess = height - (own_height + slope * travelled)
    noise = (FIT_ERROR * height) ** 2 + slope_variance * travelled**2
    gradient = np.array([0, -slope, height * (1 - slope / 2), 0])
    gain = variance * gradient / (variance @ gradient**2 + noise * STRAY_SECONDS / seconds)
    change = -gain * min(max(excess, -height / 2), height / 2)
    return pose + change, variance * (1 - gain * gradient)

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
        _, top, _, foot = box.tolist()
        height = foot - top
        self.sums = self.sums + weight / height**2 * np.array(
            [1, foot, height, foot * foot, foot * height]
        )

    def fade(self, kept: float) -> None:
        self.sums = self.sums * kept

    @property
    def mean(self) -> tuple[float, float]:
        weight, feet, heights, _, _ = self.sums.tolist()
        return feet / weight, heights / weight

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
        weight, feet, heights, squares, products = self.sums.tolist()
        foot = feet / weight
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

    (x, y, size, aspect), (x_var, y_var, size_var, aspect_var) = pose.tolist(), variance.tolist()
    height = math.exp(size - aspect)
    travelled = y + height / 2 - own_foot
    excess = min(max(height - (own_height + slope * travelled), -height / 2), height / 2)
    noise = (FIT_ERROR * height) ** 2 + slope_variance * travelled**2
    by_y, by_size = -slope, height * (1 - slope / 2)  # how the excess changes
    total = y_var * by_y**2 + size_var * by_size**2 + noise * STRAY_SECONDS / seconds
    y_gain, size_gain = y_var * by_y / total, size_var * by_size / total
    y_var, size_var = y_var * (1 - y_gain * by_y), size_var * (1 - size_gain * by_size)
    return (
        np.array([x, y - y_gain * excess, size - size_gain * excess, aspect]),
        np.array([x_var, y_var, size_var, aspect_var]),
    )

"""What moves in this scene: whether it is people, and how tall they are where."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from dualjit import boxes
from dualjit.detection.foreground import Foreground
from dualjit.detection.people import find_people
from dualjit.tracking.ground import Heights

PLAIN = 0.56  # the score of a find that the survey counts
LEAST_SHARE = 0.12  # of the foreground's area, that the boxes of people must reach
OVER_CHANCE = 2.0  # and how many times what is found at a slant, as animals seen from above are
KEPT = 0.95  # of the earlier looks' weight, with each look
STRAY = 0.2  # in the log of the height: how far a find may be from a line to support it
STEEPEST = 5.0  # height per row of the feet, before a camera at the level of the knees
SHORT, TALL = 0.72, 1.28  # of the usual height
_FINDS, _PROPOSERS = 150, 20


@dataclass
class Survey:
    areas: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """Of the foreground, of the people found in it, and of those found at a slant."""
    finds: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    heights: Heights = field(default_factory=Heights)
    looks: int = 0  # that saw something
    due: float = 0.0  # the second of the video at which to look again

    @property
    def of_people(self) -> bool:
        foreground, upright, slanting = self.areas.tolist()
        return upright > max(LEAST_SHARE * foreground, OVER_CHANCE * slanting)

    def add(self, foreground: Foreground) -> None:
        area = np.count_nonzero(foreground.pixels) * foreground.step**2
        if not area:
            return
        found = find_people(foreground, PLAIN)
        slanting = find_people(_turned(foreground, 45 * (-1) ** self.looks), PLAIN)
        self.areas = KEPT * self.areas + (area, boxes.area(found).sum(), boxes.area(slanting).sum())
        self.looks += 1
        if len(found):
            self.finds, self.heights = np.vstack([self.finds, found])[-_FINDS:], Heights()
            for box in self.finds[_on_one_line(self.finds)]:
                self.heights.add(box, 1.0)

    def fits(self, box: np.ndarray) -> bool:
        """Whether a person may have the height of `box` there."""
        usual = self.heights.expected(box[3])
        return usual is None or SHORT < (box[3] - box[1]) / usual < TALL


def _turned(foreground: Foreground, degrees: float) -> Foreground:
    height, width = foreground.pixels.shape
    side = int((height + width) / 2**0.5) + 1
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    matrix[:, 2] += (side - width) / 2, (side - height) / 2
    pixels = cv2.warpAffine(foreground.pixels, matrix, (side, side), flags=cv2.INTER_NEAREST)
    return foreground._replace(pixels=pixels)


def _on_one_line(finds: np.ndarray) -> np.ndarray:
    """Which `finds` agree with the best ground plane. The tall count most, as parts are small."""
    feet, heights = finds[:, 3], finds[:, 3] - finds[:, 1]
    through = np.argsort(-heights, kind="stable")[:: len(finds) // _PROPOSERS + 1]
    slopes = np.append(0, np.geomspace(0.05, STEEPEST, 24))[:, None, None]
    lines = heights[through, None] + slopes * (feet - feet[through, None])
    closeness = (STRAY - abs(np.log(lines.clip(1e-9) / heights))).clip(0).reshape(-1, len(finds))
    return closeness[(closeness @ heights).argmax()] > 0

"""Whether a box is still on its target, and when to give the target up."""

import math

import numpy as np

from dualjit import boxes
from dualjit.joint.target import Target

LOST = 0.25  # below this belief a target is sought, but not reported
DOUBT_SECONDS = 0.35  # how quickly belief follows what is seen
HIDDEN_SECONDS = 4.0  # how quickly it fades while nothing is
POOR_SUPPORT, GOOD_SUPPORT = 0.1, 0.35
FAINT, PLAIN = 0.08, 0.3
SEARCH_SECONDS = 8.0  # after which a target that was not seen is given up
LARGEST = 3
LEAST_INSIDE = 0.45  # of a box that is leaving the image


def clarity(visibility: float, support: float) -> float:
    """From 0 to 1: how plainly a target is seen."""
    return min(max((visibility * support - FAINT) / (PLAIN - FAINT), 0.0), 1.0)


def weigh_sighting(target: Target, visibility: float, support: float, seconds: float) -> None:
    match = min(max((support - POOR_SUPPORT) / (GOOD_SUPPORT - POOR_SUPPORT), 0), 1)
    attention = 1 - math.exp(-seconds * visibility**2 / DOUBT_SECONDS)
    target.belief += attention * (match - target.belief)
    target.belief *= math.exp(-seconds * (1 - visibility) ** 2 / HIDDEN_SECONDS)
    seen = match > 0.5 and visibility > 0.3
    target.unseen_seconds = 0.0 if seen else target.unseen_seconds + seconds


def is_gone(target: Target, box: np.ndarray, shape: tuple[int, int]) -> bool:
    """It has left across the border, or has been sought for too long."""
    left, top, right, bottom = box.tolist()
    if left >= 0 and top >= 0 and right <= shape[1] and bottom <= shape[0]:
        return target.unseen_seconds > SEARCH_SECONDS
    cut = boxes.clip(box, shape)
    inside = (boxes.size(cut) / np.minimum(boxes.size(box), shape[::-1])).min()
    outwards = float((boxes.centre(box) - boxes.centre(cut)) @ target.motion.velocity[:2]) > 0
    leaving = target.walker and inside < LEAST_INSIDE and outwards and target.unseen_seconds < 0.3
    return (
        leaving
        or inside < 0.05
        or (boxes.size(box) > LARGEST * max(shape)).any()
        or target.unseen_seconds > SEARCH_SECONDS
    )

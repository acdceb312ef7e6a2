"""Whether a box is still on its target, and when to give the target up."""

import math

import numpy as np

from dualjit import boxes
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import Frame
from dualjit.joint.target import Target

LOST = 0.25  # below this belief a target is sought, but not reported
SURE = 0.6  # above this, it is learned from
DOUBT_SECONDS = 0.35  # how quickly belief follows what is seen
HIDDEN_SECONDS = 4.0  # how quickly it fades while nothing is
POOR_SUPPORT, GOOD_SUPPORT = 0.1, 0.35  # for a belief of 0 and of 1
FAINT, PLAIN = 0.08, 0.3  # the share of its silhouette that shows its colours
SEARCH_SECONDS = 8.0  # after which a target that stood still and was not seen is given up
HASTE = 1.0  # how much sooner for each size per second of speed, or if it cannot be found again
OUTSIDE_SECONDS = 1.5  # for which a moving camera may still swing back to it
RECOGNISABLE = 100  # working pixels of height: smaller targets look too much like other things
AT_BORDER = 0.8  # of a box that is inside the image
LARGEST = 3  # times the image's longer side
EXIT_SPEED = 0.45  # sizes per second: a slower box may only have drifted to the border
WATCHED_SECONDS = 1.0  # out of sight for longer, it may have drifted there too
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


def note_place(target: Target, box: np.ndarray, frame: Frame, plainly_visible: float) -> None:
    """Remember what will decide where the target is sought, should it go missing."""
    if plainly_visible > 0.7 and target.belief > 0.9:
        target.clear_height = float(box[3] - box[1])
    if target.unseen_seconds == 0:
        target.at_border = frame.camera == STILL and share_inside(box, frame.shape) < AT_BORDER


def is_recognisable(target: Target, frame: Frame) -> bool:
    """Whether a wide search is its best chance: it is large, has not left, and has no detector."""
    large = target.clear_height >= RECOGNISABLE * frame.grid.dy
    return large and not target.at_border and not target.detected


def share_inside(box: np.ndarray, shape: tuple[int, int]) -> float:
    """The lesser share of the box's width and height, of what fits, that is in the image."""
    left, top, right, bottom = box.tolist()
    height, width = shape
    across = (min(right, width) - max(left, 0)) / min(right - left, width)
    return min(across, (min(bottom, height) - max(top, 0)) / min(bottom - top, height))


def is_leaving(target: Target, frame: Frame) -> bool:
    """It is seen to walk out across the border of a fixed camera's image."""
    box, shape = target.motion.box, frame.shape
    watched = target.walker and target.unseen_seconds <= WATCHED_SECONDS and frame.camera == STILL
    if not watched or (inside := share_inside(box, shape) / LEAST_INSIDE) > 1:
        return False
    outwards = boxes.centre(box) - boxes.centre(boxes.clip(box, shape))
    speed = outwards @ target.motion.velocity[:2] / (np.linalg.norm(outwards) + 1e-9)
    # The less of it remains, the less speed is asked, or whoever follows would draw it back in.
    return bool(speed > EXIT_SPEED * inside**2 * np.sqrt(boxes.area(box)))


def is_gone(target: Target, frame: Frame) -> bool:
    """It is outside the image, has outgrown it, or has been sought for too long."""
    box, motion = target.motion.box, target.motion
    outgrown = max(box[2] - box[0], box[3] - box[1]) > LARGEST * max(frame.shape)
    speed = math.hypot(*motion.velocity[:2].tolist()) / math.exp(motion.pose[2])
    adrift = frame.camera != STILL and not is_recognisable(target, frame)
    patience = SEARCH_SECONDS / (1 + HASTE * (speed * (target.belief < LOST) + adrift))
    if share_inside(box, frame.shape) < 0.05:
        patience = -1 if frame.camera == STILL or adrift else OUTSIDE_SECONDS
    return outgrown or target.unseen_seconds > patience

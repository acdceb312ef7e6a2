"""Targets that are out of sight: keeping them behind whoever hides them, and finding them again."""

import math
from dataclasses import replace

import numpy as np

from dualjit import boxes
from dualjit.imaging.flow import STILL
from dualjit.joint.belief import is_recognisable
from dualjit.joint.stage import Stage
from dualjit.joint.target import Target, World
from dualjit.tracking.candidates import Lattice
from dualjit.tracking.choice import LEAST_REACH
from dualjit.tracking.motion import Motion, pose_of

COVERED = 0.5  # of a box, by one that hides it
GAP = 0.03  # in heights, between their feet
MOST_PUSH = 0.02  # in heights, per frame

MISSING_SECONDS = 0.4  # out of sight, after which a target is sought widely
SCAN_SECONDS = 0.1  # between two scans, each at another size
SIZE_STEP = 0.16  # in the log of the size
SIZE_DOUBT = (0.1, 0.15, 0.5)  # likewise: at first, more with each second, and at most
MOST_GROWTH = 1.8  # or shrinking, since it was last plainly seen
ROAMING = (0.3, 1.0)  # in heights: at first, and more with each second
RISE = 0.25  # in heights: how far a walker strays from the ground plane
WIDEST = 60  # cells to either side
FAR_COST = 0.1  # at the end of that reach
SUPPORT, RESEMBLANCE = 0.26, 0.5  # that a find needs
SHOWN, MOVING_SHOWN = 0.07, 0.11  # the same of visibility times support; more if it is far off
TAKEN = 0.5  # the IoU with a target in sight, from which a place is that one's
SIZE_ERROR = 0.08  # of a find
FOUND_BELIEF = 0.45


def keep_behind(world: World, last_boxes: dict[Target, np.ndarray]) -> None:
    """Nobody passes through whoever hides them: as that one walks away, so must they."""
    hidden = [target for target in last_boxes if target.walker and target.unseen_seconds > 0]
    seen = [target for target in last_boxes if target.walker and target.unseen_seconds == 0]
    if not (hidden and seen and world.heights.sums[0]):
        return
    before, now = np.array([(last_boxes[t], t.motion.box) for t in seen]).swapaxes(0, 1)
    slope = min(world.heights.slope()[0], 4.0)
    for target in hidden:
        last, (_, top, _, foot) = last_boxes[target], target.motion.box.tolist()
        covering = boxes.intersection(last, before) > COVERED * boxes.area(last)
        limit = now[covering & (before[:, 3] > last[3]), 3].min(initial=np.inf)
        push = min((foot - limit) / (foot - top) + GAP, MOST_PUSH)
        if push > 0:
            step = 0, push * (foot - top) * (slope / 2 - 1), math.log1p(-slope * push), 0
            target.motion = replace(target.motion, pose=target.motion.pose + step)


def recover(stage: Stage, target: Target) -> None:
    """Scan at one size. If the target is plainly there, start its motion afresh at that place."""
    turn, wait = divmod(stage.frame.number, max(round(SCAN_SECONDS / stage.seconds), 1))
    if wait or target.unseen_seconds < MISSING_SECONDS or not is_recognisable(target, stage.frame):
        return
    lattice = _lattice(stage, target, turn)
    if lattice is None:
        return
    look = stage.view(target, lattice).look_for(target, stage.config, scales=1)
    scores = look.pixel_scores()[0] - FAR_COST * np.linspace(-1, 1, lattice.shape[2]) ** 2
    row, column = divmod(int(scores.argmax()), scores.shape[1])
    box, (visibility, support) = lattice.at(row, column), look.at(row, column)

    x, y, growth, _ = (pose_of(box) - target.motion.pose).tolist()
    distance = math.hypot(x, y) / (box[3] - box[1]) + 2 * abs(growth)
    needed = (SHOWN if stage.frame.camera == STILL else MOVING_SHOWN) * (1 + distance)
    in_sight = stage.places[[other.unseen_seconds == 0 for other in stage.targets]]
    if (
        visibility * support > needed
        and support > SUPPORT
        and look.resemblance(row, column) > RESEMBLANCE
        and not (boxes.iou(box, in_sight) > TAKEN).any()
    ):
        fresh = Motion.start(box, target.walker)
        variance = fresh.pose_variance + np.array([0, 0, SIZE_ERROR**2, 0])
        target.motion = replace(fresh, pose_variance=variance, velocity=target.motion.velocity)
        target.belief = max(target.belief, FOUND_BELIEF)
        stage.place_of(target)[:] = box


def _lattice(stage: Stage, target: Target, turn: int) -> Lattice | None:
    """Where in the image it may be by now, at the size whose `turn` it is."""
    box, layout, missing = target.motion.box, target.shape.layout, target.unseen_seconds
    steps = round(min(SIZE_DOUBT[0] + SIZE_DOUBT[1] * missing, SIZE_DOUBT[2]) / SIZE_STEP)
    size = boxes.size(box) * math.exp(SIZE_STEP * (turn % (2 * steps + 1) - steps))
    middle, roamed = boxes.centre(box), np.full(2, size[1] * (ROAMING[0] + ROAMING[1] * missing))
    if target.walker and stage.world.heights.sums[0]:
        slope = max(stage.world.heights.slope()[0], 0.3)
        middle[1] += (size[1] - (box[3] - box[1])) * (1 / slope - 0.5)
        roamed[1] = RISE * size[1]
    region = boxes.clip(boxes.around(middle, 2 * roamed), stage.frame.shape)
    if not (
        boxes.area(region) > 0 and 1 / MOST_GROWTH < size[1] / target.clear_height < MOST_GROWTH
    ):
        return None
    reach = (boxes.size(region) / size * layout[::-1] / 2).clip(LEAST_REACH, WIDEST)
    across, down = reach.astype(int).tolist()
    return Lattice(boxes.around(boxes.centre(region), size), layout, down, across, stage.samples)

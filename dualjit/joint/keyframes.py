"""Starting a target at a keyframe, or putting it back on one."""

from dataclasses import replace

import cv2
import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.imaging.colours import channels
from dualjit.imaging.grid import Grid, resample
from dualjit.joint.learning import learn_colours, learn_outline
from dualjit.joint.shape import Shape
from dualjit.joint.sighting import View
from dualjit.joint.target import Target, World
from dualjit.records import Keyframe, Mask
from dualjit.segmentation.colour_model import TargetColours
from dualjit.segmentation.grabcut import grabcut
from dualjit.tracking.motion import Motion, pose_of

PERSON_ASPECT = 0.37  # width over height
WIDEST_CROWD, WIDEST_PERSON = 0.52, 0.75  # the scene's median aspect, and one box's
OWN_WIDTH = 0.3  # how much a first box, which catches one moment of a stride, says about width
ENTRY_SPEED = 0.4  # heights per second
STRAYED = 0.5  # IoU with the prediction, below which a keyframe is a correction
_REMEMBERED = 50

SAME, CHANGED = 0.1, 1.5


def admit(world: World, keyframes: list[Keyframe], shape: tuple[int, int]) -> list[Target]:
    """New targets. They are walkers if upright boxes are the rule in this scene."""
    sizes = boxes.size(np.array([keyframe.box for keyframe in keyframes], float).reshape(-1, 4))
    aspects = sizes[:, 0] / sizes[:, 1]
    world.aspects = np.concatenate([world.aspects, aspects])[-_REMEMBERED:]
    targets = []
    for keyframe, aspect in zip(keyframes, aspects, strict=True):
        walker = aspect < WIDEST_PERSON and np.median(world.aspects) < WIDEST_CROWD
        outline = Shape.person() if walker else Shape.neutral()
        motion = Motion.start(np.array(keyframe.box, float), walker)
        targets.append(Target(keyframe.id, keyframe.label, outline, motion))
    return targets


def whole_box(target: Target, keyframe: Keyframe, shape: tuple[int, int]) -> np.ndarray:
    """The keyframe's box, widened to a person's if the image's side has cut it."""
    box = np.array(keyframe.box, float)
    width, height = boxes.size(box)
    missing, margin = PERSON_ASPECT * height - width, 0.03 * height
    if target.walker and missing > 0:
        if box[0] < margin:
            box[0] -= missing
        elif box[2] > shape[1] - margin:
            box[2] += missing
    return box


def pin(target: Target, box: np.ndarray, world: World, fresh: bool) -> None:
    """Put the target's motion on `box`. A `fresh` start forgets its speed."""
    if target.walker:
        typical = np.median([*world.aspects.clip(0.3, 0.45), *[PERSON_ASPECT] * 2])
        width, height = boxes.size(box)
        width = width**OWN_WIDTH * (typical * height) ** (1 - OWN_WIDTH)
        box = boxes.around(boxes.centre(box), np.array([width, height]))
        target.heights.fade(0.5)
        target.heights.add(box, 1.0)
        world.heights.add(box, 1.0 if fresh else 0.05)
    start = Motion.start(box, target.walker)
    variance = np.minimum(start.pose_variance, target.motion.pose_variance)
    target.motion = start if fresh else target.motion.correct(pose_of(box), variance)
    target.belief, target.unseen_seconds = 1.0, 0.0


def enter(target: Target, shape: tuple[int, int]) -> None:
    """Someone who first appears at a side of the image is walking inwards."""
    left, top, right, bottom = target.motion.box
    margin = 0.05 * (bottom - top)
    inwards = int(left < margin) - int(right > shape[1] - margin)
    if target.walker and inwards:
        velocity = np.array([inwards * ENTRY_SPEED * (bottom - top), 0, 0, 0])
        target.motion = replace(target.motion, velocity=velocity)


def first_mask(view: View, target: Target, box: np.ndarray, keyframe: Keyframe) -> np.ndarray:
    """The target's pixels in the window: as the user drew them, or else by GrabCut."""
    grid = view.patch.grid
    if keyframe.mask is not None:
        return _in_window(keyframe.mask, grid)
    prior = view.exposed(target, box)
    odds = prior / (1 - prior) * np.where(view.patch.unchanged, SAME, CHANGED)
    prior = np.where(prior > 0, cv2.blur(odds / (1 + odds), (3, 3)).clip(0.01, 0.99), 0)
    for stroke, value in ((keyframe.foreground, 1), (keyframe.background, 0)):
        if stroke is not None:
            prior[_in_window(stroke, grid)] = value
    lab = np.ascontiguousarray(channels(view.patch.lab)[..., :3])
    pixels = grabcut(lab, prior.astype(np.float32), iterations=1)
    # GrabCut's smoothness erases a target that is thin or faint.
    return pixels if pixels.sum() > 0.6 * (prior > 0.5).sum() else prior > 0.5


def _in_window(mask: Mask, window: Grid) -> np.ndarray:
    source = Grid(float(mask.left), float(mask.top), 1.0, 1.0, *mask.pixels.shape)
    return resample(mask.pixels.astype(np.uint32), source, window) > 0


def introduce(
    view: View, target: Target, box: np.ndarray, pixels: np.ndarray, config: Config
) -> None:
    """Learn the target's colours and outline anew from its `pixels` in the window."""
    target.colours = TargetColours(anchor=target.colours.anchor)
    learn_colours(target, view, box, pixels, share=1.0, anchor=config.anchoring)
    target.colours.fit()
    learn_outline(target, view, box, pixels, share=0.6)

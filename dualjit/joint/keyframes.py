"""Starting a target at a keyframe, or putting it back on one."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from dualjit import boxes
from dualjit.imaging.colours import channels
from dualjit.joint.belief import LOST
from dualjit.joint.evidence import silhouette
from dualjit.joint.learning import ANCHOR_VIEW, learn_colours
from dualjit.joint.outline import fit_ellipse
from dualjit.joint.shape import Shape
from dualjit.joint.sighting import Sighting
from dualjit.joint.stage import Stage
from dualjit.joint.target import PERSON_ASPECT, Target, World
from dualjit.joint.view import View
from dualjit.records import Keyframe
from dualjit.segmentation.colour_model import TargetColours
from dualjit.segmentation.grabcut import grabcut
from dualjit.segmentation.masks import from_mask
from dualjit.tracking.candidates import Lattice
from dualjit.tracking.choice import LEAST_REACH, SHORTLIST
from dualjit.tracking.features import COLOURS
from dualjit.tracking.motion import Motion, pose_of
from dualjit.tracking.network import Layer
from dualjit.tracking.portrait import Portrait
from dualjit.tracking.svm import Appearance

WIDEST_PERSON = 0.75  # width over height
OWN_WIDTH = 0.3  # how much a first box, which catches one moment of a stride, says about width
ENTRY_SPEED = 0.4  # heights per second
STRAYED = 0.5  # IoU with the prediction, below which a keyframe is a correction
DOUBTFUL, SAME_PLACE = 0.8, 0.45  # the belief and IoU of a target that must yield to a first box
BAKED_IN = 0.35  # a first box with less foreground than this is part of the background image
UNCHANGED_ODDS, CHANGED_ODDS = 0.1, 1.5  # for a first mask, by what the background says
FREE_PRIOR = 0.55  # an ellipse says less about an outline than a silhouette does
TRAINING_REACH = 5  # cells
DETAIL = 3  # samples along a cell's side, for GrabCut and strokes
_REMEMBERED = 50  # first boxes


def admit(world: World, keyframes: Sequence[Keyframe]) -> list[Target]:
    """Add new targets. The upright ones are walkers, if this is a scene of people."""
    given = np.array([keyframe.box for keyframe in keyframes], float).reshape(-1, 4)
    aspects = np.divide(*boxes.size(given).T)
    world.aspects = np.concatenate([world.aspects, aspects])[-_REMEMBERED:]
    targets = []
    for keyframe, box, aspect in zip(keyframes, given, aspects, strict=True):
        walker = aspect < WIDEST_PERSON and world.upright
        shape = Shape.person() if walker else Shape.ellipse(0)
        targets.append(
            Target(
                keyframe.id,
                keyframe.label,
                shape,
                Motion.start(box, walker),
                first_box=box,
                detected=keyframe.id < 0,
            )
        )
    world.targets += targets
    return targets


def pin(stage: Stage, target: Target, keyframe: Keyframe, *, new: bool) -> tuple[np.ndarray, bool]:
    """Put the target on the keyframe. Returns its whole box, and whether it starts afresh."""
    box = np.array(keyframe.box, float)
    box = boxes.around(boxes.centre(box), np.maximum(boxes.size(box), 1))
    inwards = _inwards(box, stage.frame.shape) if target.walker else 0
    width, height = boxes.size(box)
    if inwards:  # the image's side may have cut the box
        box[0 if inwards > 0 else 2] -= inwards * max(PERSON_ASPECT * height - width, 0)
    fresh = new or bool(boxes.iou(box, target.motion.box) < STRAYED)

    start = Motion.start(_usual_box(stage.world, box) if target.walker else box, target.walker)
    if new and stage.world.underway:
        start = replace(start, velocity=np.array([inwards * ENTRY_SPEED * height, 0, 0, 0]))
    variance = np.minimum(start.pose_variance, target.motion.pose_variance)
    target.motion = start if fresh else target.motion.correct(pose_of(start.box), variance)
    if target.walker:
        target.heights.fade(0.5)
        target.heights.add(box, 1.0)
        if target.confirmed:
            stage.world.heights.add(box, 1.0 if fresh else 0.05)
    target.clear_height, target.at_border = height, False
    target.name = keyframe.label or target.name
    target.belief, target.unseen_seconds, target.undetected_seconds = 1.0, 0.0, 0.0
    return box, fresh


def _inwards(box: np.ndarray, shape: tuple[int, int]) -> int:
    """1 for a box at the left side of the image, -1 at the right, or else 0."""
    margin = 0.04 * (box[3] - box[1])
    return int(box[0] < margin) - int(box[2] > shape[1] - margin)


def _usual_box(world: World, box: np.ndarray) -> np.ndarray:
    typical = np.median([*world.aspects.clip(0.3, 0.45), *[PERSON_ASPECT] * 2])
    width, height = boxes.size(box)
    width = width**OWN_WIDTH * (typical * height) ** (1 - OWN_WIDTH)
    return boxes.around(boxes.centre(box), np.array([width, height]))


def sight_keyframe(stage: Stage, target: Target, keyframe: Keyframe, fresh: bool) -> Sighting:
    """The sighting of a pinned target, which learns its looks anew if it is fresh or drawn."""
    box = stage.place_of(target).copy()
    drawn = any(m is not None for m in (keyframe.mask, keyframe.foreground, keyframe.background))
    learns = keyframe.state == "visible" and (fresh or drawn or target.colours.gmm is None)
    reach = TRAINING_REACH if learns else LEAST_REACH
    lattice = Lattice(box, target.shape.layout, reach, reach, DETAIL)
    if fresh and target.confirmed:
        _unsettle_others(stage, target, box)
    view, pixels = stage.view(target, lattice), None
    if learns:
        in_view = (
            view.exposed(target, box).sum()
            > ANCHOR_VIEW * silhouette(view.grid, box, target.shape).sum()
        )
        # One who is there from the start, but hidden, gives no proof of not being baked in.
        if not target.motion.velocity.any() and (
            _is_baked_in(view, target, box) if in_view else not stage.world.underway
        ):
            stage.world.background.forget(stage.frame, target.shape.extent(box))
            view = stage.view(target, lattice)
        pixels = _first_mask(view, target, box, keyframe)
        target.colours = TargetColours(anchor=target.colours.anchor)
        learn_colours(
            target, view, box, pixels, share=1.0, anchor=stage.config.anchoring and in_view
        )
        target.colours.fit()
        if not target.walker and (fitted := fit_ellipse(pixels)):
            target.shape = Shape.ellipse(fitted[1])
    look = view.look_for(target, stage.config)
    visibility, support = look.at(reach, reach)
    if learns:
        target.portrait = Portrait()
    if keyframe.state == "visible":
        look.portray(target, target.motion.box, stage.seconds)
    only = np.tile(box, (SHORTLIST, 1))
    layer = Layer(only, np.zeros(SHORTLIST), np.zeros((SHORTLIST, COLOURS)), np.zeros(4), 1e9)
    sighting = Sighting(
        target, target.shape, view, look.evidence, look.features(stage.config), layer, box,
        visibility if keyframe.state == "visible" else 0.0, support, 1.0,
        keyframe=keyframe, drawn=pixels if drawn else None,
    )  # fmt: skip
    if learns:
        target.appearance = Appearance.learn(sighting.example)
    return sighting


def _unsettle_others(stage: Stage, target: Target, box: np.ndarray) -> None:
    """Those where a newcomer turns out to be may have been following it."""
    own = stage.targets.index(target)
    for depth, (other, place) in enumerate(zip(stage.targets, stage.places, strict=True)):
        if depth > own and boxes.intersection(box, place) > 0.7 * boxes.area(place):
            other.motion = other.motion.at_rest(other.walker)
        elif depth < own and other.belief < DOUBTFUL and boxes.iou(box, place) > SAME_PLACE:
            other.belief = min(other.belief, LOST / 2)


def _is_baked_in(view: View, target: Target, box: np.ndarray) -> bool:
    """Whether the background image shows the target, as it does of one who stood still."""
    core = view.exposed(target, box) > 0.5
    return bool((core & ~view.patch.unchanged).sum() < BAKED_IN * (core.sum() + 1))


def _first_mask(view: View, target: Target, box: np.ndarray, keyframe: Keyframe) -> np.ndarray:
    """The target's pixels in the window: as the user drew them, or else by GrabCut."""
    grid = view.grid
    if keyframe.mask is not None:
        return from_mask(keyframe.mask, grid)
    prior = view.exposed(target, box) * (1 if target.walker else FREE_PRIOR)
    odds = prior / (1 - prior) * np.where(view.patch.unchanged, UNCHANGED_ODDS, CHANGED_ODDS)
    prior = np.where(prior > 0, cv2.blur(odds / (1 + odds), (3, 3)).clip(0.01, 0.99), 0)
    for stroke, value in ((keyframe.foreground, 1), (keyframe.background, 0)):
        if stroke is not None:
            prior[from_mask(stroke, grid)] = value
    lab = np.ascontiguousarray(channels(view.patch.lab)[..., :3])
    pixels = grabcut(lab, prior.astype(np.float32), iterations=1 if target.walker else 3)
    # GrabCut's smoothness erases a target that is thin or faint.
    likely = prior > prior.max() / 2
    return pixels if pixels.sum() > (0.6 if target.walker else 0.25) * likely.sum() else likely

"""What targets and the scene learn from a solved segment."""

from collections.abc import Sequence

import cv2
import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.imaging.flow import STILL
from dualjit.imaging.grid import Grid
from dualjit.joint.evidence import bands, ownership, silhouette
from dualjit.joint.shape import Shape
from dualjit.joint.sighting import Sighting, View
from dualjit.joint.target import Target, World

LESSONS = 2  # frames of a segment that a target learns from
SURE = 0.6  # the belief, and
IN_VIEW = 0.4  # the visibility, that such a frame needs
COLOUR_SECONDS = 2.0  # how long recent colours are remembered
ANCHOR_SECONDS = 2.0  # the age up to which gaps in the anchor are filled
APPEARANCE_SECONDS = 3.0  # how long the SVM remembers what it learned since its anchor
OUTLINE_SECONDS = 0.5
CORE = 0.5  # colours are learned only where the shape prior is above this
SOLID, PASSED = 0.75, 0.8
ALONE = 0.7  # a pixel teaches nothing if another target is likelier than 1 - this to be there
OWN_HEIGHT_RATE = 0.3  # per second, where a keyframe counts 1
SCENE_HEIGHT_RATE = 0.5


def learn_colours(
    target: Target, view: View, box: np.ndarray, pixels: np.ndarray, *, share: float, anchor: bool
) -> None:
    patch = view.patch
    rows, columns = np.nonzero(
        pixels & ~patch.unchanged & (silhouette(patch, box, target.shape) > CORE)
    )
    target.colours.observe(
        patch.codes[rows, columns], bands(patch, box)[rows], share, anchor=anchor
    )


def learn_outline(
    target: Target, view: View, box: np.ndarray, pixels: np.ndarray, *, share: float
) -> None:
    """Blend the mask into the shape prior of anything but a person."""
    if target.walker or not pixels.any():
        return
    neutral = Shape.neutral().mean
    left, top, right, bottom = target.shape.extent(box).tolist()
    rows, columns = neutral.shape
    cells = Grid(left, top, (right - left) / columns, (bottom - top) / rows, rows, columns)
    seen = cv2.warpAffine(
        cv2.blur(pixels.astype(np.float32), (5, 5)),
        cells.affine(view.patch.grid),
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    target.shape = Shape((1 - share) * target.shape.mean + share * (seen + neutral) / 2)


def learn_target(sightings: Sequence[Sighting], seconds: float, config: Config) -> None:
    """Update one target's colours, outline and SVM from the clearest of its `sightings`."""
    target = sightings[0].target
    parts = np.array_split(np.arange(len(sightings)), min(LESSONS, len(sightings)))
    clearest = [max((sightings[i] for i in part), key=_clarity) for part in parts]
    lessons = [s for s in clearest if s.belief > SURE and s.visibility > IN_VIEW and _teaches(s)]
    elapsed = seconds * len(sightings) / len(parts)
    for lesson in lessons:
        view, pixels = lesson.view, lesson.own_pixels
        if pixels is None:
            likelihood = target.colours.table[
                view.patch.codes, bands(view.patch, lesson.box)[:, None]
            ]
            pixels = (
                ownership(view.around, silhouette(view.patch, lesson.box, target.shape), likelihood)
                > 0.5
            )
        young = config.anchoring and target.age < ANCHOR_SECONDS
        share = 1 - np.exp(-elapsed / COLOUR_SECONDS)
        learn_colours(
            target,
            view,
            lesson.box,
            pixels & (view.around.alone > ALONE),
            share=share,
            anchor=young,
        )
        learn_outline(
            target, view, lesson.box, pixels, share=1 - np.exp(-elapsed / OUTLINE_SECONDS)
        )
        if target.appearance is not None:
            pull = 1 - np.exp(-elapsed / APPEARANCE_SECONDS) if config.anchoring else 0.0
            target.appearance.update(lesson.example, pull)
        target.age += elapsed
    if lessons:
        target.colours.fit()
        _ = target.colours.table  # built here, on a worker, rather than in the forward pass


def _clarity(sighting: Sighting) -> float:
    return sighting.visibility * sighting.belief * (1 + sighting.support)


def _teaches(sighting: Sighting) -> bool:
    return sighting.keyframe is None or sighting.keyframe.state == "visible"


def learn_heights(world: World, sightings: Sequence[Sighting], seconds: float) -> None:
    for sighting in sightings:
        box, target = sighting.box, sighting.target
        whole = boxes.area(boxes.clip(box, sighting.view.frame.shape)) > 0.95 * boxes.area(box)
        if target.walker and whole and sighting.visibility > 0.85 and sighting.belief > SURE:
            world.heights.add(box, SCENE_HEIGHT_RATE * seconds)
            target.heights.add(box, OWN_HEIGHT_RATE * seconds)


def learn_obstacles(world: World, sightings: Sequence[Sighting], seconds: float) -> None:
    """Let one target that moves in plain sight show what stands in front of it."""
    last = None
    for sighting in sightings:
        view, box = sighting.view, sighting.box
        if last is not None and boxes.iou(box, last) < PASSED:
            if sighting.clarity > 0.7 and sighting.belief > SURE and view.frame.camera == STILL:
                expected = (silhouette(view.patch, box, sighting.target.shape) > SOLID) & (
                    view.around.alone > ALONE
                )
                world.background.learn_obstacles(view.frame, view.patch, expected, box)
            last = box
        last = box if last is None else last

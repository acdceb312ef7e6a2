"""What targets and the scene learn from a solved segment."""

from collections.abc import Sequence

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.imaging.flow import STILL
from dualjit.joint.belief import SURE, share_inside
from dualjit.joint.evidence import bands, ownership, silhouette
from dualjit.joint.outline import fit_ellipse
from dualjit.joint.shape import Shape
from dualjit.joint.sighting import Sighting
from dualjit.joint.target import Target, World
from dualjit.joint.view import View
from dualjit.segmentation.masks import from_mask

LESSONS = 2  # frames of a segment that a target learns from
IN_VIEW = 0.4  # the visibility that such a frame needs
COLOUR_SECONDS = 1.0  # how long recent colours are remembered
ANCHOR_SECONDS = 2.0  # the age up to which gaps in the anchor are filled
ANCHOR_VIEW = 0.6  # the visibility that a view needs to go into the anchor
APPEARANCE_SECONDS = 3.0  # how long the SVM remembers what it learned since its anchor
LEANING, MISFITS = 0.5, 3  # a tilt, and the lessons in a row, that no walker shows
CORE = 0.2  # colours are learned only where the shape prior is above this
OBSTACLE_SECONDS = 0.3  # between two looks for obstacles
OBSTACLE_CLARITY = 0.3  # that a target needs to reveal one
ENCLOSING = 2  # samples of the target, above and below an obstacle
ALONE = 0.62  # a pixel teaches nothing if another target is likelier than 1 - this to be there
OWN_HEIGHT_RATE = 0.3  # per second, where a keyframe counts 1
SCENE_HEIGHT_RATE = 0.5


def learn_colours(
    target: Target, view: View, box: np.ndarray, pixels: np.ndarray, *, share: float, anchor: bool
) -> None:
    patch = view.patch
    rows, columns = np.nonzero(
        pixels & ~patch.unchanged & (silhouette(view.grid, box, target.shape) > CORE)
    )
    target.colours.observe(
        patch.codes[rows, columns], bands(view.grid, box)[rows], share, anchor=anchor
    )


def _check_posture(target: Target, lesson: Sighting, pixels: np.ndarray) -> None:
    """Drop the silhouette and the ground plane for a target that keeps lying or leaning."""
    fitted = fit_ellipse(pixels)
    if fitted is None or lesson.visibility < 0.9 or lesson.view.neighbours:
        return
    width, height = boxes.size(fitted[0]) * (lesson.view.grid.dx, lesson.view.grid.dy)
    target.misfits = target.misfits + 1 if abs(fitted[1]) > LEANING or width > 0.8 * height else 0
    if target.misfits >= MISFITS:
        target.shape, target.appearance = Shape.ellipse(fitted[1]), None


def learn_target(sightings: Sequence[Sighting], seconds: float, config: Config) -> None:
    """Update one target's colours and SVM from the clearest of its `sightings`."""
    target = sightings[0].target
    parts = np.array_split(np.arange(len(sightings)), min(LESSONS, len(sightings)))
    clearest = [max((sightings[i] for i in part), key=_worth) for part in parts]
    lessons = [s for s in clearest if s.belief > SURE and s.visibility > IN_VIEW and _teaches(s)]
    elapsed = seconds * len(sightings) / len(parts)
    for lesson in lessons:
        view, pixels = lesson.view, _own_pixels(lesson)
        young = config.anchoring and target.age < ANCHOR_SECONDS and lesson.visibility > ANCHOR_VIEW
        share = 1 - np.exp(-elapsed / COLOUR_SECONDS)
        learn_colours(
            target,
            view,
            lesson.box,
            pixels & (view.around.alone > ALONE),
            share=share,
            anchor=young,
        )
        if target.walker and config.free_outline:
            _check_posture(target, lesson, pixels)
        if target.appearance is not None:
            pull = 1 - np.exp(-elapsed / APPEARANCE_SECONDS) if config.anchoring else 0.0
            target.appearance.update(lesson.example, pull)
        target.age += elapsed * young
    if lessons:
        target.colours.fit()


def _own_pixels(lesson: Sighting) -> np.ndarray:
    """In the lesson's window: its mask, or without one what its colours and shape suggest."""
    view, patch = lesson.view, lesson.view.patch
    if lesson.mask is not None:
        return from_mask(lesson.mask, view.grid)
    likelihood = lesson.target.colours.table[patch.codes, bands(view.grid, lesson.box)[:, None]]
    return (
        ownership(lesson.view.around, silhouette(view.grid, lesson.box, lesson.shape), likelihood)
        > 0.5
    )


def _worth(sighting: Sighting) -> float:
    return sighting.visibility * sighting.belief * (1 + sighting.support)


def _teaches(sighting: Sighting) -> bool:
    return sighting.keyframe is None or sighting.keyframe.state == "visible"


def learn_heights(world: World, sightings: Sequence[Sighting], seconds: float) -> None:
    for sighting in sightings:
        box, target = sighting.box, sighting.target
        clear = sighting.visibility > 0.85 and sighting.belief > SURE
        whole = clear and share_inside(box, sighting.view.frame.shape) > 0.95
        if target.walker and target.confirmed and whole:
            world.heights.add(box, SCENE_HEIGHT_RATE * seconds)
            target.heights.add(box, OWN_HEIGHT_RATE * seconds)


def learn_obstacles(world: World, sightings: Sequence[Sighting], seconds: float) -> None:
    """Scenery that stays in view between a target's head and its feet stands in front of it."""
    for sighting in sightings[:: max(round(OBSTACLE_SECONDS / seconds), 1)]:
        view, box = sighting.view, sighting.box
        if sighting.clarity > OBSTACLE_CLARITY and view.frame.camera == STILL:
            inside = (silhouette(view.grid, box, sighting.shape) > 0.3) & (
                view.around.alone > ALONE
            )
            own = inside & ~view.patch.unchanged
            above = own.cumsum(axis=0, dtype=np.int16)
            between = inside & (above > ENCLOSING) & (above[-1] - above > ENCLOSING)
            world.background.learn_obstacles(view.frame, view.grid, view.patch, between, box)

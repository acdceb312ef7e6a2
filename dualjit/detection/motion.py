"""The motion detector: foreground that no target explains. It needs a fixed camera."""

from collections.abc import Iterable, Iterator
from functools import partial

import cv2
import numpy as np

from dualjit import boxes
from dualjit.detection.foreground import (
    SMALLEST,
    Foreground,
    is_on_bare_ground,
    outlines,
    read_foreground,
)
from dualjit.detection.people import find_people
from dualjit.detection.survey import Survey
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import Frame
from dualjit.joint.sighting import Sighting
from dualjit.joint.stage import Stage
from dualjit.records import Detections
from dualjit.segmentation.background import Background

SURVEY_SECONDS, FIRST_SURVEYS = 3.0, 8  # between two surveys, once there have been so many
REACH = (1.25, 1.1)  # in box sizes: what a target explains
PERSON = 0.5  # the score that a person needs
SOLID = 0.3  # the least share of its box that any other object fills
NEAR, PART = 0.2, 0.2  # of a neighbour's size, and of its area
RUNT = 0.4  # of the usual area: anything smaller is not one of the animals that are counted
TRAVEL = 0.45  # sizes that a find must cover, as the ghost of something that has left does not
BORDER = 0.005  # of the frame's width: what comes nearer to its side may be a piece of something


def survey_ahead(survey: Survey, background: Background, frames: Iterable[Frame]) -> None:
    """Learn what moves here from `frames` that lie ahead."""
    for frame in frames:
        frame.gain = background.gain(frame, STILL)
        survey.add(read_foreground(background, frame, STILL))


def detect_motion(stage: Stage, explained: np.ndarray, survey: Survey) -> Detections:
    """Boxes round what has changed outside the boxes `explained`."""
    read = partial(read_foreground, stage.world.background, stage.frame, stage.camera)
    now = stage.frame.number * stage.seconds
    if survey.looks < FIRST_SURVEYS or now >= survey.due:
        survey.add(read())
        survey.due = now + SURVEY_SECONDS
    explained = boxes.around(boxes.centre(explained), boxes.size(explained) * REACH)
    foreground = read(explained)
    if survey.of_people:
        found = find_people(foreground, PERSON, survey.fits)
    else:
        found = _objects(foreground, stage)
        found = found[~_are_parts(found, explained)]
    width = stage.frame.shape[1]
    found = found[(found[:, 0] >= BORDER * width) & (found[:, 2] <= (1 - BORDER) * width)]
    return Detections(found, np.ones(len(found)), (None,) * len(found))


def may_be_ghost(stage: Stage, find: Sighting) -> bool:
    """Whether it has stayed put, where the background may show what is no longer there."""
    way = boxes.centre(find.box) - boxes.centre(find.target.first_box)
    moved = way @ way >= TRAVEL**2 * boxes.area(find.box)
    return not (
        moved or is_on_bare_ground(stage.world.background, stage.frame, stage.camera, find.box)
    )


def _objects(foreground: Foreground, stage: Stage) -> np.ndarray:
    """The solid blobs. Animals that are counted are alike, and so can be told by their area."""
    blobs, count = list(_solid_blobs(foreground.pixels)), stage.config.count
    if count is not None and blobs:
        usual = float(np.median([len(blob) for blob in blobs]))
        blobs = [part for blob in blobs for part in _split(blob, round(len(blob) / usual), count)]
    blobs = [blob for blob in blobs if len(blob) > SOLID * SMALLEST * foreground.pixels.size]
    found = np.reshape([(b.min(axis=0), b.max(axis=0) + 1) for b in blobs], (-1, 4))
    found = found * foreground.step
    areas = [boxes.area(t.motion.box) for t in stage.world.targets if t.confirmed]
    return found[boxes.area(found) > RUNT * np.median(areas)] if count and areas else found


def _are_parts(found: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """Whether each is small beside a neighbour, as a foot or a mirror is."""
    wholes = np.vstack([found, explained])
    near = wholes + NEAR * np.sqrt(boxes.area(wholes))[:, None] * (-1, -1, 1, 1)
    small = boxes.area(found)[:, None] < PART * boxes.area(wholes)
    return (small & (boxes.intersection(found[:, None], near) > 0)).any(axis=1)


def _solid_blobs(pixels: np.ndarray) -> Iterator[np.ndarray]:
    """The points (N, 2) of each."""
    for outline in outlines(pixels):
        left, top, width, height = cv2.boundingRect(outline)
        inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(inside, [outline], (1,), offset=(-left, -top))
        if inside.mean() > SOLID:
            yield np.argwhere(inside)[:, ::-1] + (left, top)


def _split(points: np.ndarray, parts: int, most: int) -> list[np.ndarray]:
    if not 1 < parts <= most:
        return [points]
    along = points @ np.linalg.eigh(np.cov(points.T))[1][:, 1]
    return np.array_split(points[along.argsort(kind="stable")], parts)

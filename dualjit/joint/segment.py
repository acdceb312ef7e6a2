"""One segment from start to end: forward pass, tiles, dual decomposition, masks, learning."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from dualjit.config import Config
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import LOST
from dualjit.joint.forward import Course, ForwardPass, Scout
from dualjit.joint.groups import form_groups
from dualjit.joint.learning import learn_heights, learn_obstacles, learn_target
from dualjit.joint.sighting import Sighting
from dualjit.joint.solving import impose_drawings, solve_group, track_alone
from dualjit.joint.target import World
from dualjit.records import Keyframe, SegmentReport
from dualjit.segmentation.background import Background
from dualjit.tracking.motion import pose_of

FOLLOW = 0.1  # the share of the solver's correction that the motion model takes on
LOOK_FRAMES = 5  # the background learns from every fifth frame

Spread = Callable[..., Iterator[Any]]
"""`map`, or a thread pool's, which starts on its work at once."""


def solve_segment(
    world: World,
    arriving: Iterable[Frame],
    keyframes: Sequence[Sequence[Keyframe]],
    seconds: float,
    config: Config,
    scout: Scout,
    spread: Spread,
) -> tuple[list[Frame], list[list[Sighting]], SegmentReport]:
    """Each frame's sightings. `seconds` is the time between frames; `world` moves on."""
    forward = ForwardPass(world, config, seconds, scout)
    frames, sightings, cameras = [], [], []
    for frame, given in zip(arriving, keyframes, strict=True):
        world.background.follow(frame, STILL)
        if world.background.colours.gmm is None:
            first = np.array([keyframe.box for keyframe in given if keyframe.box], float)
            world.background.learn_colours(frame, first.reshape(-1, 4))
        frames.append(frame)
        sightings.append(forward.step(frame, given))
        cameras.append(forward.camera)
    courses = [course for course in forward.courses.values() if course.sightings]

    kept = [c for c in courses if c.target.confirmed or c.target in world.targets]
    occupied: list[list[np.ndarray]] = [[] for _ in frames]
    for sighting in (s for course in kept for s in course.sightings if s.belief > LOST):
        occupied[sighting.view.frame.number - frames[0].number].append(sighting.box)

    # The groups read the background as it was, while its successor learns beside them.
    background, reports = world.background, []
    groups = [] if config.mode == "track" else form_groups(kept, frames, cameras)
    solving = spread(partial(solve_group, background=background, config=config), groups)
    learning = spread(partial(_learn_background, background, frames, seconds, config), [occupied])
    if config.mode == "track":
        track_alone(courses)
    else:
        reports = list(solving)
        for present in sightings:
            impose_drawings(present)
    for course in courses:
        learn_target(course.sightings, seconds, config)
        _refilter(course)
        learn_heights(world, course.sightings, seconds)
    world.background = next(learning)
    for course in courses if config.obstacles else ():
        learn_obstacles(world, course.sightings, seconds)
    return frames, sightings, _merge(reports)


def _merge(reports: Sequence[SegmentReport]) -> SegmentReport:
    by_iteration = zip_longest(*(report.disagreements for report in reports), fillvalue=0)
    return SegmentReport(
        max((report.iterations for report in reports), default=0),
        all(report.agreed for report in reports),
        sum(report.first_energy for report in reports),
        sum(report.energy for report in reports),
        tuple(map(sum, by_iteration)),
    )


def _refilter(course: Course) -> None:
    """Hand the solver's last word on the box to the motion model."""
    last = course.sightings[-1]
    if last.keyframe is None:
        motion, moved = last.target.motion, pose_of(last.box) - pose_of(last.layer.boxes[0])
        if last.target.walker:
            moved[2:] = moved[2] - moved[3], 0
        last.target.motion = replace(motion, pose=motion.pose + FOLLOW * last.visibility * moved)


def _learn_background(
    background: Background,
    frames: Sequence[Frame],
    seconds: float,
    config: Config,
    occupied: Sequence[Sequence[np.ndarray]],
) -> Background:
    background = Background(background.pixels.copy(), replace(background.colours))
    taken = [np.array(found).reshape(-1, 4) for found in occupied]
    camera, elapsed = STILL, 0.0
    for frame, found in zip(frames, taken, strict=True):
        camera, elapsed = camera.then(frame.camera), elapsed + seconds
        if (frames[-1].number - frame.number) % LOOK_FRAMES == 0:
            background.follow(frame, camera)
            if config.pixel_background:
                background.learn_pixels(frame, found, elapsed)
            camera, elapsed = STILL, 0.0
    background.learn_colours(frames[-1], taken[-1])
    _ = background.colours.table  # built here, on a worker, rather than in the forward pass
    return background

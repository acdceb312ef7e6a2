"""One segment from start to end: forward pass, tiles, dual decomposition, masks, learning."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from dualjit.config import Config
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import LOST
from dualjit.joint.cutting import Cutter
from dualjit.joint.forward import Course, ForwardPass, Scout
from dualjit.joint.learning import learn_heights, learn_obstacles, learn_target
from dualjit.joint.sighting import Sighting
from dualjit.joint.solving import UNSOLVED, impose_drawings, solve, track_alone
from dualjit.joint.target import World
from dualjit.records import Keyframe, SegmentReport
from dualjit.segmentation.background import Background
from dualjit.tracking.motion import pose_of
from dualjit.workers import Workers, results

FOLLOW = 0.1  # the share of the solver's correction that the motion model takes on
LOOK_FRAMES = 5  # the background learns from every fifth frame


def solve_segment(
    world: World,
    arriving: Iterable[Frame],
    keyframes: Sequence[Sequence[Keyframe]],
    seconds: float,
    config: Config,
    scout: Scout,
    workers: Workers,
) -> tuple[list[Frame], list[list[Sighting]], SegmentReport]:
    """Each frame's sightings. `seconds` is the time between frames; `world` moves on."""
    forward = ForwardPass(world, config, seconds, scout)
    cutter = Cutter(world, workers, len(keyframes))
    frames, sightings = [], []
    for frame, given in zip(arriving, keyframes, strict=True):
        world.background.follow(frame, STILL)
        if world.background.colours.gmm is None:
            first = np.array([keyframe.box for keyframe in given if keyframe.box], float)
            world.background.learn_colours(frame, first.reshape(-1, 4))
        frames.append(frame)
        sightings.append(forward.step(frame, given))
        cutter.add(frame, forward.camera, () if config.mode == "track" else sightings[-1])
    pieces, courses = cutter.finish(), list(forward.courses.values())

    occupied = [_occupied(world, present) for present in sightings]
    learning = workers.submit(
        _learn_background, world.background, frames, seconds, config, occupied
    )
    if config.mode == "track":
        track_alone(courses)
        report = UNSOLVED
    else:
        guests = [forward.courses[target] for target in cutter.numbers]
        report = solve(guests, results(pieces), config, workers)
        for present in sightings:
            impose_drawings(present)

    for course in courses:
        learn_target(course.sightings, seconds, config)
        _refilter(course)
        learn_heights(world, course.sightings, seconds)
    world.background = learning.result()
    for course in courses if config.obstacles else ():
        learn_obstacles(world, course.sightings, seconds)
    return frames, sightings, report


def _occupied(world: World, present: Sequence[Sighting]) -> np.ndarray:
    found = [s.box for s in present if s.belief > LOST and world.counts(s.target)]
    return np.array(found).reshape(-1, 4)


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
    occupied: Sequence[np.ndarray],
) -> Background:
    """The background after these frames."""
    background = background.copy()
    camera, elapsed = STILL, 0.0
    for frame, found in zip(frames, occupied, strict=True):
        camera, elapsed = camera.then(frame.camera), elapsed + seconds
        if (frames[-1].number - frame.number) % LOOK_FRAMES == 0:
            background.follow(frame, camera)
            if config.pixel_background:
                background.learn_pixels(frame, found, elapsed)
            camera, elapsed = STILL, 0.0
    background.learn_colours(frames[-1], occupied[-1])
    _ = background.colours.table  # built here, on a worker, rather than in the forward pass
    return background

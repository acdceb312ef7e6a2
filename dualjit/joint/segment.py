"""One segment from start to end: forward pass, tiles, dual decomposition, masks, learning."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.imaging.flow import STILL, Camera
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import LOST
from dualjit.joint.forward import Course, ForwardPass, Scout
from dualjit.joint.groups import (
    draw_masks,
    follow,
    form_groups,
    guest_of,
    impose_drawings,
    network_of,
    solve_group,
)
from dualjit.joint.learning import learn_heights, learn_obstacles, learn_target
from dualjit.joint.sighting import Sighting
from dualjit.joint.target import World
from dualjit.records import Keyframe, SegmentReport
from dualjit.segmentation.crf import pairwise_terms
from dualjit.segmentation.tiles import Tile, build_tile, plan_tiles
from dualjit.tracking.motion import pose_of

FOLLOW = 0.5
LOOK_FRAMES = 5  # the background learns from every fifth frame

Spread = Callable[..., list[Any]]
"""`spread(function, *iterables)` is `list(map(...))`, perhaps on several threads."""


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

    if config.mode == "track":
        spread(_track_alone, courses)
        report = SegmentReport(1, True, 0.0, 0.0, (0,))
    else:
        report = _segment(world, frames, cameras, sightings, courses, config, spread)

    for course in courses:
        _refilter(course)
        learn_heights(world, course.sightings, seconds)
        if config.obstacles:
            learn_obstacles(world, course.sightings, seconds)
    lessons = [lambda c=course: learn_target(c.sightings, seconds, config) for course in courses]
    spread(
        lambda lesson: lesson(),
        [lambda: _learn_background(world, frames, sightings, seconds, config), *lessons],
    )
    return frames, sightings, report


def _track_alone(course: Course) -> None:
    network = network_of(course)
    follow(course, network, network.solve(np.zeros_like(network.node_costs)))


def _segment(
    world: World,
    frames: Sequence[Frame],
    cameras: Sequence[Camera],
    sightings: Sequence[Sequence[Sighting]],
    courses: Sequence[Course],
    config: Config,
    spread: Spread,
) -> SegmentReport:
    number_of = {course.target: number for number, course in enumerate(courses)}
    failed = {t for t in number_of if not t.confirmed and t not in world.targets}

    def cut(
        frame: Frame, following: Frame | None, camera: Camera, present: Iterable[Sighting]
    ) -> list[Tile]:
        guests = [
            guest
            for s in present
            if s.target not in failed and (guest := guest_of(number_of[s.target], s))
        ]
        return [
            build_tile(frame, world.background.patch(frame, grid, camera), members, following)
            for grid, members in plan_tiles(frame, guests)
        ]

    by_frame = spread(cut, frames, [*frames[1:], None], cameras, sightings)
    tiles = list(chain(*by_frame))
    later = [after for own, after in zip_longest(by_frame, by_frame[1:], fillvalue=[]) for _ in own]
    weights = config.spatial_smoothness, config.temporal_smoothness
    edges = spread(lambda tile, after: pairwise_terms(tile, after, *weights), tiles, later)
    groups = form_groups(courses, tiles, edges)
    solved = spread(lambda group: solve_group(group, config), groups)
    spread(
        lambda tile, owners: draw_masks(tile, owners, courses, config),
        chain(*(group.tiles for group in groups)),
        chain(*(owners for owners, _ in solved)),
    )
    for present in sightings:
        impose_drawings(present)
    return _merge([report for _, report in solved])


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
    world: World,
    frames: Sequence[Frame],
    sightings: Sequence[Sequence[Sighting]],
    seconds: float,
    config: Config,
) -> None:
    background, camera, elapsed = world.background, STILL, 0.0
    kept = {s.target for present in sightings for s in present if s.target.confirmed} | set(
        world.targets
    )
    for frame, present in zip(frames, sightings, strict=True):
        camera, elapsed = camera.then(frame.camera), elapsed + seconds
        if (frames[-1].number - frame.number) % LOOK_FRAMES == 0:
            found = np.array(
                [s.box for s in present if s.belief > LOST and s.target in kept]
            ).reshape(-1, 4)
            occupied = boxes.around(boxes.centre(found), boxes.size(found) * (1.5, 1.15))
            background.follow(frame, camera)
            if config.pixel_background:
                background.learn_pixels(frame, occupied, elapsed)
            camera, elapsed = STILL, 0.0
    background.learn_colours(frames[-1], found)
    _ = background.colours.table

"""One segment from start to end: forward pass, tiles, dual decomposition, masks, learning."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from typing import Any

import numpy as np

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
from dualjit.segmentation.background import Background
from dualjit.segmentation.crf import pairwise_terms
from dualjit.segmentation.tiles import Tile, build_tile, plan_tiles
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

    tiles = (
        [] if config.mode == "track" else _cut(world, frames, cameras, sightings, courses, spread)
    )

    # The background has been read for the last time, so it can learn while the solver runs.
    kept = {course.target for course in courses if course.target.confirmed} | set(world.targets)
    occupied = [
        np.array([s.box for s in present if s.belief > LOST and s.target in kept]).reshape(-1, 4)
        for present in sightings
    ]
    learning = spread(
        partial(_learn_background, world.background, frames, seconds, config), [occupied]
    )
    if config.mode == "track":
        report = _track_alone(courses)
    else:
        report = _solve(tiles, courses, config, spread)
        for present in sightings:
            impose_drawings(present)
    next(learning)

    list(
        spread(
            partial(learn_target, seconds=seconds, config=config), [c.sightings for c in courses]
        )
    )
    for course in courses:
        _refilter(course)
        learn_heights(world, course.sightings, seconds)
        if config.obstacles:
            learn_obstacles(world, course.sightings, seconds)
    return frames, sightings, report


def _track_alone(courses: Sequence[Course]) -> SegmentReport:
    for course in courses:
        network = network_of(course)
        follow(course, network, network.solve(np.zeros_like(network.node_costs)))
    return _merge([])


def _cut(
    world: World,
    frames: Sequence[Frame],
    cameras: Sequence[Camera],
    sightings: Sequence[Sequence[Sighting]],
    courses: Sequence[Course],
    spread: Spread,
) -> list[list[Tile]]:
    """Each frame's tiles. A guest's number is its place among the `courses`."""
    number_of = {
        c.target: n
        for n, c in enumerate(courses)
        if c.target.confirmed or c.target in world.targets
    }

    def cut(
        frame: Frame, following: Frame | None, camera: Camera, present: Iterable[Sighting]
    ) -> list[Tile]:
        guests = [guest_of(number_of[s.target], s) for s in present if s.target in number_of]
        return [
            build_tile(frame, world.background.patch(frame, grid, camera), members, following)
            for grid, members in plan_tiles(frame, [guest for guest in guests if guest])
        ]

    return list(spread(cut, frames, [*frames[1:], None], cameras, sightings))


def _solve(
    by_frame: Sequence[list[Tile]], courses: Sequence[Course], config: Config, spread: Spread
) -> SegmentReport:
    tiles = list(chain(*by_frame))
    later = [after for own, after in zip(by_frame, [*by_frame[1:], []], strict=True) for _ in own]
    connect = partial(
        pairwise_terms, spatial=config.spatial_smoothness, temporal=config.temporal_smoothness
    )
    groups = form_groups(courses, tiles, list(spread(connect, tiles, later)))
    solved = list(spread(partial(solve_group, config=config), groups))
    owners = chain(*(owners for owners, _ in solved))
    list(
        spread(
            partial(draw_masks, courses=courses, config=config),
            chain(*(g.tiles for g in groups)),
            owners,
        )
    )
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
    background: Background,
    frames: Sequence[Frame],
    seconds: float,
    config: Config,
    occupied: Sequence[np.ndarray],
) -> None:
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

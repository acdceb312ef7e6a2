"""Cutting a segment into tiles, and the targets into groups that are independent problems."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dualjit import boxes
from dualjit.imaging.flow import Camera
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import LOST
from dualjit.joint.forward import Course
from dualjit.segmentation.tiles import Guest, Tile, plan_tiles

MARGIN = 0.15  # around the likely candidates, in units of the target's size
LIKELY = 0.15  # candidates whose cost is within this of the best widen the window


class Group(NamedTuple):
    courses: dict[int, Course]  # by their guests' number, in its order
    tiles: list[Tile]


def form_groups(
    courses: Sequence[Course], frames: Sequence[Frame], cameras: Sequence[Camera]
) -> list[Group]:
    """Targets that ever share a tile form a group. The largest comes first."""
    guests: dict[int, list[Guest]] = defaultdict(list)
    for frame_number, guest in _guests(courses, frames[0].shape) if courses else ():
        guests[frame_number].append(guest)
    tiles = [
        tile
        for frame, following, camera in zip(frames, [*frames[1:], None], cameras, strict=True)
        for tile in plan_tiles(frame, following, camera, guests[frame.number])
    ]
    leader = list(range(len(courses)))
    for tile in tiles:
        joined = {leader[guest.target] for guest in tile.guests}
        if len(joined) > 1:
            leader = [min(joined) if own in joined else own for own in leader]
    by_leader: dict[int, list[Tile]] = defaultdict(list)
    for tile in tiles:
        by_leader[leader[tile.guests[0].target]].append(tile)
    groups = [
        Group({n: course for n, course in enumerate(courses) if leader[n] == first}, own)
        for first, own in by_leader.items()
    ]
    return sorted(groups, key=lambda group: -len(group.courses))


def _guests(courses: Sequence[Course], shape: tuple[int, int]) -> Iterator[tuple[int, Guest]]:
    """How segmentation sees each sighting that is neither lost nor hidden, with its frame."""
    numbered = [(n, s) for n, course in enumerate(courses) for s in course.sightings]
    candidates = np.array([sighting.layer.boxes for _, sighting in numbered])
    costs = np.array([sighting.layer.costs for _, sighting in numbered])
    likely = np.where((costs <= costs[:, :1] + LIKELY)[..., None], candidates, candidates[:, :1])
    placed = np.array([sighting.box for _, sighting in numbered])
    margins = MARGIN * np.sqrt(boxes.area(placed))[:, None]
    windows = np.hstack([likely.min(axis=1)[:, :2] - margins, likely.max(axis=1)[:, 2:] + margins])
    windows = np.rint(boxes.clip(windows, shape))
    for (number, sighting), box, window in zip(
        numbered, placed.tolist(), windows.tolist(), strict=True
    ):
        hidden = sighting.keyframe and sighting.keyframe.state == "hidden"
        inside = window[0] < window[2] and window[1] < window[3]
        if sighting.belief >= LOST and inside and not hidden:
            guest = Guest(number, tuple(box), tuple(window), sighting.target.colours.table)
            yield sighting.view.frame.number, guest

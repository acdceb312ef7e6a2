"""Cutting a segment into tiles, and the targets into groups that are independent problems."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.joint.belief import LOST
from dualjit.joint.coupling import Coupling
from dualjit.joint.dual import Member, minimise
from dualjit.joint.forward import Course
from dualjit.joint.sighting import Sighting
from dualjit.records import SegmentReport
from dualjit.segmentation.crf import Edges, build_crf, first_nodes
from dualjit.segmentation.masks import edited, refine, to_mask
from dualjit.segmentation.tiles import Guest, Tile
from dualjit.tracking.network import Network, build_network

TRACK_WEIGHT = 2.5  # a unit of Eq. 2, per sample of the target's box
LEAST_MASK = 0.04  # of the box: a smaller mask is more often noise than a glimpse
MARGIN = 0.15  # around the likely candidates, in units of the target's size
LIKELY = 0.15  # candidates whose cost is within this of the best widen the window
HIDDEN = 0.5  # the visibility below which a target is exempt from Eq. 12


@dataclass
class Group:
    courses: dict[int, Course]
    tiles: list[Tile]
    edges: list[Edges]


def guest_of(number: int, sighting: Sighting) -> Guest | None:
    """How segmentation sees a sighting of the `number`th course, unless that is lost or hidden."""
    if sighting.belief < LOST or (sighting.keyframe and sighting.keyframe.state == "hidden"):
        return None
    layer = sighting.layer
    likely = layer.boxes[layer.costs <= layer.costs[0] + LIKELY]
    margin = MARGIN * np.sqrt(boxes.area(sighting.box))
    window = np.concatenate(
        [likely[:, :2].min(axis=0) - margin, likely[:, 2:].max(axis=0) + margin]
    )
    return Guest(number, sighting.box, window, sighting.target.colours.table)


def form_groups(
    courses: Sequence[Course], tiles: Sequence[Tile], edges: Sequence[list[Edges]]
) -> list[Group]:
    """Targets that ever share a tile form a group. The largest comes first."""
    leader = list(range(len(courses)))
    for tile in tiles:
        joined = {leader[guest.target] for guest in tile.guests}
        if len(joined) > 1:
            leader = [min(joined) if own in joined else own for own in leader]
    groups: dict[int, Group] = defaultdict(lambda: Group({}, [], []))
    for tile, own_edges in zip(tiles, edges, strict=True):
        group = groups[leader[tile.guests[0].target]]
        group.courses |= {guest.target: courses[guest.target] for guest in tile.guests}
        group.tiles.append(tile)
        group.edges += own_edges
    return sorted(groups.values(), key=lambda group: -len(group.edges))


def network_of(course: Course) -> Network:
    first = course.sightings[0]
    return build_network(
        [s.layer for s in course.sightings], None if first.keyframe else course.last_box
    )


def follow(course: Course, network: Network, path: np.ndarray) -> None:
    for sighting, box in zip(course.sightings, network.along(path), strict=True):
        sighting.box = box


def solve_group(group: Group, config: Config) -> tuple[list[np.ndarray], SegmentReport]:
    """Set the sightings' boxes, and return for each tile the guest that owns each superpixel."""
    label_of = {number: label for label, number in enumerate(group.courses, 1)}
    crf = build_crf(group.tiles, group.edges, label_of)
    starts = first_nodes(group.tiles)
    if config.mode == "seg":
        labels = crf.solve()
        energy = crf.energy(labels)
        report = SegmentReport(1, True, energy, energy, (0,))
    else:
        members = [_member(group, number, label_of, starts, config) for number in group.courses]
        paths, labels, report = minimise(members, crf, config.agreement, config.max_iterations)
        for course, member, path in zip(group.courses.values(), members, paths, strict=True):
            follow(course, member.network, path)
    owners = []
    for tile, start, end in zip(group.tiles, starts, starts[1:], strict=False):
        place = np.zeros(len(crf.costs), np.uint32)
        place[[label_of[guest.target] for guest in tile.guests]] = range(1, 1 + len(tile.guests))
        owners.append(place[labels[start:end]])
    return owners, report


def _member(
    group: Group, number: int, label_of: dict[int, int], starts: list[int], config: Config
) -> Member:
    course = group.courses[number]
    first, frames = course.sightings[0].view.frame.number, len(course.sightings)
    counts, in_front = np.zeros(frames + 1, np.int64), np.zeros((frames, 1 + len(label_of)), bool)
    hidden = np.ones(frames, bool)
    nodes, places, areas = [], [], []
    for tile, start in zip(group.tiles, starts, strict=False):
        numbers = [guest.target for guest in tile.guests]
        if number not in numbers:
            continue
        sighting, t = course.at(tile.frame), tile.frame.number - first
        own = np.flatnonzero(tile.mean_confidence[1 + numbers.index(number)])
        nodes.append(start + own)
        places.append(tile.superpixels[own, :3])
        areas.append(boxes.area(sighting.box) / (tile.patch.grid.dx * tile.patch.grid.dy))
        counts[t + 1] = len(own)
        hidden[t] = sighting.keyframe is not None or (
            config.occlusion and sighting.visibility < HIDDEN
        )
        for other in numbers if config.occlusion else ():
            in_front[t, label_of[other]] = (
                group.courses[other].at(tile.frame).depth < sighting.depth
            )
    network, shape = network_of(course), course.sightings[0].shape
    extents = shape.extent(network.boxes).astype(np.float32)
    coupling = Coupling(
        label_of[number],
        counts.cumsum(),
        np.concatenate(nodes),
        np.concatenate(places),
        extents,
        np.array([sighting.shape.penalties for sighting in course.sightings]),
        in_front,
    )
    return Member(network, coupling, TRACK_WEIGHT * float(np.mean(areas)), first, hidden)


def draw_masks(tile: Tile, owners: np.ndarray, courses: Sequence[Course], config: Config) -> None:
    """Give each of the tile's guests its mask, from the `owners` of the superpixels."""
    pixels = owners[tile.index]
    if config.pixel_boundaries:
        pixels = refine(tile, pixels)
    for place, guest in enumerate(tile.guests, 1):
        sighting = courses[guest.target].at(tile.frame)
        sighting.mask = to_mask(pixels == place, tile.patch.grid, tile.frame.shape)
        if sighting.mask and sighting.mask.pixels.sum() < LEAST_MASK * boxes.area(
            boxes.clip(sighting.box, tile.frame.shape)
        ):
            sighting.mask = None
        if config.mode == "seg" and sighting.mask is not None and sighting.keyframe is None:
            sighting.box = sighting.mask.box


def impose_drawings(sightings: Sequence[Sighting]) -> None:
    """Let the masks and strokes of one frame's keyframes overrule the solver."""
    for sighting in sightings:
        keyframe, view = sighting.keyframe, sighting.view
        if keyframe is None or sighting.drawn is None:
            continue
        mask = keyframe.mask or to_mask(sighting.drawn, view.patch.grid, view.frame.shape)
        mask = edited(mask, keyframe.foreground, keyframe.background)
        for other in sightings:
            other.mask = mask if other is sighting else edited(other.mask, None, mask)

"""One group's problem: posing Eq. 6, solving it, and handing each sighting its box and mask."""

from collections.abc import Collection, Sequence

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.joint.coupling import FARTHEST, Coupling
from dualjit.joint.dual import Problem, minimise
from dualjit.joint.forward import Course
from dualjit.joint.groups import Group
from dualjit.joint.layers import weigh_by_shapes
from dualjit.joint.sighting import Sighting
from dualjit.records import SegmentReport
from dualjit.segmentation.background import Background
from dualjit.segmentation.boundaries import refine
from dualjit.segmentation.confidence import Terms, likelihoods, pool, shares
from dualjit.segmentation.crf import Crf, build_crf, pane_labels
from dualjit.segmentation.masks import edited, to_mask, to_masks
from dualjit.segmentation.mosaic import Mosaic, build_mosaic
from dualjit.tracking.network import Network, build_network

TRACK_WEIGHT = 2.5  # a unit of Eq. 2, per sample of the target's box
LEAST_MASK = 0.04  # of the box: a smaller mask is more often noise than a glimpse
HIDDEN = 0.5  # the visibility below which a target is exempt from Eq. 12


def track_alone(courses: Collection[Course]) -> None:
    """Set the sightings' boxes by Eq. 2 alone."""
    if courses:
        network = _network(courses)
        _follow(courses, network.along(network.solve(np.zeros_like(network.node_costs))))


def solve_group(group: Group, background: Background, config: Config) -> SegmentReport:
    """Set the sightings' boxes and masks."""
    mosaic = build_mosaic(group.tiles, background)
    guests = [group.courses[g.target].at(mosaic.tiles[tile].frame) for tile, g in mosaic.guests]
    colours = likelihoods(mosaic)
    confidence = shares(mosaic, colours)
    terms, labels = pool(mosaic, confidence), pane_labels(mosaic)
    crf = build_crf(mosaic, terms, labels, config.spatial_smoothness, config.temporal_smoothness)
    if config.mode == "seg":
        owners = crf.solve()
        energy = crf.energy(owners)
        report = SegmentReport(1, True, energy, energy, (0,))
    else:
        courses = group.courses.values()
        problem = _pose(courses, guests, mosaic, terms, labels, crf, config)
        path, owners, report = minimise(problem, config.agreement, config.max_iterations)
        _follow(courses, problem.network.along(path))
    owners = owners.take(mosaic.index)
    if config.pixel_boundaries:
        if config.mode == "joint":
            weigh_by_shapes(mosaic, guests, colours)
            confidence = shares(mosaic, colours)
        owners = refine(mosaic, owners, labels, confidence)
    _hand_out_masks(guests, mosaic, owners, labels, config)
    return report


def _network(courses: Collection[Course]) -> Network:
    return build_network(
        [
            (None if c.sightings[0].keyframe else c.last_box, [s.layer for s in c.sightings])
            for c in courses
        ]
    )


def _follow(courses: Collection[Course], placed: np.ndarray) -> None:
    for sighting, box in zip((s for c in courses for s in c.sightings), placed, strict=True):
        sighting.box = box


def _pose(
    courses: Collection[Course],
    guests: Sequence[Sighting],
    mosaic: Mosaic,
    terms: Terms,
    labels: np.ndarray,
    crf: Crf,
    config: Config,
) -> Problem:
    """`guests` are the sightings that have a pane, and `labels` are those of the panes."""
    sightings = [sighting for course in courses for sighting in course.sightings]
    network, tiles = _network(courses), len(mosaic.tiles)
    pane_of = {sighting: pane for pane, sighting in enumerate(guests, tiles)}
    panes = np.array([pane_of.get(sighting, -1) for sighting in sightings])
    present = panes >= 0

    depths = np.array([FARTHEST] * tiles + [s.depth * config.occlusion for s in guests], np.int16)
    owner_depths = np.full(crf.costs.shape, FARTHEST, np.int16)
    owner_depths[labels[terms.panes], terms.nodes] = depths[terms.panes]
    shapes = list(dict.fromkeys(sighting.shape for sighting in sightings))
    margins = np.array([sighting.shape.margins for sighting in sightings])[:, None]
    coupling = Coupling(
        labels[panes],
        depths[panes],
        np.column_stack([terms.starts[panes], terms.starts[panes + 1]]) * present[:, None],
        (network.boxes + np.tile(boxes.size(network.boxes), 2) * margins).astype(np.float32),
        np.array([shapes.index(sighting.shape) for sighting in sightings]),
        np.array([shape.penalties for shape in shapes]),
        terms.nodes,
        mosaic.superpixels[:, :3].T.take(terms.nodes, axis=1),
        owner_depths,
    )

    # One scale for each target, or its track would not be the cheapest by Eq. 2.
    samples = boxes.area(network.boxes[:, 0]) / mosaic.panes.places[panes, 2:].prod(axis=1)
    owners = np.repeat(np.arange(len(courses)), [len(course.sightings) for course in courses])
    scales = TRACK_WEIGHT * np.bincount(owners, samples * present) / np.bincount(owners, present)
    hidden = [bool(s.keyframe or (config.occlusion and s.visibility < HIDDEN)) for s in sightings]
    frames = np.array([sighting.view.frame.number for sighting in sightings])
    return Problem(network, crf, coupling, scales[owners], frames, ~present | hidden)


def _hand_out_masks(
    guests: Sequence[Sighting],
    mosaic: Mosaic,
    owners: np.ndarray,
    labels: np.ndarray,
    config: Config,
) -> None:
    own, shape = slice(len(mosaic.tiles), None), mosaic.tiles[0].frame.shape
    layout, places, _ = mosaic.panes
    masks = to_masks(owners, layout[own], places[own], labels[own], shape)
    least = LEAST_MASK * boxes.area(boxes.clip(np.array([s.box for s in guests]), shape))
    for sighting, mask, area in zip(guests, masks, least.tolist(), strict=True):
        if mask is not None and np.count_nonzero(mask.pixels) >= area:
            sighting.mask = mask
            if config.mode == "seg" and sighting.keyframe is None:
                sighting.box = mask.box


def impose_drawings(sightings: Sequence[Sighting]) -> None:
    """Let the masks and strokes of one frame's keyframes overrule the solver."""
    for sighting in sightings:
        keyframe, view = sighting.keyframe, sighting.view
        if keyframe is None or sighting.drawn is None:
            continue
        mask = keyframe.mask or to_mask(sighting.drawn, view.grid, view.frame.shape)
        mask = edited(mask, keyframe.foreground, keyframe.background)
        for other in sightings:
            other.mask = mask if other is sighting else edited(other.mask, None, mask)

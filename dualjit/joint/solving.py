"""A segment's problem: solving Eq. 6, and handing each sighting its box and mask."""

from collections.abc import Collection, Sequence

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.joint.dual import minimise
from dualjit.joint.forward import Course
from dualjit.joint.layers import weigh_by_shapes
from dualjit.joint.posing import network_of, pose
from dualjit.joint.sighting import Sighting
from dualjit.records import SegmentReport
from dualjit.segmentation.boundaries import refine
from dualjit.segmentation.confidence import shares
from dualjit.segmentation.crf import build_crf, pane_labels
from dualjit.segmentation.masks import edited, to_mask, to_masks
from dualjit.segmentation.pieces import Piece
from dualjit.workers import Workers, results

LEAST_MASK = 0.04  # of the box: a smaller mask is more often noise than a glimpse
UNSOLVED = SegmentReport(0, True, 0.0, 0.0, ())


def track_alone(courses: Collection[Course]) -> None:
    """Set the sightings' boxes by Eq. 2 alone."""
    if courses:
        network = network_of(courses)
        _follow(courses, network.along(network.solve(np.zeros_like(network.node_costs))))


def solve(
    courses: Sequence[Course], pieces: Sequence[Piece], config: Config, workers: Workers
) -> SegmentReport:
    """Set the sightings' boxes and masks. A guest's number is its place among the `courses`."""
    if not pieces:
        return UNSOLVED
    guests = [
        [courses[g.target].at(mosaic.tiles[tile].frame) for tile, g in mosaic.guests]
        for mosaic, *_ in pieces
    ]
    labels = pane_labels([piece.mosaic for piece in pieces])
    crf = build_crf(pieces, labels, config.spatial_smoothness, config.temporal_smoothness)
    if config.mode == "seg":
        owners = crf.solve()
        energy = crf.energy(owners)
        report = SegmentReport(1, True, energy, energy, (0,))
    else:
        problem = pose(courses, pieces, guests, labels, crf, config)
        path, owners, report = minimise(problem, config.agreement, config.max_iterations)
        _follow(courses, problem.network.along(path))
    results(
        workers.submit(_draw_masks, piece, own_guests, own_labels, owners[piece.nodes], config)
        for piece, own_guests, own_labels in zip(pieces, guests, labels, strict=True)
    )
    return report


def _follow(courses: Collection[Course], placed: np.ndarray) -> None:
    for sighting, box in zip((s for c in courses for s in c.sightings), placed, strict=True):
        sighting.box = box


def _draw_masks(
    piece: Piece, guests: Sequence[Sighting], labels: np.ndarray, owners: np.ndarray, config: Config
) -> None:
    """`labels` are those of the panes, and `owners` those of the superpixels."""
    mosaic = piece.mosaic
    owners = owners.take(mosaic.index)
    if config.pixel_boundaries:
        if config.mode == "joint":
            weigh_by_shapes(mosaic, guests, piece.likelihoods)
        owners = refine(mosaic, owners, labels, shares(mosaic, piece.likelihoods))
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

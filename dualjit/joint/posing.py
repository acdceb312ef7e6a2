"""Posing Eq. 6 for a segment, from the forward pass's sightings and the CRF."""

from collections.abc import Collection, Sequence

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.joint.coupling import FARTHEST, Coupling
from dualjit.joint.dual import Problem
from dualjit.joint.forward import Course
from dualjit.joint.sighting import Sighting
from dualjit.segmentation.crf import Crf
from dualjit.segmentation.pieces import Piece
from dualjit.tracking.network import Network, build_network

TRACK_WEIGHT = 2.5  # a unit of Eq. 2, per sample of the target's box
HIDDEN = 0.5  # the visibility below which a target is exempt from Eq. 12


def network_of(courses: Collection[Course]) -> Network:
    return build_network(
        [
            (None if c.sightings[0].keyframe else c.last_box, [s.layer for s in c.sightings])
            for c in courses
        ]
    )


def pose(
    courses: Sequence[Course],
    pieces: Sequence[Piece],
    guests: Sequence[Sequence[Sighting]],
    labels: Sequence[np.ndarray],
    crf: Crf,
    config: Config,
) -> Problem:
    """For each piece, `guests` are the sightings that have a pane, and `labels` the panes'."""
    sightings = [sighting for course in courses for sighting in course.sightings]
    row_of = {sighting: row for row, sighting in enumerate(sightings)}
    depths = np.array([sighting.depth * config.occlusion for sighting in sightings], np.int16)
    row_labels, spans = np.zeros(len(sightings), np.int64), np.zeros((len(sightings), 2), np.int64)
    sample_areas = np.full(len(sightings), np.inf)
    owner_depths, first_term = np.full(crf.costs.shape, FARTHEST, np.int16), 0
    for piece, own_guests, own_labels in zip(pieces, guests, labels, strict=True):
        terms, tiles = piece.terms, len(piece.mosaic.tiles)
        rows = np.array([row_of[sighting] for sighting in own_guests])
        row_labels[rows] = own_labels[tiles:]
        spans[rows, 0], spans[rows, 1] = terms.starts[tiles:-1], terms.starts[tiles + 1 :]
        spans[rows] += first_term
        sample_areas[rows] = piece.mosaic.panes.places[tiles:, 2:].prod(axis=1)
        pane_depths = np.concatenate([np.full(tiles, FARTHEST, np.int16), depths[rows]])
        terms.scatter(terms.of_panes(pane_depths), own_labels, owner_depths[:, piece.nodes])
        first_term += len(terms.nodes)

    network = network_of(courses)
    nodes = np.concatenate([piece.terms.nodes + piece.first_node for piece in pieces])
    places = np.concatenate([piece.mosaic.superpixels[:, :3].T for piece in pieces], axis=1)
    shapes = list(dict.fromkeys(sighting.shape for sighting in sightings))
    margins = np.array([sighting.shape.margins for sighting in sightings])[:, None]
    coupling = Coupling(
        row_labels,
        depths,
        spans,
        (network.boxes + np.tile(boxes.size(network.boxes), 2) * margins).astype(np.float32),
        np.array([shapes.index(sighting.shape) for sighting in sightings]),
        np.array([shape.penalties for shape in shapes]),
        nodes,
        places.take(nodes, axis=1),
        owner_depths,
    )

    # One scale for each target, or its track would not be the cheapest by Eq. 2.
    samples, present = boxes.area(network.boxes[:, 0]) / sample_areas, row_labels > 0
    owners = np.repeat(np.arange(len(courses)), [len(course.sightings) for course in courses])
    scales = TRACK_WEIGHT * np.bincount(owners, samples) / np.bincount(owners, present)
    hidden = [bool(s.keyframe or (config.occlusion and s.visibility < HIDDEN)) for s in sightings]
    frames = np.array([sighting.view.frame.number for sighting in sightings])
    return Problem(network, crf, coupling, scales[owners], frames, ~present | hidden)

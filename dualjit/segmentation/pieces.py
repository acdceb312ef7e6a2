"""A few frames' part of the CRF, which a worker can prepare while later frames are searched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dualjit.segmentation.background import Background
from dualjit.segmentation.confidence import Terms, likelihoods, pool, shares
from dualjit.segmentation.graph import similarity, spatial_edges, temporal_edges
from dualjit.segmentation.mosaic import Mosaic, build_mosaic
from dualjit.segmentation.tiles import Tile
from dualjit.workers import Task


class Edges(NamedTuple):
    pairs: np.ndarray  # (E, 2), numbered through the segment
    strengths: np.ndarray  # Eq. 5
    temporal: bool


class Piece(NamedTuple):
    mosaic: Mosaic
    likelihoods: np.ndarray  # for each sample of each pane
    terms: Terms
    first_node: int  # the number of its first superpixel in the segment
    edges: list[Edges]  # within it, and from the piece before

    @property
    def nodes(self) -> slice:
        return slice(self.first_node, self.first_node + len(self.mosaic.superpixels))


def build_piece(tiles: Sequence[Tile], background: Background, before: Task[Piece] | None) -> Piece:
    mosaic = build_mosaic(tiles, background)
    colours = likelihoods(mosaic)
    terms = pool(mosaic, shares(mosaic, colours))
    within, onwards = spatial_edges(mosaic), temporal_edges(mosaic, mosaic)
    earlier = None if before is None else before.result()
    first = 0 if earlier is None else earlier.nodes.stop
    edges = [
        Edges(within + first, similarity(mosaic, mosaic, within), temporal=False),
        Edges(onwards + first, similarity(mosaic, mosaic, onwards), temporal=True),
    ]
    if earlier is not None:
        across = temporal_edges(earlier.mosaic, mosaic)
        numbered = across + np.array([earlier.first_node, first], np.int32)
        edges.append(Edges(numbered, similarity(earlier.mosaic, mosaic, across), temporal=True))
    return Piece(mosaic, colours, terms, first, edges)

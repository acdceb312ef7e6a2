"""The multi-label CRF of Eq. 3 and 4, over the tiles of one group of targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualjit.kernels.expansion import FORBIDDEN, alpha_expansion, potts_energy
from dualjit.kernels.graph import Graph, build_graph
from dualjit.segmentation.graph import similarity, spatial_edges, temporal_edges
from dualjit.segmentation.tiles import AREA, SUPERPIXEL_STEP, Tile

UNIT = 16  # energies are in nats per sample; graph cuts count them in 1 / UNIT
LEAST_CONFIDENCE = 0.004  # which caps what colour alone can cost


class Edges(NamedTuple):
    """Eq. 3's pairwise terms between two tiles, or within one."""

    tile: Tile
    other: Tile
    pairs: np.ndarray
    weights: np.ndarray


@dataclass
class Crf:
    """Nodes are superpixels; label 0 is the background."""

    graph: Graph
    costs: np.ndarray  # (labels, nodes) int32

    def solve(
        self, extra_costs: np.ndarray | None = None, start: np.ndarray | None = None
    ) -> np.ndarray:
        costs = self.costs
        if extra_costs is not None:
            costs = np.where(
                costs < FORBIDDEN, costs + (extra_costs * UNIT).astype(np.int32), costs
            )
        return alpha_expansion(self.graph, costs, start=start).labels

    def energy(self, labels: np.ndarray) -> float:
        """Eq. 3."""
        return potts_energy(self.graph, self.costs, labels) / UNIT


def unary_costs(tile: Tile) -> np.ndarray:
    """Eq. 4, times each superpixel's area: (1 + guests, N), inf outside a guest's window."""
    costs = -np.log(tile.mean_confidence + LEAST_CONFIDENCE) * tile.superpixels[:, AREA]
    costs[1:][tile.mean_confidence[1:] == 0] = np.inf
    return costs


def pairwise_terms(
    tile: Tile, later: Sequence[Tile], spatial: float, temporal: float
) -> list[Edges]:
    """The edges within `tile`, and to those tiles of the next frame that share a target."""
    targets = {guest.target for guest in tile.guests}
    found = [(tile, spatial_edges(tile), spatial)] + [
        (other, temporal_edges(tile, other), temporal)
        for other in later
        if any(guest.target in targets for guest in other.guests)
    ]
    return [
        Edges(tile, other, pairs, beta * SUPERPIXEL_STEP**2 * similarity(tile, other, pairs))
        for other, pairs, beta in found
    ]


def first_nodes(tiles: Sequence[Tile]) -> list[int]:
    """Where each tile's superpixels begin among the nodes, and the number of all."""
    return np.cumsum([0, *(len(tile.superpixels) for tile in tiles)]).tolist()


def build_crf(tiles: Sequence[Tile], edges: Sequence[Edges], label_of: dict[int, int]) -> Crf:
    starts = first_nodes(tiles)
    start_of = {id(tile): start for tile, start in zip(tiles, starts, strict=False)}
    costs = np.full((1 + len(label_of), starts[-1]), FORBIDDEN, np.int32)
    for tile, start in zip(tiles, starts, strict=False):
        labels = [0, *(label_of[guest.target] for guest in tile.guests)]
        own = np.minimum(unary_costs(tile) * UNIT, FORBIDDEN)
        costs[labels, start : start + len(tile.superpixels)] = own
    pairs = [
        e.pairs + np.array([start_of[id(e.tile)], start_of[id(e.other)]], np.int32) for e in edges
    ]
    weights = (np.concatenate([e.weights for e in edges]) * UNIT).astype(np.int32)
    return Crf(build_graph(starts[-1], np.concatenate(pairs), weights), costs)

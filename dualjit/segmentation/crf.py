"""The multi-label CRF of Eq. 3 and 4, over the tiles of one segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from dualjit import boxes
from dualjit.kernels.expansion import FORBIDDEN, alpha_expansion, potts_energy
from dualjit.kernels.graph import Graph, build_graph
from dualjit.segmentation.confidence import Terms
from dualjit.segmentation.mosaic import AREA, SUPERPIXEL_STEP, Mosaic
from dualjit.segmentation.pieces import Piece

UNIT = 16  # energies are in nats per sample; graph cuts count them in 1 / UNIT
LEAST_CONFIDENCE = 0.004  # which caps what colour alone can cost


@dataclass
class Crf:
    """Nodes are superpixels; label 0 is the background."""

    graph: Graph
    costs: np.ndarray  # (labels, nodes) int32

    def solve(self, costs: np.ndarray | None = None, start: np.ndarray | None = None) -> np.ndarray:
        """The labels that minimise Eq. 3, perhaps with other unary `costs`."""
        costs = self.costs if costs is None else costs
        return alpha_expansion(self.graph, costs, start=start).labels

    def energy(self, labels: np.ndarray) -> float:
        """Eq. 3."""
        return potts_energy(self.graph, self.costs, labels) / UNIT


def pane_labels(mosaics: Sequence[Mosaic]) -> list[np.ndarray]:
    """The label of each mosaic's panes. Targets that stay apart share one, so a crowd needs few."""
    targets = [np.array([guest.target for _, guest in mosaic.guests]) for mosaic in mosaics]
    windows = np.array([guest.window for mosaic in mosaics for _, guest in mosaic.guests])
    steps = np.concatenate([mosaic.panes.places[len(mosaic.tiles) :, 2:] for mosaic in mosaics])
    reach = 2 * SUPERPIXEL_STEP * steps  # of a superpixel that lies partly in a window
    owners = np.concatenate(targets)
    hulls = np.tile([np.inf, np.inf, -np.inf, -np.inf], (owners.max() + 1, 1))
    np.minimum.at(hulls[:, :2], owners, windows[:, :2] - reach)
    np.maximum.at(hulls[:, 2:], owners, windows[:, 2:] + reach)
    labels = np.zeros(len(hulls), np.int64)
    for target, near in enumerate(boxes.intersection(hulls[:, None], hulls) > 0):
        taken = set(labels[near].tolist())
        labels[target] = next(label for label in count(1) if label not in taken)
    return [
        np.concatenate([np.zeros(len(mosaic.tiles), np.int64), labels[own]])
        for mosaic, own in zip(mosaics, targets, strict=True)
    ]


def unary_costs(mosaic: Mosaic, terms: Terms) -> np.ndarray:
    """Eq. 4 for each term, times its superpixel's area."""
    areas = mosaic.superpixels[:, AREA].take(terms.nodes)
    return -np.log(terms.confidence + LEAST_CONFIDENCE) * areas


def build_crf(
    pieces: Sequence[Piece], labels: Sequence[np.ndarray], spatial: float, temporal: float
) -> Crf:
    """`labels` are those of the panes. A node can take only the labels of panes that touch it."""
    nodes = pieces[-1].nodes.stop
    costs = np.full((1 + max(own.max() for own in labels), nodes), FORBIDDEN, np.int32)
    for piece, own in zip(pieces, labels, strict=True):
        piece.terms.scatter(
            UNIT * unary_costs(piece.mosaic, piece.terms), own, costs[:, piece.nodes]
        )
    edges = [edges for piece in pieces for edges in piece.edges]
    unit = UNIT * SUPERPIXEL_STEP**2
    weights = [e.strengths * (unit * (temporal if e.temporal else spatial)) for e in edges]
    pairs = np.concatenate([e.pairs for e in edges])
    return Crf(build_graph(nodes, pairs, np.concatenate(weights).astype(np.int32)), costs)

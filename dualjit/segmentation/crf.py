"""The multi-label CRF of Eq. 3 and 4, over the tiles of one group of targets."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from dualjit import boxes
from dualjit.kernels.expansion import FORBIDDEN, alpha_expansion, potts_energy
from dualjit.kernels.graph import Graph, build_graph
from dualjit.segmentation.confidence import Terms
from dualjit.segmentation.graph import similarity, spatial_edges, temporal_edges
from dualjit.segmentation.mosaic import AREA, SUPERPIXEL_STEP, Mosaic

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


def pane_labels(mosaic: Mosaic) -> np.ndarray:
    """Each pane's label. Targets that stay apart share one, so a crowd needs only a few."""
    targets = np.array([guest.target for _, guest in mosaic.guests])
    _, firsts, lengths = np.unique(targets, return_index=True, return_counts=True)
    windows = np.array([guest.window for _, guest in mosaic.guests])
    steps = mosaic.panes.places[len(mosaic.tiles) :, 2:]
    reach = 2 * SUPERPIXEL_STEP * steps  # of a superpixel that lies partly in a window
    low = np.minimum.reduceat(windows[:, :2] - reach, firsts)
    hulls = np.hstack([low, np.maximum.reduceat(windows[:, 2:] + reach, firsts)])
    labels = np.zeros(len(hulls), np.int64)
    for target, near in enumerate(boxes.intersection(hulls[:, None], hulls) > 0):
        taken = set(labels[near].tolist())
        labels[target] = next(label for label in count(1) if label not in taken)
    return np.concatenate([np.zeros(len(mosaic.tiles), np.int64), labels.repeat(lengths)])


def unary_costs(mosaic: Mosaic, terms: Terms) -> np.ndarray:
    """Eq. 4 for each term, times its superpixel's area."""
    return -np.log(terms.confidence + LEAST_CONFIDENCE) * mosaic.superpixels[terms.nodes, AREA]


def build_crf(
    mosaic: Mosaic, terms: Terms, labels: np.ndarray, spatial: float, temporal: float
) -> Crf:
    """`labels` are those of the panes. A node can take only the labels of panes that touch it."""
    nodes = len(mosaic.superpixels)
    costs = np.full((labels.max() + 1, nodes), FORBIDDEN, np.int32)
    costs[labels[terms.panes], terms.nodes] = UNIT * unary_costs(mosaic, terms)
    within, across = spatial_edges(mosaic), temporal_edges(mosaic)
    edges = np.concatenate([within, across])
    weights = UNIT * SUPERPIXEL_STEP**2 * similarity(mosaic, edges)
    weights[: len(within)] *= spatial
    weights[len(within) :] *= temporal
    return Crf(build_graph(nodes, edges, weights.astype(np.int32)), costs)

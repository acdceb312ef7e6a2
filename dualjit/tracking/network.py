"""The flow network of Eq. 2 for one target and one segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualjit.jit import kernel
from dualjit.kernels.histograms import intersections
from dualjit.kernels.path import shortest_path

COLOUR_CHANGE = 0.1  # the weight of 1 - histogram intersection
SWERVE = 0.004  # the cost of leaving the expected motion by one deviation
REACH = 12.0  # deviations; longer moves are no edges of the network


class Layer(NamedTuple):
    """One frame's candidates. The first is the forward pass's own choice."""

    boxes: np.ndarray  # (K, 4)
    costs: np.ndarray  # (K,) c_n
    histograms: np.ndarray  # (K, bins)
    expected: np.ndarray  # (4,) how the box should have changed since the frame before
    deviation: float  # of that change, in pixels


@dataclass
class Network:
    boxes: np.ndarray  # (T, K, 4)
    node_costs: np.ndarray  # (T, K), with the start and end costs
    transition_costs: np.ndarray  # (T - 1, K, K)

    def solve(self, extra_costs: np.ndarray) -> np.ndarray:
        """The candidate of each frame on the cheapest track."""
        return shortest_path(self.node_costs + extra_costs, self.transition_costs).nodes

    def energy(self, path: np.ndarray) -> float:
        """Eq. 2."""
        steps = np.arange(len(path))
        moves = self.transition_costs[steps[:-1], path[:-1], path[1:]]
        return float(self.node_costs[steps, path].sum() + moves.sum())

    def along(self, path: np.ndarray) -> np.ndarray:
        return self.boxes[np.arange(len(path)), path]


def build_network(layers: Sequence[Layer], last_box: np.ndarray | None) -> Network:
    """One path crosses all layers. Starting costs the move from `last_box`; ending is free."""
    candidates = np.array([layer.boxes for layer in layers])
    node_costs = np.array([layer.costs for layer in layers], np.float32)
    if last_box is not None:
        start = np.zeros((1, candidates.shape[1]), np.float32)
        _add_swerves(last_box[None], layers[0], start)
        node_costs[0] += start[0]
    transitions = np.empty((len(layers) - 1, *[candidates.shape[1]] * 2), np.float32)
    for costs, before, layer in zip(transitions, layers, layers[1:], strict=False):
        costs[:] = COLOUR_CHANGE * (1 - intersections(before.histograms, layer.histograms))
        _add_swerves(before.boxes, layer, costs)
    return Network(candidates, node_costs, transitions)


def _add_swerves(before: np.ndarray, layer: Layer, costs: np.ndarray) -> None:
    _swerves(before + layer.expected, layer.boxes, layer.deviation, SWERVE, REACH**2, costs)


@kernel
def _swerves(
    expected: np.ndarray,
    ends: np.ndarray,
    deviation: float,
    weight: float,
    most: float,
    costs: np.ndarray,
) -> None:
    """Charge each move by how far it ends from where it was expected to."""
    for start in range(len(expected)):
        for end in range(len(ends)):
            squared = 0.0
            for edge in range(4):
                squared += (ends[end, edge] - expected[start, edge]) ** 2
            squared /= 2 * deviation**2
            # The forward pass's own path, through the first candidates, always exists.
            possible = squared < most or start == end == 0
            costs[start, end] += weight * min(squared, most) if possible else np.inf

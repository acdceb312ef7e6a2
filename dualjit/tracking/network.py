"""The flow network of Eq. 2 for one segment."""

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
    """The layers of one or more targets, one after another. Going on to the next target is free."""

    boxes: np.ndarray  # (T, K, 4)
    node_costs: np.ndarray  # (T, K), with the start and end costs
    transition_costs: np.ndarray  # (T - 1, K, K)

    def solve(self, extra_costs: np.ndarray) -> np.ndarray:
        """The candidate of each frame on the cheapest track."""
        return shortest_path(self.node_costs + extra_costs, self.transition_costs).nodes

    def costs_along(self, path: np.ndarray) -> np.ndarray:
        """Eq. 2, layer by layer: the cost of its node and of the move to it."""
        steps = np.arange(len(path))
        costs = self.node_costs[steps, path].astype(float)
        costs[1:] += self.transition_costs[steps[:-1], path[:-1], path[1:]]
        return costs

    def along(self, path: np.ndarray) -> np.ndarray:
        return self.boxes[np.arange(len(path)), path]


def build_network(tracks: Sequence[tuple[np.ndarray | None, Sequence[Layer]]]) -> Network:
    """Each track is a last box, if there is one, and layers. One path crosses all of them.

    Starting costs the move from the last box, and ending is free.
    """
    layers = [layer for _, own in tracks for layer in own]
    candidates, node_costs, histograms, expected, deviations = map(
        np.array, zip(*layers, strict=True)
    )
    node_costs = node_costs.astype(np.float32)
    transitions = intersections(histograms[:-1], histograms[1:])
    transitions -= 1
    transitions *= -COLOUR_CHANGE
    _add_swerves(candidates[:-1] + expected[1:, None], candidates[1:], deviations[1:], transitions)
    first = 0
    for last_box, own in tracks:
        here = slice(first, first + 1)
        if first:
            transitions[first - 1] = 0
        if last_box is not None:
            start = last_box + expected[here, None]
            _add_swerves(start, candidates[here], deviations[here], node_costs[None, here])
        first += len(own)
    return Network(candidates, node_costs, transitions)


def _add_swerves(
    expected: np.ndarray, ends: np.ndarray, deviations: np.ndarray, costs: np.ndarray
) -> None:
    """Charge each move by how far it ends from where it was expected to."""
    by_edge = np.array(ends.transpose(0, 2, 1), np.float32, order="C")
    _swerves(expected, by_edge, deviations, np.float32(SWERVE), np.float32(REACH**2), costs)


@kernel
def _swerves(
    expected: np.ndarray,
    ends: np.ndarray,
    deviations: np.ndarray,
    weight: np.float32,
    most: np.float32,
    costs: np.ndarray,
) -> None:
    for layer in range(len(costs)):
        scale = np.float32(0.5 / deviations[layer] ** 2)
        for start in range(costs.shape[1]):
            for end in range(costs.shape[2]):
                squared = np.float32(0)
                for edge in range(4):
                    gap = ends[layer, edge, end] - np.float32(expected[layer, start, edge])
                    squared += scale * gap * gap
                # The forward pass's own path, through the first candidates, always exists.
                possible = (squared < most) | (start + end == 0)
                cost = weight * min(squared, most)
                costs[layer, start, end] += cost if possible else np.float32(np.inf)

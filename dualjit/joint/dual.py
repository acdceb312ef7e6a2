"""Minimising Eq. 6 for one segment, by dual decomposition (Eq. 8 to 12)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualjit import boxes
from dualjit.joint.coupling import Coupling
from dualjit.joint.spatial import crowded
from dualjit.records import SegmentReport
from dualjit.segmentation.crf import Crf
from dualjit.tracking.network import Network

SHARED = 0.5  # of c_n, which the first multipliers hand to h so that both sides start close
STEP = 0.5  # times the paper's 1 / (10 + t), in units of Eq. 2
STIFFENING = 0.05  # per iteration: h's preference for g's boxes, which breaks ties
SPREAD = 3  # the power of the IoU by which a step reaches neighbouring candidates
REPEL_ROUNDS = 3  # iterations that Eq. 12 alone can ask for
TRESPASS = 0.1  # in units of Eq. 2, for each box that breaks the spatial constraint
_OUT_OF_REACH = 1e3  # stands for an infinite start cost, which cannot be shared


@dataclass
class Problem:
    """Eq. 6 for R sightings: target by target, each in order of time."""

    network: Network
    crf: Crf
    coupling: Coupling
    scales: np.ndarray  # (R,) what a unit of Eq. 2 is worth in the CRF; it grows with the area
    frames: np.ndarray  # (R,)
    hidden: np.ndarray  # (R,) where a target is predicted hidden, and so exempt from Eq. 12


class Solution(NamedTuple):
    path: np.ndarray  # each sighting's candidate
    labels: np.ndarray  # each node's
    report: SegmentReport


def minimise(problem: Problem, agreement: float, max_iterations: int) -> Solution:
    network = problem.network
    multipliers = -SHARED * np.minimum(network.node_costs, _OUT_OF_REACH)
    repulsions = np.zeros_like(multipliers)
    tried: list[tuple[float, float, np.ndarray, np.ndarray]] = []
    disagreements = []
    labels, fitted = None, None
    for iteration in range(max_iterations):
        tracked = solve_g(problem, multipliers, repulsions)
        # As in an augmented Lagrangian, so that two equally good boxes do not alternate for ever.
        pull = STIFFENING * iteration * _spread(network, tracked, slice(None)) if iteration else 0
        guess = tracked if fitted is None else fitted
        labels, box_costs, fitted = solve_h(problem, multipliers + pull, guess, labels)

        # The best tracks for these labels: a point of the original problem, agreed or not.
        path = solve_g(problem, box_costs, repulsions)
        total = energy(problem, path, labels, box_costs)
        # Eq. 12 has its price here too, or the track that it has just pushed off would still win.
        fine = TRESPASS * problem.scales[_trespasses(problem, path, labels)].sum()
        tried.append((total + fine, total, path, labels))

        step = STEP / (10 + iteration)
        differing = boxes.iou(network.along(tracked), network.along(fitted)) < agreement - 1e-9
        disagreements.append(int(differing.sum()))
        repelled = _trespasses(problem, tracked, labels)
        if not disagreements[-1] and not (repelled and iteration < REPEL_ROUNDS):
            break
        subgradient = _spread(network, tracked, differing) - _spread(network, fitted, differing)
        multipliers[differing] += step * subgradient
        repulsions[repelled] += step * _spread(network, tracked, repelled)
    _, total, path, labels = min(tried, key=lambda point: point[0])
    report = SegmentReport(
        len(tried), not disagreements[-1], tried[0][1], total, tuple(disagreements)
    )
    return Solution(path, labels, report)


def solve_g(problem: Problem, multipliers: np.ndarray, repulsions: np.ndarray) -> np.ndarray:
    """Eq. 10 and 12: each target's track."""
    return problem.network.solve(multipliers + repulsions)


def solve_h(
    problem: Problem, multipliers: np.ndarray, path: np.ndarray, start: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Eq. 11 in two steps: labels for the boxes of `path`, then boxes for those labels.

    Returns the labels, Eq. 7 for each candidate in units of Eq. 2, and the boxes.
    """
    costs = problem.crf.costs.copy()
    problem.coupling.add_label_costs(path, costs)
    labels = problem.crf.solve(costs, start)
    box_costs = problem.coupling.box_costs(labels) / problem.scales[:, None]
    return labels, box_costs, (box_costs - multipliers).argmin(axis=1)


def energy(problem: Problem, path: np.ndarray, labels: np.ndarray, box_costs: np.ndarray) -> float:
    """Eq. 6."""
    own = problem.network.costs_along(path) + box_costs[np.arange(len(path)), path]
    return problem.crf.energy(labels) + float(problem.scales @ own)


def _spread(network: Network, path: np.ndarray, rows: np.ndarray | list[int] | slice) -> np.ndarray:
    """A path's indicator in `rows`, spread by overlap so that no near copy of a box escapes."""
    return boxes.iou(network.boxes[rows], network.along(path)[rows, None]) ** SPREAD


def _trespasses(problem: Problem, path: np.ndarray, labels: np.ndarray) -> list[int]:
    """The sightings whose box is next to another, and holds no pixel of its own target."""
    near = crowded(problem.network.along(path), problem.frames) & ~problem.hidden
    if not near.any():
        return []
    return np.flatnonzero(near & ~problem.coupling.holds_pixels(path, labels)).tolist()

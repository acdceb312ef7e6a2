"""Minimising Eq. 6 for one group of targets, by dual decomposition (Eq. 8 to 12)."""

from collections.abc import Sequence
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
class Member:
    """One target's part of the problem."""

    network: Network
    coupling: Coupling
    scale: float  # what a unit of Eq. 2 is worth in the CRF's energy; it grows with the area
    first_frame: int
    hidden: np.ndarray  # (T,) where it is predicted hidden, and so exempt from Eq. 12


class Solution(NamedTuple):
    paths: list[np.ndarray]
    labels: np.ndarray
    report: SegmentReport


def minimise(
    members: Sequence[Member], crf: Crf, agreement: float, max_iterations: int
) -> Solution:
    multipliers = [-SHARED * np.minimum(m.network.node_costs, _OUT_OF_REACH) for m in members]
    repulsions = [np.zeros_like(costs) for costs in multipliers]
    best: tuple[float, list[np.ndarray], np.ndarray] | None = None
    energies, disagreements = [], []
    labels, fitted = None, None
    for iteration in range(max_iterations):
        tracked = solve_g(members, multipliers, repulsions)
        # As in an augmented Lagrangian, so that two equally good boxes do not alternate for ever.
        pulls = [
            own + STIFFENING * iteration * _spread(m.network, path, slice(None))
            if iteration
            else own
            for m, own, path in zip(members, multipliers, tracked, strict=True)
        ]
        labels, box_costs, fitted = solve_h(members, crf, pulls, fitted or tracked, labels)

        # The best tracks for these labels: a point of the original problem, agreed or not.
        paths = solve_g(members, box_costs, repulsions)
        # Eq. 12 has its price here too, or the track that it has just pushed off would still win.
        trespasses = _trespasses(members, paths, labels)
        fine = TRESPASS * sum(m.scale * t.sum() for m, t in zip(members, trespasses, strict=True))
        energies.append(energy(members, crf, paths, labels, box_costs) + float(fine))
        if best is None or energies[-1] < best[0]:
            best = energies[-1], paths, labels

        step = STEP / (10 + iteration)
        differing = _move_multipliers(members, tracked, fitted, multipliers, agreement, step)
        disagreements.append(differing)
        repelled = _repel(members, tracked, labels, repulsions, step)
        if not differing and not (repelled and iteration < REPEL_ROUNDS):
            break
    assert best is not None
    report = SegmentReport(
        len(energies), not disagreements[-1], energies[0], best[0], tuple(disagreements)
    )
    return Solution(best[1], best[2], report)


def solve_g(
    members: Sequence[Member], multipliers: Sequence[np.ndarray], repulsions: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Eq. 10 and 12: each target's track."""
    return [
        m.network.solve(a + b) for m, a, b in zip(members, multipliers, repulsions, strict=True)
    ]


def solve_h(
    members: Sequence[Member],
    crf: Crf,
    multipliers: Sequence[np.ndarray],
    paths: Sequence[np.ndarray],
    start: np.ndarray | None,
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """Eq. 11 in two steps: labels for the boxes `paths`, then boxes for those labels.

    Returns the labels, Eq. 7 for each candidate in units of Eq. 2, and the boxes.
    """
    label_costs = np.zeros(crf.costs.shape, np.float32)
    for member, path in zip(members, paths, strict=True):
        member.coupling.add_label_costs(path, label_costs)
    labels = crf.solve(label_costs, start)
    box_costs = [member.coupling.box_costs(labels) / member.scale for member in members]
    fitted = [(a - b).argmin(axis=1) for a, b in zip(box_costs, multipliers, strict=True)]
    return labels, box_costs, fitted


def energy(
    members: Sequence[Member],
    crf: Crf,
    paths: Sequence[np.ndarray],
    labels: np.ndarray,
    box_costs: Sequence[np.ndarray],
) -> float:
    """Eq. 6."""
    total = crf.energy(labels)
    for member, path, costs in zip(members, paths, box_costs, strict=True):
        coupled = float(costs[np.arange(len(path)), path].sum())
        total += member.scale * (member.network.energy(path) + coupled)
    return total


def _spread(network: Network, path: np.ndarray, frames: np.ndarray | slice) -> np.ndarray:
    """A path's indicator in `frames`, spread by overlap so that no near copy of a box escapes."""
    return boxes.iou(network.boxes[frames], network.along(path)[frames, None]) ** SPREAD


def _move_multipliers(
    members: Sequence[Member],
    tracked: Sequence[np.ndarray],
    fitted: Sequence[np.ndarray],
    multipliers: Sequence[np.ndarray],
    agreement: float,
    step: float,
) -> int:
    """The subgradient step. Returns the number of boxes on which the two sides differ."""
    count = 0
    for member, first, second, own in zip(members, tracked, fitted, multipliers, strict=True):
        network = member.network
        frames = boxes.iou(network.along(first), network.along(second)) < agreement - 1e-9
        if frames.any():
            own[frames] += step * (
                _spread(network, first, frames) - _spread(network, second, frames)
            )
            count += int(frames.sum())
    return count


def _repel(
    members: Sequence[Member],
    tracked: Sequence[np.ndarray],
    labels: np.ndarray,
    repulsions: Sequence[np.ndarray],
    step: float,
) -> bool:
    """Raise gamma for the boxes that break the spatial constraint."""
    trespasses = _trespasses(members, tracked, labels)
    for member, path, frames, own in zip(members, tracked, trespasses, repulsions, strict=True):
        if frames.any():
            own[frames] += step * _spread(member.network, path, frames)
    return any(frames.any() for frames in trespasses)


def _trespasses(
    members: Sequence[Member], paths: Sequence[np.ndarray], labels: np.ndarray
) -> list[np.ndarray]:
    """The frames in which each box is next to another and holds no pixel of its own target."""
    tracks = [member.network.along(path) for member, path in zip(members, paths, strict=True)]
    near = crowded(tracks, [member.first_frame for member in members])
    for member, path, frames in zip(members, paths, near, strict=True):
        frames &= ~member.hidden
        if frames.any():
            frames &= ~member.coupling.holds_pixels(labels, path)
    return near

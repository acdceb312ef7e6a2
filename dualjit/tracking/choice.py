"""Choosing among a lattice's candidates: the best one, refined, and a shortlist for Eq. 2."""

import math
from typing import NamedTuple

import numpy as np

from dualjit.kernels.histograms import box_histograms, integral_histogram
from dualjit.tracking.candidates import ASPECTS, CELL, PAD, SCALES, Lattice, Layout
from dualjit.tracking.features import COLOUR_NAMES, COLOURS
from dualjit.tracking.motion import Motion

SHORTLIST = 40
DEVIATIONS = 3.0  # how far from the prediction candidates are laid out
LEAST_REACH, MOST_REACH = 3, 28  # cells
TAILS = 6.0  # the degrees of freedom of the motion prior: people turn more sharply than Gaussians
PRIOR_SHARE = 0.5  # of the motion prior that stays in c_n

_SCALE_STEP, _ASPECT_STEP = math.log(SCALES[2][0]), math.log(ASPECTS[1][0])


def lattice_for(motion: Motion, layout: Layout) -> Lattice:
    box = motion.box
    cell = (box[2:] - box[:2]) / (layout.columns, layout.rows)
    reach = np.ceil(DEVIATIONS * np.sqrt(motion.pose_variance[:2]) / cell)
    reach_x, reach_y = (int(min(max(cells, LEAST_REACH), MOST_REACH)) for cells in reach.tolist())
    return Lattice(box, layout, reach_y, reach_x)


class Choice(NamedTuple):
    """A candidate, and the pose between the lattice's points at which its cost is least."""

    index: tuple[int, int, int]
    pose: np.ndarray
    curvature: np.ndarray  # of the cost along each axis of the pose, in nats
    costs: np.ndarray  # of all candidates, with a share of the motion prior


def choose(lattice: Lattice, costs: np.ndarray, motion: Motion, nats: float) -> Choice:
    """The most probable candidate, if a unit of `costs` is worth `nats`."""
    steps = np.array([*lattice.cell, _SCALE_STEP, _ASPECT_STEP])
    stiffness = steps**2 / motion.pose_variance
    across = stiffness[0] * np.arange(-lattice.reach_x, lattice.reach_x + 1) ** 2
    down = stiffness[1] * np.arange(-lattice.reach_y, lattice.reach_y + 1) ** 2
    moved = (TAILS + 2) / 2 * np.log1p((down[:, None] + across) / TAILS)
    data = nats * costs
    total = data + moved
    row, column = divmod(int(total[0].argmin()), total.shape[2])

    # A parabola through the neighbours on each axis, and one Newton step with the prior.
    near = np.s_[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
    by_size = total[:, near[0], near[1]].min(axis=(1, 2)).tolist()
    lines = [
        _three(data[0, row], column),
        _three(data[0, :, column], row),
        (by_size[1], by_size[0], by_size[2]),
        (by_size[3], by_size[0], by_size[4]) if len(by_size) > 3 else (0, 0, 0),
    ]
    low, middle, high = np.array(lines).T
    curvature = np.maximum(low + high - 2 * middle, abs(high - low) / 4)
    offset = np.array([column - lattice.reach_x, row - lattice.reach_y, 0, 0])
    stiffness[:2] *= (TAILS + 2) / (TAILS + down[row] + across[column])
    step = -((high - low) / 2 + stiffness * offset) / (curvature + stiffness)
    pose = motion.pose + (offset + step.clip(-1, 1)) * steps

    resized = (
        np.array([0, stiffness[2], stiffness[2], stiffness[3], stiffness[3]])[: len(costs)] / 2
    )
    prior = moved + np.minimum(resized, 2)[:, None, None]
    return Choice((0, row, column), pose, curvature / steps**2, costs + PRIOR_SHARE / nats * prior)


def _three(line: np.ndarray, middle: int) -> tuple[float, float, float]:
    if 0 < middle < len(line) - 1:
        return line[middle - 1], line[middle], line[middle + 1]
    return 0.0, 0.0, 0.0


def shortlist(
    lattice: Lattice, choice: Choice, box: np.ndarray, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cheapest candidates' boxes, costs and histograms. The chosen comes first, at `box`."""
    costs = choice.costs.ravel().copy()
    chosen = np.ravel_multi_index(choice.index, lattice.shape)
    costs[chosen] = -np.inf
    kept = np.argsort(costs, kind="stable")[:SHORTLIST]
    costs[chosen] = min(choice.costs[choice.index], costs[kept[1]])
    candidates = lattice.boxes().reshape(-1, 4)[kept]
    _, rows, columns = np.unravel_index(kept, lattice.shape)
    corners = np.column_stack([columns, rows] * 2) + PAD
    corners[:, 2:] += (lattice.layout.columns, lattice.layout.rows)
    integral = integral_histogram(COLOUR_NAMES[codes], COLOURS, cell=CELL)
    return candidates + (box - candidates[0]), costs[kept], box_histograms(integral, corners)

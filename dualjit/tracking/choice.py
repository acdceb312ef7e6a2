"""Choosing among a lattice's candidates: the best one, refined, and a shortlist for Eq. 2."""

import math
from typing import NamedTuple

import numpy as np

from dualjit.jit import kernel
from dualjit.kernels.histograms import box_histograms
from dualjit.tracking.candidates import PAD, SCALES, Lattice, Layout
from dualjit.tracking.motion import Motion

SHORTLIST = 40  # candidates of a frame that enter the network
DEVIATIONS = 3.0  # how far from the prediction candidates are laid out
LEAST_REACH, MOST_REACH = 3, 14  # cells
TAILS = 9.0  # the degrees of freedom of the motion prior: people turn more sharply than Gaussians
PRIOR_SHARE = 0.5  # of the motion prior that stays in c_n


def lattice_for(motion: Motion, layout: Layout, samples: int) -> Lattice:
    box = motion.box
    left, top, right, bottom = box.tolist()
    across, down = motion.pose_variance[:2].tolist()
    cells = (
        math.sqrt(down) * layout.rows / (bottom - top),
        math.sqrt(across) * layout.columns / (right - left),
    )
    reach_y, reach_x = (min(max(math.ceil(DEVIATIONS * n), LEAST_REACH), MOST_REACH) for n in cells)
    return Lattice(box, layout, reach_y, reach_x, samples)


class Choice(NamedTuple):
    """A candidate, and the pose between the lattice's points at which its cost is least."""

    row: int
    column: int
    pose: np.ndarray
    curvature: np.ndarray  # of the cost along each axis of the pose, in nats
    costs: np.ndarray  # of all candidates, with a share of the motion prior


def choose(lattice: Lattice, costs: np.ndarray, motion: Motion, nats: float) -> Choice:
    """The most probable candidate, if a unit of `costs` is worth `nats`."""
    steps = np.array([*lattice.cell.tolist(), math.log(SCALES[2]), 1.0])
    offset, curvature = np.zeros((2, 4))
    blended = np.empty_like(costs)
    best = _choose(
        costs, nats, steps**2 / motion.pose_variance, TAILS, PRIOR_SHARE, offset, curvature, blended
    )
    row, column = divmod(best, costs.shape[2])
    return Choice(row, column, motion.pose + offset * steps, curvature / steps**2, blended)


def shortlist(
    lattice: Lattice, choice: Choice, box: np.ndarray, colours: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cheapest candidates' boxes, costs and histograms. The chosen comes first, at `box`."""
    kept, costs = np.zeros(SHORTLIST, np.int64), np.full(SHORTLIST, np.inf, np.float32)
    _, rows, columns = choice.costs.shape
    _cheapest(choice.costs.ravel(), choice.row * columns + choice.column, kept, costs)
    candidates, corners = np.empty((SHORTLIST, 4)), np.empty((SHORTLIST, 4), np.int64)
    _lay_out(kept, rows, columns, box, SCALES, lattice.layout[::-1], PAD, candidates, corners)
    return candidates, costs, box_histograms(colours, corners)


@kernel
def _choose(
    costs: np.ndarray,
    nats: float,
    stiffness: np.ndarray,
    tails: float,
    prior_share: float,
    offset: np.ndarray,
    curvature: np.ndarray,
    blended: np.ndarray,
) -> int:
    """Find the best position at the first scale; then take one Newton step along each axis."""
    scales, rows, columns = costs.shape
    moved = np.empty((rows, columns))
    row, column, least = 0, 0, np.inf
    for y in range(rows):
        for x in range(columns):
            dx, dy = x - columns // 2, y - rows // 2
            squared = stiffness[0] * dx * dx + stiffness[1] * dy * dy
            moved[y, x] = (tails + 2) / 2 * math.log(1 + squared / tails)
            if nats * costs[0, y, x] + moved[y, x] < least:
                row, column, least = y, x, nats * costs[0, y, x] + moved[y, x]
            for scale in range(scales):
                prior = moved[y, x] + (scale > 0) * min(stiffness[2] / 2, 2.0)
                blended[scale, y, x] = costs[scale, y, x] + prior_share / nats * prior

    offset[0], offset[1] = column - columns // 2, row - rows // 2
    softening = (tails + 2) / tails * math.exp(-2 * moved[row, column] / (tails + 2))
    for axis in range(3):
        # The costs one step down, here and one step up the axis. A new scale may move a little.
        down = here = up = 0.0
        if axis == 2:
            down = here = up = np.inf
            for y in range(max(row - 1, 0), min(row + 2, rows)):
                for x in range(max(column - 1, 0), min(column + 2, columns)):
                    down = min(down, nats * costs[1, y, x] + moved[y, x])
                    here = min(here, nats * costs[0, y, x] + moved[y, x])
                    up = min(up, nats * costs[2, y, x] + moved[y, x])
        elif 0 < row < rows - 1 if axis else 0 < column < columns - 1:
            down = nats * costs[0, row - axis, column - 1 + axis]
            here = nats * costs[0, row, column]
            up = nats * costs[0, row + axis, column + 1 - axis]
        slope = (up - down) / 2
        curvature[axis] = max(down + up - 2 * here, abs(slope) / 2)
        pull = stiffness[axis] * (softening if axis < 2 else 1.0)
        offset[axis] -= min(max((slope + pull * offset[axis]) / (curvature[axis] + pull), -1), 1)
    return row * columns + column


@kernel
def _cheapest(costs: np.ndarray, chosen: int, kept: np.ndarray, least: np.ndarray) -> None:
    """Insertion sort into `least`, with the place of each among the flat `costs` in `kept`."""
    kept[0], least[0] = chosen, -np.inf
    for i in range(len(costs)):
        place = len(least) - 1
        if costs[i] < least[place] and i != chosen:
            while costs[i] < least[place - 1]:
                kept[place], least[place] = kept[place - 1], least[place - 1]
                place -= 1
            kept[place], least[place] = i, costs[i]
    least[0] = min(costs[chosen], least[1])


@kernel
def _lay_out(
    kept: np.ndarray,
    rows: int,
    columns: int,
    box: np.ndarray,
    scales: tuple[float, ...],
    cells: tuple[int, int],
    pad: int,
    candidates: np.ndarray,
    corners: np.ndarray,
) -> None:
    """Each kept candidate as a box, relative to the first, and as cells of the window."""
    for place in range(len(kept)):
        line, column = divmod(kept[place], columns)
        scale, row = divmod(line, rows)
        for axis in range(2):
            corners[place, axis] = pad + (row if axis else column)
            corners[place, axis + 2] = corners[place, axis] + cells[axis]
            length = box[axis + 2] - box[axis]
            shift = (corners[place, axis] - corners[0, axis]) * length / cells[axis]
            growth = (scales[scale] - 1) * length / 2
            candidates[place, axis] = box[axis] + shift - growth
            candidates[place, axis + 2] = box[axis + 2] + shift + growth

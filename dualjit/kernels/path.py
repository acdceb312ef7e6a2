"""The cheapest path through a trellis: Eq. 2's network flow, for one unit of flow."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dualjit.errors import InputError
from dualjit.jit import kernel
from dualjit.kernels.arguments import as_array


class Path(NamedTuple):
    nodes: np.ndarray  # (T,) the node taken at each step
    cost: float


def shortest_path(
    node_costs: ArrayLike,
    transition_costs: ArrayLike,
    *,
    start_costs: ArrayLike | None = None,
    end_costs: ArrayLike | None = None,
) -> Path:
    """Pick one of K nodes at each of T steps, at the least total cost.

    `node_costs` is (T, K), `transition_costs` (T - 1, K, K) as [step, from, to], and the costs of
    starting and ending at a node are (K,). Costs are summed in float32 and may be negative;
    `inf` forbids. If every path is forbidden, the cost is `inf` and the nodes mean nothing.
    """
    node_costs = as_array(node_costs, "node_costs", np.float32, ("T", "K"))
    steps, width = node_costs.shape
    if not node_costs.size:
        raise InputError(f"node_costs needs a step and a node, but has shape {node_costs.shape}")
    moves = as_array(transition_costs, "transition_costs", np.float32, (steps - 1, width, width))
    totals = node_costs.copy()
    if start_costs is not None:
        totals[0] += as_array(start_costs, "start_costs", np.float32, (width,))
    if end_costs is not None:
        totals[-1] += as_array(end_costs, "end_costs", np.float32, (width,))
    nodes = np.empty(steps, np.int64)
    if not _accumulate(totals, moves, np.empty(width, np.float32)):
        raise InputError("a cost is NaN or -inf: use finite costs, and inf to forbid")
    _trace_back(totals, moves, nodes)
    return Path(nodes, float(totals[-1, nodes[-1]]))


@kernel
def _accumulate(totals: np.ndarray, moves: np.ndarray, arrival: np.ndarray) -> bool:
    """Add to each node's cost that of the best way to it. False if a cost is NaN or -inf."""
    steps, width = totals.shape
    lowest = np.float32(-np.inf)
    valid = True
    for step in range(1, steps):
        for node in range(width):
            arrival[node] = np.inf
        for source in range(width):
            so_far = totals[step - 1, source]
            for node in range(width):
                cost = so_far + moves[step - 1, source, node]
                valid &= cost > lowest
                arrival[node] = cost if cost < arrival[node] else arrival[node]
        for node in range(width):
            totals[step, node] += arrival[node]
    for node in range(width):
        valid &= totals[steps - 1, node] > lowest
    return valid


@kernel
def _trace_back(totals: np.ndarray, moves: np.ndarray, nodes: np.ndarray) -> None:
    """Finding the path's predecessors again is cheaper than storing those of all nodes."""
    steps, width = totals.shape
    for step in range(steps - 1, -1, -1):
        best, least = 0, np.float32(np.inf)
        for node in range(width):
            cost = totals[step, node]
            if step < steps - 1:
                cost += moves[step, node, nodes[step + 1]]
            if cost < least:
                best, least = node, cost
        nodes[step] = best

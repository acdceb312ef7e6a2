"""A weighted graph in compressed rows, built once and shared by many cuts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualjit.errors import InputError
from dualjit.jit import kernel

# An arc's residual capacity can reach the sum of both directions, which must fit in 32 bits.
MAX_WEIGHT = 2**30 - 1
MAX_NODES = 2**31 - 1


class Graph(NamedTuple):
    """Each edge as two opposite arcs, grouped by the node they leave. Made by `build_graph`."""

    # Indices are unsigned so that Numba leaves out its test for negative ones.
    offsets: NDArray[np.uint32]  # (N + 1,) node n owns the arcs offsets[n]:offsets[n + 1]
    heads: NDArray[np.uint32]  # (2E,) the node that an arc enters
    opposites: NDArray[np.uint32]  # (2E,) the arc that runs the other way
    capacities: NDArray[np.int32]  # (2E,)
    strengths: NDArray[np.int64]  # (N,) the total capacity that leaves a node
    symmetric: bool  # whether every edge weighs the same in both directions

    @property
    def nodes(self) -> int:
        return len(self.strengths)


def build_graph(
    nodes: int, edges: ArrayLike, weights: ArrayLike, reverse_weights: ArrayLike | None = None
) -> Graph:
    """Join `nodes` nodes by `edges`, (E, 2) pairs of node numbers.

    `weights` (E,) are the integer capacities from each pair's first node to its second, and
    `reverse_weights` those back (by default the same). Parallel edges add up.
    """
    if not 0 <= nodes <= MAX_NODES:
        raise InputError(f"nodes must be between 0 and {MAX_NODES}, not {nodes}")
    pairs = np.asarray(edges) if np.size(edges) else np.empty((0, 2))
    count = len(np.atleast_2d(pairs))
    pairs = integers("edges", pairs, (count, 2), 0, nodes - 1, np.int32)
    forward = backward = integers("weights", weights, (count,), 0, MAX_WEIGHT, np.int32)
    if reverse_weights is not None:
        backward = integers("reverse_weights", reverse_weights, (count,), 0, MAX_WEIGHT, np.int32)

    offsets = np.zeros(nodes + 2, np.uint32)
    heads, opposites = np.empty((2, 2 * count), np.uint32)
    capacities = np.empty(2 * count, np.int32)
    strengths = np.zeros(nodes, np.int64)
    arcs = _sort_arcs(
        pairs.view(np.uint32), forward, backward, offsets, heads, opposites, capacities, strengths
    )
    symmetric = backward is forward or np.array_equal(forward, backward)
    return Graph(
        offsets[:-1], heads[:arcs], opposites[:arcs], capacities[:arcs], strengths, symmetric
    )


def integers(
    name: str, values: ArrayLike, shape: tuple[int, ...], low: int, high: int, dtype: type
) -> NDArray:
    """Check an argument, and give it the one type and layout that the kernels are compiled for."""
    array = np.asarray(values)
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")
    if array.size and array.dtype.kind not in "biu":
        raise InputError(f"{name} must be integers, not {array.dtype}: scale and round them")
    for value in (int(array.min()), int(array.max())) if array.size else ():
        if not low <= value <= high:
            raise InputError(f"{name} must lie between {low} and {high}, but one is {value}")
    return np.require(array, dtype, "CAW")


@kernel
def _sort_arcs(
    pairs: NDArray,
    forward: NDArray,
    backward: NDArray,
    offsets: NDArray,
    heads: NDArray,
    opposites: NDArray,
    capacities: NDArray,
    strengths: NDArray,
) -> int:
    """Counting sort by tail. Returns the number of arcs: loops are dropped, as no cut has one."""
    for edge in range(len(pairs)):
        first, second = pairs[edge, 0], pairs[edge, 1]
        if first != second:
            offsets[first + 2] += 1
            offsets[second + 2] += 1
    for node in range(2, len(offsets)):
        offsets[node] += offsets[node - 1]
    # offsets[n + 1] is now where node n starts, and moves to where it ends as arcs are placed.
    for edge in range(len(pairs)):
        first, second = pairs[edge, 0], pairs[edge, 1]
        if first != second:
            out, back = offsets[first + 1], offsets[second + 1]
            offsets[first + 1], offsets[second + 1] = out + 1, back + 1
            heads[out], opposites[out], capacities[out] = second, back, forward[edge]
            heads[back], opposites[back], capacities[back] = first, out, backward[edge]
            strengths[first] += forward[edge]
            strengths[second] += backward[edge]
    return offsets[-1]

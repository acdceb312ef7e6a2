"""A weighted graph in compressed rows, built once and shared by many cuts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualjit.errors import InputError
from dualjit.jit import kernel
from dualjit.kernels.arguments import as_array, as_count

# An arc's residual capacity can reach the sum of both directions, which must fit in 32 bits.
MAX_WEIGHT = 2**30 - 1
MAX_SIZE = 2**31 - 1  # of nodes, and of edges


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
    nodes = as_count(nodes, "nodes", least=0)
    edges = edges if np.size(edges) else np.empty((0, 2))
    pairs = as_integers(edges, "edges", np.int32, ("E", 2), 0, nodes - 1)
    count = len(pairs)
    if max(nodes, count) > MAX_SIZE:
        raise InputError(f"{nodes} nodes and {count} edges are too many: the limit is {MAX_SIZE}")
    forward = backward = as_integers(weights, "weights", np.int32, (count,), 0, MAX_WEIGHT)
    if reverse_weights is not None:
        backward = as_integers(
            reverse_weights, "reverse_weights", np.int32, (count,), 0, MAX_WEIGHT
        )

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


def as_integers(
    value: ArrayLike, name: str, dtype: type, shape: tuple[int | str, ...], low: int, high: int
) -> NDArray:
    """`as_array` for integers from `low` to `high`, checked before narrowing could wrap them."""
    array = np.asarray(value) if np.size(value) else np.empty(np.shape(value), dtype)
    if array.size and array.dtype.kind in "iub":
        for extreme in int(array.min()), int(array.max()):
            if not low <= extreme <= high:
                raise InputError(f"{name} must lie between {low} and {high}, but one is {extreme}")
    return as_array(array, name, dtype, shape)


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

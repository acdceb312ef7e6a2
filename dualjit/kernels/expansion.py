"""Alpha-expansion (Boykov, Veksler and Zabih, 2001) for the Potts model on any graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualjit.errors import InputError
from dualjit.jit import kernel
from dualjit.kernels.graph import Graph, integers
from dualjit.kernels.maxflow import saturate

FORBIDDEN = 2**28  # a node never takes a label that costs this much or more


class Labelling(NamedTuple):
    labels: NDArray[np.int32]  # (N,)
    energy: int


def potts_energy(graph: Graph, costs: ArrayLike, labels: ArrayLike) -> int:
    """The cost of each node's label, plus the weight of each edge between different labels."""
    table = _checked_costs(graph, costs)
    chosen = integers("labels", labels, (graph.nodes,), 0, len(table) - 1, np.int32)
    return _energy(graph.offsets, graph.heads, graph.capacities, table, chosen)


def alpha_expansion(graph: Graph, costs: ArrayLike, *, start: ArrayLike | None = None) -> Labelling:
    """Lower `potts_energy` until no label can expand to lower it further.

    `costs` (L, N) are integers, and `FORBIDDEN` bars a node from a label. The search begins at
    `start` (N,), or at a node's cheapest label where that is missing or forbidden.
    """
    table = _checked_costs(graph, costs)
    if start is None:
        labels = table.argmin(axis=0).astype(np.int32)
    else:
        labels = integers("start", start, (graph.nodes,), 0, len(table) - 1, np.int32).copy()
    paid = table[labels, np.arange(graph.nodes)]
    for node in np.flatnonzero(paid >= FORBIDDEN):
        labels[node] = table[:, node].argmin()
        paid[node] = table[labels[node], node]
        if paid[node] >= FORBIDDEN:
            raise InputError(f"costs forbid every label of node {node}: allow at least one")

    members, places, offsets = np.empty((3, graph.nodes + 1), np.uint32)
    heads, opposites, renamed = np.empty((3, len(graph.heads)), np.uint32)
    residual = np.empty(len(graph.heads), np.int32)
    excess = np.empty(graph.nodes, np.int64)
    alpha = settled = 0
    while settled < len(table):
        count, forced = _choose(table[alpha], graph.strengths, alpha, labels, paid, members, places)
        move = offsets, heads, opposites, residual, excess[:count]
        _pose(graph[:4], table[alpha], alpha, labels, paid, members, places, renamed, move)
        switched = members[:count][saturate(*move)]
        labels[switched], paid[switched] = alpha, table[alpha, switched]
        settled = 1 if forced or len(switched) else settled + 1
        alpha = (alpha + 1) % len(table)
    return Labelling(labels, _energy(graph.offsets, graph.heads, graph.capacities, table, labels))


def _checked_costs(graph: Graph, costs: ArrayLike) -> NDArray[np.int32]:
    if not graph.symmetric:
        raise InputError("a Potts model has one weight per edge: leave out reverse_weights")
    labels = max(len(np.atleast_2d(costs)), 1)
    return integers("costs", costs, (labels, graph.nodes), -(2**31), 2**31 - 1, np.int32)


_OUTSIDE = 2**32 - 1


@kernel
def _choose(
    costs: NDArray,
    strengths: NDArray,
    alpha: int,
    labels: NDArray,
    paid: NDArray,
    members: NDArray,
    places: NDArray,
) -> tuple[int, int]:
    """List the nodes whose edges can outweigh their costs, and switch those that must."""
    count = forced = 0
    for node in range(len(labels)):
        places[node] = _OUTSIDE
        increase = costs[node] - paid[node]
        if costs[node] >= FORBIDDEN or labels[node] == alpha or increase >= strengths[node]:
            continue
        if -increase > strengths[node]:
            labels[node], paid[node] = alpha, costs[node]
            forced += 1
        else:
            places[node], members[count] = count, node
            count += 1
    return count, forced


@kernel
def _pose(
    graph: tuple,
    costs: NDArray,
    alpha: int,
    labels: NDArray,
    paid: NDArray,
    members: NDArray,
    places: NDArray,
    renamed: NDArray,
    move: tuple,
) -> None:
    """Write the flow network of one expansion, in which the source side switches to alpha."""
    offsets, heads, opposites, weights = graph
    move_offsets, move_heads, move_opposites, residual, excess = move
    arcs = move_offsets[0] = 0
    for place in range(len(excess)):
        node = members[place]
        gain = paid[node] - costs[node]
        for arc in range(offsets[node], offsets[node + 1]):
            other, weight = heads[arc], weights[arc]
            if places[other] == _OUTSIDE:
                gain += weight * ((labels[other] == alpha) - (labels[other] == labels[node]))
                continue
            if labels[other] != labels[node]:
                # Saved only if both switch: each is promised half, and cut from it if alone.
                weight = (weight + (other < node)) >> 1
                gain += weight
            move_heads[arcs], residual[arcs], renamed[arc] = places[other], weight, arcs
            if other < node:
                twin = renamed[opposites[arc]]
                move_opposites[arcs], move_opposites[twin] = twin, arcs
            arcs += 1
        excess[place], move_offsets[place + 1] = gain, arcs


@kernel
def _energy(
    offsets: NDArray, heads: NDArray, weights: NDArray, costs: NDArray, labels: NDArray
) -> int:
    unary = both_ways = 0
    for node in range(len(labels)):
        unary += costs[labels[node], node]
        for arc in range(offsets[node], offsets[node + 1]):
            both_ways += weights[arc] * (labels[heads[arc]] != labels[node])
    return unary + both_ways // 2

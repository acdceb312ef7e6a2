"""Alpha-expansion (Boykov, Veksler and Zabih, 2001) for the Potts model on any graph."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualjit.errors import InputError
from dualjit.jit import kernel
from dualjit.kernels.graph import Graph, as_integers
from dualjit.kernels.maxflow import saturate

FORBIDDEN = 2**28  # a node never takes a label that costs this much or more

_OUTSIDE = 2**32 - 1


class Labelling(NamedTuple):
    labels: NDArray[np.int32]  # (N,)
    energy: int


def potts_energy(graph: Graph, costs: ArrayLike, labels: ArrayLike) -> int:
    """The cost of each node's label, plus the weight of each edge between different labels."""
    table = _checked_costs(graph, costs)
    labels = as_integers(labels, "labels", np.int32, (graph.nodes,), 0, len(table) - 1)
    return _energy(graph[:4], table, labels)


def alpha_expansion(graph: Graph, costs: ArrayLike, *, start: ArrayLike | None = None) -> Labelling:
    """Lower `potts_energy` until no label can expand to lower it further.

    `costs` (L, N) are integers, and `FORBIDDEN` bars a node from a label. The search begins at
    `start` (N,), or at each node's cheapest label.
    """
    table = _checked_costs(graph, costs)
    labels, paid = _first_labels(graph, table, start)
    disturbed = np.zeros_like(labels)  # the last turn on which a node or its neighbour switched
    # Room for one move's network: the nodes in it, their numbers there, and its compressed rows.
    members, places, offsets = np.empty((3, graph.nodes + 1), np.uint32)
    arc_places, heads, opposites = np.empty((3, len(graph.heads)), np.uint32)
    residual, excess = np.empty_like(graph.capacities), np.empty_like(graph.strengths)
    # Plain tuples, because Numba holds the GIL longer to find the type of a named one.
    rows, state, numbers = graph[:4], (labels, paid, disturbed), (members, places, arc_places)

    turn = last_switch = 0
    while turn < last_switch + len(table):
        alpha, alphas_last_turn = turn % len(table), turn - len(table)
        if count := _choose(graph.strengths, table, alpha, alphas_last_turn, state, numbers):
            network = offsets, heads, opposites, residual, excess[:count]
            _pose(rows, table, alpha, state, numbers, network)
            if _switch(rows, table, alpha, turn, state, members, saturate(*network)):
                last_switch = turn
        turn += 1
    return Labelling(labels, _energy(rows, table, labels))


def _checked_costs(graph: Graph, costs: ArrayLike) -> NDArray[np.int32]:
    if not graph.symmetric:
        raise InputError("a Potts model has one weight per edge: leave out reverse_weights")
    table = as_integers(costs, "costs", np.int32, ("L", graph.nodes), -(2**31), 2**31 - 1)
    if not len(table):
        raise InputError(f"costs must have shape (L, N) with at least one label, not {table.shape}")
    return table


def _first_labels(
    graph: Graph, costs: NDArray[np.int32], start: ArrayLike | None
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """A label for each node, and what the node pays for it."""
    labels, paid = np.zeros(graph.nodes, np.int32), costs[0].copy()
    _take_cheapest(costs, labels, paid)
    if paid.max(initial=0) >= FORBIDDEN:
        raise InputError(f"costs forbid every label of node {paid.argmax()}: allow at least one")
    if start is not None:
        start = as_integers(start, "start", np.int32, (graph.nodes,), 0, len(costs) - 1)
        _take_start(graph.strengths, costs, start, labels, paid)
    return labels, paid


@kernel
def _take_cheapest(costs: NDArray, labels: NDArray, paid: NDArray) -> None:
    for label in range(1, len(costs)):
        for node in range(len(labels)):
            labels[node] = label if costs[label, node] < paid[node] else labels[node]
            paid[node] = min(paid[node], costs[label, node])


@kernel
def _take_start(
    strengths: NDArray, costs: NDArray, start: NDArray, labels: NDArray, paid: NDArray
) -> None:
    """Except where a node must switch to its cheapest label, whatever its neighbours do."""
    for node in range(len(labels)):
        cost = costs[start[node], node]
        if cost < FORBIDDEN and cost - paid[node] <= strengths[node]:
            labels[node], paid[node] = start[node], cost


@kernel
def _choose(
    strengths: NDArray, costs: NDArray, alpha: int, last_turn: int, state: tuple, numbers: tuple
) -> int:
    """Number the nodes whose edges could repay a switch to alpha, and count them.

    The count is 0 if nothing has disturbed them since alpha's `last_turn`.
    """
    labels, paid, disturbed = state
    members, places, _ = numbers
    for node in range(len(labels)):
        cost = costs[alpha, node]
        worthwhile = (cost < FORBIDDEN) & (cost - paid[node] < strengths[node])
        places[node] = 0 if worthwhile & (labels[node] != alpha) else _OUTSIDE
    count, news = 0, False
    for node in range(len(labels)):
        if places[node] != _OUTSIDE:
            places[node], members[count] = count, node
            news |= disturbed[node] > last_turn
            count += 1
    return count if news else 0


@kernel
def _pose(
    rows: tuple, costs: NDArray, alpha: int, state: tuple, numbers: tuple, network: tuple
) -> None:
    """Write the flow network whose source side should switch to alpha."""
    offsets, heads, opposites, weights = rows
    labels, paid, _ = state
    members, places, arc_places = numbers
    move_offsets, move_heads, move_opposites, residual, excess = network
    arcs = move_offsets[0] = np.uint64(0)
    for place in range(len(excess)):
        node = members[place]
        label, gain = labels[node], paid[node] - costs[alpha, node]
        for arc in range(offsets[node], offsets[node + 1]):
            other, weight = heads[arc], weights[arc]
            inside, agree = places[other] != _OUTSIDE, labels[other] == label
            # Members that disagree save the weight if both switch. Each is promised half of it,
            # and the cut takes that back from one that switches alone.
            half = (weight + (other < node)) >> 1
            gain += half * (inside > agree) + weight * ((labels[other] == alpha) - (agree > inside))
            # An arc to the outside is written too, and then overwritten: that spares a branch.
            move_heads[arcs], move_opposites[arcs] = places[other], opposites[arc]
            residual[arcs], arc_places[arc] = weight if agree else half, arcs
            arcs += np.uint64(inside)
        excess[place], move_offsets[place + 1] = gain, arcs
    for arc in range(arcs):
        move_opposites[arc] = arc_places[move_opposites[arc]]


@kernel
def _switch(
    rows: tuple,
    costs: NDArray,
    alpha: int,
    turn: int,
    state: tuple,
    members: NDArray,
    side: NDArray,
) -> bool:
    """Give alpha to the members on the source side, and say whether there were any."""
    offsets, heads = rows[:2]
    labels, paid, disturbed = state
    switched = False
    for place in range(len(side)):
        if side[place]:
            node, switched = members[place], True
            labels[node], paid[node], disturbed[node] = alpha, costs[alpha, node], turn
            for arc in range(offsets[node], offsets[node + 1]):
                disturbed[heads[arc]] = turn
    return switched


@kernel
def _energy(rows: tuple, costs: NDArray, labels: NDArray) -> int:
    offsets, heads, _, weights = rows
    unary = both_ways = 0
    for node in range(len(labels)):
        unary += costs[labels[node], node]
        for arc in range(offsets[node], offsets[node + 1]):
            both_ways += weights[arc] * (labels[heads[arc]] != labels[node])
    return unary + both_ways // 2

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


class _State(NamedTuple):
    labels: NDArray[np.int32]
    paid: NDArray[np.int32]  # the cost of each node's label
    disturbed: NDArray[np.int32]  # the last turn on which a node or its neighbour switched


class _Move(NamedTuple):
    """Room for the flow network of one expansion, whose source side switches to alpha."""

    members: NDArray[np.uint32]  # the graph's nodes that take part
    places: NDArray[np.uint32]  # the inverse of `members`, or _OUTSIDE
    arc_places: NDArray[np.uint32]  # likewise for the arcs between members
    offsets: NDArray[np.uint32]
    heads: NDArray[np.uint32]
    opposites: NDArray[np.uint32]
    residual: NDArray[np.int32]
    excess: NDArray[np.int64]


def potts_energy(graph: Graph, costs: ArrayLike, labels: ArrayLike) -> int:
    """The cost of each node's label, plus the weight of each edge between different labels."""
    table = _checked_costs(graph, costs)
    labels = as_integers(labels, "labels", np.int32, (graph.nodes,), 0, len(table) - 1)
    return _energy(graph.offsets, graph.heads, graph.capacities, table, labels)


def alpha_expansion(graph: Graph, costs: ArrayLike, *, start: ArrayLike | None = None) -> Labelling:
    """Lower `potts_energy` until no label can expand to lower it further.

    `costs` (L, N) are integers, and `FORBIDDEN` bars a node from a label. The search begins at
    `start` (N,), or at a node's cheapest label where that is missing or forbidden.
    """
    table = _checked_costs(graph, costs)
    state = _first_state(table, start)
    nodes, arcs = graph.nodes, len(graph.heads)
    move = _Move(
        *(np.empty(size, np.uint32) for size in (nodes, nodes, arcs, nodes + 1, arcs, arcs)),
        residual=np.empty(arcs, np.int32),
        excess=np.empty(nodes, np.int64),
    )
    # Plain tuples, because Numba holds the GIL much longer to find the type of a named one.
    rows, current, room = graph[:5], state[:], move[:]
    turn = last_switch = 0
    while turn < last_switch + len(table):
        alpha = turn % len(table)
        count = _choose(
            graph.strengths,
            table[alpha],
            alpha,
            turn - len(table),
            current,
            move.members,
            move.places,
        )
        if count:
            _pose(rows, table[alpha], alpha, current, room, count)
            side = saturate(
                move.offsets, move.heads, move.opposites, move.residual, move.excess[:count]
            )
            if _switch(rows, table[alpha], alpha, turn, current, move.members, side):
                last_switch = turn
        turn += 1
    return Labelling(
        state.labels, _energy(graph.offsets, graph.heads, graph.capacities, table, state.labels)
    )


def _checked_costs(graph: Graph, costs: ArrayLike) -> NDArray[np.int32]:
    if not graph.symmetric:
        raise InputError("a Potts model has one weight per edge: leave out reverse_weights")
    table = as_integers(costs, "costs", np.int32, ("L", graph.nodes), -(2**31), 2**31 - 1)
    if not len(table):
        raise InputError(f"costs must have shape (L, N) with at least one label, not {table.shape}")
    return table


def _first_state(costs: NDArray[np.int32], start: ArrayLike | None) -> _State:
    state = _State(*np.zeros((3, costs.shape[1]), np.int32))
    if start is not None:
        state.labels[:] = as_integers(start, "start", np.int32, costs.shape[1:], 0, len(costs) - 1)
    _begin(costs, start is None, state.labels, state.paid)
    if state.paid.max(initial=0) >= FORBIDDEN:
        raise InputError(f"costs forbid every label of node {state.paid.argmax()}: allow one")
    return state


@kernel
def _begin(costs: NDArray, cold: bool, labels: NDArray, paid: NDArray) -> None:
    for node in range(len(labels)):
        label, cost = labels[node], costs[labels[node], node]
        if cold or cost >= FORBIDDEN:
            for other in range(len(costs)):
                if costs[other, node] < cost:
                    label, cost = other, costs[other, node]
        labels[node], paid[node] = label, cost


@kernel
def _choose(
    strengths: NDArray,
    costs: NDArray,
    alpha: int,
    last_turn: int,
    state: tuple,
    members: NDArray,
    places: NDArray,
) -> int:
    """Count and list the nodes whose edges could repay a switch to alpha.

    There are none if all is around them as alpha's `last_turn` left it.
    """
    labels, paid, disturbed = state
    for node in range(len(labels)):
        worthwhile = (costs[node] < FORBIDDEN) & (costs[node] - paid[node] < strengths[node])
        places[node] = 0 if worthwhile & (labels[node] != alpha) else _OUTSIDE
    count, news = 0, False
    for node in range(len(labels)):
        if places[node] != _OUTSIDE:
            places[node], members[count] = count, node
            news |= disturbed[node] > last_turn
            count += 1
    return count if news else 0


@kernel
def _pose(graph: tuple, costs: NDArray, alpha: int, state: tuple, move: tuple, count: int) -> None:
    """Write the network. Every arc is written and only some are kept, which spares a branch."""
    offsets, heads, opposites, weights, _ = graph
    labels, paid, _ = state
    members, places, arc_places, move_offsets, move_heads, move_opposites, residual, excess = move
    arcs = move_offsets[0] = np.uint64(0)
    for place in range(count):
        node = members[place]
        label, gain = labels[node], paid[node] - costs[node]
        for arc in range(offsets[node], offsets[node + 1]):
            other, weight = heads[arc], weights[arc]
            inside, agree = places[other] != _OUTSIDE, labels[other] == label
            # Members that disagree save the weight if both switch. Each is promised half of it,
            # and the cut takes that back from one that switches alone.
            half = (weight + (other < node)) >> 1
            gain += half * (inside > agree) + weight * ((labels[other] == alpha) - (agree > inside))
            move_heads[arcs], move_opposites[arcs] = places[other], opposites[arc]
            residual[arcs], arc_places[arc] = weight if agree else half, arcs
            arcs += np.uint64(inside)
        excess[place], move_offsets[place + 1] = gain, arcs
    for arc in range(arcs):
        move_opposites[arc] = arc_places[move_opposites[arc]]


@kernel
def _switch(
    graph: tuple,
    costs: NDArray,
    alpha: int,
    turn: int,
    state: tuple,
    members: NDArray,
    side: NDArray,
) -> bool:
    """Give alpha to the members on the source side, and say whether there were any."""
    offsets, heads = graph[:2]
    labels, paid, disturbed = state
    switched = False
    for place in range(len(side)):
        if side[place]:
            node, switched = members[place], True
            labels[node], paid[node], disturbed[node] = alpha, costs[node], turn
            for arc in range(offsets[node], offsets[node + 1]):
                disturbed[heads[arc]] = turn
    return switched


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

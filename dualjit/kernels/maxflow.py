"""Maximum flow and minimum cut by the two search trees of Boykov and Kolmogorov (2004)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualjit.jit import kernel
from dualjit.kernels.graph import Graph, as_integers

MAX_TERMINAL = 2**32 - 1  # so that the sum over all nodes fits in 64 bits

_FREE, _SOURCE, _SINK = 0, 1, -1
_ROOT, _ORPHAN = 2**32 - 1, 2**32 - 2  # in place of a parent
_NO_ARC, _FAR = 2**32 - 1, 2**31 - 1
_NODE = np.dtype(
    [
        ("stamp", np.int64),  # the last path after which `depth` was known to be right
        ("parent", np.uint32),
        ("link", np.uint32),  # the arc between node and parent, pointing towards the sink
        ("depth", np.int32),
        ("tree", np.int8),
        ("queued", np.bool_),
    ],
    align=True,
)


class Cut(NamedTuple):
    flow: int
    source_side: NDArray[np.bool_]  # (N,) the smallest source side of any minimum cut


def max_flow(graph: Graph, source: ArrayLike, sink: ArrayLike) -> Cut:
    """Cut `graph`, given each node's integer capacities from the `source` and to the `sink`."""
    supply = as_integers(source, "source", np.int64, (graph.nodes,), 0, MAX_TERMINAL)
    demand = as_integers(sink, "sink", np.int64, (graph.nodes,), 0, MAX_TERMINAL)
    excess = supply - demand
    side = saturate(graph.offsets, graph.heads, graph.opposites, graph.capacities.copy(), excess)
    return Cut(int(supply.sum() - np.maximum(excess, 0, out=excess).sum()), side)


def saturate(
    offsets: NDArray[np.uint32],
    heads: NDArray[np.uint32],
    opposites: NDArray[np.uint32],
    residual: NDArray[np.int32],
    excess: NDArray[np.int64],
) -> NDArray[np.bool_]:
    """`max_flow` in place and unchecked: returns the source side.

    `excess` is each node's capacity from the source, less that to the sink. It and `residual` keep
    what the flow left, so adding to `excess` and calling again only pays for the difference.
    """
    nodes = np.empty(len(excess), _NODE)
    queue, orphans = np.empty((2, len(excess) + 1), np.uint32)
    _push_to_neighbours(offsets, heads, opposites, residual, excess)
    _push_along_trees(offsets, heads, opposites, residual, excess, nodes, queue, orphans)
    return nodes["tree"] == _SOURCE


@kernel
def _push_to_neighbours(
    offsets: NDArray, heads: NDArray, opposites: NDArray, residual: NDArray, excess: NDArray
) -> None:
    """Fill the paths of a single arc, which are most of them and need no tree."""
    for node in range(len(excess)):
        if excess[node] <= 0:
            continue
        for arc in range(offsets[node], offsets[node + 1]):
            other = heads[arc]
            if excess[other] < 0:
                amount = min(excess[node], -excess[other], residual[arc])
                excess[node] -= amount
                excess[other] += amount
                residual[arc] -= amount
                residual[opposites[arc]] += amount
                if excess[node] == 0:
                    break


@kernel
def _push_along_trees(
    offsets: NDArray,
    heads: NDArray,
    opposites: NDArray,
    residual: NDArray,
    excess: NDArray,
    nodes: NDArray,
    queue: NDArray,
    orphans: NDArray,
) -> None:
    """Grow, augment and adopt. One function, as calls would count references to each array."""
    ring = len(queue)
    front = back = clock = 0
    for index in range(len(excess)):
        node = nodes[index]
        node.tree = (excess[index] > 0) - (excess[index] < 0)
        node.parent, node.depth, node.stamp = _ROOT, 0, 0
        # The flow is maximal once the source's tree cannot grow, so the sink's roots can wait.
        node.queued = node.tree == _SOURCE
        queue[back] = index
        back += node.queued

    while front != back:
        # Grow the tree of the first active node until it touches the other tree.
        active = queue[front]
        node = nodes[active]
        tree, bridge = node.tree, np.uint32(_NO_ARC)
        if tree != _FREE:
            for arc in range(offsets[active], offsets[active + 1]):
                other = nodes[heads[arc]]
                if other.tree == tree:
                    continue
                link = arc if tree == _SOURCE else opposites[arc]
                if residual[link] == 0:
                    continue
                if other.tree != _FREE:
                    bridge = np.uint32(link)
                    break
                other.tree, other.parent, other.link = tree, active, link
                other.depth, other.stamp = node.depth + 1, node.stamp
                if not other.queued:
                    other.queued, queue[back] = True, heads[arc]
                    back = back + 1 if back + 1 < ring else 0
        if bridge == _NO_ARC:
            node.queued = False
            front = front + 1 if front + 1 < ring else 0
            continue

        # Augment from both ends of the bridge to their roots. A full link leaves an orphan.
        clock += 1
        ends = heads[opposites[bridge]], heads[bridge]
        amount = residual[bridge]
        for at in ends:
            while nodes[at].parent != _ROOT:
                amount = min(amount, residual[nodes[at].link])
                at = nodes[at].parent
            amount = min(amount, abs(excess[at]))
        residual[bridge] -= amount
        residual[opposites[bridge]] += amount
        waiting = 0
        for at in ends:
            while True:
                node = nodes[at]
                parent = node.parent
                if parent == _ROOT:
                    excess[at] -= amount * node.tree
                    full = excess[at] == 0
                else:
                    residual[node.link] -= amount
                    residual[opposites[node.link]] += amount
                    full = residual[node.link] == 0
                if full:
                    node.parent, orphans[waiting] = _ORPHAN, at
                    waiting += 1
                if parent == _ROOT:
                    break
                at = parent

        # Adopt each orphan by the neighbour nearest to a root, or set it free.
        while waiting:
            waiting -= 1
            orphan = orphans[waiting]
            node = nodes[orphan]
            tree, nearest = node.tree, _FAR
            parent, parent_link = node.parent, node.link
            for arc in range(offsets[orphan], offsets[orphan + 1]):
                other = nodes[heads[arc]]
                if other.tree != tree:
                    continue
                link = opposites[arc] if tree == _SOURCE else arc
                if residual[link] == 0:
                    continue
                above, depth = other, 0
                while above.stamp != clock and above.parent < _ORPHAN:
                    above, depth = nodes[above.parent], depth + 1
                if above.parent == _ORPHAN:
                    continue
                depth += above.depth
                if depth < nearest:
                    nearest, parent, parent_link = depth, heads[arc], link
                    if depth == 0:
                        break
                while other.stamp != clock and other.parent != _ROOT:
                    other.stamp, other.depth = clock, depth
                    other, depth = nodes[other.parent], depth - 1
            if nearest != _FAR:
                node.parent, node.link = parent, parent_link
                node.stamp, node.depth = clock, nearest + 1
                continue
            node.tree = _FREE
            for arc in range(offsets[orphan], offsets[orphan + 1]):
                other = nodes[heads[arc]]
                if other.tree != tree:
                    continue
                if not other.queued and residual[opposites[arc] if tree == _SOURCE else arc]:
                    other.queued, queue[back] = True, heads[arc]
                    back = back + 1 if back + 1 < ring else 0
                if other.parent == orphan:
                    other.parent, orphans[waiting] = _ORPHAN, heads[arc]
                    waiting += 1

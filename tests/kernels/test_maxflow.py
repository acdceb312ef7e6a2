import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import maximum_flow

from dualjit.errors import InputError
from dualjit.kernels.graph import MAX_WEIGHT, build_graph
from dualjit.kernels.maxflow import MAX_TERMINAL, max_flow, saturate

seeds = st.integers(0, 2**32 - 1)


def random_network(rng, nodes, degree, top):
    """With loops, parallel edges, one-way edges and nodes that touch no terminal."""
    edges = rng.integers(nodes, size=(nodes * degree, 2))
    forward, backward = rng.integers(top + 1, size=(2, len(edges)))
    source, sink = rng.integers(top + 1, size=(2, nodes)) * (rng.random((2, nodes)) < rng.random())
    return edges, forward, backward, source, sink


def cut_value(side, edges, forward, backward, source, sink):
    first, second = side[edges.T]
    crossing = forward[first & ~second].sum() + backward[second & ~first].sum()
    return crossing + source[~side].sum() + sink[side].sum()


def scipy_flow(edges, forward, backward, source, sink):
    n = len(source)
    tails = np.concatenate([edges[:, 0], edges[:, 1], np.full(n, n), np.arange(n)])
    heads = np.concatenate([edges[:, 1], edges[:, 0], np.arange(n), np.full(n, n + 1)])
    capacities = np.concatenate([forward, backward, source, sink]).astype(np.int32)
    matrix = coo_array((capacities, (tails, heads)), shape=(n + 2, n + 2)).tocsr()
    return maximum_flow(matrix, n, n + 1).flow_value


def solve(edges, forward, backward, source, sink):
    return max_flow(build_graph(len(source), edges, forward, backward), source, sink)


@settings(max_examples=200)
@given(seeds, st.integers(1, 8), st.integers(0, 4), st.sampled_from([1, 3, 100, MAX_WEIGHT]))
def test_finds_the_smallest_of_all_minimum_cuts(seed, nodes, degree, top):
    network = random_network(np.random.default_rng(seed), nodes, degree, top)
    sides = np.array(list(itertools.product([False, True], repeat=nodes)))
    values = np.array([cut_value(side, *network) for side in sides])
    cut = solve(*network)
    assert cut.flow == values.min()
    assert np.array_equal(cut.source_side, sides[values == values.min()].all(axis=0))


@settings(max_examples=200)
@given(seeds, st.integers(10, 400), st.integers(1, 5), st.sampled_from([1, 5, 1000]))
def test_agrees_with_scipy(seed, nodes, degree, top):
    network = random_network(np.random.default_rng(seed), nodes, degree, top)
    cut = solve(*network)
    assert cut.flow == scipy_flow(*network) == cut_value(cut.source_side, *network)


@given(seeds, st.integers(2, 40), st.sampled_from([3, 30, 300]))
def test_agrees_with_scipy_on_grids_whose_paths_are_long(seed, side, top):
    rng = np.random.default_rng(seed)
    grid = np.arange(side * side).reshape(side, side)
    edges = np.concatenate([np.stack([g[:-1].ravel(), g[1:].ravel()], 1) for g in (grid, grid.T)])
    excess = (rng.normal(size=grid.shape) * 5 + np.linspace(-3, 3, side)).astype(int).ravel()
    network = edges, *rng.integers(top, size=(2, len(edges))), excess.clip(0), (-excess).clip(0)
    cut = solve(*network)
    assert cut.flow == scipy_flow(*network) == cut_value(cut.source_side, *network)


@given(seeds)
def test_continuing_a_flow_gives_the_cut_of_a_fresh_one(seed):
    rng = np.random.default_rng(seed)
    graph = build_graph(100, *random_network(rng, 100, 2, 9)[:3])
    residual, (excess, total) = graph.capacities.copy(), np.zeros((2, 100), np.int64)
    for change in rng.integers(-20, 21, (4, 100)):
        excess += change
        total += change
        side = saturate(graph.offsets, graph.heads, graph.opposites, residual, excess)
        assert np.array_equal(side, max_flow(graph, total.clip(0), (-total).clip(0)).source_side)


def test_leaves_its_arguments_alone():
    *arcs, source, sink = random_network(np.random.default_rng(0), 50, 3, 9)
    graph = build_graph(50, *arcs)
    before = [np.copy(array) for array in (*graph, source, sink)]
    assert max_flow(graph, source, sink).flow > 0
    assert all(map(np.array_equal, before, (*graph, source, sink)))


def test_the_largest_capacities_do_not_overflow():
    graph = build_graph(2, [(0, 1)] * 3, [MAX_WEIGHT] * 3)
    cut = max_flow(graph, [MAX_TERMINAL, 0], [0, MAX_TERMINAL])
    assert (cut.flow, cut.source_side.tolist()) == (3 * MAX_WEIGHT, [True, False])


def test_graphs_without_edges_or_nodes():
    cut = max_flow(build_graph(2, [], []), [5, 1], [2, 4])
    assert (cut.flow, cut.source_side.tolist()) == (3, [True, False])
    cut = max_flow(build_graph(0, [], []), [], [])
    assert (cut.flow, cut.source_side.shape) == (0, (0,))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((-1, [], []), "nodes must be"),
        ((2, [(0, 2)], [1]), "edges must lie between 0 and 1, but one is 2"),
        ((2, [(-1, 1)], [1]), "one is -1"),
        ((2, [0, 1], [1]), "edges must have shape"),
        ((2, [(0, 1)], [1, 1]), "weights must have shape"),
        ((2, [(0, 1)], [0.5]), "weights must be int32"),
        ((2, [(0, 1)], [MAX_WEIGHT + 1]), "weights must lie"),
        ((2, [(0, 1)], [1], [-1]), "reverse_weights must lie"),
    ],
)
def test_refuses_a_bad_graph(arguments, message):
    with pytest.raises(InputError, match=message):
        build_graph(*arguments)


@pytest.mark.parametrize("source", [[1], [1, -1], [1.5, 0], [MAX_TERMINAL + 1, 0]])
def test_refuses_bad_terminals(source):
    with pytest.raises(InputError, match="source must"):
        max_flow(build_graph(2, [(0, 1)], [1]), source, [0, 0])

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dualjit.errors import InputError
from dualjit.kernels.expansion import FORBIDDEN, alpha_expansion, potts_energy
from dualjit.kernels.graph import MAX_WEIGHT, build_graph
from dualjit.kernels.maxflow import max_flow


@st.composite
def problems(draw, nodes, labels):
    """(edges, weights, costs, an allowed start), with ties, loops and negative costs."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    nodes, labels = draw(nodes), draw(labels)
    first = rng.integers(nodes, size=nodes * draw(st.integers(0, 4)))
    edges = np.column_stack([first, (first + rng.integers(8, size=len(first))) % nodes])
    weights = rng.integers(draw(st.sampled_from([2, 6, 30])), size=len(edges))
    costs = rng.integers(-3, draw(st.sampled_from([1, 20, 100])), (labels, nodes))
    start = rng.integers(labels, size=nodes)
    barred = rng.random(costs.shape) < draw(st.sampled_from([0, 0.3, 0.8]))
    barred[start, np.arange(nodes)] = False
    return edges, weights, np.where(barred, FORBIDDEN, costs), start


def energies(edges, weights, costs, labellings):
    unary = costs[labellings, np.arange(costs.shape[1])].sum(axis=-1)
    return unary + (labellings[..., edges[:, 0]] != labellings[..., edges[:, 1]]) @ weights


def solve(edges, weights, costs, start=None):
    return alpha_expansion(build_graph(costs.shape[1], edges, weights), costs, start=start)


def best_expansion(edges, weights, costs, labels, alpha):
    """By one cut of the whole graph, in the construction of Kolmogorov and Zabih."""
    first, second = labels[edges.T]
    neither, only_first = weights * (first != second), weights * (second != alpha)
    only_second = weights * (first != alpha)
    increase = costs[alpha] - costs[labels, np.arange(len(labels))]
    np.add.at(increase, edges[:, 0], only_first - neither)
    np.add.at(increase, edges[:, 1], -only_first)
    graph = build_graph(len(labels), edges, only_first + only_second - neither, 0 * weights)
    keeps = max_flow(graph, increase.clip(0), (-increase).clip(0)).source_side
    return np.where(keeps, labels, alpha)


@settings(max_examples=300)
@given(problems(st.integers(1, 9), st.integers(1, 5)), st.booleans())
def test_no_enumerated_expansion_improves_the_result(problem, warm):
    *model, start = problem
    labels, energy = solve(*model, start if warm else None)
    assert energy == energies(*model, labels)
    assert energy <= energies(*model, start if warm else model[2].argmin(axis=0))
    moves = np.array(list(itertools.product([False, True], repeat=len(labels))))
    for alpha in range(len(model[2])):
        assert energies(*model, np.where(moves, alpha, labels)).min() == energy


@settings(max_examples=200)
@given(problems(st.integers(20, 400), st.integers(2, 8)), st.booleans())
def test_no_cut_of_the_whole_graph_improves_a_large_result(problem, warm):
    *model, start = problem
    labels, energy = solve(*model, start if warm else None)
    for alpha in range(len(model[2])):
        assert energies(*model, best_expansion(*model, labels, alpha)) == energy


@given(problems(st.integers(1, 10), st.just(2)))
def test_two_labels_reach_the_global_minimum(problem):
    *model, start = problem
    everything = np.array(list(itertools.product([0, 1], repeat=len(start))))
    assert solve(*model, start).energy == energies(*model, everything).min()


@given(problems(st.integers(1, 100), st.integers(1, 6)))
def test_a_result_is_a_fixed_point(problem):
    labels = solve(*problem).labels
    assert np.array_equal(solve(*problem[:3], labels).labels, labels)


@given(problems(st.integers(1, 50), st.integers(1, 6)))
def test_potts_energy(problem):
    edges, weights, costs, start = problem
    graph = build_graph(len(start), edges, weights)
    assert potts_energy(graph, costs, start) == energies(*problem)


@pytest.mark.parametrize("start", [None, [0, 0], [1, 1], [1, 0]])
def test_no_weight_or_start_gives_a_node_a_forbidden_label(start):
    graph = build_graph(2, [(0, 1)] * 4, [MAX_WEIGHT] * 4)
    labels, energy = alpha_expansion(graph, [[0, FORBIDDEN], [FORBIDDEN, 0]], start=start)
    assert (labels.tolist(), energy) == ([0, 1], 4 * MAX_WEIGHT)


def test_leaves_its_arguments_alone():
    graph = build_graph(2, [(0, 1)], [5])
    costs, start = np.array([[0, 1], [9, 0]], np.int32), np.ones(2, np.int32)
    before = [np.copy(array) for array in (*graph, costs, start)]
    assert alpha_expansion(graph, costs, start=start).labels.tolist() == [0, 0]
    assert all(map(np.array_equal, before, (*graph, costs, start)))


def test_a_graph_without_nodes():
    labels, energy = alpha_expansion(build_graph(0, [], []), np.zeros((3, 0), np.int32))
    assert (labels.shape, energy) == ((0,), 0)


@pytest.mark.parametrize(
    ("reverse", "costs", "start", "message"),
    [
        ([2], [[0, 0]], None, "one weight per edge"),
        (None, [0, 0], None, "costs must have shape"),
        (None, [[0, 0, 0]], None, "costs must have shape"),
        (None, np.zeros((0, 2), int), None, "costs must have shape"),
        (None, [[0.5, 0]], None, "costs must be int32"),
        (None, [[2**31, 0]], None, "costs must lie"),
        (None, [[0, FORBIDDEN]], None, "every label of node 1"),
        (None, [[0, FORBIDDEN]], [0, 0], "every label of node 1"),
        (None, [[0, 0]], [0, 1], "start must lie"),
    ],
)
def test_refuses_bad_input(reverse, costs, start, message):
    with pytest.raises(InputError, match=message):
        alpha_expansion(build_graph(2, [(0, 1)], [1], reverse), costs, start=start)

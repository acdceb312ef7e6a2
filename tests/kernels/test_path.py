from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dualjit import InputError
from dualjit.kernels import shortest_path

# Quarters add up exactly in float32.
COSTS = st.sampled_from([np.inf, *np.arange(-2, 2, 0.25)])


@given(st.integers(1, 4), st.integers(1, 4), st.data())
def test_no_path_is_cheaper(steps, width, data):
    nodes, moves, (start, end) = (
        data.draw(arrays(np.float32, shape, elements=COSTS, fill=st.nothing()))
        for shape in ((steps, width), (steps - 1, width, width), (2, width))
    )

    def cost(path):
        along = sum(moves[step, a, b] for step, (a, b) in enumerate(pairwise(path)))
        return start[path[0]] + nodes[range(steps), path].sum() + along + end[path[-1]]

    given_nodes = nodes.copy()
    found = shortest_path(nodes, moves, start_costs=start, end_costs=end)
    assert found.cost == cost(found.nodes) == min(map(cost, product(range(width), repeat=steps)))
    assert np.array_equal(nodes, given_nodes)


def test_follows_the_only_open_way_through_a_wide_trellis():
    rng = np.random.default_rng(0)
    way = rng.integers(0, 67, 10)
    moves = np.full((9, 67, 67), np.inf)
    moves[range(9), way[:-1], way[1:]] = 2
    found = shortest_path(np.ones((10, 67)), moves)
    assert found.nodes.tolist() == way.tolist()
    assert found.cost == 28


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
@pytest.mark.parametrize("step", [0, 1])
def test_refuses_costs_without_an_order(bad, step):
    nodes, moves = np.zeros((2, 40)), np.zeros((1, 40, 40))
    nodes[step, 7] = bad
    with pytest.raises(InputError, match="NaN or -inf"):
        shortest_path(nodes, moves)
    moves[0, step, 7] = bad
    with pytest.raises(InputError, match="NaN or -inf"):
        shortest_path(np.zeros((2, 40)), moves)


def test_refuses_wrong_shapes():
    with pytest.raises(InputError, match=r"transition_costs must have shape \(2, 4, 4\)"):
        shortest_path(np.zeros((3, 4)), np.zeros((3, 4, 4)))
    with pytest.raises(InputError, match="needs a step and a node"):
        shortest_path(np.zeros((1, 0)), np.zeros((0, 0, 0)))

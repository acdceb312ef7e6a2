"""Section 4 on instances small enough to enumerate, and the two repairs of the paper's Fig. 1."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualjit import boxes
from dualjit.joint.coupling import BEHIND, FARTHEST, Coupling
from dualjit.joint.dual import Problem, minimise
from dualjit.joint.shape import Shape
from dualjit.joint.spatial import crowded
from dualjit.kernels import build_graph
from dualjit.segmentation.crf import UNIT, Crf
from dualjit.tracking.network import Network

rngs = st.integers(0, 2**32).map(np.random.default_rng)
BOX = np.array([0.0, 0, 10, 10])


def shifted(xs):
    return BOX + np.asarray(xs)[..., None] * (1, 0, 1, 0)


def problem_of(xs, node_costs, points, crf, *, transitions=0, scale=10.0, hidden=False):
    """Round targets, nearest first, with candidates at `xs` (targets, T, K).

    Each has all of a frame's superpixels, `points` (T, N, 3), in its window.
    """
    (targets, frames, count), shape = np.shape(xs), Shape.ellipse(0)
    owners, times = np.indices((targets, frames)).reshape(2, -1)
    moves = np.zeros((len(times) - 1, count, count), np.float32) + np.float32(transitions)
    moves[times[1:] == 0] = 0
    candidates = shifted(xs).reshape(-1, count, 4)
    network = Network(candidates, np.array(node_costs, np.float32).reshape(-1, count), moves)
    nodes = np.arange(frames * points.shape[1], dtype=np.uint32)
    depths = np.array([FARTHEST, *range(targets)], np.int16)
    coupling = Coupling(
        1 + owners,
        depths[1 + owners],
        np.column_stack([times, times + 1]) * points.shape[1],
        (candidates + 10 * shape.margins).astype(np.float32),
        np.zeros_like(owners),
        shape.penalties[None],
        nodes,
        np.array(points.reshape(-1, 3).T, np.float32, order="C"),
        depths[:, None].repeat(len(nodes), axis=1),
    )
    scales, exempt = np.full(len(times), scale), np.full(len(times), hidden)
    return Problem(network, crf, coupling, scales, times, exempt)


def random_problem(rng, targets, frames=2, count=3, superpixels=3):
    """Its targets are exempt from Eq. 12, which is no part of Eq. 6."""
    points = rng.uniform((1, 0, 2), (4, 20, 8), (frames, superpixels, 3))
    nodes = frames * superpixels
    chain = np.column_stack([np.arange(nodes - 1), np.arange(1, nodes)])
    graph = build_graph(nodes, chain, rng.integers(2 * UNIT, size=nodes - 1))
    chances = rng.dirichlet(np.full(1 + targets, 0.5), nodes).T
    costs = -np.log(chances + 0.01) * points[..., 0].ravel() * UNIT
    return problem_of(
        rng.uniform(0, 10, (targets, frames, count)),
        rng.uniform(-0.5, 0, (targets, frames, count)),
        points,
        Crf(graph, np.ascontiguousarray(costs, np.int32)),
        transitions=rng.uniform(0, 0.1, (targets * frames - 1, count, count)),
        hidden=True,
    )


def equation_7(coupling, row, candidate, labels):
    total, penalties = 0.0, coupling.penalties[0]
    extent, inner = coupling.extents[row, candidate], np.array(penalties.shape[:0:-1]) - 2
    for term in range(*coupling.spans[row]):
        (area, *point), owner = coupling.places[:, term], labels[coupling.nodes[term]]
        place = np.floor((point - extent[:2]) / boxes.size(extent) * inner).astype(int)
        x, y = place.clip(-1, inner) + 1
        theta, phi = penalties[:, y, x]
        if owner == coupling.labels[row]:
            total += area * phi
        else:
            total += area * theta * (BEHIND if 0 < owner < coupling.labels[row] else 1)
    return total


@given(rngs)
def test_box_costs_are_equation_7(rng):
    coupling = random_problem(rng, 2, superpixels=8).coupling
    labels = rng.integers(3, size=16, dtype=np.int32)
    expected = [[equation_7(coupling, row, k, labels) for k in range(3)] for row in range(4)]
    np.testing.assert_allclose(coupling.box_costs(labels), expected, rtol=1e-4)


@given(rngs)
def test_labels_and_boxes_pay_the_same_coupling(rng):
    coupling = random_problem(rng, 3, superpixels=8).coupling
    coupling.places[0] *= 1000  # so that the CRF's rounding does not show
    path, label_costs = rng.integers(3, size=6), np.zeros((4, 16), np.int32)
    coupling.add_label_costs(path, label_costs)
    gaps = [
        coupling.box_costs(labels)[range(6), path].sum()
        - label_costs[labels, range(16)].sum() / UNIT
        for labels in rng.integers(4, size=(5, 16), dtype=np.int32)
    ]
    assert np.ptp(gaps) < 2


@given(rngs)
def test_a_box_holds_pixels_if_a_point_of_its_label_is_inside(rng):
    coupling = random_problem(rng, 2, superpixels=8).coupling
    labels, path = rng.integers(0, 3, coupling.owner_depths.shape[1]), rng.integers(0, 3, 4)
    expected = [
        any(
            labels[coupling.nodes[term]] == coupling.labels[row]
            and (coupling.extents[row, box, :2] < coupling.places[1:, term]).all()
            and (coupling.extents[row, box, 2:] > coupling.places[1:, term]).all()
            for term in range(*coupling.spans[row])
        )
        for row, box in enumerate(path)
    ]
    assert coupling.holds_pixels(path, labels).tolist() == expected


def equation_6(problem, paths, labels):
    """For each of `paths`."""
    tracks = [problem.scales @ problem.network.costs_along(path) for path in paths]
    coupled = problem.coupling.box_costs(labels)[range(len(paths[0])), paths].sum(axis=1)
    return problem.crf.energy(labels) + coupled + tracks


def least_energy(problem):
    """Eq. 6 over all labellings and paths."""
    rows, count = problem.network.node_costs.shape
    paths = np.array(list(product(range(count), repeat=rows)))
    tracks = [problem.scales @ problem.network.costs_along(path) for path in paths]
    label_count, nodes = problem.crf.costs.shape
    return min(
        problem.crf.energy(labels)
        + (problem.coupling.box_costs(labels)[range(rows), paths].sum(axis=1) + tracks).min()
        for labels in np.array(list(product(range(label_count), repeat=nodes)), np.int32)
    )


@pytest.mark.parametrize(("targets", "superpixels"), [(1, 3), (2, 2)])
def test_dual_decomposition_mostly_finds_the_minimum_of_equation_6(targets, superpixels):
    exact, agreed = [], []
    for seed in range(100):
        problem = random_problem(np.random.default_rng(seed), targets, superpixels=superpixels)
        path, labels, report = minimise(problem, 1, 20)
        energy, least = equation_6(problem, [path], labels)[0], least_energy(problem)
        assert report.energy == pytest.approx(energy, abs=1e-3)
        assert least - 1e-3 <= report.energy <= report.first_energy
        assert report.iterations == len(report.disagreements) <= 20
        assert report.agreed == (report.disagreements[-1] == 0)
        exact.append(energy < least + 1e-3)
        agreed.append(report.agreed)
    assert np.mean(exact) > 0.4
    assert np.mean(agreed) > 0.9


POINTS = np.array([[(1.0, x + 0.5, y + 0.5) for x in range(40) for y in range(10)]])


def disc(x):
    return np.hypot(POINTS[0, :, 1] - x - 5, POINTS[0, :, 2] - 5) < 4.5


def crf_of(*confidences):
    """Unconnected points, with a confidence for each target against the background's 1."""
    chances = np.array([np.ones(POINTS.shape[1]), *confidences])
    costs = -np.log(chances / chances.sum(axis=0) + 0.001) * UNIT
    return Crf(build_graph(costs.shape[1], [(0, 1)], [0]), costs.astype(np.int32))


def test_the_mask_pulls_a_track_that_prefers_a_box_beside_its_target():
    crf = crf_of(np.where(disc(10), 500, 0.002))
    problem = problem_of([[[13, 10, 16]]], [-0.6, -0.5, -0.4], POINTS, crf, scale=250)
    assert problem.network.solve(0).tolist() == [0]
    solution = minimise(problem, 0.8, 20)
    assert solution.path.tolist() == [1]
    np.testing.assert_array_equal(solution.labels, disc(10))


def test_the_track_clears_a_mask_of_scenery_that_has_its_colours():
    crf = crf_of(np.where(disc(10) | disc(25), 10, 0.002))
    problem = problem_of([[[10, 13, 25]]], [-0.9, -0.5, -0.1], POINTS, crf, scale=250)
    np.testing.assert_array_equal(crf.solve(), disc(10) | disc(25))
    np.testing.assert_array_equal(minimise(problem, 0.8, 20).labels, disc(10))


def test_only_boxes_that_are_close_in_the_same_frame_are_crowded():
    placed = shifted([0, 0, 0, 0, 30, 0.5, 0.5, 0.5, 0])
    found = crowded(placed, np.array([5, 6, 7, 8, 6, 7, 8, 9, 20]))
    assert found.tolist() == [0, 0, 1, 1, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(("hidden", "expected"), [(False, 1), (True, 0)])
def test_a_track_is_pushed_off_its_neighbour_unless_it_is_hidden_there(hidden, expected):
    crf = crf_of(np.where(disc(10), 500, 0.002), np.where(disc(25), 2, 0.002))
    costs = [-1, 0, -0.51, -0.5]
    problem = problem_of([[[10, 25]]] * 2, costs, POINTS, crf, scale=1e4, hidden=hidden)
    assert minimise(problem, 0.8, 20).path.tolist() == [0, expected]

"""Section 3.1's solvers against slow, obvious ones."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, minimize

from dualjit import boxes
from dualjit.imaging.colours import BINS, COORDINATES
from dualjit.imaging.flow import STILL, Camera
from dualjit.tracking import network, portrait, svm
from dualjit.tracking.candidates import Lattice, Layout, correlate
from dualjit.tracking.smoothing import smooth

CELL = 3
rngs = st.integers(0, 2**32).map(np.random.default_rng)


@given(rngs)
def test_correlate_is_a_dot_product_at_every_position(rng):
    sizes, height, width, depth, rows, columns = rng.integers(1, 6, 6)
    cells = rng.normal(size=(height + rows - 1, width + columns - 1, depth)).astype(np.float32)
    templates = rng.normal(size=(sizes, height, width, depth)).astype(np.float32)
    expected = np.empty((sizes, rows, columns))
    for size, y, x in np.ndindex(expected.shape):
        expected[size, y, x] = (templates[size] * cells[y : y + height, x : x + width]).sum()
    np.testing.assert_allclose(correlate(cells, templates), expected, atol=1e-4)


def random_example(rng):
    lattice = Lattice(np.array([10.0, 10, 30, 40]), Layout(2, 2), 1, 2, CELL)
    shape = np.add(lattice.layout.template_shape, lattice.shape[1:]) - 1
    features = rng.random((*shape, 2), np.float32) * np.float32(10 ** rng.uniform(-1, 0.7))
    return svm.Example(lattice, features, *rng.integers(lattice.shape[1:]))


def all_constraints(example):
    """Eq. 1 asks that `differences @ weights >= losses - slack`."""
    lattice, features, *true = example
    places, candidates = list(np.ndindex(lattice.shape[1:])), lattice.positions()
    under = np.array([lattice.under(features, *place).ravel() for place in places], float)
    losses = [1 - boxes.iou(candidates[place], candidates[*true]) for place in places]
    return under[places.index(tuple(true))] - under, np.array(losses)


@settings(max_examples=25)
@given(rngs.map(random_example))
def test_cutting_planes_reach_the_minimum_of_equation_1(example):
    differences, losses = all_constraints(example)

    def objective(weights):
        return weights @ weights / 2 + svm.C * (losses - differences @ weights).max()

    generic = minimize(
        lambda x: (x[1:] @ x[1:] / 2 + svm.C * x[0], np.append(svm.C, x[1:])),
        np.append(1, np.zeros(differences.shape[1])),
        jac=True,
        constraints=LinearConstraint(np.column_stack([np.ones(len(losses)), differences]), losses),
        method="SLSQP",
    )
    assert generic.success
    excess = objective(svm.train(example).ravel()) - objective(generic.x[1:])
    assert -1e-4 <= excess <= svm.C * (svm.TOLERANCE + 1e-3)


@given(rngs)
def test_the_passive_aggressive_step_is_the_least_that_mends_the_worst_constraint(rng):
    example = random_example(rng)
    differences, losses = all_constraints(example)
    weights = svm.train(example)
    weights = weights + rng.normal(0, 10 ** rng.uniform(-3, 0), weights.shape).astype(np.float32)
    worst = (losses - differences @ weights.ravel()).argmax()
    changes = np.linspace(0, 2 * svm.MOST_STEP, 4001)[:, None] * differences[worst]
    hinges = np.maximum(losses[worst] - (weights.ravel() + changes) @ differences[worst], 0)
    best = changes[((changes**2).sum(axis=1) / 2 + svm.MOST_STEP * hinges).argmin()]
    change = svm.passive_aggressive(weights, example) - weights
    np.testing.assert_allclose(change.ravel(), best, atol=svm.MOST_STEP / 200)


def random_layer(rng, count):
    candidates = np.array([20, 20, 40, 60]) + rng.normal(0, 4, (count, 4))
    histograms = rng.dirichlet(np.ones(5), count).astype(np.float32)
    costs = rng.normal(0, 0.1, count)
    return network.Layer(candidates, costs, histograms, rng.normal(0, 2, 4), rng.uniform(0.5, 4))


def equation_2(layers, last_box, path):
    def move(box, layer, node, always):
        squared = (((layer.boxes[node] - box - layer.expected) / layer.deviation) ** 2).sum() / 2
        if squared >= network.REACH**2 and not always:
            return np.inf
        return network.SWERVE * min(squared, network.REACH**2)

    total = sum(layer.costs[node] for layer, node in zip(layers, path, strict=True))
    if last_box is not None:
        total += move(last_box, layers[0], path[0], path[0] == 0)
    for (before, m), (layer, n) in pairwise(zip(layers, path, strict=True)):
        shared = np.minimum(before.histograms[m], layer.histograms[n]).sum()
        total += network.COLOUR_CHANGE * (1 - shared) + move(before.boxes[m], layer, n, m == n == 0)
    return total


@given(rngs, st.lists(st.integers(1, 3), min_size=1, max_size=2), st.integers(1, 3))
def test_the_network_finds_each_targets_cheapest_path(rng, lengths, count):
    tracks = [
        (
            random_layer(rng, 1).boxes[0] if rng.random() < 0.5 else None,
            [random_layer(rng, count) for _ in range(length)],
        )
        for length in lengths
    ]
    extra = rng.normal(0, 0.1, (sum(lengths), count)).astype(np.float32)
    built, totals = network.build_network(tracks), {}
    for path in product(range(count), repeat=len(extra)):
        parts = zip(tracks, np.split(path, lengths[:-1]), strict=True)
        energy = sum(equation_2(layers, last_box, part) for (last_box, layers), part in parts)
        assert built.costs_along(np.array(path)).sum() == pytest.approx(energy, abs=1e-4)
        totals[path] = energy + extra[range(len(extra)), path].sum()
    assert np.isfinite(min(totals.values()))
    assert totals[tuple(built.solve(extra))] == pytest.approx(min(totals.values()), abs=1e-4)


@given(rngs)
def test_cell_colours_are_the_mean_levels(rng):
    codes = rng.integers(BINS, size=CELL * rng.integers(1, 5, 2), dtype=np.uint16)
    cells = COORDINATES[codes].reshape(len(codes) // CELL, CELL, -1, CELL, 3).mean(axis=(1, 3))
    spreads = portrait.LIGHT_SPREAD, portrait.CHROMA_SPREAD, portrait.CHROMA_SPREAD
    found = np.moveaxis(portrait.cell_colours(codes, CELL), 0, 2)
    np.testing.assert_allclose(found, cells / spreads, rtol=1e-5)


@given(rngs)
def test_a_portrait_is_compared_cell_by_cell_where_it_is_visible(rng):
    shape = rng.uniform(0.2, 1, rng.integers(2, 5, 2)).astype(np.float32)
    rows, columns = shape.shape
    first, colours = rng.normal(size=(2, 3, rows + 2, columns + 3)).astype(np.float32)
    visible, learned = rng.random(colours.shape[1:], np.float32), portrait.Portrait()
    learned.learn(first, np.ones_like(visible), shape, np.array([1.0, 1, columns + 1, rows + 1]), 1)
    reached, expected = learned.compare(colours, visible, shape, (1.0,))[:, 0]
    assert reached.shape == (3, 4)
    for y, x in np.ndindex(reached.shape):
        under = np.s_[..., y : y + rows, x : x + columns]
        similarity = 1 / (1 + ((colours[under] - first[:, 1:-1, 1:-2]) ** 2).sum(axis=0))
        weights = shape * visible[under] / shape.sum()
        usual = portrait.FIRST_SIMILARITY
        assert reached[y, x] == pytest.approx((weights * similarity).sum() / usual, abs=0.01)
        assert expected[y, x] == pytest.approx(weights.sum(), abs=0.01)


def test_a_portrait_learns_nothing_from_hidden_cells():
    shape, extent, learned = (
        np.ones((2, 2), np.float32),
        np.array([0.0, 0, 2, 2]),
        portrait.Portrait(),
    )
    colours = np.zeros((3, 2, 2), np.float32)
    learned.learn(colours, shape, shape, extent, 1)
    learned.learn(colours + 9, np.array([[1, 0], [1, 0]], np.float32), shape, extent, 0.5)
    assert (learned.cells[:3, :, 0] > 4).all()
    np.testing.assert_allclose(learned.cells[:3, :, 1], 0, atol=1e-3)


def straight_track(frames):
    return np.array([10.0, 20, 30, 70]) + np.arange(frames)[:, None] * (3, 1, 3, 1)


@given(rngs, st.integers(3, 30), st.floats(0.1, 5))
def test_the_smoother_solves_its_least_squares_problem(rng, frames, stiffness):
    track = straight_track(frames) + rng.normal(0, 2, (frames, 4))
    weights = rng.uniform(0.1, 1, frames)
    bends = stiffness**2 * np.diff(np.eye(frames), 2, axis=0)
    expected = np.linalg.solve(
        np.diag(weights) + bends.T @ bends, weights[:, None] * boxes.centre(track)
    )
    smoothed = smooth(track, weights, [STILL] * frames, stiffness)
    np.testing.assert_allclose(boxes.centre(smoothed), expected, atol=1e-6)
    sizes = boxes.size(track)
    assert (boxes.size(smoothed) == boxes.size(smoothed).clip(sizes.min(0), sizes.max(0))).all()


def test_the_smoother_bridges_unseen_frames_and_keeps_fixed_ones():
    true, weights = straight_track(20), np.ones(20)
    track = true.copy()
    track[8:12] += 15
    weights[8:12] = 0
    np.testing.assert_allclose(smooth(track, weights, [STILL] * 20, 2), true, atol=0.5)
    weights[9] = np.inf
    np.testing.assert_allclose(smooth(track, weights, [STILL] * 20, 2)[9], track[9], atol=0.01)


@given(rngs)
def test_the_smoother_leaves_the_cameras_jolts_in(rng):
    cameras = [Camera(rng.uniform(0.95, 1.05), *rng.normal(0, 5, 2)) for _ in range(12)]
    box = straight_track(1)[0]
    track = np.array([box := box * zoom + (x, y) * 2 for zoom, x, y in cameras])
    np.testing.assert_allclose(smooth(track, np.ones(12), cameras, 3), track, atol=1e-6)

"""Section 4 on instances small enough to enumerate, and the two repairs of the paper's Fig. 1."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualjit import boxes
from dualjit.joint.coupling import BEHIND, Coupling
from dualjit.joint.dual import Member, minimise
from dualjit.joint.shape import Shape
from dualjit.joint.spatial import crowded
from dualjit.kernels import build_graph
from dualjit.segmentation.crf import UNIT, Crf
from dualjit.tracking.network import Network

rngs = st.integers(0, 2**32).map(np.random.default_rng)
BOX = np.array([0.0, 0, 10, 10])


def shifted(xs):
    return BOX + np.asarray(xs)[..., None] * (1, 0, 1, 0)


def member_of(label, xs, node_costs, points, *, targets, transitions=0, scale=10.0, hidden=False):
    """A round target with candidates at `xs` (T, K), over superpixels `points` (T, N, 3)."""
    (frames, count), shape = np.shape(xs), Shape.ellipse(0)
    moves = np.zeros((frames - 1, count, count), np.float32) + np.float32(transitions)
    network = Network(shifted(xs), np.array(node_costs, np.float32), moves)
    coupling = Coupling(
        label,
        np.arange(frames + 1) * points.shape[1],
        np.arange(frames * points.shape[1]),
        points.reshape(-1, 3).astype(np.float32),
        shape.extent(network.boxes).astype(np.float32),
        np.array([shape.penalties] * frames),
        np.zeros((frames, 1 + targets), bool),
    )
    return Member(network, coupling, scale, 0, np.full(frames, hidden))


def random_instance(rng, targets, frames=2, count=3, superpixels=3):
    """Members that are exempt from Eq. 12, which is no part of Eq. 6, and their CRF."""
    points = rng.uniform((1, 0, 2), (4, 20, 8), (frames, superpixels, 3))
    members = [
        member_of(
            label,
            rng.uniform(0, 10, (frames, count)),
            rng.uniform(-0.5, 0, (frames, count)),
            points,
            targets=targets,
            transitions=rng.uniform(0, 0.1, (frames - 1, count, count)),
            hidden=True,
        )
        for label in range(1, 1 + targets)
    ]
    for nearer, member in enumerate(members):
        member.coupling.in_front[:, 1 : 1 + nearer] = True
    nodes = frames * superpixels
    chain = np.column_stack([np.arange(nodes - 1), np.arange(1, nodes)])
    graph = build_graph(nodes, chain, rng.integers(2 * UNIT, size=nodes - 1))
    chances = rng.dirichlet(np.full(1 + targets, 0.5), nodes).T
    costs = -np.log(chances + 0.01) * points[..., 0].ravel() * UNIT
    return members, Crf(graph, np.ascontiguousarray(costs, np.int32))


def equation_7(coupling, frame, candidate, labels):
    total, penalties = 0.0, coupling.penalties[frame]
    extent, inner = coupling.extents[frame, candidate], np.array(penalties.shape[:0:-1]) - 2
    for term in range(*coupling.starts[frame : frame + 2]):
        (area, *point), owner = coupling.places[term], labels[coupling.nodes[term]]
        place = np.floor((point - extent[:2]) / boxes.size(extent) * inner).astype(int)
        column, row = place.clip(-1, inner) + 1
        theta, phi = penalties[:, row, column]
        if owner == coupling.label:
            total += area * phi
        else:
            total += area * theta * (BEHIND if coupling.in_front[frame, owner] else 1)
    return total


@given(rngs)
def test_box_costs_are_equation_7(rng):
    coupling = random_instance(rng, 2, superpixels=8)[0][1].coupling
    labels = rng.integers(3, size=16)
    expected = [[equation_7(coupling, t, k, labels) for k in range(3)] for t in range(2)]
    np.testing.assert_allclose(coupling.box_costs(labels), expected, rtol=1e-4)


@given(rngs)
def test_labels_and_boxes_pay_the_same_coupling(rng):
    coupling = random_instance(rng, 3, superpixels=8)[0][1].coupling
    path, label_costs = rng.integers(3, size=2), np.zeros((4, 16), np.float32)
    coupling.add_label_costs(path, label_costs)
    gaps = [
        coupling.box_costs(labels)[range(2), path].sum() - label_costs[labels, range(16)].sum()
        for labels in rng.integers(4, size=(5, 16))
    ]
    assert np.ptp(gaps) < 1e-3


def track_energy(member, path, box_costs):
    return member.scale * member.network.energy(path) + box_costs[range(len(path)), path].sum()


def least_energy(members, crf):
    """Eq. 6 over all labellings and paths. Given the labels, each target's path is its own."""
    frames, count = members[0].network.node_costs.shape
    paths = np.array(list(product(range(count), repeat=frames)))
    labellings = np.array(list(product(range(len(crf.costs)), repeat=crf.costs.shape[1])))
    totals = np.array([crf.energy(labels) for labels in labellings])
    for member in members:
        tracks = [member.scale * member.network.energy(path) for path in paths]
        coupled = np.array([member.coupling.box_costs(labels) for labels in labellings])
        totals += (tracks + coupled[:, range(frames), paths].sum(axis=2)).min(axis=1)
    return totals.min()


@pytest.mark.parametrize(("targets", "superpixels"), [(1, 3), (2, 2)])
def test_dual_decomposition_mostly_finds_the_minimum_of_equation_6(targets, superpixels):
    exact, agreed = [], []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        members, crf = random_instance(rng, targets, superpixels=superpixels)
        paths, labels, report = minimise(members, crf, 1, 20)
        energy = crf.energy(labels) + sum(
            track_energy(member, path, member.coupling.box_costs(labels))
            for member, path in zip(members, paths, strict=True)
        )
        least = least_energy(members, crf)
        assert report.energy == pytest.approx(energy, abs=1e-3)
        assert least - 1e-3 <= report.energy <= report.first_energy
        assert report.iterations == len(report.disagreements) <= 20
        assert report.agreed == (report.disagreements[-1] == 0)
        exact.append(energy < least + 1e-3)
        agreed.append(report.agreed)
    assert np.mean(exact) > 0.5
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
    member = member_of(1, [[13, 10, 16]], [[-0.6, -0.5, -0.4]], POINTS, targets=1, scale=250)
    assert member.network.solve(0).tolist() == [0]
    solution = minimise([member], crf_of(np.where(disc(10), 500, 0.002)), 0.8, 20)
    assert solution.paths[0].tolist() == [1]
    np.testing.assert_array_equal(solution.labels, disc(10))


def test_the_track_clears_a_mask_of_scenery_that_has_its_colours():
    member = member_of(1, [[10, 13, 25]], [[-0.9, -0.5, -0.1]], POINTS, targets=1, scale=250)
    crf = crf_of(np.where(disc(10) | disc(25), 10, 0.002))
    np.testing.assert_array_equal(crf.solve(), disc(10) | disc(25))
    np.testing.assert_array_equal(minimise([member], crf, 0.8, 20).labels, disc(10))


def test_only_boxes_that_are_close_in_the_same_frame_are_crowded():
    tracks = [shifted([0, 0, 0, 0]), shifted([30, 0.5, 0.5, 0.5]), shifted([0])]
    found = crowded(tracks, [5, 6, 20])
    assert [frames.tolist() for frames in found] == [[0, 0, 1, 1], [0, 1, 1, 0], [0]]


@pytest.mark.parametrize(("hidden", "expected"), [(False, 1), (True, 0)])
def test_a_track_is_pushed_off_its_neighbour_unless_it_is_hidden_there(hidden, expected):
    first = member_of(1, [[10, 25]], [[-1, 0]], POINTS, targets=2, scale=1e4)
    second = member_of(2, [[10, 25]], [[-0.51, -0.5]], POINTS, targets=2, scale=1e4, hidden=hidden)
    second.coupling.in_front[:, 1] = True
    crf = crf_of(np.where(disc(10), 500, 0.002), np.where(disc(25), 2, 0.002))
    paths = minimise([first, second], crf, 0.8, 20).paths
    assert [path.tolist() for path in paths] == [[0], [expected]]

"""Windows, the background's median and Section 3.2's graph against plain loops."""

from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from dualjit import Mask
from dualjit.imaging.colours import BINS, COORDINATES, channels, pack, to_lab
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import prepare_frame
from dualjit.imaging.grid import Grid, interpolate, resample
from dualjit.kernels import slic
from dualjit.segmentation import mosaic as mosaics
from dualjit.segmentation.background import Background
from dualjit.segmentation.boundaries import OWN_SAY, refine
from dualjit.segmentation.colour_model import BANDS, TargetColours
from dualjit.segmentation.confidence import likelihoods, pool, shares
from dualjit.segmentation.crf import pane_labels
from dualjit.segmentation.graph import STRIDE, similarity, spatial_edges, temporal_edges
from dualjit.segmentation.masks import to_masks
from dualjit.segmentation.mosaic import FLOW, LAB, build_mosaic
from dualjit.segmentation.pieces import build_piece
from dualjit.segmentation.tiles import Guest, Tile, plan_tiles
from dualjit.workers import Workers

rngs = st.integers(0, 2**32).map(np.random.default_rng)
SHAPE = (24, 32)


def random_grid(rng):
    corner, steps = rng.uniform(-6, 6, 2), rng.uniform(0.4, 2, 2)
    return Grid(*corner.tolist(), *steps.tolist(), *rng.integers(1, 20, 2).tolist())


def middle(grid, row, column):
    return np.array([grid.left + (column + 0.5) * grid.dx, grid.top + (row + 0.5) * grid.dy])


def sample_at(grid, point):
    """The row and column that hold `point`, or None."""
    column, row = np.floor((point - (grid.left, grid.top)) / (grid.dx, grid.dy)).astype(int)
    return (row, column) if 0 <= row < grid.rows and 0 <= column < grid.columns else None


@given(rngs)
def test_resample_reads_the_pixel_under_each_sample(rng):
    source, window = random_grid(rng), random_grid(rng)
    image = rng.integers(1, 100, size=source.shape, dtype=np.uint32)
    expected = np.zeros(window.shape)
    for sample in np.ndindex(window.shape):
        if place := sample_at(source, middle(window, *sample)):
            expected[sample] = image[place]
    np.testing.assert_array_equal(resample(image, source, window), expected)


@given(rngs)
def test_interpolate_is_bilinear_and_holds_the_border(rng):
    source, window = random_grid(rng), random_grid(rng)
    image = rng.integers(0, 256, size=source.shape, dtype=np.uint8)
    points = np.array([middle(window, *sample) for sample in np.ndindex(window.shape)])
    places = (points - (source.left, source.top)) / (source.dx, source.dy) - 0.5
    expected = map_coordinates(image, places.T[::-1], float, order=1, mode="nearest")
    np.testing.assert_allclose(interpolate(image, source, window).ravel(), expected, atol=2.5)


def test_lab_is_within_a_level_of_the_exact_formula():
    levels = np.arange(0, 256, 3, dtype=np.uint8)
    rgb = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    exact = cv2.cvtColor(rgb / np.float32(255), cv2.COLOR_RGB2Lab) * (2.55, 1, 1) + (0, 128, 128)
    assert abs(channels(to_lab(pack(rgb)))[..., :3] - exact).max() < 1
    assert to_lab(np.zeros(1, np.uint32)).tolist() == [0]


def colours_of(background):
    return channels(background.pixels)[..., :3]


@pytest.mark.parametrize("count", [1, 2, 3, 24, 25])
def test_the_background_is_the_median_of_its_views(count):
    rng = np.random.default_rng(count)
    images = rng.integers(-6, 7, (count, 9, 13, 3)) + np.array([90, 140, 120])
    views = [pack(image.astype(np.uint8)) for image in images]
    expected = np.sort(channels(np.array([to_lab(view) for view in views]))[..., :3], axis=0)[
        count // 2
    ]
    np.testing.assert_array_equal(colours_of(Background.from_views(views, Workers(1))), expected)


@pytest.mark.parametrize("count", [25, 600])
def test_passers_by_leave_no_ghost_in_the_background(count):
    empty = cv2.resize(np.random.default_rng(0).integers(99, 200, (3, 3, 3), np.uint8), (40, 20))
    images = np.array([empty] * count)
    for frame, image in enumerate(images):
        image[5:15, 8 * (frame % 5) :][:, :8] = 20
    background = Background.from_views([pack(image) for image in images], Workers(1))
    np.testing.assert_array_equal(colours_of(background), channels(to_lab(pack(empty)))[..., :3])


def test_a_pixel_takes_a_new_colour_only_after_it_has_lasted_outside_the_targets():
    before, after = (np.full((*SHAPE, 3), value, np.uint8) for value in (60, 200))
    background = Background.from_views([pack(before)] * 5, Workers(1))
    frame = prepare_frame(0, after, 0, None)
    old, new = colours_of(background)[0, 0].copy(), channels(to_lab(frame.rgb))[0, 0, :3]
    for expected in [old] * 4 + [new]:
        background.learn_pixels(frame, np.array([[0.0, 0, 8, 8]]), 0.5)
        np.testing.assert_array_equal(colours_of(background)[[3, 20], [3, 20]], [old, expected])


@settings(max_examples=10)
@given(rngs)
def test_each_band_of_a_colour_table_is_a_distribution_with_its_own_colours(rng):
    middles, colours = rng.integers(8, 24, (BANDS, 1, 3)), TargetColours()
    codes = (middles + rng.integers(-2, 3, (BANDS, 100, 3))) @ (1024, 32, 1)
    colours.observe(codes.ravel(), np.arange(BANDS).repeat(100), 1.0, anchor=True)
    colours.fit()
    mass = colours.table - colours.table.min(axis=0)
    np.testing.assert_allclose(mass.sum(axis=0), 0.95, atol=0.03)
    means = mass.T @ COORDINATES / mass.sum(axis=0)[:, None]
    np.testing.assert_allclose(means, middles[:, 0], atol=3)


def random_frame(rng):
    image = cv2.resize(rng.integers(0, 256, (4, 4, 3), np.uint8), SHAPE[::-1])
    frame = prepare_frame(0, image, 0, None)
    frame.flow = (rng.normal(0, 2, 2) + rng.normal(0, 1, (3, 4, 2))).astype(np.float32)
    return frame


COLOURS = np.random.default_rng(0).uniform(1e-5, 1e-3, (BINS, BANDS)).astype(np.float32)


def two_tiles(rng):
    """A mosaic of one target in two frames, and each tile's superpixels."""
    first, second = random_frame(rng), random_frame(rng)
    second.number = 1
    tiles = [
        Tile(frame, following, STILL, grid, [Guest(0, tuple(grid.box), tuple(grid.box), COLOURS)])
        for frame, following in ((first, second), (second, None))
        for grid in [random_grid(rng)]
    ]
    mosaic = build_mosaic(tiles, Background.unknown(SHAPE))
    return mosaic, [mosaic.index[samples_of(mosaic, pane)] for pane in (0, 1)]


def samples_of(mosaic, pane):
    first, stride, rows, columns, _ = mosaic.panes.layout[pane]
    return first + stride * np.arange(rows)[:, None] + np.arange(columns)


def values_of(mosaic, pane, values):
    _, _, rows, columns, start = mosaic.panes.layout[pane]
    return values[start : start + rows * columns].reshape(rows, columns)


def crowd(rng, count=4):
    """A mosaic of one frame whose targets' windows may overlap."""
    corners = rng.integers(0, (24, 16), (count, 2))
    windows = np.hstack([corners, corners + rng.integers(1, 9, (count, 2))]).astype(float)
    guests = [Guest(n, tuple(box), tuple(box), COLOURS) for n, box in enumerate(windows.tolist())]
    tiles = plan_tiles(random_frame(rng), None, STILL, guests)
    return build_mosaic(tiles, Background.unknown(SHAPE))


@settings(max_examples=25)
@given(rngs)
def test_each_tile_is_cut_as_it_would_be_alone(rng):
    mosaic, indices = two_tiles(rng)
    count = 0
    for tile, index in zip(mosaic.tiles, indices, strict=True):
        lab = channels(tile.frame.lab(tile.grid))[..., :3]
        if max(lab.shape[:2]) >= mosaics.SUPERPIXEL_STEP:
            alone = slic(lab, mosaics.SUPERPIXEL_STEP, compactness=mosaics.COMPACTNESS)
            np.testing.assert_array_equal(index, alone.labels + count)
        count = index.max() + 1
    assert len(mosaic.superpixels) == count


@settings(max_examples=25)
@given(rngs)
def test_spatial_edges_join_superpixels_that_share_a_border_once(rng):
    mosaic, indices = two_tiles(rng)
    expected = {
        (min(pair), max(pair))
        for index in (*indices, *(index.T for index in indices))
        for pair in zip(index[:-1].flat, index[1:].flat, strict=True)
        if pair[0] != pair[1]
    }
    assert sorted(map(tuple, spatial_edges(mosaic))) == sorted(expected)


@settings(max_examples=25)
@given(rngs)
def test_temporal_edges_need_a_third_of_the_pixels(rng):
    mosaic, (index, later_index) = two_tiles(rng)
    (tile, later), arrivals = mosaic.tiles, Counter()
    for sample, superpixel in np.ndenumerate(index):
        point = middle(tile.grid, *sample)
        if place := sample_at(later.frame.flow_grid, point):
            point += later.frame.flow[place]
        if (place := sample_at(later.grid, point)) and not np.mod(sample, STRIDE).any():
            arrivals[superpixel, later_index[place]] += STRIDE**2
    expected = [pair for pair, n in arrivals.items() if 3 * n >= (index == pair[0]).sum()]
    assert sorted(map(tuple, temporal_edges(mosaic, mosaic))) == sorted(expected)
    before = Workers(1).submit(build_piece, [tile], Background.unknown(SHAPE), None)
    across = build_piece([later], Background.unknown(SHAPE), before).edges[-1]
    assert sorted(map(tuple, across.pairs)) == sorted(expected)


@settings(max_examples=25)
@given(rngs)
def test_confidences_are_shares_and_terms_their_means(rng):
    mosaic = crowd(rng)
    values = likelihoods(mosaic)
    confidence, panes = shares(mosaic, values), range(len(mosaic.panes.layout))
    totals, terms = np.zeros(len(mosaic.index)), pool(mosaic, confidence)
    for pane in panes:
        totals[samples_of(mosaic, pane)] += values_of(mosaic, pane, values)
    for pane in panes:
        samples, own = samples_of(mosaic, pane), values_of(mosaic, pane, confidence)
        np.testing.assert_allclose(own, values_of(mosaic, pane, values) / totals[samples], 1e-4)
        nodes, mine = mosaic.index[samples], terms.of_panes(np.array(panes)) == pane
        means = {n: own[nodes == n].sum() / (mosaic.index == n).sum() for n in np.unique(nodes)}
        found = dict(zip(terms.nodes[mine].tolist(), terms.confidence[mine], strict=True))
        assert found == pytest.approx(means, rel=1e-4)


@settings(max_examples=25)
@given(rngs)
def test_targets_that_touch_one_superpixel_have_different_labels(rng):
    mosaic = crowd(rng)
    terms = pool(mosaic, shares(mosaic, likelihoods(mosaic)))
    pairs = list(zip(terms.of_panes(pane_labels([mosaic])[0]), terms.nodes, strict=True))
    assert len(set(pairs)) == len(pairs)


def random_owners(rng, mosaic):
    labels, owners = pane_labels([mosaic])[0], np.zeros(len(mosaic.index), np.int32)
    for pane, label in enumerate(labels):
        samples = samples_of(mosaic, pane)
        owners[samples[rng.random(samples.shape) < 0.7]] = label
    return owners, labels


@settings(max_examples=25)
@given(rngs)
def test_each_sample_goes_to_the_label_with_the_best_vote(rng):
    mosaic = crowd(rng)
    (owners, labels), confidence = random_owners(rng, mosaic), rng.random(mosaic.panes.size, "f")
    scores = np.zeros((labels.max() + 1, len(owners)))
    for pane, label in enumerate(labels):
        samples = samples_of(mosaic, pane)
        own = (owners[samples] == label).astype(float)
        votes = cv2.blur(own, (5, 5), borderType=cv2.BORDER_REPLICATE)
        said = votes + OWN_SAY * values_of(mosaic, pane, confidence)
        scores[label, samples] = said * (votes > 1e-6)
    refined = refine(mosaic, owners, labels, confidence)
    np.testing.assert_allclose(scores[refined, range(len(owners))], scores.max(axis=0), atol=1e-5)


@settings(max_examples=25)
@given(rngs, st.floats(1, 4))
def test_masks_are_interpolated_samples_and_never_overlap(rng, zoom):
    mosaic, shape = crowd(rng), (int(SHAPE[0] * zoom), int(SHAPE[1] * zoom))
    (owners, labels), (layout, places, _) = random_owners(rng, mosaic), mosaic.panes
    covered, (y, x) = np.zeros(shape, int), np.indices(shape) + 0.5
    for pane, mask in enumerate(to_masks(owners, layout, places * zoom, labels, shape)):
        left, top, dx, dy = places[pane] * zoom
        own = np.pad(owners[samples_of(mosaic, pane)] == labels[pane], 1).astype(float)
        votes = map_coordinates(own, [(y - top) / dy + 0.5, (x - left) / dx + 0.5], order=1)
        found = np.zeros(shape, bool)
        if mask is not None:
            found[mask.region] = mask.pixels
            np.testing.assert_array_equal(Mask.tight(found).box, mask.box)
        assert found[votes > 0.502].all()
        assert not found[votes < 0.5].any()
        covered += found
    assert covered.max() <= 1


def equation_5(colours, flows):
    """The strength of an edge between superpixels of two 8-bit Lab `colours` and two `flows`."""
    frame = random_frame(np.random.default_rng(0))
    mosaic = build_mosaic([Tile(frame, None, STILL, frame.grid, [])], Background.unknown(SHAPE))
    mosaic.superpixels[:2, LAB], mosaic.superpixels[:2, FLOW] = colours, flows
    return similarity(mosaic, mosaic, np.array([[0, 1]], np.int32))[0]


@given(rngs)
def test_edges_weaken_with_the_colours_distance_and_the_flows_angle(rng):
    colours, angles = rng.uniform(100, 120, (2, 3)), rng.uniform(0, 7, 2)
    flows = rng.uniform(20, 50, (2, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    distance = np.linalg.norm((colours[0] - colours[1]) * (100 / 255, 1, 1))
    expected = (1 + np.cos(angles[0] - angles[1])) / 2 / (1 + distance)
    assert equation_5(colours, flows) == pytest.approx(expected, abs=1e-3)


def test_still_superpixels_move_alike():
    assert equation_5(128, 0) == pytest.approx(1)
    assert equation_5(128, [(0, 0), (30, 0)]) == pytest.approx(0.5, abs=0.05)

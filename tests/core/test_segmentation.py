"""Windows, the background's median and Section 3.2's graph against plain loops."""

from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dualjit.imaging.colours import channels, pack, to_lab
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import prepare_frame
from dualjit.imaging.grid import Grid, resample
from dualjit.segmentation.background import Background
from dualjit.segmentation.graph import similarity, spatial_edges, temporal_edges
from dualjit.segmentation.tiles import FLOW, LAB, build_tile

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
    image = rng.integers(100, size=source.shape, dtype=np.uint32)
    expected = np.full(window.shape, 777)
    for sample in np.ndindex(window.shape):
        if place := sample_at(source, middle(window, *sample)):
            expected[sample] = image[place]
    np.testing.assert_array_equal(resample(image, source, window, 777), expected)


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
    np.testing.assert_array_equal(colours_of(Background.from_views(views)), expected)


@pytest.mark.parametrize("count", [25, 600])
def test_passers_by_leave_no_ghost_in_the_background(count):
    empty = cv2.resize(np.random.default_rng(0).integers(99, 200, (3, 3, 3), np.uint8), (40, 20))
    images = np.array([empty] * count)
    for frame, image in enumerate(images):
        image[5:15, 8 * (frame % 5) :][:, :8] = 20
    background = Background.from_views([pack(image) for image in images])
    np.testing.assert_array_equal(colours_of(background), channels(to_lab(pack(empty)))[..., :3])


def random_frame(rng):
    image = cv2.resize(rng.integers(0, 256, (4, 4, 3), np.uint8), SHAPE[::-1])
    frame = prepare_frame(0, image, 0, None)
    frame.flow = (rng.normal(0, 2, 2) + rng.normal(0, 1, (3, 4, 2))).astype(np.float32)
    return frame


def tile_of(frame, grid, following=None):
    return build_tile(frame, Background.unknown(SHAPE).patch(frame, grid, STILL), [], following)


@settings(max_examples=25)
@given(rngs)
def test_spatial_edges_join_superpixels_that_share_a_border_once(rng):
    tile = tile_of(random_frame(rng), random_grid(rng))
    expected = {
        (min(pair), max(pair))
        for index in (tile.index, tile.index.T)
        for pair in zip(index[:-1].flat, index[1:].flat, strict=True)
        if pair[0] != pair[1]
    }
    assert sorted(map(tuple, np.sort(spatial_edges(tile)))) == sorted(expected)


@settings(max_examples=25)
@given(rngs)
def test_temporal_edges_need_a_third_of_the_pixels(rng):
    following, grid, later_grid = random_frame(rng), random_grid(rng), random_grid(rng)
    tile, later = tile_of(random_frame(rng), grid, following), tile_of(following, later_grid)
    arrivals = Counter()
    for sample, superpixel in np.ndenumerate(tile.index):
        point = middle(grid, *sample)
        if place := sample_at(following.flow_grid, point):
            point += following.flow[place]
        if place := sample_at(later_grid, point):
            arrivals[superpixel, later.index[place]] += 1
    expected = [pair for pair, n in arrivals.items() if 3 * n >= (tile.index == pair[0]).sum()]
    assert sorted(map(tuple, temporal_edges(tile, later))) == sorted(expected)


def equation_5(colours, flows):
    """The strength of an edge between superpixels of two 8-bit Lab `colours` and two `flows`."""
    tile = tile_of(random_frame(np.random.default_rng(0)), Grid(0.0, 0.0, 1.0, 1.0, *SHAPE))
    tile.superpixels[:2, LAB], tile.superpixels[:2, FLOW] = colours, flows
    return similarity(tile, tile, np.array([[0, 1]], np.int32))[0]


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

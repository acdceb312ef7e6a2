import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualjit import InputError
from dualjit.kernels import box_histograms, integral_histogram, intersections

SIDES, BINS, SEEDS = st.integers(0, 24), st.sampled_from([1, 5, 32, 256]), st.integers(0, 999)


@given(SIDES, SIDES, BINS, st.integers(1, 4), st.booleans(), SEEDS)
def test_boxes_hold_what_counting_finds(height, width, bins, cell, weighted, seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, bins, (height, width), np.uint8)
    weights = rng.integers(0, 5, codes.shape) / 4 if weighted else np.ones(codes.shape)
    integral = integral_histogram(codes, bins, cell=cell, weights=weights if weighted else None)
    rows, columns = height // cell, width // cell

    def count(left, top, right, bottom):
        inside = np.s_[top * cell : bottom * cell, left * cell : right * cell]
        return np.bincount(codes[inside].ravel(), weights[inside].ravel(), bins)

    assert integral.shape == (rows + 1, columns + 1, bins)
    assert np.array_equal(integral[-1, -1], count(0, 0, columns, rows))
    boxes = rng.integers(-3, max(rows, columns) + 3, (30, 4))
    for box, histogram in zip(boxes, box_histograms(integral, boxes), strict=True):
        counts = count(*box.clip(0, [columns, rows, columns, rows]))
        np.testing.assert_allclose(histogram, counts / (counts.sum() or 1), atol=1e-6)


@pytest.mark.parametrize("hole", [np.s_[200:260, 300:340], np.s_[20:290, 150:390]])
def test_rounding_does_not_fill_a_box_without_weight(hole):
    rng = np.random.default_rng(0)
    weights = rng.random((300, 400))
    weights[hole] = 0
    integral = integral_histogram(rng.integers(0, 4, (300, 400), np.uint8), 4, weights=weights)
    rows, columns = hole
    boxes = [(columns.start, rows.start, columns.stop, y) for y in range(rows.start, rows.stop)]
    assert not box_histograms(integral, boxes).any()


def test_one_pixel_is_found_at_the_far_corner_of_a_large_image():
    integral = integral_histogram(np.zeros((1080, 1920), np.uint8), 1)
    assert box_histograms(integral, [[1919, 1079, 1920, 1080]]).tolist() == [[1]]


@given(SIDES, SIDES, BINS, SEEDS)
def test_intersections_sum_the_minima(n, m, bins, seed):
    first, second = np.split(np.random.default_rng(seed).random((n + m, bins)), [n])
    expected = np.minimum(first[:, None], second).sum(axis=2)
    np.testing.assert_allclose(intersections(first, second), expected, rtol=1e-5)
    stacked = intersections([first, 2 * first], [second, 2 * second])
    np.testing.assert_allclose(stacked, [expected, 2 * expected], rtol=1e-5)


def test_refuses_what_would_be_misread():
    codes = np.full((4, 4), 8, np.uint8)
    with pytest.raises(InputError, match="below bins=8, but reach 8"):
        integral_histogram(codes, 8)
    with pytest.raises(InputError, match="weights must have shape"):
        integral_histogram(codes, 9, weights=np.ones((4, 3)))
    with pytest.raises(InputError, match="boxes must be int64, not float64"):
        box_histograms(integral_histogram(codes, 9), [[0, 0, 1.5, 2]])
    with pytest.raises(InputError, match=r"second must have shape \(M, 3\)"):
        intersections(np.ones((2, 3)), np.ones((2, 4)))

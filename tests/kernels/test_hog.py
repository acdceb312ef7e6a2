import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualjit import InputError
from dualjit.kernels import hog
from dualjit.kernels.hog import CLIP, NOISE_FLOOR


def slow_hog(image, cell, bins):
    padded = np.pad(image.astype(float), 1, "edge")
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    votes = np.zeros((rows, columns, bins))
    for y, x in np.ndindex(rows * cell, columns * cell):
        lower, share = divmod(np.arctan2(dy[y, x], dx[y, x]) / np.pi * bins, 1)
        for k, part in ((lower, 1 - share), (lower + 1, share)):
            votes[y // cell, x // cell, int(k) % bins] += part * np.hypot(dx[y, x], dy[y, x])
    energy = np.pad((votes**2).sum(axis=2), 1, "edge") + (cell * cell * NOISE_FLOOR) ** 2
    features = np.zeros_like(votes)
    for y, x, down, across in np.ndindex(rows, columns, 2, 2):
        block = energy[y + down : y + down + 2, x + across : x + across + 2].sum()
        features[y, x] += np.minimum(votes[y, x] / np.sqrt(block), CLIP) / 4
    return features


@given(st.integers(1, 8), st.integers(1, 12), st.sampled_from([2, 20, 256]), st.data())
def test_equals_the_definition(cell, bins, levels, data):
    shape = data.draw(st.tuples(st.integers(cell, 20), st.integers(cell, 45)))
    image = np.random.default_rng(shape).integers(0, levels, shape, np.uint8)
    np.testing.assert_allclose(
        hog(image, cell=cell, bins=bins), slow_hog(image, cell, bins), atol=2e-4
    )


@pytest.mark.parametrize(("dx", "dy", "expected"), [(1, 0, 0), (1, 1, 2), (0, 1, 4), (-1, 1, 6)])
def test_a_ramp_votes_for_its_direction(dx, dy, expected):
    y, x = np.mgrid[-6:6, -6:6]
    ramp = (128 + 10 * (dx * x + dy * y)).astype(np.uint8)
    for image in (ramp, 255 - ramp):
        np.testing.assert_allclose(
            hog(image, cell=4, bins=8)[1, 1], CLIP * np.eye(8)[expected], atol=1e-3
        )


def test_flat_regions_stay_near_zero():
    assert not hog(np.full((16, 16), 77, np.uint8)).any()
    noise = np.random.default_rng(0).normal(128, 1, (64, 64)).round().astype(np.uint8)
    assert hog(noise, cell=4).mean() < CLIP / 10


def test_an_image_smaller_than_a_cell_has_no_features():
    assert hog(np.zeros((3, 20), np.uint8)).shape == (0, 2, 9)


def test_views_and_read_only_images_give_the_same_features():
    view = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)[::-1, :, 1]
    frozen = view.copy()
    frozen.flags.writeable = False
    assert np.array_equal(hog(view), hog(view.copy()))
    assert np.array_equal(hog(frozen), hog(view.copy()))


def test_refuses_what_would_be_misread():
    with pytest.raises(InputError, match="must be uint8, not float64"):
        hog(np.zeros((8, 8)))
    with pytest.raises(InputError, match=r"shape \(H, W\), not \(8, 8, 3\)"):
        hog(np.zeros((8, 8, 3), np.uint8))
    with pytest.raises(InputError, match="cell must be an integer of at least 1, not 0"):
        hog(np.zeros((8, 8), np.uint8), cell=0)

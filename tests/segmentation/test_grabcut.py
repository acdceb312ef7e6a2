import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualjit.errors import InputError
from dualjit.segmentation.grabcut import grabcut


def figure(seed=0, scale=1):
    """A noisy two-coloured ellipse on stripes: (image, its mask, 0.5 in a box around it)."""
    y, x = np.mgrid[: 60 * scale, : 48 * scale] / scale
    truth = ((y - 30) / 20) ** 2 + ((x - 24) / 11) ** 2 < 1
    palette = np.array([(150, 110, 150), (110, 128, 128), (60, 160, 90), (180, 170, 160)])
    image = palette[np.where(truth, 2 + (y > 30), x // 6 % 2).astype(int)]
    image = image + np.random.default_rng(seed).normal(0, 6, image.shape)
    box = (abs(y - 30) < 24) & (abs(x - 24) < 16)
    return image.astype(np.uint8), truth, box * np.float32(0.5)


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1), (2, 4)])
def test_cuts_a_figure_out_of_its_box(seed, scale):
    image, truth, prior = figure(seed, scale)
    mask = grabcut(image, prior)
    assert mask.dtype == bool
    assert iou(mask, truth) > 0.99


@pytest.mark.parametrize(("inside", "outside"), [(0.3, 0), (0.6, 0.2)])
def test_any_prior_that_favours_the_box_seeds_the_models(inside, outside):
    image, truth, box = figure()
    assert iou(grabcut(image, np.where(box > 0, inside, outside)), truth) > 0.99


def test_a_small_dim_target_does_not_shrink_away():
    truth = np.pad(np.ones((20, 6), bool), 6)
    image = np.random.default_rng(0).normal(120, 6, (*truth.shape, 3)) + 20 * truth[..., None]
    prior = np.pad(np.full((22, 8), 0.5, np.float32), 5)
    assert iou(grabcut(image.astype(np.uint8), prior), truth) > 0.85


def test_certain_pixels_overrule_their_colours():
    image, truth, prior = figure()
    prior[30, 24], prior[8, 10] = 0, 1
    mask = grabcut(image, prior)
    assert mask[8, 10] and not mask[30, 24]
    assert iou(mask, truth) > 0.98


def test_on_constant_colour_the_prior_decides():
    prior = np.full((40, 120), 0.01, np.float32)
    prior[:, 60:] = 0.99
    assert np.array_equal(grabcut(np.full((40, 120, 3), 77, np.uint8), prior), prior > 0.5)


def test_a_box_with_nothing_in_it_is_empty():
    assert not grabcut(np.full((60, 48, 3), 77, np.uint8), figure()[2]).any()


@pytest.mark.parametrize("shape", [(1, 1), (5, 7)])
@pytest.mark.parametrize("level", [0, 0.2, 0.5, 1])
def test_a_constant_prior_is_rounded(shape, level):
    mask = grabcut(figure()[0][: shape[0], : shape[1]], np.full(shape, level, np.float32))
    assert np.array_equal(mask, np.full(shape, level >= 0.5))


@given(st.integers(0, 2**32 - 1), st.integers(1, 7), st.integers(1, 7), st.sampled_from([1, 256]))
def test_tiny_images_keep_their_constraints(seed, height, width, colours):
    rng = np.random.default_rng(seed)
    image = rng.integers(colours, size=(height, width, 3), dtype=np.uint8)
    prior = rng.choice(np.float32([0, 1e-40, 0.3, 0.5, 1 - 1e-7, 1]), (height, width))
    mask = grabcut(image, prior)
    assert mask[prior == 1].all() and not mask[prior == 0].any()


def test_views_give_the_same_mask_and_stay_unchanged():
    image, _, prior = figure()
    image.flags.writeable = prior.flags.writeable = False
    image, prior = image[::-1, 3:].swapaxes(0, 1), prior[::-1, 3:].T
    assert np.array_equal(grabcut(image, prior), grabcut(image.copy(), prior.copy()))


@pytest.mark.parametrize(
    ("image", "prior", "message"),
    [
        (np.zeros((2, 2), np.uint8), np.zeros((2, 2)), "lab must"),
        (np.zeros((2, 2, 3)), np.zeros((2, 2)), "lab must"),
        (np.zeros((2, 2, 3), np.uint8), np.zeros((2, 3)), "prior must have"),
        (np.zeros((2, 2, 3), np.uint8), np.full((2, 2), 255), "one is 255"),
        (np.zeros((2, 2, 3), np.uint8), np.full((2, 2), np.nan), "one is nan"),
    ],
)
def test_refuses_bad_input(image, prior, message):
    with pytest.raises(InputError, match=message):
        grabcut(image, prior)

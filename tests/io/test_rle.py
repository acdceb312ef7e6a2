import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco

from dualjit import InputError, Mask
from dualjit.io import rle

images = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12))
margins = st.tuples(*[st.sampled_from([0, 0, 1, 700])] * 2)


def coco_code(image):
    return coco.encode(np.asfortranarray(image, np.uint8))["counts"].decode()


@settings(max_examples=200)
@given(images, margins, margins)
@example(np.ones((3, 4), bool), (0, 0), (0, 0))
def test_codes_equal_those_of_pycocotools(crop, rows, columns):
    image = np.pad(crop, (rows, columns))
    text = coco_code(image)
    assert rle.encode(Mask(columns[0], rows[0], crop), image.shape) == text
    np.testing.assert_equal(rle.decode(text, image.shape), Mask.tight(image))


def test_the_largest_image_survives_a_round_trip():
    mask = Mask(8190, 8191, np.ones((1, 2), bool))
    np.testing.assert_equal(rle.decode(rle.encode(mask, (8192, 8192)), (8192, 8192)), mask)


@settings(max_examples=300)
@given(images, st.integers(0, 20), st.integers(0, 2), st.text("0123OPo@n/p é\udc80", max_size=9))
def test_damaged_text_is_refused_or_read_as_pycocotools_reads_it(image, at, cut, noise):
    text = coco_code(image)
    text = text[:at] + noise + text[at + cut :]
    try:
        mask = rle.decode(text, image.shape)
    except InputError:
        assert text != coco_code(image)
    else:
        expected = coco.decode({"size": image.shape, "counts": text})
        np.testing.assert_equal(mask, Mask.tight(expected))


@pytest.mark.parametrize("text", ["", "3", "5", "4P", "O5", "o" * 50 + "0", "4 "])
def test_runs_must_be_whole_and_fill_the_image(text):
    with pytest.raises(InputError, match="2x2 mask"):
        rle.decode(text, (2, 2))


@pytest.mark.parametrize("shape", [(0, 4), (-2, -2), (10**6, 10**6)])
def test_impossible_sizes_are_refused(shape):
    with pytest.raises(InputError, match="sides"):
        rle.decode("4", shape)


@pytest.mark.parametrize("corner", [(-1, 0), (0, -1), (3, 0), (0, 3)])
def test_a_mask_outside_the_image_is_refused(corner):
    with pytest.raises(InputError, match="leaves"):
        rle.encode(Mask(*corner, np.ones((2, 2), bool)), (4, 4))

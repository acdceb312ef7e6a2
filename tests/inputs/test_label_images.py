import cv2
import numpy as np
import pytest
from PIL import Image

from dualjit import InputError
from dualjit.io.label_images import read_label_images
from dualjit.io.sources import open_source
from tests.footage import numbered, write_image, write_images, write_video

BOXES = [(5, 10, 15, 30), (30, 2, 50, 12)]


@pytest.fixture
def source(tmp_path):
    return open_source(write_images(tmp_path / "frames", numbered(4)))


def painted(*values, dtype=np.uint8):
    image = np.zeros((48, 64, *np.shape(values[0])), dtype)
    for value, (left, top, right, bottom) in zip(values, BOXES, strict=False):
        image[top:bottom, left:right] = value
    return image


@pytest.mark.parametrize(
    ("image", "ids"),
    [
        (painted(1, 255), [1, 255]),
        (painted(300, 65535, dtype=np.uint16), [300, 65535]),
        (painted((3, 3, 3), (9, 9, 9)), [3, 9]),
        (painted((0, 128, 0), (128, 0, 0)), [1, 2]),
    ],
)
def test_values_become_ids_with_exact_masks(tmp_path, source, image, ids):
    keyframes = read_label_images(write_image(tmp_path / "init.png", image), source)
    assert [(k.id, k.box) for k in keyframes[0]] == list(zip(ids, BOXES, strict=True))
    assert all(k.mask.pixels.all() and tuple(k.mask.box) == k.box for k in keyframes[0])


def test_palette_indices_are_ids_and_void_is_not(tmp_path, source):
    image = Image.fromarray(painted(7, 255))
    image.putpalette(np.random.default_rng(0).bytes(768))
    image.save(tmp_path / "init.png")
    assert [k.id for k in read_label_images(tmp_path / "init.png", source)[0]] == [7]


@pytest.mark.parametrize(
    ("name", "image", "message"),
    [
        ("a.jpg", painted(1, 2), "is a JPEG"),
        ("a.png", cv2.GaussianBlur(painted(100, 200), (3, 3), 0), "anti-aliased"),
        ("a.png", cv2.circle(painted(0), (20, 20), 9, 255, -1, cv2.LINE_AA), "anti-aliased"),
        ("a.png", numbered(1)[0], "different values"),
        ("a.png", painted(1)[:40], "64x40, but the frames are 64x48"),
        ("9.png", painted(1), "named after no frame"),
    ],
)
def test_what_is_no_label_image_is_refused(tmp_path, source, name, image, message):
    with pytest.raises(InputError, match=message):
        read_label_images(write_image(tmp_path / name, image), source)


def test_a_folder_goes_by_the_names_of_the_frames(tmp_path, source):
    write_image(tmp_path / "labels" / "000002.png", painted((0, 128, 0), (128, 0, 0)))
    write_image(tmp_path / "labels" / "mask_4.png", painted((128, 0, 0)))
    keyframes = read_label_images(tmp_path / "labels", source)
    assert {f: [k.id for k in group] for f, group in keyframes.items()} == {1: [1, 2], 3: [2]}


def test_labels_of_a_video_are_never_silently_off_by_one(tmp_path):
    source = open_source(write_video(tmp_path / "v.mp4", numbered(4)))
    folder = write_image(tmp_path / "labels" / "frame0.png", painted(1)).parent
    with pytest.raises(InputError, match="--zero-based"):
        read_label_images(folder, source)
    assert list(read_label_images(folder, source, zero_based=True)) == [0]

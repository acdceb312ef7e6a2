import numpy as np
import pytest

from dualjit import BACKGROUND, InputError, boxes
from dualjit.scenes import Figure, arena, street


def test_masks_are_exactly_the_pixels_that_differ_from_the_background():
    blue = dict.fromkeys(("shirt", "trousers", "skin", "hair"), (0, 0, 255))
    crossing_the_border = Figure({0: (-30, 110, 60), 20: (190, 140, 70)}, **blue)
    scene = street(frames=21, people=[crossing_the_border], shape=(120, 160))
    for frame, image in enumerate(scene):
        changed = np.abs(image.astype(int) - scene.background).max(axis=2) > 3
        assert np.array_equal(changed, scene.truth(frame).labels == 1)
    assert [len(scene.truth(frame).ids) for frame in (0, 10, 20)] == [0, 1, 0]


def test_a_scripted_figure_is_where_and_when_its_path_says():
    scene = street(frames=12, people=[Figure({3: (40, 100, 60), 9: (100, 100, 60)})])
    assert [len(scene.truth(frame).ids) for frame in (2, 3, 9, 10)] == [0, 1, 1, 0]
    box = scene.truth(6).boxes[0]
    assert boxes.centre(box) == pytest.approx((70, 70), abs=2)
    assert boxes.size(box)[1] == pytest.approx(60, abs=2)
    assert list(scene.first_boxes()) == [3]


def test_the_nearer_figure_hides_the_farther_whose_box_stays_whole():
    near = Figure({0: (40, 110, 90), 10: (120, 110, 90)})
    far = Figure({0: (80, 85, 50), 10: (80, 85, 50)})
    scene = street(frames=11, people=[near, far], shape=(120, 160))
    apart, crossing = scene.truth(0), scene.truth(5)
    assert apart.visibility.tolist() == [1, 1]
    assert crossing.visibility[0] == 1 and crossing.visibility[1] < 0.3
    assert np.array_equal(apart.boxes[1], crossing.boxes[1])


def test_a_seed_fixes_the_video_whatever_its_length():
    short, long = street(3, frames=20), street(3, frames=100_000)
    assert np.array_equal(short.image(19), long.image(19))
    assert not np.array_equal(short.image(19), street(4, frames=20).image(19))
    assert len(long.truth(99_999).ids) == 6


def test_every_size_shows_the_same_street():
    small, large = (street(frames=50, shape=(90 * k, 160 * k)).truth(49) for k in (2, 8))
    assert np.abs(small.boxes - large.boxes / 4).max() < 2


def test_a_pan_shifts_backdrop_and_figures_alike():
    scene = street(frames=60, people=[Figure({0: (400, 300, 90), 59: (400, 300, 90)})], pan=0.25)
    shift = scene.camera(50)
    assert shift == 80
    assert np.abs(scene.image(50)[:, :-shift].astype(int) - scene.image(0)[:, shift:]).max() <= 6


def test_animals_are_grey_stay_visible_touch_and_rest():
    scene = arena(1, frames=500, shape=(240, 240))
    assert np.ptp(scene.image(7), axis=2).max() == 0
    truths = [scene.truth(frame) for frame in range(0, 500, 5)]
    assert min(truth.visibility.min() for truth in truths) > 0.6
    labels = np.array([truth.labels for truth in truths])
    left, right = labels[..., :-1], labels[..., 1:]
    assert ((left != right) & (left != BACKGROUND) & (right != BACKGROUND)).any()
    places = np.array([truth.boxes for truth in truths])
    assert (places[25:] == places[:-25]).all(axis=2).any()  # five seconds apart


def test_impossible_requests_are_refused():
    with pytest.raises(InputError, match="pan"):
        street(pan=2)
    with pytest.raises(InputError, match="two frames"):
        street(people=[Figure({0: (1, 1, 1)})])
    with pytest.raises(IndexError):
        street(frames=3).image(3)

"""Inputs that broke other trackers. `run` itself fails on a NaN, a warning or a bad box."""

import pickle

import numpy as np
import pytest

from dualjit import Config, InputError, Keyframe, Mask, Tracker, boxes
from dualjit.limits import MAX_SIDE, MAX_TARGETS
from dualjit.scenes import arena
from tests.core.driving import (
    FPS,
    SHAPE,
    assert_same,
    box_overlaps,
    crossing,
    feed,
    frames_of,
    run,
    staged,
    true_box,
    walk,
)


@pytest.fixture(scope="module")
def scene():
    return staged(walk({0: 40, 30: 140}), frames=12)


@pytest.mark.parametrize("after", ["black", "white", "noise", "cut"])
def test_targets_are_lost_when_the_scene_is_gone(scene, after):
    image = {
        "black": np.zeros((*SHAPE, 3), np.uint8),
        "white": np.full((*SHAPE, 3), 255, np.uint8),
        "noise": np.random.default_rng(0).integers(0, 12, (*SHAPE, 3), np.uint8),
        "cut": arena(frames=1, shape=SHAPE).background,
    }[after]
    results = run([*scene, *[image] * 30], scene.first_boxes())
    assert box_overlaps(scene, results[:12]).min() > 0.5
    assert max(frames_of(results, 1)) < 12 + FPS
    areas = boxes.area(np.concatenate([result.boxes for result in results]))
    assert areas.max() < 2 * areas[0]


def test_a_target_is_found_again_after_a_few_blank_frames():
    scene = staged(walk({0: 40, 30: 140}), frames=25)
    images = np.array(list(scene))
    images[9:12] = 0
    assert box_overlaps(scene, run(images, scene.first_boxes())[14:]).min() > 0.5


@pytest.mark.parametrize(
    "box",
    [
        (60, 30, 62, 90),
        (40, 60, 120, 62),
        (60, 60, 64, 64),
        (-14, 40, 16, 70),
        (60, 100, 90, 135),
        (-8, 40, 14, 100),
    ],
    ids=["thin", "flat", "tiny", "left border", "bottom border", "upright at the border"],
)
def test_a_box_of_any_shape_is_tracked(box):
    images = np.array(list(staged(frames=15)))
    track = np.add(box, np.arange(15)[:, None] * (1, 0, 1, 0))
    for image, (left, top, right, bottom) in zip(images, boxes.clip(track, SHAPE), strict=True):
        image[top:bottom, left:right] = (220, 30, 160)
    results = run(images, {0: {1: box}})
    assert frames_of(results, 1) == list(range(15))
    true = boxes.clip(track[-1], SHAPE)
    error = abs(boxes.centre(results[-1].boxes[0]) - boxes.centre(true))
    assert (error <= np.maximum(boxes.size(true) / 4, 2)).all()


def test_a_box_as_large_as_the_frame_is_tracked(scene):
    box = np.array([0, 0, *SHAPE[::-1]])
    results = run(scene, {0: {1: box}})
    assert frames_of(results, 1) == list(range(12))
    assert boxes.iou(results[-1].boxes[0], box) > 0.5


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 50), (50, 1), (2, 3), (33, 47), (32, 3000), (900, 32)]
)
def test_frames_of_any_size_give_results_of_that_size(shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    results = run([image] * 3, {0: {1: (0, 0, 1, 1)}}, detector="motion", preview=[image])
    assert results[0].boxes.tolist() == [[0, 0, 1, 1]]
    assert results[-1].labels.shape == shape


def test_a_frame_that_is_too_large_to_work_on_is_tracked_in_its_own_pixels():
    scene = staged(walk({0: 400, 30: 1200}, feet=800, height=500), frames=4, shape=(901, 1301))
    results = run(scene, scene.first_boxes(), background=scene.background)
    assert box_overlaps(scene, results).min() > 0.6


def test_grey_and_strided_images_are_the_same_as_plain_ones(scene):
    greys = [image[..., 0] for image in scene]
    expected = run([np.dstack([grey] * 3) for grey in greys], scene.first_boxes())
    assert_same(run(greys, scene.first_boxes()), expected)
    strided = [np.asfortranarray(np.dstack([grey] * 3)) for grey in greys]
    assert_same(run(strided, scene.first_boxes()), expected)


@pytest.mark.parametrize("fps", [1e-4, 0.1, 240, 1000, 1e5])
def test_someone_who_stands_is_tracked_at_any_frame_rate(fps):
    scene = staged(walk({0: 100, 30: 100}), frames=25)
    results = run(scene, scene.first_boxes(), fps=fps, background=scene.background)
    assert box_overlaps(scene, results).min() > 0.5


def test_dead_targets_are_freed():
    scene, tracker, sizes = (
        staged(walk({0: 160, 9: 230}), frames=10),
        Tracker(fps=FPS, threads=1),
        [],
    )
    for target in range(12):
        feed(tracker, scene, {tracker.frame: {target: true_box(scene, 0)}})
        sizes.append(len(pickle.dumps(tracker.snapshot())))
    assert max(sizes[6:]) < 1.02 * max(sizes[:6])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"boxes": {1: (300, 10, 320, 50)}}, "outside"),
        ({"boxes": {1: (10, 10, 10, 50)}}, "no area"),
        ({"boxes": {1: (10, 10, np.nan, 50)}}, "finite"),
        ({"boxes": {-1: (10, 10, 30, 50)}}, "whole number"),
        ({"boxes": [(10, 10, 30, 50)]}, "Keyframe"),
        ({"boxes": [Keyframe(1, (0, 0, 9, 9))] * 2}, "two keyframes"),
        ({"boxes": [Keyframe(1, (0, 0, 9, 9), mask=Mask(199, 0, np.ones((2, 2))))]}, "outside"),
        ({"boxes": dict.fromkeys(range(MAX_TARGETS + 1), (0, 0, 9, 9))}, str(MAX_TARGETS)),
        ({"detections": [(1, 2, 3)]}, "left, top"),
        ({"detections": [(1, 2, 30, 40, np.inf)]}, "finite"),
        ({"image": np.zeros((*SHAPE, 3))}, "uint8"),
        ({"image": np.zeros((50, 60, 3), np.uint8)}, "60x50"),
        ({"image": np.zeros((1, MAX_SIDE + 1, 3), np.uint8)}, str(MAX_SIDE)),
    ],
)
def test_bad_input_is_refused_at_once_and_the_tracker_carries_on(arguments, cause):
    scene, tracker = crossing(frames=2), Tracker(Config(mode="track"), threads=1)
    tracker.update(scene.image(0), scene.first_boxes()[0])
    with pytest.raises(InputError, match=cause):
        tracker.update(**{"image": scene.image(1)} | arguments)
    tracker.update(scene.image(1))
    assert [result.ids.tolist() for result in tracker.flush()] == [[1, 2]] * 2

"""Births, deaths and returns, by detections."""

import numpy as np
import pytest

from dualjit import Config, Detections
from tests.core.driving import (
    BLUE,
    GREEN,
    SHAPE,
    box_overlaps,
    crossing,
    frames_of,
    identity_f1,
    ids_of,
    run,
    staged,
    true_box,
    true_detections,
    walk,
)


@pytest.mark.parametrize(
    "nothing",
    [None, [], np.zeros((0, 4)), np.zeros((0, 5)), Detections(np.zeros((0, 4)), np.zeros(0))],
)
def test_time_advances_without_detections(scene, nothing):
    images = [scene.image(frame) for frame in range(11)]
    assert ids_of(run(images, detections=dict.fromkeys(range(11), nothing))) == []


@pytest.mark.parametrize("first", [1, 8])
def test_five_detections_start_a_target_from_the_first_of_them(scene, first):
    detections = {n: [true_box(scene, n)] for n in range(first, first + 5)}
    results = run(scene, detections=detections)
    assert ids_of(results) == [1]
    assert frames_of(results, 1) == list(range(first, 20))
    assert box_overlaps(scene, results[first:]).min() > 0.5


def test_four_detections_do_not(scene):
    detections = {n: [true_box(scene, n)] if n < 4 else [] for n in range(20)}
    assert ids_of(run(scene, detections=detections)) == []


def test_false_starts_die_and_use_up_no_id():
    scene = staged(walk({0: 30, 30: 80}), walk({9: 170, 30: 130}, GREEN), frames=20)
    detections = true_detections(scene)
    for frame in (2, 3, 7, 12):
        detections[frame] = [*detections[frame], (95, 20, 115, 75)]
    results = run(scene, detections=detections)
    assert ids_of(results) == [1, 2]
    assert identity_f1(scene, results) > 95


def test_a_detected_target_takes_no_id_or_place_that_the_user_gave():
    scene = crossing(frames=10)
    results = run(scene, {0: {5: true_box(scene, 0)}}, true_detections(scene))
    assert ids_of(results) == [5, 6]
    assert box_overlaps(scene, results, 6, actor=2).min() > 0.5


@pytest.mark.parametrize(
    "scores", [(0.95, 0.8, 0.05), (140, 90, 6), (9e-4, 8e-4, 1e-5), (2, 1, -3), (-0.1, -0.3, -4)]
)
def test_scores_have_any_range_and_a_weak_detection_starts_nothing(scores):
    scene = crossing(frames=8)
    detections = {
        frame: np.column_stack([[*found, (95, 2, 110, 42)], scores])
        for frame, found in true_detections(scene).items()
    }
    results = run(scene, detections=detections)
    assert ids_of(results) == [1, 2]
    assert identity_f1(scene, results) > 95


def test_the_detectors_labels_reach_the_results():
    scene = crossing(frames=8)
    detections = {
        frame: Detections(found, np.array([0.9, 0.8]), ("red", "green"))
        for frame, found in true_detections(scene).items()
    }
    assert {result.names for result in run(scene, detections=detections)} == {("red", "green")}


def test_a_detector_is_asked_once_a_second_and_the_frames_between_are_tracked():
    scene, asked = staged(walk({0: 30, 40: 170}), frames=35), []
    numbers = {image.tobytes(): frame for frame, image in enumerate(scene)}

    def detector(image):
        asked.append(numbers[image.tobytes()])
        return [true_box(scene, asked[-1])]

    results = run(scene, detector=detector, config=Config(detector_seconds=1))
    assert asked == [0, 10, 20, 30]
    assert box_overlaps(scene, results).min() > 0.5


def test_someone_who_was_behind_a_wall_gets_the_same_id_back():
    scene = staged(walk({0: 25, 44: 180}), frames=45)
    images = np.array(list(scene))
    images[:, :, 75:125] = (120, 110, 100)
    detections = {
        frame: found[(found[:, 2] < 82) | (found[:, 0] > 118)]
        for frame, found in true_detections(scene).items()
    }
    results = run(images, detections=detections)
    assert ids_of(results) == [1]
    assert box_overlaps(scene, results[-8:]).min() > 0.5


@pytest.mark.parametrize(
    ("reidentify", "shirt", "expected"), [(False, GREEN, 2), (True, GREEN, 1), (True, BLUE, 2)]
)
def test_someone_who_left_gets_a_new_id_unless_reidentified(reidentify, shirt, expected):
    scene = staged(walk({0: 150, 16: 220}, GREEN), walk({20: 220, 36: 150}, shirt), frames=37)
    config = Config(reidentify=reidentify)
    results = run(scene, detections=true_detections(scene), config=config)
    assert [results[frame].ids.tolist() for frame in (0, 18, 36)] == [[1], [], [expected]]


def test_count_limits_the_targets():
    scene = crossing(frames=12)
    results = run(scene, detections=true_detections(scene), config=Config(count=1))
    assert [result.ids.tolist() for result in results] == [[1]] * 12


@pytest.mark.parametrize("detector", [None, "motion"])
def test_nothing_outside_the_roi_starts_a_target(detector):
    scene, roi = crossing(frames=10), np.zeros(SHAPE, bool)
    roi[:, :95] = True
    detections = None if detector else true_detections(scene)
    results = run(scene, None, detections, detector=detector, roi=roi, background=scene.background)
    assert ids_of(results) == [1]
    assert box_overlaps(scene, results)[-3:].min() > 0.5


def test_what_moves_outside_the_roi_neither_distracts_nor_gets_into_a_mask(scene):
    roi = np.zeros(SHAPE, bool)
    roi[30:90, 20:130] = True
    images = np.array(list(scene))
    for frame, image in enumerate(images):
        image[~roi] = np.roll(scene.background, 3 * frame, axis=1)[~roi]
    results = run(images, scene.first_boxes(), roi=roi)
    assert box_overlaps(scene, results).min() > 0.5
    assert not any((result.labels[~roi] == 1).any() for result in results)

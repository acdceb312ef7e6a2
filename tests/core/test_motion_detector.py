"""Targets from nothing but the video."""

import numpy as np
import pytest

from dualjit import Config, InputError, Tracker, boxes
from dualjit.detection.foreground import Foreground
from dualjit.detection.people import find_people
from dualjit.detection.survey import Survey
from dualjit.scenes import arena, street
from tests.core.driving import (
    BLUE,
    FPS,
    GREEN,
    RED,
    SHAPE,
    box_overlaps,
    crossing,
    feed,
    identity_f1,
    ids_of,
    run,
    staged,
    walk,
)


def test_the_motion_detector_finds_people_who_cross():
    scene = crossing()
    preview = [scene.image(frame) for frame in range(0, 30, 3)]
    results = run(scene, detector="motion", preview=preview)
    assert ids_of(results) == [1, 2]
    assert identity_f1(scene, results) > 85


def test_the_motion_detector_is_refused_where_it_could_see_nothing():
    with pytest.raises(InputError, match="pixel_background"):
        Tracker(Config.preset("paper"), detector="motion")


def test_the_motion_detector_learns_a_streams_background_and_ignores_the_ghost():
    scene = staged(walk({0: 30, 39: 170}), frames=40)
    results = run(scene, detector="motion")
    assert ids_of(results) == [1]
    assert box_overlaps(scene, results[-15:]).min() > 0.5


def test_the_empty_scene_reveals_someone_who_never_moves():
    scene = staged(walk({0: 100, 30: 100}), frames=12)
    results = run(scene, detector="motion", background=scene.background)
    assert box_overlaps(scene, results).min() > 0.5


def test_a_cast_shadow_is_neither_a_target_nor_part_of_one(scene):
    images = np.array(list(scene))
    for frame, image in enumerate(images):
        truth, shadow = scene.truth(frame), np.zeros(SHAPE, bool)
        x = int(boxes.centre(truth.boxes[0])[0])
        shadow[92:104, x : x + 45] = True
        image[shadow & (truth.labels != 1)] = 0.75 * image[shadow & (truth.labels != 1)]
    results = run(images, detector="motion", background=scene.background)
    assert ids_of(results) == [1]
    assert box_overlaps(scene, results).min() > 0.5


@pytest.mark.parametrize("gain", [0.7, 1.25])
def test_a_change_of_light_neither_starts_nor_ends_a_target(gain):
    scene = staged(walk({0: 30, 39: 170}), frames=40)
    images = np.array(list(scene))
    images[12:] = np.minimum(gain * images[12:], 255)
    results = run(images, detector="motion", background=scene.background)
    assert ids_of(results) == [1]
    assert box_overlaps(scene, results).min() > 0.4


def test_a_resting_animal_does_not_fade_into_the_background():
    scene = arena(0, 3, frames=15, shape=(200, 200), fps=FPS)
    frames = [*range(15), *[14] * 100]
    options = {"detector": "motion", "config": Config(count=3), "background": scene.background}
    results = run(map(scene.image, frames), **options)
    assert all(result.ids.tolist() == [1, 2, 3] for result in results[5:])
    overlaps = boxes.iou(scene.truth(14).boxes[:, None], results[-1].boxes)
    assert overlaps.max(axis=1).min() > 0.5
    assert all(results[-1].masks)


@pytest.fixture(scope="module")
def panning():
    return street(1, frames=35, people=2, shape=SHAPE, fps=FPS, size=0.5, pan=0.4)


def test_targets_are_followed_while_the_camera_pans(panning):
    assert identity_f1(panning, run(panning, panning.first_boxes())) > 90


def test_the_motion_detector_says_once_that_the_camera_moves(panning, scene):
    for video, count in ((panning, 1), (scene, 0)):
        tracker = Tracker(fps=FPS, threads=1, detector="motion")
        feed(tracker, video)
        tracker.flush()
        assert ["--detections" in notice for notice in tracker.take_notices()] == [True] * count
        assert tracker.take_notices() == []


def test_fluttering_tape_does_not_keep_the_motion_detector_from_later_people():
    first, second = walk({0: 30, 49: 170}), walk({0: -150, 49: 90}, GREEN, feet=110)
    scene = staged(first, second, frames=50)
    images = np.array(list(scene))
    for frame in range(3, 30, 3):
        images[frame, 10:14, 20:180] = RED
    results = run(images, detector="motion", background=scene.background)
    assert results[-1].ids.tolist() == [1, 2]


def foreground_of(scene, frame):
    return Foreground((scene.truth(frame).labels >= 0).astype(np.uint8), 1.0)


def test_people_who_touch_are_found_one_by_one():
    scene = staged(*(walk({0: x, 9: x + 1}, height=80) for x in (80, 102, 124)), frames=1)
    foreground = foreground_of(scene, 0)
    foreground.pixels[45:55, 80:124] = 1  # arm in arm
    found = find_people(foreground, 0.5)
    assert len(found) == 3
    assert boxes.iou(scene.truth(0).boxes[:, None], found).max(axis=1).min() > 0.5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("kind", "of_people"), [(street, True), (arena, False)])
def test_the_survey_tells_a_street_from_an_arena(kind, of_people, seed):
    scene, survey = kind(seed, frames=120), Survey()
    for frame in range(0, 120, 15):
        survey.add(foreground_of(scene, frame))
    assert survey.of_people == of_people


def test_the_survey_finds_the_ground_plane_among_more_clutter_than_people():
    survey = Survey()
    for feet in range(120, 240, 20):
        person = walk({0: 60, 9: 90}, feet=feet, height=feet / 2)
        clutter = [walk({0: x, 9: x + 1}, feet=340 - feet, height=20) for x in (160, 220)]
        survey.add(foreground_of(staged(person, *clutter, frames=1, shape=(240, 300)), 0))
    for feet in (130, 210):
        fits = [survey.fits(np.array([0, feet - share * feet, 9, feet])) for share in (0.2, 0.5, 1)]
        assert fits == [False, True, False]


@pytest.mark.parametrize(("ground", "ids"), [((120, 120), [1]), ((170, 230), [])])
def test_what_never_moves_is_scenery_unless_it_lies_on_plain_ground(ground, ids):
    empty = np.full((*SHAPE, 3), ground[0], np.uint8)
    empty[60:] = ground[1]
    image = empty.copy()
    image[45:75, 70:120] = RED
    image[52:68, 80:110] = BLUE
    with Tracker(fps=FPS, threads=1, detector="motion") as tracker:
        tracker.preview([empty])
        results = feed(tracker, [image] * 100)
        assert [target["id"] for target in tracker.snapshot()["world"]["targets"]] == ids
        assert ids_of(results + tracker.flush()) == ids


def test_a_speck_that_moves_along_with_an_object_is_no_object():
    scene = staged(frames=1)
    images = np.array([scene.background] * 20)
    for frame, image in enumerate(images):
        image[40:70, 20 + 4 * frame : 90 + 4 * frame] = RED
        image[76:82, 40 + 4 * frame : 48 + 4 * frame] = BLUE
    assert ids_of(run(images, detector="motion", background=scene.background)) == [1]

"""Segments, modes, threads and snapshots."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dualjit import Config, InputError, Keyframe, Mask, Tracker
from dualjit.records import BACKGROUND
from dualjit.snapshots import flatten
from tests.core.driving import (
    FPS,
    assert_same,
    box_overlaps,
    crossing,
    feed,
    frames_of,
    ids_of,
    mask_overlap,
    run,
    staged,
    true_box,
    true_detections,
    walk,
)


@pytest.mark.parametrize("frames", [1, 9, 10, 11, 23])
def test_every_frame_is_tracked_however_short_the_last_segment(frames):
    scene = staged(walk({0: 40, 30: 140}), frames=frames)
    assert box_overlaps(scene, run(scene, scene.first_boxes())).min() > 0.5


def test_results_come_a_segment_at_a_time_with_a_report():
    scene = staged(walk({0: 40, 30: 140}), frames=10)
    tracker = Tracker(Config(segment_frames=4), fps=FPS, threads=1)
    counts = [len(feed(tracker, [image], scene.first_boxes())) for image in scene]
    assert counts == [0, 0, 0, 4, 0, 0, 0, 4, 0, 0]
    assert (tracker.frame, tracker.at_boundary) == (10, False)
    with pytest.raises(InputError, match="between segments"):
        tracker.snapshot()
    assert [result.frame for result in tracker.flush()] == [8, 9]
    assert tracker.flush() == []
    reports = tracker.take_reports()
    assert [report.agreed for report in reports] == [True] * 3
    assert all(report.energy <= report.first_energy for report in reports)
    assert tracker.take_reports() == []


@pytest.mark.parametrize("start", [3, 9, 10])
def test_a_target_starts_at_any_frame(start):
    scene = staged(walk({0: 40, 30: 140}), frames=20)
    results = run(scene, {start: {1: true_box(scene, start)}})
    assert frames_of(results, 1) == list(range(start, 20))
    assert box_overlaps(scene, results[start:]).min() > 0.5


def test_the_frames_numbers_change_neither_the_result_nor_its_cost():
    scene = crossing(frames=12)
    starts = scene.first_boxes()[0]
    expected, results = (run(scene, {n: starts}, first_frame=n) for n in (0, 10**12))
    assert_same([r.boxes for r in results], [r.boxes for r in expected])


@pytest.mark.parametrize("mode", ["joint", "track", "seg"])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_each_mode_and_preset_follows_two_people(preset, mode):
    scene = crossing(frames=12)
    results = run(scene, scene.first_boxes(), config=Config.preset(preset, mode=mode))
    for target in (1, 2):
        assert box_overlaps(scene, results, target).mean() > 0.55
        if mode == "track":
            assert all(result.masks == (None, None) for result in results)
        else:
            assert mask_overlap(scene, results, target) > 0.5


def test_seg_mode_reports_the_boxes_of_its_masks():
    scene = crossing(frames=12)
    for result in run(scene, scene.first_boxes(), config=Config(mode="seg"))[1:]:
        np.testing.assert_allclose(result.boxes, [mask.box for mask in result.masks])


def test_people_who_cross_keep_their_ids_and_the_hidden_one_is_less_visible():
    scene = crossing()
    results = run(scene, scene.first_boxes())
    for target in (1, 2):
        assert box_overlaps(scene, results, target).min() > 0.4
        assert mask_overlap(scene, results, target) > 0.65
    front, behind = np.array([result.visibility for result in results]).T
    assert behind.min() < 0.6 < min(front.min(), behind[0], behind[-1])


def test_someone_who_walks_out_is_followed_to_the_border_and_no_further():
    scene = staged(walk({0: 140, 29: 260}))
    results = run(scene, scene.first_boxes())
    last = max(frames_of(map(scene.truth, range(len(scene))), 1))
    assert last - 5 <= max(frames_of(results, 1)) <= last + 1


def test_ids_are_kept_and_never_taken_for_the_background():
    scene, large = crossing(frames=3), 2**53
    results = run(scene, {0: {large: true_box(scene, 0, 1), 0: true_box(scene, 0, 2)}})
    assert ids_of(results) == [0, large]
    assert np.unique(results[-1].labels).tolist() == [BACKGROUND, 0, large]
    assert box_overlaps(scene, results, 0, actor=2).min() > 0.5


def stored(snapshot):
    """The snapshot after a trip through JSON, with its arrays set aside."""
    arrays = []

    def set_aside(array):
        assert array.dtype != object
        arrays.append(array)
        return {"array": len(arrays) - 1}

    text = json.dumps(snapshot, default=set_aside, allow_nan=False)
    return json.loads(text, object_hook=lambda d: arrays[d["array"]] if "array" in d else d)


@pytest.mark.parametrize("source", ["boxes", "detections", "motion"])
def test_threads_and_snapshots_do_not_change_the_result(source):
    scene, config = crossing(frames=28), Config(segment_frames=4)
    images = list(scene)
    given = (
        scene.first_boxes() if source == "boxes" else None,
        true_detections(scene) if source == "detections" else None,
    )
    detector = "motion" if source == "motion" else None
    expected = run(images, *given, config=config, detector=detector, preview=images[::3])
    assert ids_of(expected) == [1, 2]

    results, snapshot = [], None
    for start in range(0, len(images), 4):
        with Tracker(config, fps=FPS, threads=2, detector=detector) as tracker:
            if snapshot:
                tracker.restore(stored(snapshot))
            else:
                tracker.preview(images[::3])
            results += feed(tracker, images[start : start + 4], *given)
            snapshot, rest = tracker.snapshot(), tracker.flush()
    assert_same(results + rest, expected)


def test_a_snapshot_is_safe_to_keep_and_to_restore_twice():
    scene = crossing(frames=20)
    images, tracker = list(scene), Tracker(fps=FPS, threads=1)
    feed(tracker, images[:10], scene.first_boxes())
    snapshot = tracker.snapshot()
    expected = feed(tracker, images[10:]) + tracker.flush()
    for _ in range(2):
        tracker.restore(snapshot)
        assert_same(feed(tracker, images[10:]) + tracker.flush(), expected)


def test_two_trackers_on_threads_are_independent():
    def follow(scene):
        tracker = Tracker(fps=FPS, threads=1)
        results = tracker.update(scene.image(0), scene.first_boxes()[0])
        for frame in range(1, len(scene)):
            results += tracker.update(scene.image(frame))
        return results + tracker.flush()

    scenes = [crossing(frames=15), staged(walk({0: 150, 30: 40}), frames=15, seed=3)]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(follow, scenes))
    assert_same(together, list(map(follow, scenes)))


def test_the_callers_arrays_are_untouched_and_free_to_reuse():
    scene = crossing(frames=12)

    def lend(function, *arrays):
        before = flatten(arrays)
        returned = function(*arrays)
        assert_same(arrays, before)
        for array in arrays:
            array[...] = 0
        return returned

    def follow(call):
        def update(image, box, pixels, rows):
            keyframes = [Keyframe(1, box, mask=Mask(0, 0, pixels))] if not tracker.frame else None
            return tracker.update(image, keyframes, rows)

        tracker = call(
            lambda roi, empty: Tracker(fps=FPS, threads=1, roi=roi, background=empty),
            np.ones(scene.shape, bool),
            scene.background,
        )
        results = []
        for frame, image in enumerate(scene):
            truth = scene.truth(frame)
            results += call(update, image, truth.boxes[0].copy(), truth.labels == 1, truth.boxes)
        return results + tracker.flush()

    assert_same(follow(lend), follow(lambda function, *arrays: function(*arrays)))


def test_writing_into_a_result_does_not_change_later_ones():
    scene = crossing(frames=20)
    images, tracker = list(scene), Tracker(fps=FPS, threads=1)
    early = feed(tracker, images[:10], scene.first_boxes())
    for result in early:
        for array in (result.ids, result.boxes, *(mask.pixels for mask in result.masks)):
            array[...] = 0
    later = feed(tracker, images[10:]) + tracker.flush()
    assert_same(later, run(images, scene.first_boxes())[len(early) :])

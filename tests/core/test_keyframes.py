"""The user's word on a target always wins."""

import numpy as np
import pytest

from dualjit import Keyframe, Mask, boxes
from dualjit.joint.keyframes import admit
from dualjit.joint.target import World
from tests.core.driving import (
    GREEN,
    box_overlaps,
    crossing,
    frames_of,
    mask_overlap,
    row,
    run,
    staged,
    true_box,
    walk,
)


def test_a_keyframe_pins_the_box_even_where_the_tracker_disagrees(scene):
    box = true_box(scene, 13) + np.array([4, -3, 6, 2])
    results = run(scene, scene.first_boxes() | {13: {1: box}})
    np.testing.assert_array_equal(row(results[13], 1)[0], box)
    assert results[13].confidence.tolist() == [1]
    assert box_overlaps(scene, results[15:]).min() > 0.5


def test_a_keyframe_moves_an_id_to_someone_else():
    scene = staged(walk({0: 30, 30: 80}), walk({0: 170, 30: 120}, GREEN), frames=24)
    results = run(scene, {0: {7: true_box(scene, 0, 1)}, 13: {7: true_box(scene, 13, 2)}})
    assert box_overlaps(scene, results[:13], 7, actor=1).min() > 0.5
    assert box_overlaps(scene, results[13:], 7, actor=2).min() > 0.5


def test_a_hidden_target_has_its_box_but_no_mask(scene):
    hidden = {n: [Keyframe(1, tuple(true_box(scene, n)), "hidden")] for n in range(8, 12)}
    results = run(scene, scene.first_boxes() | hidden)
    for result in results[8:12]:
        assert (result.masks, result.visibility.tolist()) == ((None,), [0])
        np.testing.assert_array_equal(result.boxes[0], true_box(scene, result.frame))
    assert mask_overlap(scene, results[12:]) > 0.65


def test_nothing_is_learned_from_a_first_box_that_is_hidden(scene):
    keyframes = {0: [Keyframe(1, (150, 20, 172, 80), "hidden")], 4: {1: true_box(scene, 4)}}
    results = run(scene, keyframes)
    assert box_overlaps(scene, results[4:]).min() > 0.5
    assert mask_overlap(scene, results[4:]) > 0.65


@pytest.mark.parametrize(("end", "restart"), [(3, 6), (10, 11), (7, 15)])
def test_a_target_ends_and_starts_again(scene, end, restart):
    later = {end: [Keyframe(1, None, "end")], restart: {1: true_box(scene, restart)}}
    results = run(scene, scene.first_boxes() | later)
    assert frames_of(results, 1) == [*range(end), *range(restart, 20)]
    assert box_overlaps(scene, results[restart:]).min() > 0.5


def test_a_label_stays_with_its_target(scene):
    first = Keyframe(1, tuple(true_box(scene, 0)), label="Zoë")
    results = run(scene, {0: [first], 12: {1: true_box(scene, 12)}})
    assert {result.names for result in results} == {("Zoë",)}


def test_a_drawn_mask_is_reported_exactly_and_taken_from_the_neighbour():
    scene = crossing(frames=8)
    drawn = scene.truth(5).labels == 1
    x, y = boxes.centre(true_box(scene, 5, 2)).astype(int)
    drawn[y - 8 : y, x - 3 : x + 3] = True
    keyframe = Keyframe(1, tuple(true_box(scene, 5)), mask=Mask.tight(drawn))
    results = run(scene, scene.first_boxes() | {5: [keyframe]})
    np.testing.assert_array_equal(results[5].labels == 1, drawn)
    assert mask_overlap(scene, results[5:6], 2) > 0.5


def test_strokes_fix_the_pixels_that_they_cover(scene):
    box = true_box(scene, 5)
    left, top = box[:2].astype(int).tolist()
    added = Mask(left - 2, top, np.ones((3, 4), bool))
    removed = Mask(left + 6, top + 18, np.ones((4, 8), bool))
    keyframe = Keyframe(1, tuple(box), foreground=added, background=removed)
    results = run(scene, scene.first_boxes() | {5: [keyframe]})
    own = results[5].labels == 1
    assert own[added.region].all()
    assert not own[removed.region].any()
    assert mask_overlap(scene, results[5:6]) > 0.55


@pytest.mark.parametrize(
    ("widths", "walkers"), [((47, 50, 81), 0), ((47, 50, 40), 3), ((*[36] * 6, 300), 6)]
)
def test_one_wide_box_among_a_few_shows_that_they_are_not_all_people(widths, walkers):
    targets = admit(World(), [Keyframe(n, (0, 0, width, 100)) for n, width in enumerate(widths)])
    assert sum(target.walker for target in targets) == walkers

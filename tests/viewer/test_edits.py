"""Edits and lanes, on results written by hand."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from dualjit import Keyframe
from dualjit.io.keyframes import by_frame, entries_of
from dualjit.viewer.edits import Edit, Editor
from dualjit.viewer.plan import Plan
from dualjit.viewer.tracks import Tracks
from dualjit.viewer.views import lane
from tests.results.saving import SHAPE, block, frame_of, save

LEFT, RIGHT = (10, 10, 14, 13), (20, 10, 24, 13)


def tracks_of(folder, results):
    tracks = Tracks(save(folder, results))
    tracks.reload()
    return tracks


@pytest.fixture
def edited(tmp_path):
    """Target 1 is on the left in frames 0 to 5, and 2 on the right in 3 to 9."""
    places = (1, block(10, 10), range(6)), (2, block(20, 10), range(3, 10))
    results = [frame_of(f, {i: mask for i, mask, life in places if f in life}) for f in range(10)]
    tracks = tracks_of(tmp_path, results)

    def apply(entries, backward=False, **fields):
        plan = Editor(
            Edit(**fields), Plan(by_frame(entries), backward=backward), tracks, SHAPE
        ).apply()
        return [(f, k.id, k.box or k.state, k.label) for f, k in entries_of(plan.keyframes)]

    return apply


FIRST = [(0, Keyframe(1, LEFT, label="cat")), (3, Keyframe(2, RIGHT, label="dog"))]
KEPT = [(0, 1, LEFT, "cat"), (3, 2, RIGHT, "dog")]


def test_a_swap_trades_places_and_later_keyframes_but_not_labels(edited):
    found = edited([*FIRST, (6, Keyframe(1, None, "end"))], action="swap", frame=4, id=1, other=2)
    assert found == [*KEPT, (4, 1, RIGHT, "cat"), (4, 2, LEFT, "dog"), (6, 2, "end", "dog")]


@pytest.mark.parametrize("pair", [(1, 2), (2, 1)])
def test_a_merge_keeps_the_older_id_and_lifts_its_end(edited, pair):
    entries = [*FIRST, (6, Keyframe(1, None, "end"))]
    whole = edited(entries, action="merge", frame=1, id=pair[0], other=pair[1])
    assert whole == [KEPT[0], (3, 1, RIGHT, "cat")]
    later = edited(entries, action="merge", frame=5, id=pair[0], other=pair[1])
    assert later == [*KEPT, (5, 1, RIGHT, "cat"), (5, 2, "end", None)]


def test_an_end_drops_later_keyframes(edited):
    found = edited([*FIRST, (8, Keyframe(2, LEFT))], action="end", frame=5, id=2)
    assert found == [*KEPT, (5, 2, "end", None)]


def test_ending_in_the_part_that_was_tracked_backwards_keeps_what_is_before(edited):
    found = edited([(9, Keyframe(2, RIGHT))], backward=True, action="end", frame=6, id=2)
    assert found == [(5, 2, RIGHT, None), (6, 2, "end", None)]


def test_a_new_target_gets_a_free_id_and_a_box_inside_the_image(edited):
    assert edited([], action="add", frame=2, box=(-5, 3, 8, 99)) == [(2, 3, (0, 3, 8, 30), None)]


def test_a_keyframe_is_switched_on_and_off(edited):
    assert edited(FIRST, action="pin", frame=4, id=1) == [*KEPT, (4, 1, LEFT, "cat")]
    assert edited(FIRST, action="pin", frame=3, id=2) == KEPT[:1]


def test_a_stroke_outside_the_box_widens_it(edited):
    found = edited(FIRST, action="stroke", frame=4, id=1, points=[(12, 11), (17, 11)])
    assert found[-1] == (4, 1, (10, 10, 18, 13), "cat")


def test_a_lane_shows_where_a_target_is_hidden_uncertain_and_lost(tmp_path):
    results = [
        frame_of(f, {1: None if f == 2 else block(10, 10)} if f != 4 else {}) for f in range(8)
    ]
    for frame in (1, 5):
        results[frame] = replace(results[frame], confidence=np.array([0.1]))
    project = SimpleNamespace(fps=25, source=SimpleNamespace(shape=SHAPE))
    tracks = tracks_of(tmp_path, results)
    found = lane(SimpleNamespace(tracks=tracks, plan=Plan(), project=project, fresh_until=20), 1)
    assert found["spans"] == [
        *[(0, 1, "seen"), (1, 2, "doubtful"), (2, 3, "hidden"), (3, 4, "seen")],
        *[(5, 6, "doubtful"), (6, 8, "seen")],
    ]
    assert [frame for frame, _ in found["doubts"]] == [1, 8]

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dualjit import FrameResult, InputError, Mask
from dualjit.evaluation import Error, score
from dualjit.evaluation.overlaps import Links, Overlap
from dualjit.scenes import street

LEFT, RIGHT = (0, 0, 10, 10), (50, 0, 60, 10)


def frame(number, objects):
    """A 10x100 frame whose masks fill their boxes."""
    masks = [Mask(x, y, np.ones((y2 - y, x2 - x), bool)) for x, y, x2, y2 in objects.values()]
    ones = np.ones(len(objects))
    ids, boxes = np.array([*objects], np.int64), np.reshape([*objects.values()], (-1, 4))
    return FrameResult(number, (10, 100), ids, boxes, ones, ones, tuple(masks), (None,) * len(ids))


def test_the_truth_scores_full_marks():
    scene = street(frames=30, shape=(90, 160))
    truth = [scene.truth(n) for n in range(30)]
    scores = score(truth, truth)
    assert [scores.boxes[name] for name in ("HOTA", "MOTA", "IDF1")] == pytest.approx([100] * 3)
    assert [scores.masks[name] for name in ("idIoU", "sMOTSA")] == pytest.approx([100] * 2)
    assert [scores.masks[name] for name in ("OverallErr", "AvgErr", "OverSeg")] == [0, 0, 1]
    assert scores.errors == {"boxes": [], "masks": []}


def test_errors_name_their_frames_and_ids():
    truth = [frame(n, {2**53: LEFT}) for n in range(40)]
    found = [frame(n, {0: LEFT if n < 5 else RIGHT}) for n in range(20)]
    found += [frame(n, {7: LEFT}) for n in range(20, 37)]  # the last miss is too short to list
    scores = score(truth, found)
    assert scores.errors["boxes"] == [
        Error("miss", 5, 19, truth=2**53),
        Error("false", 5, 19, track=0),
        Error("switch", 20, 20, truth=2**53, track=7, previous=0),
    ]
    assert scores.boxes["MOTA"] == pytest.approx(100 * (22 - 15 - 1) / 40)
    assert [scores.matches["boxes"][n] for n in (4, 5)] == [{2**53: 0}, {}]


def test_the_papers_measures_on_a_worked_example():
    truth = [frame(n, {1: LEFT, 2: RIGHT}) for n in range(2)]
    found = [
        frame(0, {5: (0, 0, 6, 10), 6: (6, 0, 12, 10), 7: RIGHT}),  # 1 is split; 20 pixels spill
        frame(1, {7: (0, 0, 5, 10)}),  # the track of 2 strays onto 1
    ]
    masks = score(truth, found).masks
    assert masks["idIoU"] == pytest.approx(100 * (0.6 + 1) / 4)
    assert masks["OverallErr"] == pytest.approx(100 * (20 + 200) / 2000)
    assert masks["AvgErr"] == pytest.approx(50)
    assert masks["OverSeg"] == pytest.approx(3 / 2)
    assert set(masks["Extracted"].values()) == {2}


def test_an_empty_result_scores_zero_and_never_nan():
    scores = score([frame(0, {1: LEFT})], [])
    assert scores.boxes["HOTA"] == scores.boxes["MOTA"] == scores.masks["idIoU"] == 0
    assert scores.masks["AvgErr"] == 100


def test_overlapping_masks_are_refused():
    with pytest.raises(InputError, match="masks 1 and 2 overlap in frame 1"):
        score([frame(0, {1: LEFT})], [frame(0, {1: LEFT, 2: (9, 0, 20, 10)})])


@given(arrays(float, (4, 5), elements=st.sampled_from([0, 0, 0, 0.2, 0.5, 0.9]), fill=st.nothing()))
def test_identities_are_paired_as_well_as_by_trying_every_way(iou):
    links = Links([Overlap.of(0, np.arange(4), np.arange(5), iou)])
    best = max(iou[range(4), tracks].sum() for tracks in permutations(range(5), 4))
    assert links.best_total(links.iou) == pytest.approx(best)

import numpy as np
import pandas as pd
import pytest
import supervision as sv

import dualjit
from dualjit import Mask
from tests.results.saving import block, frame_of, save

RESULT = frame_of(
    5, {0: block(2, 4, 2, 6), 3: None, 9: Mask(10, 10, np.eye(4) > 0)}, ["a", None, "b"]
)


def test_the_table_measures_each_mask():
    table = pd.DataFrame(dualjit.to_table([RESULT], fps=10))
    assert table.iloc[0].tolist() == [5, 0.5, 0, "a", 2, 4, 4, 10, 3, 7, 12, 90, 0.5, 0.75]
    assert table.loc[1, ["centroid_x", "centroid_y"]].tolist() == [2, 2]
    assert table.loc[1, ["label", "area", "orientation"]].isna().all()
    assert table.orientation[2] == pytest.approx(45)


def test_a_loaded_result_brings_its_times(tmp_path):
    assert dualjit.to_table(dualjit.load(save(tmp_path, [RESULT], times=[7.5])))["time"][0] == 7.5
    assert pd.DataFrame(dualjit.to_table([])).shape == (0, 14)


def test_supervision_round_trip():
    found = dualjit.to_supervision(RESULT)
    assert found.mask.sum(axis=(1, 2)).tolist() == [12, 0, 4]
    assert sv.MaskAnnotator().annotate(np.zeros((*RESULT.shape, 3), np.uint8), found)[5, 2].any()
    np.testing.assert_equal(
        tuple(dualjit.from_supervision(found)), (RESULT.boxes, RESULT.confidence, RESULT.names)
    )
    keyframes = dualjit.keyframes_from_supervision(found)
    assert [(k.id, k.label) for k in keyframes] == [(0, "a"), (3, None), (9, "b")]
    np.testing.assert_equal([k.mask for k in keyframes], RESULT.masks)


def test_bare_and_empty_detections():
    bare = sv.Detections(np.array([[1.0, 2, 3, 4]]))
    assert dualjit.from_supervision(bare).scores.tolist() == [1]
    assert dualjit.keyframes_from_supervision(bare) == [dualjit.Keyframe(1, (1, 2, 3, 4))]
    assert dualjit.from_supervision(dualjit.to_supervision(frame_of(0, {}))).boxes.shape == (0, 4)

from dataclasses import replace

import numpy as np
import pytest

import dualjit
from dualjit import Hooks, Job, Keyframe, Mask
from dualjit.boxes import iou
from dualjit.io.backward import Row, _without_overlap
from dualjit.io.results import box_row


@pytest.fixture(scope="module")
def init(scene):
    """The nearer person is drawn late, after the two have passed each other."""
    return {0: {2: scene.truth(0).boxes[1]}, 55: {1: scene.truth(55).boxes[0]}}


def test_a_target_is_followed_back_to_the_start(scene, sequence, init):
    results = list(dualjit.track(sequence, init=init, backward=True))
    assert [result.frame for result in results] == list(range(65))
    assert all(result.ids[0] == 1 for result in results)
    assert np.mean([iou(r.boxes[0], scene.truth(r.frame).boxes[0]) for r in results[:55]]) > 0.6
    for result in results:
        areas = [mask.pixels.sum() for mask in result.masks if mask]
        assert sum(areas) == np.count_nonzero(result.labels != dualjit.BACKGROUND)


@pytest.mark.parametrize("origin", ["detector", "detections"])
def test_a_detector_gives_such_a_target_no_second_id(scene, sequence, tmp_path, origin):
    truth = [scene.truth(frame) for frame in range(scene.length)]
    rows = [box_row(t.frame, -1, box) for t in truth for box in t.boxes]
    (tmp_path / "det.txt").write_text("\n".join(rows))
    found = {origin: "motion" if origin == "detector" else tmp_path / "det.txt"}
    init = {55: {7: truth[55].boxes[0]}}
    results = list(dualjit.track(sequence, init=init, backward=True, **found))
    for frame in (10, 60):
        assert results[frame].ids.tolist() == [7, 8]
        assert iou(results[frame].boxes, truth[frame].boxes).min() > 0.5


def test_a_shared_pixel_goes_to_the_nearer_target():
    square = np.ones((4, 4), bool)
    far = Row(1, [0, 0, 4, 4], 1, 1, Mask(0, 0, square), None)
    near = Row(2, [0, 2, 4, 6], 1, 1, Mask(0, 2, square), None)
    rows = _without_overlap([near, far], (8, 8))
    assert [(row.mask.box.tolist(), row.visibility) for row in rows] == [
        ([0, 0, 4, 2], 0.5),
        ([0, 2, 4, 6], 1),
    ]


def test_a_correction_reuses_the_backward_pass_and_a_new_target_does_not(
    sequence, init, tmp_path, contents
):
    job = Job(sequence, init=init, backward=True)
    dualjit.run(job, tmp_path / "kept", checkpoint_frames=10)
    for target, directions in ((2, {"forward"}), (3, {"forward", "backward"})):
        changed = replace(job, init=init | {60: [Keyframe(target, (25, 25, 45, 75))]})
        seen = []
        dualjit.run(
            changed, tmp_path / "kept", existing="resume", hooks=Hooks(progress=seen.append)
        )
        assert {progress.direction for progress in seen} == directions
        fresh = dualjit.run(changed, tmp_path / str(target))
        assert contents(tmp_path / "kept") == contents(fresh.folder)

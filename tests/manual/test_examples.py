import runpy
from pathlib import Path

import av
import numpy as np
import pytest

import dualjit
from dualjit.evaluation import score

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run an example in an empty folder, and give its variables."""
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(EXAMPLES / name))


def truth_of(scene):
    return [scene.truth(frame) for frame in range(scene.length)]


def test_first_track(run):
    example = run("1_first_track.py")
    folder = example["outcome"].folder
    assert score(truth_of(example["scene"]), dualjit.load(folder)).boxes["IDF1"] > 90
    with av.open(str(folder / "overlay.mp4")) as video:
        assert video.streams.video[0].frames == 40


def test_own_loop(run):
    example = run("2_own_loop.py")
    assert example["results"][-1].ids.tolist() == [1, 2, 3]
    assert score(truth_of(example["camera"]), example["results"]).boxes["IDF1"] > 85


def test_masks_from_boxes(run):
    assert run("3_masks_from_boxes.py")["overlap"] > 65


def test_line_crossings(run):
    example = run("4_line_crossings.py")
    assert (example["rightward"], example["leftward"]) == (1, 1)
    assert example["path"].is_file()


def test_kernels(run):
    example = run("5_kernels.py")
    found, true = example["mask"], example["scene"].truth(0).labels == 1
    assert np.sum(found & true) / np.sum(found | true) > 0.75

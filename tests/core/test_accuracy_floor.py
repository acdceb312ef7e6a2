"""The start of real sequences with default settings. Each floor is a little under today's score."""

import os
from pathlib import Path

import pytest

import dualjit
from dualjit.evaluation import read_truth, score

DATA = os.environ.get("DUALJIT_DATA")
pytestmark = pytest.mark.skipif(not DATA, reason="DUALJIT_DATA does not name the sequences")


@pytest.mark.parametrize(
    ("name", "frames", "truth", "floors"),
    [
        ("PETS09-S2L1", 150, "gt.txt", {"HOTA": 67, "MOTA": 82, "IDF1": 90}),
        ("TUD-Crossing", 100, "gt.txt", {"HOTA": 77, "MOTA": 95, "IDF1": 97}),
        ("MOTS20-09", 80, "masks.txt", {"idIoU": 50, "sMOTSA": 35}),
        ("MOTS20-05", 60, "masks.txt", {"idIoU": 35}),
    ],
)
def test_first_boxes(name, frames, truth, floors):
    folder = Path(DATA, name)
    results = dualjit.track(folder, init=folder / "init.txt", stop=frames, threads=1)
    scores = score(read_truth(folder / "gt" / truth)[0], results, range(frames))
    measured = {key: (scores.boxes | scores.masks)[key] for key in floors}
    assert all(measured[key] >= floor for key, floor in floors.items()), measured


@pytest.mark.parametrize("name", ["TUD-Crossing", "TUD-Stadtmitte"])
def test_the_motion_detector_at_eye_level(name):
    folder = Path(DATA, name)
    results = dualjit.track(folder, detector="motion", stop=120, threads=1)
    assert score(read_truth(folder)[0], results, range(120)).boxes["MOTA"] >= 20

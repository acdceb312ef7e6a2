"""Generated crowds with unscored rows, distractors, ignore regions, ties and empty frames."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import dualjit
from dualjit.io import rle

pytestmark = [
    pytest.mark.consumers,
    pytest.mark.skipif(not shutil.which("uv"), reason="TrackEval is run through uv"),
]

BENCHMARKS = ("MOT15", "MOT17", "MOT20", "MOTS")
CASES, FRAMES, SHAPE = 30, 25, (30, 40)


def crowd(rng):
    """By frame, {id: (x, y, w, h)} of the truth and of a sloppy tracker. Small, so IoUs tie."""
    count = rng.integers(1, 8)
    places = np.hstack([rng.integers(0, 22, (count, 2)), rng.integers(4, 13, (count, 2))])
    tracks = rng.permutation(count + 3) + 1
    sloppiness = rng.uniform(0, 0.6)
    for frame in range(FRAMES):
        places[:, :2] = np.clip(places[:, :2] + rng.integers(-1, 2, (count, 2)), 0, 22)
        if rng.random() < 0.15:
            tracks = np.roll(tracks, 1)
        truth = {n + 1: places[n].copy() for n in range(count) if not frame or rng.random() < 0.9}
        found = {
            track: np.abs(places[n % count] + rng.integers(-2, 3, 4) * (rng.random(4) < sloppiness))
            for n, track in enumerate(tracks)
            if rng.random() < (1 - sloppiness if n < count else sloppiness / 2)
        }
        yield (
            (truth if not frame or rng.random() < 0.9 else {}),
            (found if rng.random() < 0.9 else {}),
        )


def box_files(rng, benchmark):
    classes = {1: 1} | {n: rng.choice([1, 1, 1, 2, 3, 6, 7, 8, 9, 12]) for n in range(2, 9)}
    true_rows, found_rows = [], []
    for frame, (truth, found) in enumerate(crowd(rng), 1):
        for target, (x, y, w, h) in truth.items():
            flag = int(frame == 1 or rng.random() < 0.85)
            rest = "7,1,0" if benchmark == "MOT15" else f"{classes[target]},0.5"
            true_rows.append(f"{frame},{target},{x},{y},{w},{h},{flag},{rest}\n")
        for track, (x, y, w, h) in found.items():
            found_rows.append(f"{frame},{track},{x},{y},{w},{h},1,-1,-1,-1\n")
    return "".join(rng.permutation(true_rows)), "".join(rng.permutation(found_rows))


def mask_files(rng):
    def rows(frame, objects):
        labels = np.zeros(SHAPE, int)
        for target, (x, y, w, h) in objects.items():
            labels[y : y + h, x : x + w] = target
        return "".join(
            f"{frame} {target} {10 if target >= 10_000 else 2} {SHAPE[0]} {SHAPE[1]} "
            f"{rle.encode(dualjit.Mask.tight(labels == target), SHAPE)}\n"
            for target in np.unique(labels[labels > 0])
        )

    true_text = found_text = ""
    for frame, (truth, found) in enumerate(crowd(rng), 1):
        regions = {10_000 + n: rng.integers(0, 25, 4) for n in range(rng.integers(3))}
        true_text += rows(frame, regions | truth)
        found_text += rows(frame, found)
    return true_text, found_text


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("cases")
    rng = np.random.default_rng(0)
    for benchmark in BENCHMARKS:
        (root / benchmark / "found").mkdir(parents=True)
        for case in range(CASES):
            truth, found = mask_files(rng) if benchmark == "MOTS" else box_files(rng, benchmark)
            sequence = root / benchmark / "truth" / f"{benchmark}-{case}"
            (sequence / "gt").mkdir(parents=True)
            (sequence / "gt" / "gt.txt").write_text(truth)
            (sequence / "seqinfo.ini").write_text(f"[Sequence]\nseqLength={FRAMES}\n")
            (root / benchmark / "found" / f"{sequence.name}.txt").write_text(found if case else "")
    oracle = Path(__file__).with_name("trackeval_oracle.py")
    subprocess.run(["uv", "run", "--quiet", "--script", oracle, root, str(FRAMES)], check=True)
    return root


@pytest.mark.parametrize("benchmark", BENCHMARKS)
def test_every_shared_figure_equals_trackevals(root, benchmark):
    expected = json.loads((root / "scores.json").read_text())[benchmark]
    together = dualjit.evaluate(root / benchmark / "truth", root / benchmark / "found")
    assert len(together.sequences) == CASES
    assert expected["together"]["IDSW"] > 0 and expected["together"]["FP"] > 0
    for name, scores in (together.sequences | {"together": together}).items():
        ours = scores.masks or scores.boxes | {"sMOTSA": expected[name]["sMOTSA"]}
        assert {key: ours[key] for key in expected[name]} == pytest.approx(expected[name]), name

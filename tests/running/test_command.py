import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from typing import get_args

import numpy as np
import pytest

import dualjit
from dualjit import config
from dualjit.cli.track import Mode, Preset
from dualjit.io.results import box_row
from tests.footage import motion_jpeg, served, write_image, write_images, write_video


def test_plain_run_starts_from_init_and_says_so(
    cli, sequence, tmp_path, monkeypatch, contents, unbroken
):
    monkeypatch.chdir(tmp_path)
    status, said = cli(sequence, "--video")
    folder = tmp_path / "runs" / sequence.name
    assert status == 0
    for phrase in ("init.txt", "assuming 25 fps", "Tracked 2 targets through 65 frames"):
        assert phrase in said
    assert contents(folder) == unbroken
    record = json.loads((folder / "run.json").read_text())
    assert (record["finished"], len(record["iterations"])) == (True, 7)
    assert (folder / "overlay.mp4").stat().st_size


def test_the_python_call_gives_the_same_rows(sequence, unbroken):
    rows = [
        box_row(result.frame, target, box)
        for result in dualjit.track(sequence)
        for target, box in zip(result.ids, result.boxes, strict=True)
    ]
    assert rows == [line.rsplit(",", 4)[0] for line in unbroken[0].decode().splitlines()]


def test_the_python_call_is_lazy(scene, tmp_path):
    seen = []
    video = write_video(tmp_path / "v.mp4", list(scene) * 5)
    results = dualjit.track(video, init={0: {0: (20, 25, 40, 85)}}, detector=seen.append)
    assert not seen
    first = next(results)
    results.close()
    assert (first.frame, first.ids.tolist()) == (0, [0])
    assert len(seen) < 100


@pytest.mark.parametrize(
    ("init", "message"),
    [({1: (5, 5, 9, 9)}, "frame: boxes"), ({65: {1: (5, 5, 9, 9)}}, "65 frames")],
)
def test_the_python_call_refuses_bad_input_at_once(sequence, init, message):
    with pytest.raises(dualjit.InputError, match=message):
        dualjit.track(sequence, init=init)


def test_detections_come_next_and_the_motion_detector_last(cli, scene, sequence, tmp_path):
    folder = shutil.copytree(sequence, tmp_path / "copy", ignore=lambda *_: ["init.txt"])
    assert "motion detector" in cli(folder, "-o", tmp_path / "a", "--frames", "1:5")[1]
    (folder / "det").mkdir()
    rows = [box_row(f, -1, box) + ",0.9\n" for f in range(20) for box in scene.truth(f).boxes]
    (folder / "det" / "det.txt").write_text("".join(rows))
    assert "det.txt" in cli(folder, "-o", tmp_path / "b", "--frames", "1:20")[1]
    assert dualjit.load(tmp_path / "b").ids == [1, 2]


def test_frames_keep_their_numbers_and_rows_obey_the_options(cli, scene, sequence, tmp_path):
    rows = [box_row(f, 70000, scene.truth(f).boxes[0]) + "\n" for f in range(18)]
    (tmp_path / "gt.txt").write_text("".join(rows))
    options = ["--first-only", "--end-at-last-box", "--frames", "6:25", "--mode", "track"]
    outcome = cli(
        sequence, "-o", tmp_path / "out", "--init", tmp_path / "gt.txt", "--quiet", *options
    )
    assert outcome == (0, "")
    result = dualjit.load(tmp_path / "out")
    assert list(result.frames) == list(range(5, 25))
    assert result.track(70000).frames.tolist() == list(range(5, 18))
    assert not (tmp_path / "out" / "masks.txt").exists()


def test_label_image_roi_and_background(cli, scene, sequence, tmp_path):
    labels = scene.truth(0).labels.clip(0).astype(np.uint8)
    files = {"init": labels, "roi": np.ones_like(labels), "background": scene.background}
    options = [f"--{n}={write_image(tmp_path / f'{n}.png', image)}" for n, image in files.items()]
    assert cli(sequence, "-o", tmp_path / "out", "--frames", ":3", *options)[0] == 0
    assert np.mean(dualjit.load(tmp_path / "out")[0].labels.clip(0) == labels) > 0.99


def test_no_targets_is_a_valid_result_with_a_reason(cli, sequence, tmp_path):
    (tmp_path / "none.txt").touch()
    status, said = cli(sequence, "-o", tmp_path / "out", "--init", tmp_path / "none.txt")
    assert status == 0
    assert "none.txt has no box" in said
    assert (len(dualjit.load(tmp_path / "out")), dualjit.load(tmp_path / "out").ids) == (65, [])


def test_blank_frames_lose_the_targets_and_the_run_goes_on(scene, tmp_path):
    images = [scene.image(f) for f in range(10)] + [np.zeros_like(scene.background)] * 60
    results = list(dualjit.track(write_images(tmp_path, images), init=scene.first_boxes()))
    boxes = np.concatenate([result.boxes for result in results])
    assert len(results) == 70
    assert (boxes[:, 3] - boxes[:, 1] < 80).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--frames", "0:9"], "counted from 1"),
        (["--frames", "9:3"], "FIRST:LAST"),
        (["--frames", "66:"], "has 65 frames"),
        (["--init", "nowhere.txt"], "nowhere.txt"),
        (["--config", "nowhere.toml"], "nowhere.toml"),
        (["--roi", "init.txt"], "not an image"),
        (["--detector", "magic"], "motion or hf:MODEL"),
        (["--detector", "motion", "--backward"], "need --init"),
        (["--classes", "dog"], "--classes needs"),
        (["--fps", "0"], "frame rate"),
        (["--threads", "0"], "--threads"),
        (["--resume", "--overwrite"], "not both"),
    ],
)
def test_bad_input_gives_status_2_and_writes_nothing(cli, sequence, tmp_path, options, message):
    status, said = cli(sequence, "-o", tmp_path / "out", *options)
    assert (status, said.count("Error:")) == (2, 1)
    assert message in said
    assert not (tmp_path / "out").exists()


def test_two_runs_on_threads_are_independent(sequence, tmp_path, contents, unbroken):
    with ThreadPoolExecutor(2) as pool:
        jobs = pool.map(dualjit.run, [dualjit.Job(sequence)] * 2, [tmp_path / "a", tmp_path / "b"])
        assert [contents(outcome.folder) for outcome in jobs] == [unbroken] * 2


def test_an_install_with_nowhere_to_cache_still_runs(tmp_path):
    """Files stand where the cache folders would go, which stops even the superuser."""
    package = tmp_path / "dualjit"
    shutil.copytree(dualjit.__path__[0], package, ignore=lambda *_: ["__pycache__"])
    for path in [tmp_path / "home", *(p.parent / "__pycache__" for p in package.rglob("*.py"))]:
        path.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    code = "from dualjit.io import rle, run; print(rle.decode('12', (3, 1)).pixels.sum())"
    command = [sys.executable, "-c", code]
    assert subprocess.check_output(command, cwd=tmp_path, env=os.environ | homes).strip() == b"2"


def test_the_command_offers_every_mode_and_preset():
    assert (get_args(Mode), get_args(Preset)) == (get_args(config.Mode), tuple(config.PRESETS))


def test_help_loads_nothing_heavy():
    code = "import sys, dualjit.cli; print({'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C there")
def test_ctrl_c_ends_a_stream_with_a_valid_result(spawn, scene, sequence, tmp_path, wait_for_rows):
    def endless():
        for chunk in cycle(motion_jpeg(scene)):
            yield chunk
            time.sleep(0.005)

    with served(endless) as host:
        address = f"http://me:hunter2@{host}/cam?token=hunter2"
        process = spawn(address, "-o", tmp_path, "--init", sequence / "init.txt")
        wait_for_rows(tmp_path)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[0]
    result = dualjit.load(tmp_path)
    assert (process.returncode, result.info.finished, result.ids) == (0, True, [1, 2])
    assert f"through {len(result)} frames".encode() in said
    assert b"hunter2" not in said + b"".join(path.read_bytes() for path in tmp_path.iterdir())

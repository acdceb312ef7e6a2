import errno
import random
import shutil
import signal
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

import dualjit
from dualjit import Config, DualjitError, Hooks, InputError, Job, Keyframe
from dualjit.io.checkpoints import Checkpoints
from dualjit.io.folder import locked
from dualjit.io.results import ResultWriter
from dualjit.io.sources import open_source
from tests.footage import write_image, write_video


def stopped(job, folder, segments):
    answers = iter([False] * (segments - 1) + [True])
    hooks = Hooks(should_stop=answers.__next__)
    assert not dualjit.run(job, folder, hooks=hooks, checkpoint_frames=10).finished
    assert not dualjit.load(folder).info.finished


def resume(job, folder):
    return dualjit.run(job, folder, existing="resume", checkpoint_frames=10)


@pytest.mark.parametrize("threads", [1, 3])
def test_stop_and_resume_on_another_thread_count(sequence, tmp_path, contents, unbroken, threads):
    stopped(Job(sequence, threads=4 - threads), tmp_path, 4)
    written = len(dualjit.load(tmp_path))
    outcome = resume(Job(sequence, threads=threads), tmp_path)
    assert (outcome.frames, outcome.targets) == (65 - written, 2)
    assert contents(tmp_path) == unbroken
    assert len(dualjit.load(tmp_path).info.iterations) == 7
    assert resume(Job(sequence), tmp_path).frames == 0


def test_a_video_resumes_between_its_keyframes(scene, tmp_path, contents):
    job = Job(write_video(tmp_path / "v.mp4", list(scene)), init=scene.first_boxes())
    stopped(job, tmp_path / "broken", 3)
    whole = dualjit.run(job, tmp_path / "whole").folder
    assert contents(resume(job, tmp_path / "broken").folder) == contents(whole)


def test_kills_at_random_moments(spawn, cli, sequence, tmp_path, contents, unbroken, wait_for_rows):
    pauses = random.Random(0)
    for attempt in range(2):
        folder = tmp_path / str(attempt)
        process = spawn(sequence, "-o", folder)
        wait_for_rows(folder)
        time.sleep(pauses.uniform(0, 0.2))
        process.kill()
        process.wait()
        assert cli(sequence, "-o", folder, "--resume")[0] == 0
        assert contents(folder) == unbroken


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C there")
def test_ctrl_c(cli, sequence, tmp_path, contents, unbroken, monkeypatch):
    write = ResultWriter.write

    def interrupted(writer, results, times):
        if any(result.frame == 5 for result in results):
            signal.raise_signal(signal.SIGINT)
        write(writer, results, times)

    monkeypatch.setattr(ResultWriter, "write", interrupted)
    status, said = cli(sequence, "-o", tmp_path, "--threads", 1)
    assert (status, "--resume" in said) == (130, True)
    assert "Resuming at frame" in cli(sequence, "-o", tmp_path, "--resume")[1]
    assert contents(tmp_path) == unbroken


@pytest.mark.parametrize("threads", [1, 2])
def test_full_disk(sequence, tmp_path, contents, unbroken, monkeypatch, threads):
    write = ResultWriter.write

    def until_full(writer, results, times):
        room = 25 - results[0].frame
        write(writer, results[:room], times[:room])
        if room < len(results):
            with (tmp_path / "masks.txt").open("a") as file:
                file.write("26 1 2 9")
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(ResultWriter, "write", until_full)
        with pytest.raises(DualjitError, match=r"No space left.*--resume"):
            resume(Job(sequence, threads=threads), tmp_path)
    assert len(dualjit.load(tmp_path)) == 25
    assert contents(resume(Job(sequence), tmp_path).folder) == unbroken


@pytest.mark.parametrize("number", [13, 58])
def test_a_bad_frame_keeps_what_came_before(sequence, tmp_path, contents, unbroken, number):
    copy, folder = shutil.copytree(sequence, tmp_path / "copy"), tmp_path / "out"
    name = f"img1/{number:06d}.png"
    (copy / name).write_bytes(b"junk")
    with pytest.raises(InputError, match=f"{number}.png is damaged"):
        resume(Job(copy), folder)
    assert len(dualjit.load(folder)) == number - 1
    shutil.copy(sequence / name, copy / name)
    assert contents(resume(Job(copy), folder).folder) == unbroken


@pytest.mark.parametrize(
    "spoil",
    [
        lambda folder: (folder / "checkpoints" / "frame-000040.zip").write_bytes(b"PK\3\4"),
        lambda folder: shutil.rmtree(folder / "checkpoints"),
        lambda folder: (folder / "tracks.txt").write_text("1,1"),
    ],
)
def test_what_cannot_be_trusted_is_tracked_again(sequence, tmp_path, contents, unbroken, spoil):
    stopped(Job(sequence), tmp_path, 4)
    spoil(tmp_path)
    assert contents(resume(Job(sequence), tmp_path).folder) == unbroken


def test_a_correction_is_tracked_from_the_checkpoint_before_it(scene, sequence, tmp_path, contents):
    job = Job(sequence, init=scene.first_boxes())
    resume(job, tmp_path / "a")
    corrected = replace(job, init=job.init | {47: [Keyframe(1, (90, 20, 120, 80))]})
    said = []
    hooks = Hooks(notify=lambda _, line: said.append(line))
    dualjit.run(corrected, tmp_path / "a", existing="resume", hooks=hooks)
    assert "Resuming at frame 41" in said
    assert contents(tmp_path / "a") == contents(resume(corrected, tmp_path / "b").folder)
    assert contents(resume(job, tmp_path / "a").folder) == contents(
        resume(job, tmp_path / "c").folder
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"config": Config(mode="seg")}, "mode was joint and is now seg"),
        ({"fps": 10}, "fps was 25.0 and is now 10"),
        ({"stop": 50}, "frames was 1: and is now 1:50"),
        ({"roi": np.ones((96, 160), bool)}, "without --roi"),
        ({"first_only": True}, "first-only was False"),
    ],
)
def test_other_settings_are_refused_by_name(sequence, tmp_path, contents, change, message):
    stopped(Job(sequence), tmp_path, 1)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        resume(Job(sequence, **change), tmp_path)
    assert contents(tmp_path) == before


def test_another_source_is_refused(scene, sequence, tmp_path):
    copy, folder = shutil.copytree(sequence, tmp_path / "copy"), tmp_path / "out"
    stopped(Job(copy), folder, 1)
    with pytest.raises(InputError, match="source was"):
        resume(Job(sequence), folder)
    for number, message in ((10, "frame 10 of the source"), (1, "the first image changed")):
        write_image(copy / "img1" / f"{number:06d}.png", scene.background)
        with pytest.raises(InputError, match=message):
            resume(Job(copy), folder)


def test_overwrite_is_needed_and_removes_only_our_files(cli, sequence, tmp_path):
    stopped(Job(sequence), tmp_path, 1)
    theirs = [tmp_path / "notes.txt", tmp_path / "checkpoints" / "model.zip"]
    for path in theirs:
        path.write_text("mine")
    status, said = cli(sequence, "-o", tmp_path)
    assert (status, "--overwrite" in said) == (2, True)
    assert cli(sequence, "-o", tmp_path, "--overwrite", "--mode=track", "--frames=1:2")[0] == 0
    assert [path.read_text() for path in theirs] == ["mine", "mine"]
    assert not [*tmp_path.glob("masks.txt"), *tmp_path.glob("checkpoints/frame-*")]


@pytest.mark.parametrize("name", ["tracks.txt", "run.json"])
def test_another_program_s_files_are_never_replaced(cli, sequence, tmp_path, name):
    (tmp_path / name).write_text("{}")
    assert cli(sequence, "-o", tmp_path, "--overwrite")[0] == 2
    assert (tmp_path / name).read_text() == "{}"


@pytest.mark.parametrize("existing", ["resume", "overwrite"])
@pytest.mark.parametrize(
    ("role", "name"),
    [("init", "tracks.txt"), ("detections", "tracks.txt"), ("source", "overlay.mp4")],
)
def test_a_run_never_replaces_its_own_input(sequence, tmp_path, role, name, existing):
    job = Job(sequence, stop=3)
    dualjit.run(job, tmp_path, video=True)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(InputError, match=f"{name} is an input"):
        dualjit.run(replace(job, **{role: tmp_path / name}), tmp_path, existing=existing)
    assert (tmp_path / name).read_bytes() == before


def test_a_misspelt_choice_is_not_taken_for_resume(sequence, tmp_path):
    with pytest.raises(InputError, match=r"'overwite'.* overwrite"):
        dualjit.run(Job(sequence, stop=3), tmp_path, existing="overwite")


def test_resume_restores_deleted_masks(sequence, tmp_path, contents):
    job = Job(sequence, stop=3)
    before = contents(resume(job, tmp_path).folder)
    (tmp_path / "masks.txt").unlink()
    assert contents(resume(job, tmp_path).folder) == before


def test_an_overlay_drawn_in_mid_run_is_drawn_again(sequence, tmp_path):
    def peek(_):
        if not (tmp_path / "overlay.mp4").exists():
            dualjit.render(tmp_path)

    job = Job(sequence, stop=30, config=Config(hindsight_seconds=0))
    dualjit.run(job, tmp_path, video=True, hooks=Hooks(progress=peek))
    with open_source(tmp_path / "overlay.mp4") as overlay:
        assert overlay.length == 30


def test_two_runs_cannot_write_one_folder(sequence, tmp_path):
    with locked(tmp_path), pytest.raises(InputError, match="another run is writing"):
        dualjit.run(Job(sequence), tmp_path, existing="overwrite")


def test_checkpoints_keep_their_types_and_their_budget(tmp_path):
    tree = {"a": [np.arange(999, dtype=np.float32), (1, None)], 7: {"b": np.uint8(3), "c": 0.1}}
    checkpoints = Checkpoints(tmp_path, max_bytes=60_000)
    for frame in range(10, 1001, 10):
        checkpoints.save(frame, "stamp", tree)
    assert repr(checkpoints.load(1000, "stamp")) == repr(tree)
    assert checkpoints.load(1000, "other") is None
    assert sum(path.stat().st_size for path in checkpoints.folder.iterdir()) <= 60_000
    assert np.diff([0, *checkpoints.frames()]).max() <= 2500 / len(checkpoints.frames())


def test_a_run_from_before_a_setting_existed_resumes(sequence, tmp_path, contents, unbroken):
    stopped(Job(sequence), tmp_path, 2)
    info = dualjit.load(tmp_path).info
    del info.settings["portrait"]
    info.save(tmp_path)
    assert resume(Job(sequence), tmp_path).finished
    assert contents(tmp_path) == unbroken

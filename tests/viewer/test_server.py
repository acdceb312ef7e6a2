"""The page's calls, on real files and the real tracker."""

import io
import shutil
import time
import zipfile
from contextlib import contextmanager

import av
import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

import dualjit
from dualjit import InputError, boxes
from dualjit.io.job import Job
from dualjit.io.keyframes import KeyframeHistory, write_keyframes
from dualjit.io.render import video_writer
from dualjit.io.results import RunInfo
from dualjit.io.run import run
from dualjit.io.sources import open_source
from dualjit.viewer.server import listen, open_viewer

ORIGIN = "http://127.0.0.1:8000"


class Page(TestClient):
    def send_edit(self, action, frame, **fields):
        return self.post("/api/edit", json={"action": action, "frame": frame, **fields})

    def edit(self, action, frame, **fields):
        answer = self.send_edit(action, frame, **fields)
        assert answer.is_success, answer.text
        self.settled()
        return answer.json()

    def do(self, command, **body):
        assert self.post(f"/api/{command}", json=body).is_success
        return self.settled()

    def settled(self):
        while (overview := self.get("/api/overview").json())["busy"]:
            time.sleep(0.01)
        return overview

    def targets(self, frame):
        return {
            target["id"]: target for target in self.get(f"/api/frames/{frame}").json()["targets"]
        }


@contextmanager
def opened(location, output=None):
    with open_viewer(str(location), output) as app:
        yield Page(app, ORIGIN)


@pytest.fixture(scope="module")
def tracked(clip, tmp_path_factory):
    """A result of the command line's."""
    root = tmp_path_factory.mktemp("tracked")
    write_keyframes(root / "first.csv", clip.scene.first_boxes(), clip.scene.shape)
    run(Job(clip.folder, init=root / "first.csv"), root / "result", checkpoint_frames=10)
    return root / "result"


@pytest.fixture
def page(tracked, tmp_path):
    with opened(tracked, tmp_path) as page:
        yield page


def test_a_result_opens_with_its_keyframes_and_masks(page, tracked):
    overview = page.settled()
    assert (
        overview["done"]
        and [lane["keyframes"] for lane in overview["lanes"]] == [[[0, "visible"]]] * 2
    )
    expected, found = dualjit.load(tracked)[7].masks[0], page.targets(7)[1]["mask"]
    pixels = np.repeat(np.arange(len(found["runs"])) % 2, found["runs"])
    np.testing.assert_equal((found["box"], pixels), (expected.box, expected.pixels.ravel()))


def test_a_correction_resumes_and_undo_restores_every_byte(page, tracked, tmp_path):
    page.edit("end", 45, id=1)
    assert page.settled()["run"]["remark"].startswith("Resuming")
    assert dualjit.load(tmp_path).track(1).frames[-1] == 44 and list(page.targets(45)) == [2]
    assert dualjit.load(tracked).track(1).frames[-1] == 49
    assert page.do("undo")["done"]
    for name in ("tracks.txt", "masks.txt"):
        assert (tmp_path / name).read_bytes() == (tracked / name).read_bytes()
    page.do("redo")
    assert list(page.targets(45)) == [2]


def test_a_result_with_a_setting_that_is_gone_can_be_corrected(tracked, tmp_path):
    folder = shutil.copytree(tracked, tmp_path / "old")
    info = RunInfo.load(folder)
    info.settings["flow_velocity"] = True
    info.save(folder)
    with opened(folder) as page:
        page.edit("end", 45, id=1)
    assert dualjit.load(folder).track(1).frames[-1] == 44


def test_edits_in_quick_succession_end_in_the_result_of_the_last(page, clip, tmp_path):
    for frame in (40, 5, 25):
        assert page.send_edit(
            "box", frame, id=2, box=clip.scene.truth(frame).boxes[1].tolist()
        ).is_success
    assert page.settled()["done"]
    run(Job(clip.folder, init=tmp_path / "keyframes.csv"), tmp_path / "again")
    assert (tmp_path / "again" / "masks.txt").read_bytes() == (tmp_path / "masks.txt").read_bytes()


def test_swapped_ids_stay_swapped(page, clip, tmp_path):
    page.edit("swap", 40, id=1, other=2)
    for frame, order in (39, [0, 1]), (40, [1, 0]), (44, [1, 0]):
        overlap = boxes.iou(
            dualjit.load(tmp_path)[frame].boxes[:, None], clip.scene.truth(frame).boxes
        )
        assert overlap.argmax(axis=1).tolist() == order


def test_strokes_mend_the_mask(page, tmp_path):
    rows, columns = np.nonzero(dualjit.load(tmp_path)[45].labels == 1)
    x, y = int(columns[len(rows) // 3]), int(rows[len(rows) // 3])
    page.edit("stroke", 45, id=1, points=[[x, y]], width=5, foreground=False)
    assert dualjit.load(tmp_path)[45].labels[y, x] != 1
    page.edit("stroke", 45, id=1, points=[[x, y]], width=5)
    assert dualjit.load(tmp_path)[45].labels[y, x] == 1


def test_a_target_is_tracked_backwards_when_asked(clip, tmp_path):
    with opened(clip.folder, tmp_path) as page:
        assert "Draw a box" in page.post("/api/track").json()["detail"]
        page.edit("add", 12, box=clip.scene.truth(12).boxes[0].tolist())
        page.do("track")
        assert not page.targets(5)
        page.do("options", detect=False, backward=True)
        assert boxes.iou(np.array(page.targets(5)[1]["box"]), clip.scene.truth(5).boxes[0]) > 0.5
    with opened(tmp_path) as page:
        assert page.settled()["backward"] and page.settled()["done"]


def test_the_motion_detector_can_start_the_targets(clip, tmp_path):
    with opened(clip.folder, tmp_path) as page:
        page.do("options", detect=True, backward=False)
        assert page.do("track")["done"] and page.targets(40)


def test_a_found_target_stays_deleted(tracked, tmp_path):
    info = RunInfo.load(shutil.copytree(tracked, tmp_path, dirs_exist_ok=True))
    info.inputs |= {
        "detector": "motion",
        "files": {},
        "keyframes": KeyframeHistory({}, info.shape).whole,
    }
    info.save(tmp_path)
    with opened(tmp_path) as page:
        assert page.settled()["detect"]
        assert "detector is off" in page.edit("delete", 30, id=1)["notice"]
        assert dualjit.load(tmp_path).ids == [2] and not page.settled()["detect"]
        assert page.do("undo")["detect"]


def test_boxes_that_were_never_tracked_are_kept(clip, tmp_path):
    with opened(clip.folder, tmp_path) as page:
        page.edit("add", 3, box=[10, 10, 30, 50], label="=cat, 猫")
    with opened(tmp_path) as page:
        target = page.targets(3)[1]
        assert (target["box"], target["label"]) == ([10, 10, 30, 50], "=cat, 猫")


def test_a_result_whose_keyframe_file_is_gone_keeps_its_targets(clip, tmp_path):
    run(Job(clip.folder, init=clip.scene.first_boxes(), start=0, stop=12), tmp_path)
    with opened(tmp_path) as page:
        page.edit("end", 11, id=2)
        assert (list(page.targets(10)), list(page.targets(11))) == ([1, 2], [1])


def test_a_failed_run_says_why_and_can_be_continued(clip, tmp_path):
    frames = shutil.copytree(clip.folder, tmp_path / "frames")
    (frames / "25.png").write_bytes(b"damaged")
    with opened(frames, tmp_path / "result") as page:
        page.edit("add", 0, box=clip.scene.truth(0).boxes[0].tolist())
        assert "25.png" in page.do("track")["run"]["error"] and page.targets(23)
        assert "25.png" in page.get("/api/pictures/24").json()["detail"]
        shutil.copy(clip.folder / "25.png", frames)
        assert page.do("track")["done"]


def test_folders_and_videos_are_downloaded_as_one_file(page):
    with zipfile.ZipFile(io.BytesIO(page.post("/api/export/davis").content)) as archive:
        assert sum(name.endswith(".png") for name in archive.namelist()) == 50
    with av.open(io.BytesIO(page.post("/api/export/overlay").content)) as video:
        assert video.streams.video[0].frames == 50


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "127.0.0.1.example.com:8000"},
        {"Origin": "http://example.com"},
        {"Origin": "http://127.0.0.1:8001"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(page, headers):
    assert page.get("/api/pictures/0", headers=headers).status_code == 403
    assert page.post("/api/track", headers=headers).status_code == 403
    assert page.get("/api/pictures/0", headers={"Origin": ORIGIN}).status_code == 200


@pytest.mark.parametrize("path", ["%2e%2e/server.py", "api/frames/50", "api/pictures/-1", "docs"])
def test_nothing_else_is_served(page, path):
    assert page.get(f"/{path}").status_code == 404


@pytest.mark.parametrize(
    ("action", "frame", "fields", "cause"),
    [
        ("add", 0, {"box": [-20, 0, -5, 10]}, "no area"),
        ("add", 0, {"box": [0, 0, "nan", 10]}, "Bad"),
        ("add", 50, {"box": [0, 0, 9, 9]}, "no frame 51"),
        ("label", 0, {"id": 1, "label": "two\nlines"}, "Bad label"),
        ("delete", 0, {"id": 9}, "no target 9"),
        ("swap", 5, {"id": 1, "other": 1}, "different"),
        ("end", 0, {"id": 1}, "Delete it"),
        ("apply", 0, {}, "Bad action"),
    ],
)
def test_a_bad_edit_is_explained_and_changes_nothing(page, action, frame, fields, cause):
    assert cause in page.send_edit(action, frame, **fields).json()["detail"]
    assert page.settled()["done"] and not page.settled()["canUndo"]


def test_a_folder_has_one_source_and_one_viewer(page, clip, tmp_path):
    with pytest.raises(InputError, match="another"), opened(tmp_path):
        pass
    other = shutil.copytree(clip.folder, tmp_path / "other")
    with pytest.raises(InputError, match="belongs to"), opened(other, tmp_path):
        pass


def test_it_listens_on_loopback_and_names_a_taken_port():
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(InputError, match=f"port {port}"):
            listen(port)


def test_a_picture_of_a_video_is_the_frame_that_is_tracked(tmp_path):
    with video_writer(tmp_path / "ramp.mp4", (32, 32), 25) as write:
        for frame in range(30):
            write(np.full((32, 32, 3), 8 * frame, np.uint8), frame / 25)
    with open_source(tmp_path / "ramp.mp4") as source:
        levels = np.array([frame.image.mean() for frame in source.frames()])
    with opened(tmp_path / "ramp.mp4", tmp_path / "result") as page:
        for frame in [*np.random.default_rng(0).permutation(30), *range(30)]:
            shown = np.mean(Image.open(io.BytesIO(page.get(f"/api/pictures/{frame}").content)))
            assert np.abs(levels - shown).argmin() == frame

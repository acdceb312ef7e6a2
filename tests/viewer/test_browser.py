"""The whole loop in a real browser, against the real command."""

import json
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

import dualjit
from dualjit import boxes
from dualjit.io.keyframes import read_keyframes
from tests.viewer.driving import User, served

pytestmark = pytest.mark.browser

LABEL = "<b>=1+1"


@pytest.fixture
def user(browser, clip):
    user = User(browser, clip.scene.shape)
    yield user
    user.page.close()
    assert user.problems == []


def draw_and_track(user, scene):
    for box in scene.truth(0).boxes:
        with user.changing():
            user.drag(*box)
    with user.changing():
        user.press("Track")
    user.waits_for_the_result()


def test_draw_track_correct_reload_and_export(user, clip, tmp_path):
    scene, folder, page = clip.scene, tmp_path / "result", user.page
    with served(clip.folder, "-o", folder) as address:
        user.open(address)
        expect(page.locator("#hint")).to_contain_text("Drag a box")
        draw_and_track(user, scene)
        drawn = read_keyframes(folder / "keyframes.csv", scene.shape)[0]
        np.testing.assert_allclose(
            [keyframe.box for keyframe in drawn], scene.truth(0).boxes, atol=1
        )
        tracked = dualjit.load(folder)[30]
        assert boxes.iou(tracked.boxes, scene.truth(30).boxes).min() > 0.5
        assert all(mask is not None for mask in tracked.masks)

        user.go_to(30)
        page.click(".lane[data-id='1'] > span")
        with user.changing():
            page.fill("#label", LABEL)
            page.keyboard.press("Enter")
        corrected = boxes.clip(scene.truth(30).boxes[0] + (-6, -6, 6, 6), scene.shape)
        page.keyboard.press("b")
        with user.changing():
            user.drag(*corrected)
        user.waits_for_the_result()
        np.testing.assert_allclose(dualjit.load(folder)[30].boxes[0], corrected, atol=1)

        page.wait_for_url("**#31")
        page.reload()
        user.sees(30)
        expect(page.locator("#lanes .key")).to_have_count(3)
        expect(page.locator("#lanes .lane > span")).to_have_text([f"1 {LABEL}", "2"])
        expect(page.locator("#name")).to_have_text(clip.folder.name)

        user.press("Export…")
        page.select_option("#format", "coco")
        with page.expect_download() as download:
            user.press("Download")
        coco = json.loads(download.value.path().read_text())
        [row] = [a for a in coco["annotations"] if (a["image_id"], a["track_id"]) == (31, 1)]
        np.testing.assert_allclose(row["bbox"], [*corrected[:2], *boxes.size(corrected)], atol=2)
        assert coco["categories"][row["category_id"] - 1]["name"] == LABEL

    expect(page.locator("#message")).to_contain_text("does not answer")
    with served(folder) as address:
        user.open(address)
        expect(page.locator("#lanes .key")).to_have_count(3)
        user.waits_for_the_result()

    again = tmp_path / "again"
    track = ["track", clip.folder, "--init", folder / "keyframes.csv", "-o", again, "--quiet"]
    subprocess.run([sys.executable, "-m", "dualjit", *track], check=True)
    for name in ("tracks.txt", "masks.txt"):
        assert (again / name).read_bytes() == (folder / name).read_bytes()


def test_the_keys_and_the_mouse(user, clip, tmp_path):
    scene, page, keys = clip.scene, user.page, user.page.keyboard

    def saved(frame):
        return read_keyframes(tmp_path / "keyframes.csv", scene.shape).get(frame, [])

    with served(clip.folder, "-o", tmp_path) as address:
        user.open(address)
        draw_and_track(user, scene)
        for key, frame in ("v", 10), ("f", 11), ("v", 21), ("d", 20), ("c", 10):
            keys.press(key)
            user.sees(frame)

        first, second = dualjit.load(tmp_path)[10].boxes
        keys.press("Escape")
        user.click(*boxes.centre(first))
        expect(page.locator("#target-name")).to_have_text("Target 1")
        with user.changing():
            user.drag(*first[2:], *first[2:] - 5)  # a handle
        np.testing.assert_allclose(saved(10)[0].box, first - (0, 0, 5, 5), atol=1)

        keys.press("x")
        with user.changing():
            user.drag(*first[:2] + 2, *first[:2] + 8)
        assert boxes.iou(saved(10)[0].background.box, np.r_[first[:2], first[:2] + 10]) > 0.5

        keys.press("s")
        with user.changing():
            user.click(*boxes.centre(second))
        assert boxes.iou(np.array(saved(10)[0].box), second) > 0.8
        for key, count in ("Control+z", 1), ("Control+Shift+z", 2), ("Delete", 1):
            with user.changing():
                keys.press(key)
            assert len(saved(10)) == count

        keys.press("Space")
        user.sees(49)
        expect(page.locator("#play")).to_have_text("Play")
        keys.press("F1")
        expect(page.locator("#keys")).to_contain_text("Next doubtful moment")

import av
import pytest

import dualjit
from dualjit import scenes
from dualjit.cli import main


def demo(folder, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["demo", "-o", str(folder)])
    assert stop.value.code == 0
    return capsys.readouterr().out


def test_the_demo_tracks_its_scene_well_and_can_be_run_again(tmp_path, capsys):
    printed = demo(tmp_path, capsys)
    scores = dualjit.evaluate(tmp_path / "scene", tmp_path)
    assert scores.boxes["IDF1"] > 90 and scores.masks["idIoU"] > 70
    assert f"{scores.boxes['HOTA']:.1f}" in printed
    with av.open(str(tmp_path / "overlay.mp4")) as video:
        assert video.streams.video[0].frames == scenes.street().length
    assert "Already finished" in demo(tmp_path, capsys)

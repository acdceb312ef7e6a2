import numpy as np

from dualjit.evaluation import read_truth, score
from dualjit.io.keyframes import read_keyframes
from dualjit.io.scene_folder import write_scene
from dualjit.io.sources import open_source
from dualjit.scenes import street


def test_a_written_scene_reads_back_as_itself(tmp_path):
    scene = street(frames=5, people=3, shape=(90, 161), fps=12.5)
    write_scene(scene, tmp_path / "walk")
    assert [path.name for path in tmp_path.iterdir()] == ["walk"]
    with open_source(tmp_path / "walk") as source:
        assert (source.length, source.fps, source.notices) == (5, 12.5, ())
        assert np.abs(source.read(4).astype(int) - scene.image(4)).mean() < 5
    firsts = read_keyframes(tmp_path / "walk" / "init.txt", scene.shape)
    assert firsts == scene.first_boxes()
    scores = score(read_truth(tmp_path / "walk")[0], map(scene.truth, range(5)))
    assert scores.boxes["HOTA"] == scores.masks["idIoU"] == 100

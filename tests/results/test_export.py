import json
import zipfile

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from PIL import Image

import dualjit
from dualjit import InputError, Mask
from dualjit.cli import main
from dualjit.cli.export import FORMAT_HELP
from dualjit.io.export import FORMATS
from dualjit.io.export.yolo import outline
from tests.footage import write_image
from tests.results.saving import SHAPE, block, frame_of, save


def crowd(folder, count, names=None):
    masks = {n + 1: block(n % 41, n // 41, 1, 1) for n in range(count)}
    return save(folder / "result", [frame_of(0, masks, names)])


@pytest.mark.parametrize(("format", "values"), [("davis", [1, 2]), ("mots-png", [2001, 2002])])
def test_ids_that_do_not_fit_are_renumbered_with_a_mapping(tmp_path, format, values):
    result = save(tmp_path / "result", [frame_of(0, {0: block(0, 0), 70_000: block(9, 9)})])
    assert "renumbered" in dualjit.export(result, format, tmp_path / "out")[-1]
    image = np.array(Image.open(tmp_path / "out" / "000001.png"))
    assert [image[0, 0], image[9, 9], image[5, 5]] == [*values, 0]
    assert (tmp_path / "out.ids.csv").read_text() == "id,exported_id\n0,1\n70000,2\n"


def test_davis_has_its_palette_and_no_gap_for_a_target_that_is_never_seen(tmp_path):
    result = save(tmp_path / "result", [frame_of(0, {1: block(0, 0), 2: None, 3: block(9, 9)})])
    dualjit.export(result, "davis", tmp_path / "out")
    image = Image.open(tmp_path / "out" / "000001.png")
    assert np.unique(image).tolist() == [0, 1, 2]
    assert image.getpalette()[:12] == [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]


def test_cvat_gets_no_id_0_and_its_own_names_for_video_frames(tmp_path):
    result = save(tmp_path / "result", [frame_of(4, {0: block(2, 3)}, ["two\nlines"])])
    for format in ("cvat-mot", "cvat-mots"):
        dualjit.export(result, format, tmp_path / format)
    with zipfile.ZipFile(tmp_path / "cvat-mot") as archive:
        assert archive.read("gt/gt.txt") == b"5,1,2.00,3.00,4.00,3.00,1,1,0.500\n"
        assert archive.read("gt/labels.txt") == b"two lines"
    with zipfile.ZipFile(tmp_path / "cvat-mots") as archive:
        assert "default/instances/frame_000004.png" in archive.namelist()


@pytest.mark.parametrize(("format", "most"), [("davis", 253), ("mots-png", 999), ("cvat-mots", 64)])
def test_too_many_are_refused_and_nothing_is_left(tmp_path, format, most):
    names = [f"kind {n}" for n in range(most + 1)]
    with pytest.raises(InputError, match=f"at most {most}"):
        dualjit.export(crowd(tmp_path, most + 1, names), format, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["result"]
    dualjit.export(crowd(tmp_path, most, names[:most]), format, tmp_path / "out")


@pytest.mark.parametrize("format", FORMATS)
def test_an_unfinished_result_without_targets_is_exported_with_a_notice(tmp_path, capsys, format):
    result = save(tmp_path / "result", [frame_of(0, {})], finished=False)
    with pytest.raises(SystemExit, match="0"):
        main(["export", str(result), "--format", format, "-o", str(tmp_path / "out")])
    assert "unfinished" in capsys.readouterr().err and (tmp_path / "out").exists()
    assert format in FORMAT_HELP


def test_without_masks_only_box_formats_are_written(tmp_path):
    result = save(tmp_path / "result", [frame_of(0, {1: block(2, 3)})], masks=False)
    with pytest.raises(InputError, match="needs masks"):
        dualjit.export(result, "davis", tmp_path / "out")
    dualjit.export(result, "coco", tmp_path / "out")
    [row] = json.loads((tmp_path / "out").read_text())["annotations"]
    assert (row["bbox"], row["area"], "segmentation" in row) == ([2, 3, 4, 3], 12, False)


def test_nothing_is_replaced_unasked_and_a_folder_never(tmp_path):
    result, mine = crowd(tmp_path, 1), tmp_path / "mine.csv"
    mine.write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        dualjit.export(result, "csv", mine)
    with pytest.raises(InputError, match="not empty"):
        dualjit.export(result, "davis", tmp_path, overwrite=True)
    assert mine.read_text() == "mine"
    dualjit.export(result, "csv", mine, overwrite=True)
    assert mine.read_text().startswith("frame,time,id,label")


def test_a_file_and_a_folder_do_not_take_each_other_s_place(tmp_path):
    result, folder, file = crowd(tmp_path, 1), tmp_path / "exports", tmp_path / "mine"
    folder.mkdir()
    file.write_text("mine")
    with pytest.raises(InputError, match="is a folder, but csv"):
        dualjit.export(result, "csv", folder)
    with pytest.raises(InputError, match="is a file, but davis"):
        dualjit.export(result, "davis", file, overwrite=True)
    assert folder.is_dir() and file.read_text() == "mine"


def test_a_mapping_does_not_outlive_its_export(tmp_path):
    for target in (0, 5):
        result = save(tmp_path / "result", [frame_of(0, {target: block(2, 3)})])
        dualjit.export(result, "cvat-mot", tmp_path / "out.zip", overwrite=True)
        assert (tmp_path / "out.zip.ids.csv").exists() == (target == 0)


def test_frames_keep_their_file_names_wherever_seqinfo_puts_them(tmp_path):
    write_image(tmp_path / "seq" / "left" / "rgb" / "7.png", np.zeros(SHAPE, np.uint8))
    (tmp_path / "seq" / "seqinfo.ini").write_text("[Sequence]\nimDir=left/rgb\n")
    result = save(tmp_path / "result", [frame_of(0, {})], source=tmp_path / "seq")
    dualjit.export(result, "coco", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["images"][0]["file_name"] == "7.png"


def test_csv_in_real_units(tmp_path):
    result = save(tmp_path / "result", [frame_of(0, {1: block(2, 4, 4, 2)})])
    dualjit.export(result, "csv", tmp_path / "out.csv", scale=0.5)
    assert pd.read_csv(tmp_path / "out.csv").filter(like="real_").iloc[0].tolist() == [
        2,
        2.5,
        2,
        1,
        2,
    ]
    for format, scale in ("csv", 0), ("csv", float("nan")), ("coco", 1):
        with pytest.raises(InputError, match="scale"):
            dualjit.export(result, format, tmp_path / "other", scale=scale)


@given(arrays(bool, (9, 9)).filter(np.any))
def test_one_polygon_covers_every_piece(pixels):
    points = outline(Mask(0, 0, pixels))
    filled = cv2.fillPoly(np.zeros((9, 9), np.uint8), [points.astype(np.int32)], 1)
    assert len(points) >= 3 and filled[pixels].all()


def test_a_polygon_leaves_holes_and_gaps_open():
    pixels = np.zeros((40, 70), bool)
    pixels[:, :40] = pixels[10:20, 60:] = True
    pixels[10:30, 10:30] = False
    points = outline(Mask(0, 0, pixels)).astype(np.int32)
    filled = cv2.fillPoly(np.zeros((40, 70), np.uint8), [points], 1)
    assert filled[~pixels].sum() < 70

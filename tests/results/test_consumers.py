"""Each format, read back by the tool that it is meant for."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import supervision as sv
from pycocotools import mask as coco
from pycocotools.coco import COCO

import dualjit
from dualjit.io.export import FORMATS
from tests.results.saving import LABELS


@pytest.fixture(scope="module")
def exports(saved, tmp_path_factory):
    root = tmp_path_factory.mktemp("exports")
    for name, format in FORMATS.items():
        assert dualjit.export(saved.folder, name, root / f"{name}{format.suffix}") == []
    shutil.copytree(saved.folder, root / "result")
    return root


@pytest.fixture(scope="module")
def read_back(exports):
    if not shutil.which("uv"):
        pytest.skip("needs uv")
    command = [
        "uv",
        "run",
        "--quiet",
        "--script",
        Path(__file__).with_name("consumers.py"),
        exports,
    ]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def targets(saved):
    """Frame, id, label, box and full mask of every row."""
    return [
        (result.frame, target, label, box, result.labels == target)
        for result in saved.truth
        for target, label, box in zip(result.ids, result.names, result.boxes, strict=True)
    ]


@pytest.mark.consumers
@pytest.mark.parametrize(
    ("format", "frame_name", "labelled"),
    [
        ("cvat-mots", lambda frame: f"shot{frame + 10}", True),
        ("mots-png", lambda frame: f"{frame + 1:06d}", False),
        ("davis", int, False),
        ("ytvis", int, False),
        ("masks.txt", int, False),
    ],
)
def test_masks_in_datumaro_and_trackeval(saved, read_back, format, frame_name, labelled):
    expected = {
        (frame_name(frame), target, labelled and label): coco.encode(np.asfortranarray(mask))
        for frame, target, label, _, mask in targets(saved)
        if mask.any()
    }
    found = {(f, i, labelled and label): code for f, i, label, code in read_back[format]}
    assert found == {key: code["counts"].decode() for key, code in expected.items()}


@pytest.mark.consumers
def test_boxes_in_datumaro_and_trackeval(saved, read_back):
    rows = targets(saved)
    assert read_back["cvat-mot"] == [[str(f + 1), i, name, [*box]] for f, i, name, box, _ in rows]
    assert read_back["tracks.txt"] == [
        [f, i, None, [*box[:2] + 1, *box[2:] - box[:2]]] for f, i, _, box, _ in rows
    ]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_coco_in_pycocotools(saved, exports):
    data = COCO(exports / "coco.json")
    for row, (frame, target, label, box, mask) in zip(
        data.anns.values(), targets(saved), strict=True
    ):
        assert data.imgs[row["image_id"]]["file_name"] == f"shot{frame + 10}.png"
        assert (row["track_id"], data.cats[row["category_id"]]["name"]) == (target, label)
        assert (row["bbox"], row["area"]) == ([*box[:2], *box[2:] - box[:2]], mask.sum())
        np.testing.assert_array_equal(data.annToMask(row), mask)


def test_yolo_in_supervision(saved, exports):
    root = exports / "yolo-seg"
    paths = (str(root / name) for name in ("images/train", "labels/train", "data.yaml"))
    data = sv.DetectionDataset.from_yolo(*paths)
    found = [
        (data.classes[index], mask)
        for _, detections in sorted(data.annotations.items())
        for index, mask in zip(detections.class_id, detections.mask, strict=True)
    ]
    expected = [(label, mask) for _, _, label, _, mask in targets(saved) if mask.any()]
    for (name, drawn), (label, mask) in zip(found, expected, strict=True):
        assert name == label
        assert drawn[mask].all() and drawn.sum() < 1.05 * mask.sum() + 20  # the bridges


def test_csv_in_pandas(saved, exports):
    table, rows = pd.read_csv(exports / "csv.csv"), targets(saved)
    assert table[["frame", "id"]].to_numpy().tolist() == [[f + 1, i] for f, i, *_ in rows]
    np.testing.assert_allclose(table[["x1", "y1", "x2", "y2"]] - 1, [row[3] for row in rows])
    np.testing.assert_allclose(table.time, (table.frame - 1) / 25)
    assert table.area.fillna(0).tolist() == [row[4].sum() for row in rows]
    assert table.label[:3].tolist() == ["'=1+1", *LABELS[1:]]

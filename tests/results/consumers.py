# /// script
# requires-python = ">=3.11"
# dependencies = ["datumaro>=1.13,<1.14", "trackeval==1.3.0", "pycocotools"]
# ///
"""Read the exports in a folder with Datumaro (CVAT's importer) and TrackEval; print JSON.

Each format becomes a list of [frame name, id, label, box or COCO code].
"""

import json
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

import datumaro
import numpy as np
from pycocotools import mask as coco
from trackeval import datasets

root = Path(sys.argv[1])


def with_datumaro(folder, format):
    data = datumaro.Dataset.import_from(str(root / folder), format)
    labels = data.categories()[datumaro.AnnotationType.label]
    return [
        [item.id, int(a.attributes["track_id"]), labels[int(a.label)].name, shape_of(a)]
        for item in data
        for a in item.annotations
    ]


def shape_of(annotation):
    if annotation.type == datumaro.AnnotationType.bbox:
        return annotation.points
    return coco.encode(np.asfortranarray(annotation.image, np.uint8))["counts"].decode()


def with_trackeval(dataset, sequence, **config):
    config = {
        "GT_FOLDER": f"{root}/",
        "TRACKERS_FOLDER": f"{root}/",
        "TRACKERS_TO_EVAL": [],
    } | config
    truth = not config["TRACKERS_TO_EVAL"]
    raw = dataset(config)._load_raw_file("result", sequence, is_gt=truth)
    side = "gt" if truth else "tracker"
    return [
        [frame, int(target), None, code_of(shape)]
        for frame, pair in enumerate(zip(raw[f"{side}_ids"], raw[f"{side}_dets"], strict=True))
        for target, shape in zip(*pair, strict=True)
    ]


def code_of(shape):
    return shape["counts"].decode() if isinstance(shape, dict) else shape.tolist()


def result_file(dataset, name, **config):
    """TrackEval wants the file under the sequence's name, and a truth file to exist."""
    shutil.copy(root / "result" / name, root / "result" / "clip.txt")
    return with_trackeval(
        dataset,
        "clip",
        TRACKERS_TO_EVAL=["result"],
        TRACKER_SUB_FOLDER="",
        SKIP_SPLIT_FOL=True,
        SEQ_INFO={"clip": 6},
        GT_LOC_FORMAT="{gt_folder}/result/{seq}.txt",
        **config,
    )


with redirect_stdout(sys.stderr):
    for archive in ("cvat-mot", "cvat-mots"):
        shutil.unpack_archive(root / f"{archive}.zip", root / archive)
    shutil.copytree(root / "mots-png", root / "mots" / "instances")
    (root / "youtube_vis_train_sub_split").mkdir()
    shutil.copy(root / "ytvis.json", root / "youtube_vis_train_sub_split")
    found = {
        "cvat-mot": with_datumaro("cvat-mot", "mot_seq"),
        "cvat-mots": with_datumaro("cvat-mots", "mots"),
        "mots-png": with_datumaro("mots", "mots"),
        "davis": with_trackeval(datasets.DAVIS, "davis", SEQ_INFO={"davis": 6}),
        "ytvis": with_trackeval(datasets.YouTubeVIS, "clip"),
        "tracks.txt": result_file(datasets.MotChallenge2DBox, "tracks.txt"),
        "masks.txt": result_file(datasets.MOTSChallenge, "masks.txt"),
    }
print(json.dumps(found))

"""The real sequences, which lie in the folder that DUALJIT_DATA names."""

import os
import sys
from functools import cache
from pathlib import Path

import numpy as np

from dualjit.evaluation import Annotation, read_truth
from dualjit.evaluation.annotation import BoxFrame
from dualjit.evaluation.files import read_found_boxes
from dualjit.evaluation.folders import TRUE_BOXES
from dualjit.io.box_rows import read_box_rows

PETS, CROSSING, STADTMITTE = WITH_BOXES = ("PETS09-S2L1", "TUD-Crossing", "TUD-Stadtmitte")
STATIC, MOVING, DOGS = WITH_MASKS = ("MOTS20-09", "MOTS20-05", "DAVIS-dogs-jump")
SEQUENCES = WITH_BOXES + WITH_MASKS
FULL_BODIES = "gt/mot17.txt"  # box truth beside the masks of MOTS20
CAVEAT = f"{CROSSING} has reconstructed ground truth: its identities are model-labelled."
PER_CLASS = 1000  # a MOTS id is its class times this, plus the number of the object


def folder(sequence: str) -> Path:
    path = Path(os.environ.get("DUALJIT_DATA", ""), sequence).absolute()
    if not path.is_dir():
        sys.exit(f"{path} is missing: set DUALJIT_DATA to the folder of sequences")
    return path


@cache
def truth(sequence: str) -> Annotation:
    return read_truth(folder(sequence))[0]


def first_boxes(sequence: str) -> dict[int, BoxFrame]:
    return read_found_boxes(folder(sequence) / "init.txt")


@cache
def clear_boxes(sequence: str) -> dict[int, BoxFrame]:
    """The true boxes that the targets of `first_boxes` may start from, in order of frame.

    They are scored, and at least half visible where that is known.
    """
    true, path = (
        truth(sequence),
        folder(sequence) / (FULL_BODIES if sequence in WITH_MASKS else TRUE_BOXES),
    )
    if not path.exists():
        return {
            n: BoxFrame(frame.ids % PER_CLASS, np.reshape([m.box for m in frame.masks], (-1, 4)))
            for n, frame in sorted(true.masks.items())
        }
    rows = read_box_rows(path)
    targets = np.concatenate([first.ids for first in first_boxes(sequence).values()])
    clear = rows.numbers("visibility", 1) >= 0.5 if rows.has_classes() else True
    rows = rows.select(rows.scored() & clear & np.isin(rows.ids(), targets))
    frames, ids, boxes = rows.frames(), rows.ids(), rows.boxes()
    return {int(n): BoxFrame(ids[frames == n], boxes[frames == n]) for n in np.unique(frames)}


@cache
def last_frames(sequence: str) -> dict[int, int]:
    """For each id of `first_boxes`, its last frame in the truth that is scored."""
    frames = truth(sequence).boxes or truth(sequence).masks
    return {target % PER_CLASS: n for n in sorted(frames) for target in frames[n].ids.tolist()}


def detection_files(sequence: str) -> list[str]:
    return sorted(f"det/{path.name}" for path in folder(sequence).glob("det/*.txt"))

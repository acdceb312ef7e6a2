# /// script
# requires-python = ">=3.11"
# dependencies = ["opencv-contrib-python-headless>=4.14,<5", "pycocotools"]
# ///
"""One OpenCV CSRT per target, and optionally one round of GrabCut in each box.

    csrt.py JOB.json RESULT_DIR

The job has `sequence`, `frames`, `grabcut` and `targets` (each `id`, `first`, `last` and an `xyxy`
`box`). Beside the result, seconds.json gets each frame's time for decoding and tracking.
"""

import json
import sys
from pathlib import Path
from time import perf_counter

import cv2
import footage
import numpy as np
from pycocotools import mask as rle

GRABCUT_SIDE = 160  # larger crops are scaled down to this, or 1080p would take half an hour
MARGIN = 0.15  # of the box, on each side: the sample of the background


def grabcut(image: np.ndarray, box: tuple[int, ...]) -> tuple[tuple[slice, slice], np.ndarray]:
    x, y, width, height = box
    dx, dy = round(MARGIN * width) + 2, round(MARGIN * height) + 2
    top, left = max(y - dy, 0), max(x - dx, 0)
    region = slice(top, max(y + height + dy, 0)), slice(left, max(x + width + dx, 0))
    crop = image[region]
    labels = np.full(crop.shape[:2], cv2.GC_BGD, np.uint8)
    rows = slice(max(y - top, 0), max(y + height - top, 0))
    labels[rows, max(x - left, 0) : max(x + width - left, 0)] = cv2.GC_PR_FGD
    if labels.any():
        scale = min(GRABCUT_SIDE / max(labels.shape), 1)
        size = [max(round(side * scale), 1) for side in labels.shape[::-1]]
        small = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        if 5 <= np.count_nonzero(small) <= small.size - 5:  # each side's GMM has five components
            shrunk = cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
            cv2.grabCut(shrunk, small, None, None, None, 1, cv2.GC_INIT_WITH_MASK)
            labels = cv2.resize(small, labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return region, labels == cv2.GC_PR_FGD


def mask_rows(frame: int, image: np.ndarray, boxes: dict[int, tuple[int, ...]]) -> list[str]:
    """Where masks overlap, the lower feet win."""
    owners = np.zeros(image.shape[:2], np.uint16, order="F")
    for target in sorted(boxes, key=lambda target: boxes[target][1] + boxes[target][3]):
        region, pixels = grabcut(image, boxes[target])
        owners[region][pixels] = target
    height, width = owners.shape
    masks = ((target, owners == target) for target in boxes)
    return [
        f"{frame + 1} {target} 2 {height} {width} {rle.encode(mask)['counts'].decode()}\n"
        for target, mask in masks
        if mask.any()
    ]


def start(image: np.ndarray, box: list[float]) -> tuple[cv2.Tracker, tuple[int, ...]]:
    limits = np.tile(image.shape[1::-1], 2)
    left, top, right, bottom = np.clip(np.rint(box), 0, limits).astype(int).tolist()
    tracker, rectangle = cv2.TrackerCSRT.create(), (left, top, right - left, bottom - top)
    tracker.init(image, rectangle)
    return tracker, rectangle


def main(job: dict, result: Path) -> None:
    trackers, tracks, masks, seconds = {}, [], [], {}
    for frame, image, began in footage.read(job["sequence"], job["frames"]):
        boxes = {}
        for index, target in enumerate(job["targets"]):
            if frame == target["first"]:
                trackers[index], boxes[target["id"]] = start(image, target["box"])
            elif target["first"] < frame <= target["last"]:
                found, box = trackers[index].update(image)
                if found:
                    boxes[target["id"]] = box
            else:
                trackers.pop(index, None)
        seconds[frame] = perf_counter() - began
        tracks += [footage.mot_row(frame, target, *box) for target, box in boxes.items()]
        if job["grabcut"]:
            masks += mask_rows(frame, image, boxes)
    (result / "tracks.txt").write_text("".join(tracks))
    if job["grabcut"]:
        (result / "masks.txt").write_text("".join(masks))
    (result / "seconds.json").write_text(json.dumps(seconds))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))

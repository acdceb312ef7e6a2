#!/usr/bin/env -S uv run --quiet --script
# /// script
# requires-python = ">=3.11"
# dependencies = ["dualjit", "fast-slic==0.4.0", "pycocotools", "scikit-image"]
#
# [tool.uv.sources]
# dualjit = { path = "../..", editable = true }
#
# [tool.uv.extra-build-dependencies]
# fast-slic = ["cython", "numpy"]
# ///
"""SLIC against scikit-image and fast-slic's AVX2 build, on frames with masks of people.

All get the same 8-bit Lab image, grid step and compactness, and their own default iterations.
Recall is the share of the masks' boundary pixels within one pixel of a superpixel's boundary.
Undersegmentation is the area that the best labelling of whole superpixels gets wrong, as a
share of the masks' area.
"""

import cv2
import imageio.v3 as iio
import numpy as np
from fast_slic.avx2 import SlicAvx2
from pycocotools import mask as rle
from skimage import segmentation
from stopwatch import best_time, data_path, report

from dualjit.kernels import slic

FRAMES = range(0, 400, 50)
IGNORED_ID = "10000"


def annotated_frames() -> list[tuple[np.ndarray, np.ndarray]]:
    rows = [row.split() for row in data_path("MOTS20-05/gt/masks.txt").read_text().splitlines()]
    frames = []
    with iio.imopen(data_path("MOTS20-05/video.mp4"), "r", plugin="pyav") as video:
        for frame in FRAMES:
            lab = cv2.cvtColor(video.read(index=frame), cv2.COLOR_RGB2Lab)
            truth = np.zeros(lab.shape[:2], int)
            people = [row for row in rows if int(row[0]) == frame + 1 and row[1] != IGNORED_ID]
            for number, row in enumerate(people, 1):
                truth[rle.decode({"size": truth.shape, "counts": row[5]}) > 0] = number
            frames.append((lab, truth))
    return frames


def ours(lab: np.ndarray, step: int) -> np.ndarray:
    return slic(lab, step).labels


def scikit_image(lab: np.ndarray, step: int) -> np.ndarray:
    # It rescales the image to [0, 1], so the compactness has to follow.
    count, compactness = lab[..., 0].size // step**2, 10 / int(np.ptp(lab))
    return segmentation.slic(lab, count, compactness, convert2lab=False, min_size_factor=0.25)


def fast_slic(lab: np.ndarray, step: int) -> np.ndarray:
    count = lab[..., 0].size // step**2
    return SlicAvx2(count, compactness=10, convert_to_lab=False, num_threads=1).iterate(lab)


def quality(labels: np.ndarray, truth: np.ndarray) -> tuple[float, float, float]:
    near = cv2.dilate(segmentation.find_boundaries(labels).view(np.uint8), np.ones((3, 3)))
    ids, kinds = labels.astype(int).ravel() - labels.min(), truth.max() + 1
    overlap = np.bincount(ids * kinds + truth.ravel(), minlength=(ids.max() + 1) * kinds)
    overlap = overlap.reshape(-1, kinds)
    wrong = truth.size - overlap.max(axis=1).sum()
    recall = near[segmentation.find_boundaries(truth)].mean()
    return overlap.any(axis=1).sum(), recall, wrong / np.count_nonzero(truth)


def compare(frames: list[tuple[np.ndarray, np.ndarray]], step: int) -> None:
    task, lab = f"SLIC, 640x480, step {step}", frames[0][0]
    seconds = best_time(lambda: ours(lab, step))
    report(task, seconds, "scikit-image", best_time(lambda: scikit_image(lab, step), 2), 10)
    report(task, seconds, "fast-slic", best_time(lambda: fast_slic(lab, step)), 1)
    for method in (ours, scikit_image, fast_slic):
        scores = [quality(method(image, step), truth) for image, truth in frames]
        count, recall, error = np.mean(scores, axis=0)
        print(
            f"  {method.__name__:12} {count:6.0f} superpixels, "
            f"boundary recall {recall:.2%}, undersegmentation {error:.2%}"
        )


if __name__ == "__main__":
    annotated = annotated_frames()
    for side in (4, 8, 16):
        compare(annotated, side)

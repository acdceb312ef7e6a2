"""Fit the mean silhouette of a standing person, and print it for `dualjit/joint/silhouette.py`.

    python scripts/fit_silhouette.py SEQ_DIR

SEQ_DIR needs full-body boxes in gt/mot17.txt and masks in gt/masks.txt. The table in the package
comes from MOTS20-05 (Voigtlaender et al.).
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from pycocotools import mask as rle

from dualjit import boxes

ROWS, COLUMNS = 22, 10  # a box of 20 x 8 cells, and one more on every side
DETAIL = 8


def clear_views(sequence):
    """Yield the box and the mask of everyone who is upright, large and in full view."""
    masks = defaultdict(list)
    for line in (sequence / "gt/masks.txt").read_text().splitlines():
        frame, _, kind, height, width, counts = line.split()
        if kind == "2":
            masks[int(frame)].append({"size": [int(height), int(width)], "counts": counts})
    for frame, _, x, y, w, h, _, kind, seen in np.loadtxt(sequence / "gt/mot17.txt", delimiter=","):
        if kind == 1 and seen > 0.95 and h > 80 and 0.3 < w / h < 0.45 and masks[frame]:
            box = np.array([x - 1, y - 1, x - 1 + w, y - 1 + h])
            extents = rle.toBbox(masks[frame])
            extents[:, 2:] += extents[:, :2]
            overlaps = boxes.iou(box, extents)
            if overlaps.max() > 0.6:
                yield box, rle.decode(masks[frame][overlaps.argmax()])


def main(sequence):
    crops = []
    for box, mask in clear_views(sequence):
        dx, dy = boxes.size(box) / (COLUMNS - 2, ROWS - 2)
        to_image = np.array([[dx / DETAIL, 0, box[0] - dx], [0, dy / DETAIL, box[1] - dy]])
        size = (COLUMNS * DETAIL, ROWS * DETAIL)
        crops.append(cv2.warpAffine(mask, to_image, size, flags=cv2.WARP_INVERSE_MAP))
    mean = np.mean(crops, axis=0).reshape(ROWS, DETAIL, COLUMNS, DETAIL).mean(axis=(1, 3))
    for row in np.rint(50 * (mean + mean[:, ::-1])).astype(int):
        print(f"    {tuple(row[: COLUMNS // 2].tolist())},")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

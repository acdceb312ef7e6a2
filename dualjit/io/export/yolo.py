"""A YOLO segmentation data set: images, one polygon per object, and `data.yaml`."""

from pathlib import Path

import cv2
import numpy as np
import yaml
from PIL import Image
from scipy.spatial import KDTree

from dualjit.io.export.job import Export
from dualjit.records import Mask

# Some readers round a point to a pixel and some truncate it. Both keep it in its pixel from here.
_INSIDE_PIXEL = 0.25


def write(job: Export, root: Path) -> None:
    images, labels = root / "images" / "train", root / "labels" / "train"
    images.mkdir(parents=True)
    labels.mkdir(parents=True)
    for result in job.result:
        lines = []
        for target, mask in zip(result.ids.tolist(), result.masks, strict=True):
            if mask is not None:
                points = (outline(mask) + _INSIDE_PIXEL) / result.shape[::-1]
                numbers = " ".join(f"{value:.6f}" for value in points.ravel().tolist())
                lines.append(f"{job.class_index(target)} {numbers}\n")
        stem = job.stem(result.frame)
        (labels / f"{stem}.txt").write_text("".join(lines), encoding="ascii", newline="\n")
        if job.source:
            Image.fromarray(job.source.read(result.frame)).save(images / f"{stem}.jpg", quality=95)
    data = {"train": "images/train", "val": "images/train", "names": dict(enumerate(job.classes))}
    (root / "data.yaml").write_text(yaml.safe_dump(data, sort_keys=False), encoding="ascii")


def outline(mask: Mask) -> np.ndarray:
    """One polygon of 3 or more points. Further pieces and holes hang on bridges of no width."""
    found, _ = cv2.findContours(
        mask.pixels.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    main, *others = sorted((contour[:, 0] for contour in found), key=len, reverse=True)
    detours = []
    if others:
        tree = KDTree(main)
        for piece in others:
            distances, nearest = tree.query(piece)
            door = int(np.argmin(distances))
            at = int(np.take(nearest, door))
            detours.append((at, np.vstack([piece[door:], piece[: door + 1], main[at]])))
    parts, done = [], 0
    for at, detour in sorted(detours, key=lambda entry: entry[0]):
        parts += [main[done : at + 1], detour]
        done = at + 1
    points = np.vstack([*parts, main[done:]])
    return np.resize(points, (max(len(points), 3), 2)) + np.array([mask.left, mask.top])

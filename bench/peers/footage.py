"""Frames for the peers, whose environments hold no dualjit."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np


def read(sequence: str, frames: Iterable[int]) -> Iterator[tuple[int, np.ndarray, float]]:
    """For each of the rising `frames`: its number, its BGR image, and when its decoding began."""
    images = sorted(Path(sequence, "img1").glob("*"))
    video = None if images else cv2.VideoCapture(str(Path(sequence, "video.mp4")))
    for frame in frames:
        while video and video.get(cv2.CAP_PROP_POS_FRAMES) < frame and video.grab():
            pass
        began = perf_counter()
        yield frame, video.read()[1] if video else cv2.imread(str(images[frame])), began


def mot_row(frame: int, target: int, x: float, y: float, width: float, height: float) -> str:
    return f"{frame + 1},{target},{x + 1:.2f},{y + 1:.2f},{width:.2f},{height:.2f},1,-1,-1,-1\n"

"""Results to test with: written by hand, or the truth of a generated scene."""

from dataclasses import replace

import numpy as np
from PIL import Image

from dualjit import FrameResult, Mask
from dualjit.io.results import ResultWriter, RunInfo
from dualjit.scenes import street

SHAPE = (30, 41)
LABELS = ("=1+1", "car", "<b>: 犬, #1")


def block(left, top, width=4, height=3):
    return Mask(left, top, np.ones((height, width), bool))


def frame_of(frame, masks, names=None, shape=SHAPE):
    """A result with these masks by id. A target whose mask is None is hidden at (1, 1, 3, 3)."""
    boxes = [mask.box if mask else (1, 1, 3, 3) for mask in masks.values()]
    return FrameResult(
        frame=frame,
        shape=shape,
        ids=np.array(list(masks), np.int64),
        boxes=np.array(boxes, float).reshape(-1, 4),
        confidence=np.full(len(masks), 0.75),
        visibility=np.array([0.5 if mask else 0.0 for mask in masks.values()]),
        masks=tuple(masks.values()),
        names=tuple(names or [None] * len(masks)),
    )


def save(folder, results, *, source="gone.mp4", finished=True, masks=True, times=None):
    with ResultWriter(folder, masks=masks) as writer:
        for n, result in enumerate(results):
            writer.write([result], [times[n] if times else result.frame / 25])
    shape = results[0].shape if results else SHAPE
    RunInfo(source=str(source), fps=25, shape=shape, finished=finished).save(folder)
    return folder


def save_scene(root):
    """Write `root/clip` (odd-sized PNGs) and its truth as `root/result`. Give the truth."""
    scene = street(1, frames=6, people=3, shape=(121, 161), size=0.6)
    (root / "clip").mkdir()
    for frame, image in enumerate(scene):
        Image.fromarray(image).save(root / "clip" / f"shot{frame + 10}.png")
    truth = [replace(scene.truth(frame), names=LABELS) for frame in range(len(scene))]
    save(root / "result", truth, source=root / "clip")
    return truth

"""One PNG of ids per frame: DAVIS and MOTS."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from dualjit.io.export.job import Export
from dualjit.io.results import mots_class
from dualjit.records import FrameResult

DAVIS_OBJECTS = 253
MOTS_INSTANCES = 999


def write_davis(job: Export, folder: Path) -> None:
    seen = {
        target
        for result in job.result
        for target, mask in zip(result.ids.tolist(), result.masks, strict=True)
        if mask is not None
    }
    values = job.fit_ids(sorted(seen), min(len(seen), DAVIS_OBJECTS))  # so there are no gaps
    palette = _voc_palette()
    for result in job.result:
        image = Image.fromarray(_paint(result, values, np.uint8))
        image.putpalette(palette)
        image.save(folder / f"{job.stem(result.frame)}.png", compress_level=1)


def write_mots(job: Export, folder: Path) -> None:
    classes = {target: mots_class(label) for target, label in job.result.names.items()}
    write_instances(job, folder, classes, lambda frame: f"{frame + 1:06d}")


def write_instances(
    job: Export, folder: Path, classes: dict[int, int], stem: Callable[[int], str]
) -> None:
    """16-bit PNGs that hold 1000 x class + instance."""
    instances = job.fit_ids(job.result.ids, MOTS_INSTANCES)
    values = {target: 1000 * classes[target] + number for target, number in instances.items()}
    for result in job.result:
        image = Image.fromarray(_paint(result, values, np.uint16))
        image.save(folder / f"{stem(result.frame)}.png", compress_level=1)


def _paint(result: FrameResult, values: dict[int, int], kind: type[np.integer]) -> np.ndarray:
    """An image with each target's value on its mask, and 0 elsewhere."""
    image = np.zeros(result.shape, kind)
    for target, mask in zip(result.ids.tolist(), result.masks, strict=True):
        if mask is not None:
            image[mask.region][mask.pixels] = values[target]
    return image


def _voc_palette() -> bytes:
    """DAVIS uses PASCAL VOC's colours: an index's bits are dealt to red, green and blue in turn."""
    return bytes(
        sum((index >> 3 * place + channel & 1) << 7 - place for place in range(3))
        for index in range(256)
        for channel in range(3)
    )

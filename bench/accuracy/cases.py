"""One run's input: a sequence, a variant of it, where the targets come from, and the settings."""

import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from bench import data
from dualjit import Config, FrameResult, Mask, boxes
from dualjit.io.frames import Source
from dualjit.scenes import Scene

JITTER = 0.05
_REVERSE_BLOCK = 64  # frames; a video can only be decoded forwards


class Variant(NamedTuple):
    jitter: int = 0  # its seed, or 0 for none
    mirrored: bool = False
    reversed: bool = False


VARIANTS = {
    "as is": Variant(),
    "jitter 1": Variant(jitter=1),
    "jitter 2": Variant(jitter=2),
    "mirrored": Variant(mirrored=True),
    "mirrored + jitter": Variant(jitter=3, mirrored=True),
    "reversed": Variant(reversed=True),
}
FEW = ("as is", "mirrored + jitter", "reversed")


@dataclass(frozen=True)
class Case:
    """`targets` is "first boxes", "keyframes", "init.png", "motion" or a detection file."""

    sequence: str  # or "arena SEED"
    config: Config
    variant: str = "as is"
    targets: str = "first boxes"
    thinned: bool = False  # detections in one frame a second only
    start: int = 0
    stop: int | None = None


class View(Source):
    """The frames of a source in the order and the direction of a variant."""

    def __init__(self, source: Source, case: Case) -> None:
        self._source, self._variant = source, VARIANTS[case.variant]
        self.location, self.name, self.shape = source.location, source.name, source.shape
        self.stated_fps = source.fps
        self.scored = range(source.length)[case.start : case.stop]
        # The frames after `stop` stay in view, as the tracker learns the background from them.
        forwards = range(case.start, source.length)
        self.order = self.scored[::-1] if self._variant.reversed else forwards
        self.length = len(self.order)
        self._block: dict[int, np.ndarray] = {}

    def _read_as_stored(self, index: int) -> np.ndarray:
        number = self.order[index]
        if not self._variant.reversed:
            return self._image(self._source.read(number))
        if number not in self._block:
            frames = self._source.frames(max(number + 1 - _REVERSE_BLOCK, 0), number + 1)
            self._block = {frame.number: frame.image for frame in frames}
        return self._image(self._block[number])

    def first_boxes(self, sequence: str) -> dict[int, dict[int, np.ndarray]]:
        """The sequence's own, or from the truth if the view starts elsewhere."""
        given = data.clear_boxes(sequence) if self.order[0] else data.first_boxes(sequence)
        rng = np.random.default_rng([self._variant.jitter, zlib.crc32(sequence.encode())])
        firsts, started = {}, set()
        for index, frame in enumerate(self.order):
            listed = given.get(frame, ((), ()))
            for target, box in zip(*listed[:2], strict=True):
                if target not in started and boxes.area(boxes.clip(box, self.shape)) > 0:
                    started.add(target)
                    shift = rng.uniform(-JITTER, JITTER, 4) * np.tile(boxes.size(box), 2)
                    moved = box + shift if self._variant.jitter else box
                    firsts.setdefault(index, {})[int(target)] = self._boxes(moved)
        return firsts

    def restore(self, result: FrameResult) -> FrameResult:
        """The result as it lies on the source's own frames."""
        masks = tuple(mask and self._mask(mask) for mask in result.masks)
        frame = self.order[result.frame]
        return replace(result, frame=frame, boxes=self._boxes(result.boxes), masks=masks)

    def _image(self, image: np.ndarray) -> np.ndarray:
        return cv2.flip(image, 1) if self._variant.mirrored else image

    def _boxes(self, given: np.ndarray) -> np.ndarray:
        mirrored = given[..., [2, 1, 0, 3]] * (-1, 1, -1, 1) + (self.shape[1], 0) * 2
        return mirrored if self._variant.mirrored else given

    def _mask(self, mask: Mask) -> Mask:
        pixels = self._image(mask.pixels.view(np.uint8)).view(bool)
        return Mask(int(self._boxes(mask.box)[0]), mask.top, pixels)


class SceneSource(Source):
    def __init__(self, scene: Scene, name: str) -> None:
        self.location = self.name = name
        self.shape, self.length, self.stated_fps = scene.shape, scene.length, scene.fps
        self._scene = scene

    def _read_as_stored(self, index: int) -> np.ndarray:
        return self._scene.image(index)

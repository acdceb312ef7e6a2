"""The boxes and masks of a sequence, true or found, in the form in which they are scored."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np

from dualjit.records import FrameResult, Mask


class BoxFrame(NamedTuple):
    ids: np.ndarray
    boxes: np.ndarray
    unscored: np.ndarray | None = None  # true boxes that nobody has to find
    distractors: np.ndarray | None = None  # true boxes that nobody is blamed for finding


class MaskFrame(NamedTuple):
    ids: np.ndarray
    masks: tuple[Mask | None, ...]
    ignored: Mask | None = None  # where nobody is blamed for finding something

    @classmethod
    def of(cls, result: FrameResult) -> "MaskFrame":
        visible = [n for n, mask in enumerate(result.masks) if mask is not None]
        return cls(result.ids[visible], tuple(result.masks[n] for n in visible))


class Annotation(NamedTuple):
    """Boxes and masks by frame; None for a kind that is not given. Empty frames may be absent."""

    boxes: Mapping[int, BoxFrame] | None = None
    masks: Mapping[int, MaskFrame] | None = None
    shape: tuple[int, int] | None = None  # of the masks' images

    @classmethod
    def of(cls, results: Iterable[FrameResult]) -> Self:
        boxes, masks, shape = {}, {}, None
        for result in results:
            boxes[result.frame] = BoxFrame(result.ids, result.boxes)
            masks[result.frame] = MaskFrame.of(result)
            shape = result.shape
        return cls(boxes, masks, shape)

    @property
    def frames(self) -> set[int]:
        return {*(self.boxes or ()), *(self.masks or ())}

"""A backdrop and its actors, rendered one frame at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import cv2
import numpy as np

from dualjit import boxes
from dualjit.records import BACKGROUND, FrameResult, Keyframe, Mask
from dualjit.scenes.sprite import Sprite

Actor = Callable[[int], Sprite | None]
"""An object's look in a frame, or None when it is not in the scene."""

_NOISE_LEVELS = 3  # the sensor is off by up to this many grey levels
_NOISE_OFFSETS = 64  # frames cut their noise out of one field that is this much larger
_PAN_SECONDS = 8  # there and back


class Scene:
    """A video of `length` RGB frames of `shape`. Frames can be asked for in any order.

    The actors have the ids 1, 2, ... If the backdrop is wider than `shape`, the camera pans
    across it and back. Iterating gives the images.
    """

    def __init__(
        self,
        backdrop: np.ndarray,
        actors: Sequence[Actor],
        *,
        shape: tuple[int, int],
        length: int,
        fps: float,
        seed: int,
        grey: bool = False,
    ) -> None:
        self.shape, self.length, self.fps = shape, length, fps
        self._backdrop, self._actors, self._seed, self._grey = backdrop, actors, seed, grey

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.image, range(self.length))

    @property
    def background(self) -> np.ndarray:
        """The first frame without actors or noise."""
        return self._backdrop[:, : self.shape[1]].copy()

    def camera(self, frame: int) -> int:
        """How many pixels the view has moved to the right since the first frame."""
        swing = (1 - np.cos(2 * np.pi * frame / self.fps / _PAN_SECONDS)) / 2
        return round(swing * (self._backdrop.shape[1] - self.shape[1]))

    def image(self, frame: int) -> np.ndarray:
        height, width = self.shape
        left = self.camera(frame)
        image = self._backdrop[:, left : left + width].copy()
        for _, sprite in self._sprites(frame):
            mask, crop = self._in_view(sprite.mask)
            np.copyto(image[mask.region], sprite.colours[crop], where=mask.pixels[..., None])
        y, x = np.random.default_rng([self._seed, frame]).integers(_NOISE_OFFSETS, size=2)
        noise = self._noise[y : y + height, x : x + width]
        return cv2.addWeighted(image, 1, noise, 1, -_NOISE_LEVELS, dst=image)

    def truth(self, frame: int) -> FrameResult:
        """Every actor inside the view, hidden ones too, with boxes clipped to the image."""
        sprites = dict(self._sprites(frame))
        in_view = {target: self._in_view(sprite.mask)[0] for target, sprite in sprites.items()}
        owners = np.full(self.shape, BACKGROUND, np.int16)
        for target, mask in in_view.items():
            owners[mask.region][mask.pixels] = target
        ids = sorted(sprites)
        masks = [
            Mask.tight(owners[mask.region] == target, mask.left, mask.top)
            for target, mask in sorted(in_view.items())
        ]
        whole = [sprites[target].mask for target in ids]
        seen = np.array([mask.pixels.sum() if mask else 0 for mask in masks], float)
        return FrameResult(
            frame=frame,
            shape=self.shape,
            ids=np.array(ids, np.int64),
            boxes=boxes.clip(np.reshape([mask.box for mask in whole], (-1, 4)), self.shape),
            confidence=np.ones(len(ids)),
            visibility=seen / [mask.pixels.sum() for mask in whole],
            masks=tuple(masks),
            names=(None,) * len(ids),
        )

    def first_boxes(self) -> dict[int, list[Keyframe]]:
        """By frame, each actor's true box when it is first at least half visible."""
        keyframes: dict[int, list[Keyframe]] = {}
        waiting = set(range(1, len(self._actors) + 1))
        for frame in range(self.length):
            if not waiting:
                break
            truth = self.truth(frame)
            for target, box, share in zip(truth.ids, truth.boxes, truth.visibility, strict=True):
                if target in waiting and share >= 0.5:
                    waiting.remove(target)
                    first = Keyframe(int(target), tuple(box.tolist()))
                    keyframes.setdefault(frame, []).append(first)
        return keyframes

    @cached_property
    def _noise(self) -> np.ndarray:
        size = (*(side + _NOISE_OFFSETS for side in self.shape), 1 if self._grey else 3)
        field = np.random.default_rng(self._seed).integers(0, 2 * _NOISE_LEVELS + 1, size, np.uint8)
        return field.repeat(3, axis=2) if self._grey else field

    def _sprites(self, frame: int) -> list[tuple[int, Sprite]]:
        """The ids and sprites in view, in image coordinates, from back to front."""
        if not 0 <= frame < self.length:
            raise IndexError(f"frame {frame} is outside a scene of {self.length} frames")
        placed = []
        for target, actor in enumerate(self._actors, 1):
            if sprite := actor(frame):
                mask = sprite.mask._replace(left=sprite.mask.left - self.camera(frame))
                if self._in_view(mask)[0].pixels.any():
                    placed.append((target, sprite._replace(mask=mask)))
        return sorted(placed, key=lambda entry: entry[1].depth)

    def _in_view(self, mask: Mask) -> tuple[Mask, tuple[slice, slice]]:
        """The part of a mask that lies inside the image, and its place in the whole mask."""
        left, top, right, bottom = boxes.clip(mask.box, self.shape).astype(int).tolist()
        crop = slice(top - mask.top, bottom - mask.top), slice(left - mask.left, right - mask.left)
        return Mask(left, top, mask.pixels[crop]), crop

"""What every source of frames offers, and what they share."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from dualjit.errors import InputError
from dualjit.limits import MAX_SIDE

DEFAULT_FPS = 25.0
MAX_FPS = 100_000


class Frame(NamedTuple):
    number: int  # from 0
    time: float  # seconds since frame 0
    image: np.ndarray  # RGB uint8


class Source(ABC):
    """Numbered RGB frames of one size. A context manager."""

    location: str  # an absolute path, a camera's number, or an address without its secrets
    name: str
    shape: tuple[int, int]  # height, width
    length: int | None = None  # None for a camera or a stream, which can be read only once
    stated_fps: float | None = None
    sequential: bool = True  # a frame is decoded from those before it
    deep: bool = False  # its files have more than 8 bits, and are scaled by `levels`
    notices: tuple[str, ...] = ()  # oddities that the user should hear of

    @property
    def fps(self) -> float:
        return self.stated_fps or DEFAULT_FPS

    def frame_name(self, index: int) -> str:
        """The stem of the frame's file, or its six-digit number counted from 1."""
        return f"{index + 1:06d}"

    def timestamp(self, index: int) -> float:
        """Seconds since frame 0."""
        return index / self.fps

    def read(self, index: int) -> np.ndarray:
        """Exactly the image that `frames` gives at `index`. Safe to call from any thread."""
        image = self._read_as_stored(index)
        return image if image.dtype == np.uint8 else to_8_bits(image, self.levels)

    @cached_property
    def levels(self) -> tuple[float, float]:
        """The values of a deep frame that become 0 and 255: the range that a few frames use."""
        ends = []
        for index in np.unique(np.linspace(0, (self.length or 1) - 1, 9, dtype=int)):
            with suppress(InputError):  # a bad frame is reported when its turn comes
                sample = np.nan_to_num(self._read_as_stored(int(index)), posinf=0, neginf=0)
                # Quantiles, or one hot pixel would turn the rest black.
                ends += list(np.quantile(sample, (1e-5, 1 - 1e-5)))
        low, high = float(min(ends, default=0)), float(max(ends, default=0))
        return low, high if high > low else low + 1

    def frame(self, index: int) -> Frame:
        return Frame(index, self.timestamp(index), self.read(index))

    def frames(self, start: int = 0, stop: int | None = None) -> Generator[Frame, None, None]:
        """The frames from `start` to before `stop`, or to the end."""
        for index in range(self.length or 0)[start:stop]:
            yield self.frame(index)

    def close(self) -> None:  # noqa: B027
        """Let go of any open file or device."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _read_as_stored(self, index: int) -> np.ndarray:
        """A frame in RGB, at the depth of its file."""

    def _check_index(self, index: int) -> None:
        if not 0 <= index < (self.length or 0):
            raise InputError(f"{self.location} has {self.length} frames, and no frame {index + 1}")

    def _check_shape(self, image: np.ndarray, name: str) -> np.ndarray:
        if image.shape[:2] != self.shape:
            raise InputError(
                f"{name} is {size_text(image.shape)}, but the first frame is "
                f"{size_text(self.shape)}. All frames must have one size"
            )
        return image


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"


def check_size(shape: tuple[int, ...], name: object) -> tuple[int, int]:
    if max(shape[:2]) > MAX_SIDE:
        raise InputError(
            f"{name} is {size_text(shape)}, above the limit of {MAX_SIDE} pixels a side. "
            "Scale it down"
        )
    return shape[0], shape[1]


def check_fps(fps: float, name: str) -> float:
    if not 0 < fps <= MAX_FPS:
        raise InputError(f"{name} is {fps:g}. Give frames per second, above 0 and up to {MAX_FPS}")
    return float(fps)


def to_8_bits(image: np.ndarray, levels: tuple[float, float]) -> np.ndarray:
    low, high = levels
    scaled = (np.nan_to_num(image.astype(np.float32)) - low).clip(0, high - low) / (high - low)
    return np.rint(scaled * 255).astype(np.uint8)

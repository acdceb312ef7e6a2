"""Image files, and folders of them as a source."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median_low

import cv2
import numpy as np
from natsort import natsorted
from PIL import Image

from dualjit.errors import InputError
from dualjit.io.frames import Source, check_size

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".png", ".bmp", ".webp"),
    *(".tif", ".tiff", ".pgm", ".ppm", ".pnm"),
}
_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)")
# As a program prints a float. That leaves out 1.10, which is the tenth of a series.
_LAST_DECIMAL = re.compile(r"(.*?)([0-9]+(?:\.0|\.[0-9]*[1-9])?)([^0-9]*)")


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    """The folder's files of these kinds, in natural order, without hidden ones."""
    try:
        paths = [p for p in folder.iterdir() if p.suffix.lower() in suffixes and p.name[0] != "."]
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    return natsorted((p for p in paths if not p.is_dir()), key=lambda p: (p.stem.lower(), p.name))


def number_in(path: Path) -> int | None:
    """The last number in a file's name."""
    match = _LAST_NUMBER.fullmatch(path.stem)
    return int(match[2]) if match else None


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open an image with Pillow. One that is too large is refused before it is decoded."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            check_size((image.height, image.width), path)
            yield image
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the image {path}: {reason}") from None


def read_image(path: Path) -> np.ndarray:
    """An upright RGB image of the file's own depth."""
    try:
        # Not imread, which on Windows cannot open a path in another script.
        data = np.fromfile(path, np.uint8)
        image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except cv2.error:
        image = None
    if image is None:
        raise InputError(f"{path} is damaged, or is not an image. Replace it with a good copy")
    if image.dtype != np.uint8:
        return np.dstack([image] * 3) if image.ndim == 2 else image[..., 2::-1]
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB)


class ImageFolder(Source):
    """Images in natural order. Where they are numbered one by one, a gap is a missing frame."""

    sequential = False

    def __init__(self, paths: list[Path]) -> None:
        self._folder = paths[0].parent
        self.location, self.name = str(self._folder), self._folder.name
        numbered = [path for path in paths if number_in(path) is not None]
        if len(paths) > len(numbered) > len(paths) / 2:
            strays = [p.name for p in paths if number_in(p) is None]
            self.notices = (f"Not taken as frames, having no number: {', '.join(strays[:5])}",)
            paths = numbered
        self.paths = _by_frame(paths)
        self.length: int = max(self.paths) + 1
        first = read_image(self.paths[0])
        self.shape, self.deep = check_size(first.shape, self.paths[0]), first.dtype != np.uint8

    def frame_name(self, index: int) -> str:
        return self.paths[index].stem if index in self.paths else super().frame_name(index)

    def _read_as_stored(self, index: int) -> np.ndarray:
        self._check_index(index)
        if index not in self.paths:
            before = max(i for i in self.paths if i < index)
            path = self.paths[before]
            raise InputError(
                f"{self._folder}: frame {index + 1} is missing. After {path.name} there is no "
                f"image numbered {(number_in(path) or 0) + index - before}. Restore it, "
                "renumber the files, or leave the gap out with --frames"
            )
        path = self.paths[index]
        return self._check_shape(read_image(path), str(path))


def _by_frame(paths: list[Path]) -> dict[int, Path]:
    """Each frame's file: by its number if the names count up in ones, else by its place."""
    if seconds := dict(zip(paths, _series(paths, _LAST_DECIMAL), strict=False)):
        in_time = sorted(paths, key=lambda path: Decimal(seconds[path]))
        if in_time != paths:  # natural order has 0.2 before 0.04
            return dict(enumerate(in_time))
    numbers = [int(number) for number in _series(paths, _LAST_NUMBER)]
    if len(numbers) > 2:
        steps = [after - before for before, after in pairwise(numbers)]
        if 0 in steps:
            first, second = paths[steps.index(0) :][:2]
            raise InputError(f"{first} and {second.name} have the same number. Remove one")
        # Clock times also count in ones, but they leave out 40 numbers in each 100.
        if median_low(steps) == 1 and numbers[-1] - numbers[0] < 1.5 * len(paths):
            return {number - numbers[0]: path for number, path in zip(numbers, paths, strict=True)}
    return dict(enumerate(paths))


def _series(paths: list[Path], pattern: re.Pattern[str]) -> list[str]:
    """The number in each name if the names differ in nothing else, or else an empty list."""
    names = [match for path in paths if (match := pattern.fullmatch(path.stem.lower()))]
    alike = len(names) == len(paths) and len({(name[1], name[3]) for name in names}) == 1
    return [name[2] for name in names] if alike else []

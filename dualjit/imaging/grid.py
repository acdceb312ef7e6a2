"""Windows: regular grids of sample points laid over the image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dualjit.jit import kernel


class Grid(NamedTuple):
    """`rows` x `columns` samples, each standing for `dx` x `dy` pixels of the source image."""

    left: float
    top: float
    dx: float
    dy: float
    rows: int
    columns: int

    @classmethod
    def of_image(cls, image: np.ndarray, shape: tuple[int, int]) -> "Grid":
        """The grid of an `image` that is a resized copy of a source frame of `shape`."""
        rows, columns = image.shape[:2]
        return cls(0.0, 0.0, shape[1] / columns, shape[0] / rows, rows, columns)

    @classmethod
    def over(cls, box: np.ndarray, shape: tuple[int, ...]) -> "Grid":
        left, top, right, bottom = box.tolist()
        return cls(
            left, top, (right - left) / shape[1], (bottom - top) / shape[0], shape[0], shape[1]
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def box(self) -> np.ndarray:
        right, bottom = self.left + self.columns * self.dx, self.top + self.rows * self.dy
        return np.array([self.left, self.top, right, bottom])

    def locate(self, box: np.ndarray) -> np.ndarray:
        """A source box in this grid's own units."""
        left, top, dx, dy, _, _ = self
        x0, y0, x1, y1 = box.tolist()
        return np.array([(x0 - left) / dx, (y0 - top) / dy, (x1 - left) / dx, (y1 - top) / dy])

    def region(self, box: Sequence[float] | np.ndarray) -> tuple[slice, slice]:
        """The samples that lie in a source `box`."""
        left, top, right, bottom = box.tolist() if isinstance(box, np.ndarray) else box
        return (
            _span(top - self.top, bottom - self.top, self.dy, self.rows),
            _span(left - self.left, right - self.left, self.dx, self.columns),
        )

    def part(self, rows: slice, columns: slice) -> "Grid":
        left, top = self.left + columns.start * self.dx, self.top + rows.start * self.dy
        return Grid(
            left, top, self.dx, self.dy, rows.stop - rows.start, columns.stop - columns.start
        )

    def inside(self, other: "Grid") -> tuple[float, float, float, float]:
        """Where our first sample lies in `other`'s units, and our two steps."""
        return (
            (self.left + self.dx / 2 - other.left) / other.dx,
            (self.top + self.dy / 2 - other.top) / other.dy,
            self.dx / other.dx,
            self.dy / other.dy,
        )


def _span(low: float, high: float, step: float, count: int) -> slice:
    return slice(min(max(round(low / step), 0), count), min(max(round(high / step), 0), count))


def resample(image: np.ndarray, source: Grid, window: Grid) -> np.ndarray:
    """The nearest pixels of `image`, on the grid `source`, at the samples of `window`; or 0."""
    samples = np.zeros(window[4:], image.dtype)
    _gather(image, *window.inside(source), samples)
    return samples


def interpolate(image: np.ndarray, source: Grid, window: Grid) -> np.ndarray:
    """The same for a uint8 image, but bilinear, and held at the border."""
    samples = np.empty(window[4:], np.uint8)
    _blend(image, *window.inside(source), np.empty((2, window.columns), np.uint32), samples)
    return samples


@kernel
def _blend(
    image: np.ndarray,
    x: float,
    y: float,
    step_x: float,
    step_y: float,
    sources: np.ndarray,
    samples: np.ndarray,
) -> None:
    """Positions are in 256ths of a pixel."""
    height, width = image.shape
    for column in range(samples.shape[1]):
        position = min(max(int(256 * (x + column * step_x - 0.5)), 0), 256 * (width - 1))
        sources[0, column], sources[1, column] = position, (position + 255) >> 8
    for row in range(len(samples)):
        position = min(max(int(256 * (y + row * step_y - 0.5)), 0), 256 * (height - 1))
        upper, lower, down = image[position >> 8], image[(position + 255) >> 8], position & 255
        for column in range(samples.shape[1]):
            left, right = np.uint32(sources[0, column] >> 8), sources[1, column]
            first = upper[left] * (256 - down) + lower[left] * down
            second = upper[right] * (256 - down) + lower[right] * down
            across = sources[0, column] & 255
            samples[row, column] = (first * (256 - across) + second * across + 2**15) >> 16


@kernel
def _gather(
    image: np.ndarray, x: float, y: float, step_x: float, step_y: float, samples: np.ndarray
) -> None:
    height, width = image.shape
    rows, columns = samples.shape
    sources = np.empty(columns, np.uint32)
    first, count = 0, 0
    for column in range(columns):
        position = x + column * step_x
        if position < 0:
            first += 1
        elif position < width:
            sources[count] = int(position)
            count += 1
    for row in range(rows):
        position = y + row * step_y
        if 0 <= position < height:
            line, out = image[int(position)], samples[row, first:]
            for column in range(count):
                out[column] = line[sources[column]]

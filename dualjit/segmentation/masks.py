"""Masks in the source's pixels, from and to the samples of a grid."""

import numpy as np

from dualjit.imaging.grid import Grid, resample
from dualjit.jit import kernel
from dualjit.records import Mask


def to_masks(
    owners: np.ndarray,
    layout: np.ndarray,
    places: np.ndarray,
    labels: np.ndarray,
    shape: tuple[int, int],
) -> list[Mask | None]:
    """For each of `mosaic.Panes`, enlarge its label's samples to a smooth mask within `shape`.

    A pixel needs more than half of the interpolated vote, so masks from one grid never overlap.
    """
    spans = np.zeros((len(layout), 4), np.int64)
    _span(owners, layout, places, labels, *shape, spans)
    widths, heights = (spans[:, 2:] - spans[:, :2]).T
    starts = np.append(0, np.cumsum(widths * heights))
    pixels, tight = np.empty(starts[-1], bool), np.zeros_like(spans)
    _enlarge(owners, layout, places, labels, spans, starts, pixels, tight)
    masks: list[Mask | None] = []
    for (left, top, right, bottom), start, (x0, y0, x1, y1) in zip(
        spans.tolist(), starts.tolist(), tight.tolist(), strict=False
    ):
        if x1 <= x0:
            masks.append(None)
            continue
        whole = pixels[start : start + (bottom - top) * (right - left)].reshape(bottom - top, -1)
        masks.append(Mask(left + x0, top + y0, whole[y0:y1, x0:x1].copy()))
    return masks


def to_mask(pixels: np.ndarray, grid: Grid, shape: tuple[int, int]) -> Mask | None:
    """The same for the set samples of one `grid`."""
    layout, places = np.array([(0, grid.columns, *grid.shape, 0)]), np.array([grid[:4]], float)
    return to_masks(pixels.astype(np.int32).ravel(), layout, places, np.ones(1, int), shape)[0]


def from_mask(mask: Mask, window: Grid) -> np.ndarray:
    """The mask at the samples of `window`."""
    return resample(
        np.ascontiguousarray(mask.pixels), Grid.over(mask.box, mask.pixels.shape), window
    )


def edited(mask: Mask | None, add: Mask | None, remove: Mask | None) -> Mask | None:
    """`mask`, with the pixels of `add` and without those of `remove`."""
    parts = [part for part in (mask, add) if part is not None]
    if not parts:
        return None
    extents = np.array([part.box for part in parts])
    left, top = extents[:, :2].min(axis=0).tolist()
    width, height = (extents[:, 2:].max(axis=0) - (left, top)).astype(int).tolist()
    canvas = Grid(left, top, 1.0, 1.0, height, width)
    pixels = np.any([from_mask(part, canvas) for part in parts], axis=0)
    if remove is not None:
        pixels &= ~from_mask(remove, canvas)
    return Mask.tight(pixels, int(left), int(top))


@kernel
def _span(
    owners: np.ndarray,
    layout: np.ndarray,
    places: np.ndarray,
    labels: np.ndarray,
    height: int,
    width: int,
    spans: np.ndarray,
) -> None:
    """The box of source pixels round each pane's own samples."""
    for pane in range(len(layout)):
        first, stride, rows, columns, _ = layout[pane]
        left, top, right, bottom = columns, rows, 0, 0
        for row in range(rows):
            line, end = owners[first + row * stride :], 0
            for x in range(columns):
                own = line[x] == labels[pane]
                left, end = min(left, x if own else columns), max(end, x + 1 if own else 0)
            if end:
                top, right, bottom = min(top, row), max(right, end), row + 1
        if right:
            for side, edge in enumerate((left, top, right, bottom)):
                position = places[pane, side % 2] + edge * places[pane, 2 + side % 2]
                spans[pane, side] = min(max(int(position + 0.5), 0), height if side % 2 else width)


@kernel
def _enlarge(
    owners: np.ndarray,
    layout: np.ndarray,
    places: np.ndarray,
    labels: np.ndarray,
    spans: np.ndarray,
    starts: np.ndarray,
    pixels: np.ndarray,
    tight: np.ndarray,
) -> None:
    """Two rows of samples are stretched at a time, and the rows of pixels between them blended."""
    for pane in range(len(layout)):
        first, stride, rows, columns, _ = layout[pane]
        left, top, right, bottom = spans[pane]
        width, loaded = right - left, -2
        votes, stretched = np.empty(columns + 3, np.float32), np.empty((2, width), np.float32)
        votes[0] = votes[columns + 1] = votes[columns + 2] = 0
        step = np.float32(1 / places[pane, 2])
        origin = np.float32((left + 0.5 - places[pane, 0]) * step + 0.5)
        x0, y0, x1, y1 = width, bottom - top, 0, 0
        for y in range(bottom - top):
            v = (top + y + 0.5 - places[pane, 1]) / places[pane, 3] + 0.5
            below = int(v)
            for row in range(max(loaded + 1, below - 1), below + 1):
                line = owners[first + min(max(row, 0), rows - 1) * stride :]
                for x in range(columns):
                    votes[x + 1] = (line[x] == labels[pane]) & (0 <= row < rows)
                for x in range(width):
                    u = np.float32(x) * step + origin
                    before = np.uint64(np.int32(u))
                    change = votes[before + np.uint64(1)] - votes[before]
                    stretched[row & 1, x] = votes[before] + (u - np.float32(np.int32(u))) * change
            loaded, share, end = below, np.float32(v - below), 0
            upper, lower = stretched[1 - (below & 1)], stretched[below & 1]
            out = pixels[starts[pane] + y * width :]
            for x in range(width):
                out[x] = upper[x] + share * (lower[x] - upper[x]) > np.float32(0.501)
                x0, end = min(x0, x if out[x] else width), max(end, x + 1 if out[x] else 0)
            if end:
                y0, x1, y1 = min(y0, y), max(x1, end), y + 1
        tight[pane, 0], tight[pane, 1], tight[pane, 2], tight[pane, 3] = x0, y0, x1, y1

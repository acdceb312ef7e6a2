"""SLIC superpixels (Achanta et al., 2012): k-means on colour and position, made connected."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dualjit.jit import kernel, subroutine
from dualjit.kernels.arguments import as_array, as_count, as_positive

_FAR = np.float32(1e9)  # the colour of the border's centres, so that no pixel joins them


class Superpixels(NamedTuple):
    labels: np.ndarray  # int32 (H, W), from 0 to count - 1
    count: int  # type: ignore[assignment]  # hides tuple.count


def slic(
    lab: ArrayLike, step: int, *, compactness: float = 10.0, iterations: int = 2
) -> Superpixels:
    """Cut a uint8 (H, W, 3) image into 4-connected superpixels about `step` pixels across.

    A distance of one step weighs as much as `compactness` levels of colour: more gives squarer
    superpixels, less follows fainter edges. The centres move `iterations` times.
    """
    lab = as_array(lab, "lab", np.uint8, ("H", "W", 3))
    step, iterations = as_count(step, "step"), as_count(iterations, "iterations")
    compactness = as_positive(compactness, "compactness")
    if not lab.size:
        return Superpixels(np.empty(lab.shape[:2], np.int32), 0)
    shapes, step = np.array([lab.shape[:2]], np.int64), min(step, max(lab.shape[:2]))
    labels, count = slic_each(lab.reshape(-1, 3), shapes, step, compactness, iterations)
    return Superpixels(labels.reshape(lab.shape[:2]), count)


def slic_each(
    pixels: np.ndarray, shapes: np.ndarray, step: int, compactness: float, iterations: int = 2
) -> Superpixels:
    """`slic`, unchecked, for images of `shapes` whose `pixels` (S, 3 or more) lie end to end.

    Labels run on from image to image, and an image's first pixel has its lowest.
    """
    labels = np.empty(len(pixels), np.int32)
    scratch = np.empty((4, shapes.prod(axis=1).max()), np.uint32)
    weight = (compactness / step) ** 2
    return Superpixels(labels, _slic(pixels, shapes, step, weight, iterations, scratch, labels))


@kernel
def _slic(
    pixels: np.ndarray,
    shapes: np.ndarray,
    step: int,
    weight: float,
    iterations: int,
    scratch: np.ndarray,
    labels: np.ndarray,
) -> int:
    """Cluster; then make each connected part a superpixel, or join it to a neighbour if small."""
    start = count = 0
    for image in range(len(shapes)):
        height, width = shapes[image, 0], shapes[image, 1]
        size = height * width
        lab, own = pixels[start : start + size], labels[start : start + size]
        clusters, parents, sizes, firsts = scratch[0, :size], scratch[1], scratch[2], scratch[3]
        # There is one centre per cell of the grid, inside a border of unused ones.
        rows, columns = (height + step - 1) // step + 2, (width + step - 1) // step + 2
        centres = np.empty((rows * columns, 5), np.float32)  # L, a, b, x, y
        _seed(lab, width, step, columns, centres)
        # The centres move just as well on a part of the rows, another part each time.
        for iteration in range(iterations + 1):
            stride = min(3, height, (step + 1) // 2) if iteration < iterations else 1
            _assign(
                lab, width, iteration % stride, stride, centres, columns, step, weight, clusters
            )
            if iteration < iterations:
                _update(lab, width, iteration % stride, stride, clusters, centres)
        pieces = _split(clusters, width, own, parents, sizes, firsts)
        count = _merge(lab, width, step * step // 4, count, own, parents[:pieces], sizes, firsts)
        start += size
    return count


@subroutine
def _seed(lab: np.ndarray, width: int, step: int, columns: int, centres: np.ndarray) -> None:
    height, rows = len(lab) // width, len(centres) // columns
    for row in range(rows):
        y = ((row - 1) * step + min(row * step, height) - 1) / 2
        for column in range(columns):
            x = ((column - 1) * step + min(column * step, width) - 1) / 2
            used, centre = 0 < row < rows - 1 and 0 < column < columns - 1, row * columns + column
            for channel in range(3):
                centres[centre, channel] = lab[int(y) * width + int(x), channel] if used else _FAR
            centres[centre, 3], centres[centre, 4] = x, y


@subroutine
def _assign(
    lab: np.ndarray,
    width: int,
    first: int,
    stride: int,
    centres: np.ndarray,
    columns: int,
    step: int,
    weight: float,
    clusters: np.ndarray,
) -> None:
    """Give each pixel of the chosen rows to the nearest of the four centres around it.

    `spread` holds the rows of centres above and below, repeated for every x of their
    cells; and then the row of pixels. So the search is one loop over x, which vectorises.
    """
    spread = np.empty((3, 5, columns * step), np.float32)
    cells = np.empty(columns * step, np.uint32)
    for x in range(len(cells)):
        cells[x] = np.uint32(x) // np.uint32(step)
    shift, loaded = step // 2, 0
    for y in range(first, len(lab) // width, stride):
        above, start = (y + shift) // step, np.uint64(y * width)
        while loaded <= above + 1:
            for x in range(len(cells)):
                centre = np.uint64(loaded * columns) + cells[x]
                for feature in range(5):
                    spread[loaded & 1, feature, x] = centres[centre, feature]
            loaded += 1
        for x in range(width):
            for channel in range(3):
                spread[2, channel, x] = lab[start + np.uint64(x), channel]
        for x in range(width):
            least, nearest = np.float32(np.inf), np.uint32(0)
            for corner in range(4):
                row, at = above + (corner >> 1), np.uint64(x + shift + (corner & 1) * step)
                dl = spread[row & 1, 0, at] - spread[2, 0, x]
                da = spread[row & 1, 1, at] - spread[2, 1, x]
                db = spread[row & 1, 2, at] - spread[2, 2, x]
                dx = spread[row & 1, 3, at] - np.float32(np.int32(x))
                dy = spread[row & 1, 4, at] - np.float32(y)
                distance = dl * dl + da * da + db * db + np.float32(weight) * (dx * dx + dy * dy)
                number = np.uint32(row * columns + cells[at])
                if distance < least:
                    least, nearest = distance, number
            clusters[start + np.uint64(x)] = nearest


@subroutine
def _update(
    lab: np.ndarray, width: int, first: int, stride: int, clusters: np.ndarray, centres: np.ndarray
) -> None:
    """Move each centre to the mean of its pixels in the chosen rows."""
    sums = np.empty((len(centres), 6), np.int64)
    for index in range(len(sums)):
        for feature in range(6):
            sums[index, feature] = 0
    for y in range(first, len(lab) // width, stride):
        for x in range(width):
            pixel = np.uint64(y * width + x)
            centre = clusters[pixel]
            for channel in range(3):
                sums[centre, channel] += lab[pixel, channel]
            sums[centre, 3] += x
            sums[centre, 4] += y
            sums[centre, 5] += 1
    for index in range(len(sums)):
        if sums[index, 5]:
            for feature in range(5):
                centres[index, feature] = sums[index, feature] / sums[index, 5]


@subroutine
def _split(
    clusters: np.ndarray,
    width: int,
    pieces: np.ndarray,
    parents: np.ndarray,
    sizes: np.ndarray,
    firsts: np.ndarray,
) -> int:
    """Find connected pieces by union-find, in which a parent always precedes its children."""
    count = 0
    piece = np.uint32(0)
    for row_start in range(0, len(clusters), width):
        for x in range(width):
            pixel = np.uint64(row_start + x)
            left, up = pixel - np.uint64(1), pixel - np.uint64(width)
            joins_left = x > 0 and clusters[left] == clusters[pixel]
            if row_start > 0 and clusters[up] == clusters[pixel]:
                other = np.uint32(pieces[up])
                if joins_left & (other != piece):
                    while parents[other] != other:
                        other = parents[other]
                    while parents[piece] != piece:
                        piece = parents[piece]
                    if piece < other:
                        piece, other = other, piece
                    parents[piece] = other
                piece = other
            elif not joins_left:
                piece = np.uint32(count)
                parents[piece], sizes[piece], firsts[piece] = piece, 0, pixel
                count += 1
            pieces[pixel] = piece
            sizes[piece] += 1
    return count


@subroutine
def _merge(
    lab: np.ndarray,
    width: int,
    min_size: int,
    count: int,
    pieces: np.ndarray,
    parents: np.ndarray,
    sizes: np.ndarray,
    firsts: np.ndarray,
) -> int:
    """Replace `pieces` by superpixels, from `count` on. A piece's parent becomes its superpixel."""
    for piece in range(len(parents) - 1, -1, -1):
        if parents[piece] != piece:
            sizes[parents[piece]] += sizes[piece]
    for piece in range(len(parents)):
        if parents[piece] != piece:
            parents[piece] = parents[parents[piece]]
        elif sizes[piece] >= min_size or piece == 0:
            parents[piece] = count
            count += 1
        else:
            # Left of and above its first pixel, all is settled. Join the more similar side.
            pixel = np.int64(firsts[piece])
            left = pixel - 1 if pixel % width else pixel - width
            up = pixel - width if pixel >= width else left
            lead = 0
            for channel in range(3):
                value = np.int64(lab[pixel, channel])
                lead += abs(value - lab[up, channel]) - abs(value - lab[left, channel])
            parents[piece] = parents[pieces[left if lead > 0 else up]]
    for index in range(len(pieces)):
        pieces[index] = parents[np.uint32(pieces[index])]
    return count

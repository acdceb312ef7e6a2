"""SLIC superpixels (Achanta et al., 2012): k-means on colour and position, made connected."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dualjit.jit import kernel
from dualjit.kernels.arguments import as_array, as_count, as_positive

_FAR = np.float32(1e9)  # where the border's centres lie, so that no pixel joins them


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
    step = min(step, max(lab.shape[:2]))
    clusters = _cluster(lab, step, (compactness / step) ** 2, iterations)
    return _connect(lab, clusters, step * step // 4)


def _cluster(lab: np.ndarray, step: int, weight: float, iterations: int) -> np.ndarray:
    """Each pixel's centre. There is one per cell of the grid, inside a border of unused ones."""
    height, width, _ = lab.shape
    rows, columns = -(-height // step) + 2, -(-width // step) + 2
    centres = np.full((rows, columns, 5), _FAR)  # L, a, b, x, y
    _seed(lab, step, centres)
    cells = np.arange(columns, dtype=np.uint32).repeat(step)
    scratch = np.empty((3, 5, len(cells)), np.float32)
    clusters = np.empty((height, width), np.uint32)
    # The centres move just as well on a part of the rows, another part each time.
    stride = min(3, height, (step + 1) // 2)
    for iteration in range(iterations):
        first = iteration % stride
        _assign(lab, first, stride, centres, step, weight, cells, scratch, clusters)
        sums = np.zeros((rows * columns, 6), np.int64)
        _update(lab, first, stride, clusters, sums, centres.reshape(-1, 5))
    _assign(lab, 0, 1, centres, step, weight, cells, scratch, clusters)
    return clusters


def _connect(lab: np.ndarray, clusters: np.ndarray, min_size: int) -> Superpixels:
    """Make each connected part of a cluster a superpixel, or join it to a neighbour if small."""
    height, width = clusters.shape
    labels = np.empty(height * width, np.int32)
    parents, sizes, firsts = np.empty((3, height * width), np.uint32)
    pieces = _split(clusters.ravel(), width, labels, parents, sizes, firsts)
    count = _merge(lab.reshape(-1, 3), width, min_size, labels, parents[:pieces], sizes, firsts)
    return Superpixels(labels.reshape(height, width), count)


@kernel
def _seed(lab: np.ndarray, step: int, centres: np.ndarray) -> None:
    height, width, _ = lab.shape
    for row in range(1, centres.shape[0] - 1):
        y = ((row - 1) * step + min(row * step, height) - 1) / 2
        for column in range(1, centres.shape[1] - 1):
            x = ((column - 1) * step + min(column * step, width) - 1) / 2
            for channel in range(3):
                centres[row, column, channel] = lab[np.uint32(y), np.uint32(x), channel]
            centres[row, column, 3], centres[row, column, 4] = x, y


@kernel
def _assign(
    lab: np.ndarray,
    first: int,
    stride: int,
    centres: np.ndarray,
    step: int,
    weight: float,
    cells: np.ndarray,
    scratch: np.ndarray,
    clusters: np.ndarray,
) -> None:
    """Give each pixel of the chosen rows to the nearest of the four centres around it.

    `scratch` holds the rows of centres above and below, repeated for every x of their `cells`,
    and then the row of pixels. So the search is one loop over x, which vectorises at any step.
    """
    height, width = clusters.shape
    shift = step // 2
    loaded = 0
    for y in range(first, height, stride):
        above = (y + shift) // step
        while loaded <= above + 1:
            for x in range(len(cells)):
                for feature in range(5):
                    scratch[loaded & 1, feature, x] = centres[loaded, cells[x], feature]
            loaded += 1
        for x in range(width):
            for channel in range(3):
                scratch[2, channel, x] = lab[y, x, channel]
        for x in range(width):
            least, nearest = np.float32(np.inf), np.uint32(0)
            for corner in range(4):
                row, at = above + (corner >> 1), np.uint64(x + shift + (corner & 1) * step)
                dl = scratch[row & 1, 0, at] - scratch[2, 0, x]
                da = scratch[row & 1, 1, at] - scratch[2, 1, x]
                db = scratch[row & 1, 2, at] - scratch[2, 2, x]
                dx = scratch[row & 1, 3, at] - np.float32(np.int32(x))
                dy = scratch[row & 1, 4, at] - np.float32(y)
                distance = dl * dl + da * da + db * db + np.float32(weight) * (dx * dx + dy * dy)
                centre = np.uint32(row * centres.shape[1] + cells[at])
                if distance < least:
                    least, nearest = distance, centre
            clusters[y, x] = nearest


@kernel
def _update(
    lab: np.ndarray,
    first: int,
    stride: int,
    clusters: np.ndarray,
    sums: np.ndarray,
    centres: np.ndarray,
) -> None:
    """Move each centre to the mean of its pixels in the chosen rows."""
    for y in range(first, lab.shape[0], stride):
        for x in range(lab.shape[1]):
            centre = clusters[y, x]
            for channel in range(3):
                sums[centre, channel] += lab[y, x, channel]
            sums[centre, 3] += x
            sums[centre, 4] += y
            sums[centre, 5] += 1
    for index in range(len(sums)):
        if sums[index, 5]:
            for feature in range(5):
                centres[index, feature] = sums[index, feature] / sums[index, 5]


@kernel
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


@kernel
def _merge(
    lab: np.ndarray,
    width: int,
    min_size: int,
    pieces: np.ndarray,
    parents: np.ndarray,
    sizes: np.ndarray,
    firsts: np.ndarray,
) -> int:
    """Replace `pieces` by superpixels. On the way, a piece's parent becomes its superpixel."""
    for piece in range(len(parents) - 1, -1, -1):
        if parents[piece] != piece:
            sizes[parents[piece]] += sizes[piece]
    count = 0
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

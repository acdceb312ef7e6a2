"""COCO's compressed run-length code, to and from a mask's crop.

The image is read column by column. Runs alternate between unset and set pixels, unset first. From
the fourth on, a run is stored as its difference from the run two before. A number is signed and
takes 5 bits per character, lowest first; a sixth bit says that more follow.
"""

import numpy as np

from dualjit.errors import InputError
from dualjit.jit import kernel
from dualjit.limits import MAX_SIDE
from dualjit.records import Mask

_OFFSET = ord("0")
_BITS, _SIGN, _MORE = 0x1F, 0x10, 0x20
_MAX_CHARACTERS = 7  # of one number: 35 bits


def encode(mask: Mask, shape: tuple[int, int]) -> str:
    """The code of `mask` in an image of `shape` (height, width), exactly as pycocotools gives."""
    return _compress(_run_ends(mask, shape)).tobytes().decode("ascii")


def runs(mask: Mask, shape: tuple[int, int]) -> list[int]:
    """The uncompressed form of the code."""
    return np.diff(_run_ends(mask, shape), prepend=0).tolist()


def decode(text: str, shape: tuple[int, int]) -> Mask | None:
    """The tight crop that `text` codes, or None if it is empty. Damage raises `InputError`."""
    height, width = map(int, shape)
    if not (0 < height <= MAX_SIDE and 0 < width <= MAX_SIDE):
        raise InputError(f"a mask's sides must be from 1 to {MAX_SIDE}, not {width}x{height}")
    edges = _expand(np.frombuffer(text.encode(errors="replace"), np.uint8), height * width)
    if not len(edges):
        raise InputError(f"{text[:20]!r} is not the run-length code of a {width}x{height} mask")
    left, top, right, bottom = _bounds(edges, height).tolist()
    if right <= left:
        return None
    pixels = np.zeros((bottom - top, right - left), bool)
    _fill(pixels, edges, left, top, height)
    return Mask(left, top, pixels)


def _run_ends(mask: Mask, shape: tuple[int, int]) -> np.ndarray:
    height, width = map(int, shape)
    rows, columns = mask.region
    if min(mask.left, mask.top) < 0 or rows.stop > height or columns.stop > width:
        raise InputError(f"the mask at {mask.box.tolist()} leaves the {width}x{height} image")
    by_column = np.array(mask.pixels.T, bool, order="C")
    return _edges(by_column, int(mask.left), int(mask.top), height, width)


@kernel
def _edges(by_column: np.ndarray, left: int, top: int, height: int, width: int) -> np.ndarray:
    """The position at which each run ends."""
    columns, rows = by_column.shape
    edges = np.empty(columns * (rows + 1) + 1, np.int64)
    count = 0
    for x in range(columns):
        column, origin = by_column[x], (left + x) * height + top
        inside = False
        for y in range(rows):
            if column[y] != inside:
                inside = not inside
                if count and edges[count - 1] == origin + y:
                    count -= 1  # the run goes on from the foot of the column before
                else:
                    edges[count] = origin + y
                    count += 1
        if inside:
            edges[count] = origin + rows
            count += 1
    if count == 0 or edges[count - 1] != height * width:
        edges[count] = height * width
        count += 1
    return edges[:count]


@kernel
def _compress(edges: np.ndarray) -> np.ndarray:
    text = np.empty(len(edges) * _MAX_CHARACTERS, np.uint8)
    length = 0
    for run in range(len(edges)):
        value = edges[run] - (edges[run - 1] if run else 0)
        if run > 2:
            value -= edges[run - 2] - edges[run - 3]
        more = True
        while more:
            bits = value & _BITS
            value >>= 5
            more = value != (-1 if bits & _SIGN else 0)
            text[length] = _OFFSET + bits + (_MORE if more else 0)
            length += 1
    return text[:length]


@kernel
def _expand(text: np.ndarray, total: int) -> np.ndarray:
    """The end of each run, or nothing unless the runs are sound and add up to `total`."""
    edges = np.empty(len(text), np.int64)
    count = position = value = characters = 0
    for character in text:
        bits = int(character) - _OFFSET
        if not 0 <= bits < 2 * _MORE or characters == _MAX_CHARACTERS:
            return edges[:0]
        value |= (bits & _BITS) << 5 * characters
        characters += 1
        if bits & _MORE:
            continue
        if bits & _SIGN:
            value -= 1 << 5 * characters
        if count > 2:
            value += edges[count - 2] - edges[count - 3]
        position += value
        if value < 0 or position > total:
            return edges[:0]
        edges[count] = position
        count += 1
        value = characters = 0
    return edges[: count if position == total and characters == 0 else 0]


@kernel
def _bounds(edges: np.ndarray, height: int) -> np.ndarray:
    left, top, right, bottom = edges[-1], height, 0, 0
    for run in range(1, len(edges), 2):
        first, last = edges[run - 1], edges[run] - 1
        if last < first:
            continue
        left, right = min(left, first // height), last // height + 1
        if first // height == last // height:
            top, bottom = min(top, first % height), max(bottom, last % height + 1)
        else:
            top, bottom = 0, height
    return np.array([left, top, right, bottom])


@kernel
def _fill(pixels: np.ndarray, edges: np.ndarray, left: int, top: int, height: int) -> None:
    for run in range(1, len(edges), 2):
        x, y = divmod(edges[run - 1], height)
        for _ in range(edges[run] - edges[run - 1]):
            pixels[y - top, x - left] = True
            y += 1
            if y == height:
                x, y = x + 1, 0

"""From labelled superpixels to masks, with the pixels along each boundary decided on their own."""

import cv2
import numpy as np

from dualjit.imaging.grid import Grid, resample
from dualjit.jit import kernel
from dualjit.records import Mask
from dualjit.segmentation.tiles import Tile

REACH = 5  # samples across which a superpixel's label is felt
COLOUR_SAY = 0.6  # a sample's own colour, against the labels around it


def refine(tile: Tile, owners: np.ndarray) -> np.ndarray:
    """`owners` (H, W) holds 0 or 1 + a guest's place; return the same, decided per sample."""
    refined = owners.copy()
    _vote(owners, tile.confidence, REACH // 2, COLOUR_SAY, refined)
    return refined


def to_mask(pixels: np.ndarray, grid: Grid, shape: tuple[int, int]) -> Mask | None:
    """Enlarge the set samples of `grid` to a smooth mask in a frame of `shape`.

    A pixel needs more than half of the interpolated vote, so masks from one grid never overlap.
    """
    x, y, width, height = cv2.boundingRect(pixels.view(np.uint8))
    left, top = grid.left + x * grid.dx, grid.top + y * grid.dy
    extent = np.array([left, top, left + width * grid.dx, top + height * grid.dy])
    rows, columns = Grid(0.0, 0.0, 1.0, 1.0, *shape).region(extent)
    size = (columns.stop - columns.start, rows.stop - rows.start)
    if min(size) < 1:
        return None
    votes = cv2.warpAffine(
        pixels.view(np.uint8) * np.uint8(255),
        Grid(columns.start, rows.start, 1.0, 1.0, size[1], size[0]).affine(grid),
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    # A little over half, as OpenCV rounds positions to 1/32 of a sample.
    return Mask.tight(votes > 136, columns.start, rows.start)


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
def _vote(
    owners: np.ndarray, confidence: np.ndarray, reach: int, colour_say: float, refined: np.ndarray
) -> None:
    rows, columns = owners.shape
    votes = np.zeros(len(confidence), np.float32)
    for row in range(rows):
        top, bottom = max(row - reach, 0), min(row + reach, rows - 1)
        for x in range(columns):
            left, right = max(x - reach, 0), min(x + reach, columns - 1)
            own = owners[row, x]
            if (
                owners[top, x] == own
                and owners[bottom, x] == own
                and owners[row, left] == own
                and owners[row, right] == own
            ):
                continue
            for near_row in range(top, bottom + 1):
                for near in range(left, right + 1):
                    label = owners[near_row, near]
                    votes[label] += np.float32(1)
            most = np.float32(0)
            for label in range(len(votes)):
                if votes[label] > 0:
                    score = votes[label] / ((bottom - top + 1) * (right - left + 1))
                    score += colour_say * confidence[label, row, x]
                    if score > most:
                        most, refined[row, x] = score, label
                    votes[label] = 0

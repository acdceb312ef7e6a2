"""The solved boxes as layers of silhouettes, which say whom each sample should show."""

from collections.abc import Sequence

import numpy as np

from dualjit.jit import kernel
from dualjit.joint.sighting import Sighting
from dualjit.segmentation.mosaic import Mosaic


def weigh_by_shapes(mosaic: Mosaic, guests: Sequence[Sighting], values: np.ndarray) -> None:
    """Multiply each pane's `values` by the chance that its label is the nearest one there."""
    tiles, (layout, places, _) = len(mosaic.tiles), mosaic.panes
    shapes = list(dict.fromkeys(guest.shape for guest in guests))
    uncovered = np.ones(len(mosaic.index), np.float32)
    _cover(
        layout[tiles:],
        places[tiles:],
        np.argsort([guest.depth for guest in guests], kind="stable"),
        np.array([guest.shape.extent(guest.box) for guest in guests]),
        np.array([shapes.index(guest.shape) for guest in guests]),
        np.array([shape.chance for shape in shapes]),
        uncovered,
        values,
    )
    values[: len(uncovered)] *= uncovered


@kernel
def _cover(
    layout: np.ndarray,
    places: np.ndarray,
    order: np.ndarray,
    extents: np.ndarray,
    shapes: np.ndarray,
    chances: np.ndarray,
    uncovered: np.ndarray,
    values: np.ndarray,
) -> None:
    _, height, width = chances.shape
    for pane in order:
        first, stride, rows, columns, start = layout[pane]
        left, top, right, bottom = extents[pane]
        points = np.empty(columns, np.uint32)
        for x in range(columns):
            u = (places[pane, 0] + (x + 0.5) * places[pane, 2] - left) / (right - left)
            points[x] = int(min(max(u * (width - 2) + 1, 0), width - 1))
        for row in range(rows):
            v = (places[pane, 1] + (row + 0.5) * places[pane, 3] - top) / (bottom - top)
            line = chances[shapes[pane], int(min(max(v * (height - 2) + 1, 0), height - 1))]
            free, own = uncovered[first + row * stride :], values[start + row * columns :]
            for x in range(columns):
                taken = free[x] * line[points[x]]
                own[x] *= taken
                free[x] -= taken

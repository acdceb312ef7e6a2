"""The spatial constraint of Eq. 12, which pushes a track off a neighbour that it has jumped to."""

import numpy as np

from dualjit import boxes

NEAR = 0.3  # delta, in units of the target's size


def crowded(placed: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Whether each of the boxes `placed` lies within delta of another in the same frame."""
    centres, reach = boxes.centre(placed) @ (1, 1j), NEAR * np.sqrt(boxes.area(placed))
    # One row for each frame, with as many places as the fullest has boxes.
    order = frames.argsort(kind="stable")
    rows = frames[order] - frames.min()
    places = np.arange(len(rows)) - rows.searchsorted(rows)
    table = np.full((rows[-1] + 1, places.max() + 1), np.inf, complex)
    table[rows, places] = centres[order]
    return (abs(table[frames - frames.min()] - centres[:, None]) < reach[:, None]).sum(axis=1) > 1

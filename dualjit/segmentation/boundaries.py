"""From labelled superpixels to labelled samples, with those along each boundary decided anew."""

import numpy as np

from dualjit.jit import kernel
from dualjit.segmentation.mosaic import Mosaic

OWN_SAY = 0.6  # a sample's own confidence, against the labels around it


def refine(
    mosaic: Mosaic, owners: np.ndarray, pane_labels: np.ndarray, confidence: np.ndarray
) -> np.ndarray:
    """`owners` holds each sample's label. Return the same, after a vote of the 5 x 5 around it."""
    layout = mosaic.panes.layout
    refined, best = np.zeros_like(owners), np.zeros(len(owners), np.float32)
    counts = np.empty(layout[:, 3].max() + 4, np.float32)
    _vote(layout, pane_labels, owners, confidence, np.float32(OWN_SAY), counts, best, refined)
    return refined


@kernel
def _vote(
    layout: np.ndarray,
    labels: np.ndarray,
    owners: np.ndarray,
    confidence: np.ndarray,
    own_say: np.float32,
    counts: np.ndarray,
    best: np.ndarray,
    refined: np.ndarray,
) -> None:
    """Pane by pane, `counts` slides down as the label's share of five rows of each column."""
    for pane in range(len(layout)):
        first, stride, rows, columns, start = layout[pane]
        label, width = np.int32(labels[pane]), np.uint64(columns)
        for x in range(columns + 4):
            counts[x] = 0
        for row in range(-4, rows if rows else -4):  # a window can be thinner than a sample
            at = np.uint64(first + min(max(row + 2, 0), rows - 1) * stride)
            for x in range(width):
                counts[x + np.uint64(2)] += np.float32(owners[at + x] == label)
            if row < 0:
                continue
            counts[0] = counts[1] = counts[2]
            counts[columns + 3] = counts[columns + 2] = counts[columns + 1]
            at, own = np.uint64(first + row * stride), np.uint64(start + row * columns)
            for x in range(width):
                votes = np.float32(0)
                for offset in range(np.uint64(5)):
                    votes += counts[x + offset]
                score = votes * np.float32(1 / 25) + own_say * confidence[own + x]
                wins = (votes > 0) & (score > best[at + x])
                best[at + x] = score if wins else best[at + x]
                refined[at + x] = label if wins else refined[at + x]
            at = np.uint64(first + max(row - 2, 0) * stride)
            for x in range(width):
                counts[x + np.uint64(2)] -= np.float32(owners[at + x] == label)

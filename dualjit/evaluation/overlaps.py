"""What every measure starts from: which true and found objects overlap, and by how much."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

MATCH_IOU = 0.5
ROUNDING = np.finfo(float).eps  # an IoU this far below a threshold passes it, as in TrackEval

Counts = dict[str, float | np.ndarray]
"""Totals, from which the measures follow. Those of several sequences add up."""


class Overlap(NamedTuple):
    """One frame's ids, and each pair of a true object (row) and a found one (column) that touch."""

    frame: int
    truth: np.ndarray
    found: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    iou: np.ndarray

    @classmethod
    def of(cls, frame: int, truth: np.ndarray, found: np.ndarray, iou: np.ndarray) -> Self:
        rows, columns = np.nonzero(iou)
        return cls(frame, truth, found, rows, columns, iou[rows, columns])

    def best_pairs(self, gain: np.ndarray) -> np.ndarray:
        """Which pairs make up the one-to-one matching of the greatest total `gain`."""
        table = np.zeros((len(self.truth), len(self.found)))
        table[self.rows, self.columns] = gain
        rows, columns = linear_sum_assignment(-table)
        partner = np.full(len(self.truth), -1)
        partner[rows] = columns
        return (partner[self.rows] == self.columns) & (gain > 0)


class Links:
    """Each true identity and track that ever touch, over a sequence of one frame or more."""

    def __init__(self, frames: Sequence[Overlap]) -> None:
        true_ids, self.true_lengths = np.unique_counts(np.concatenate([f.truth for f in frames]))
        track_ids, self.track_lengths = np.unique_counts(np.concatenate([f.found for f in frames]))
        truth = np.searchsorted(true_ids, np.concatenate([f.truth[f.rows] for f in frames]))
        track = np.searchsorted(track_ids, np.concatenate([f.found[f.columns] for f in frames]))
        keys, self.of_pair = np.unique_inverse(truth * len(track_ids) + track)
        self.truth, self.track = np.divmod(keys, len(track_ids))  # of each link
        self.iou = np.concatenate([f.iou for f in frames])  # of each pair, frame after frame

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each link, the sum of its pairs' values."""
        return np.bincount(self.of_pair, values, len(self.truth))

    def best_total(self, values: np.ndarray) -> float:
        """The greatest sum of the pairs' values when an identity has one track for good."""
        gain = self.total(values)
        truth, track, gain = self.truth[gain > 0], self.track[gain > 0], gain[gain > 0]
        if not len(gain):
            return 0.0
        # Group by group, as one table of all ids would grow with the square of the video's length.
        nodes = len(self.true_lengths) + len(self.track_lengths)
        graph = coo_array((gain, (truth, len(self.true_lengths) + track)), (nodes, nodes))
        group = connected_components(graph, directed=False)[1][truth]
        order = np.argsort(group)
        best = 0.0
        for links in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
            rows, columns = np.unique_inverse(truth[links])[1], np.unique_inverse(track[links])[1]
            table = coo_array((gain[links], (rows, columns))).toarray()
            best += table[linear_sum_assignment(-table)].sum()
        return best

"""Eq. 7: what boxes and labels cost each other."""

from dataclasses import dataclass

import numpy as np

from dualjit.jit import kernel

BEHIND = 0.15  # the share of theta that a point pays if it belongs to someone in front


@dataclass
class Coupling:
    """One target's terms over the T frames of a segment. A term is a superpixel in its window."""

    label: int
    starts: np.ndarray  # (T + 1,) where each frame's terms begin
    nodes: np.ndarray  # (M,) their nodes in the CRF
    places: np.ndarray  # (M, 3) their area, x and y
    extents: np.ndarray  # (T, K, 4) what the shape prior spans, for each candidate
    penalties: np.ndarray  # (T, ...) Shape.penalties
    in_front: np.ndarray  # (T, labels) bool

    def box_costs(self, labels: np.ndarray) -> np.ndarray:
        """Eq. 7 for each candidate, (T, K), with the labels fixed."""
        costs = np.zeros(self.extents.shape[:2], np.float32)
        _box_costs(
            labels[self.nodes],
            self.label,
            self.in_front,
            BEHIND,
            self.starts,
            self.places,
            self.extents,
            self.penalties,
            costs,
        )
        return costs

    def add_label_costs(self, path: np.ndarray, costs: np.ndarray) -> None:
        """Add Eq. 7, for fixed boxes, to `costs` (labels, nodes), up to a constant per node."""
        extents = self.extents[np.arange(len(path)), path]
        _label_costs(
            self.nodes,
            self.label,
            self.in_front,
            BEHIND,
            self.starts,
            self.places,
            extents,
            self.penalties,
            costs,
        )

    def holds_pixels(self, labels: np.ndarray, path: np.ndarray) -> np.ndarray:
        """Whether each frame's box has any point that is labelled as the target: (T,)."""
        frames = np.repeat(np.arange(len(path)), np.diff(self.starts))
        extents, points = self.extents[frames, path[frames]], self.places[:, 1:]
        inside = ((extents[:, :2] < points) & (points < extents[:, 2:])).all(axis=1)
        return (
            np.bincount(frames[inside & (labels[self.nodes] == self.label)], minlength=len(path))
            > 0
        )


@kernel
def _point(
    x: float,
    y: float,
    left: float,
    top: float,
    right: float,
    bottom: float,
    rows: int,
    columns: int,
) -> np.int32:
    """The place of (x, y) on the flattened penalties, whose border stands for all beyond it."""
    zero, one = np.float32(0), np.float32(1)
    u = (x - left) * (np.float32(columns - 2) / (right - left)) + one
    v = (y - top) * (np.float32(rows - 2) / (bottom - top)) + one
    u, v = min(max(u, zero), np.float32(columns - 1)), min(max(v, zero), np.float32(rows - 1))
    return np.int32(np.int32(v) * np.int32(columns) + np.int32(u))


@kernel
def _box_costs(
    owners: np.ndarray,
    label: int,
    in_front: np.ndarray,
    behind: float,
    starts: np.ndarray,
    places: np.ndarray,
    extents: np.ndarray,
    penalties: np.ndarray,
    costs: np.ndarray,
) -> None:
    _, _, rows, columns = penalties.shape
    xs, ys, weights = np.empty((3, len(owners)), np.float32)
    tables, points = np.empty((2, len(owners)), np.int32)
    for frame in range(len(costs)):
        count, flat = starts[frame + 1] - starts[frame], penalties[frame].ravel()
        for i in range(count):
            term = starts[frame] + i
            xs[i], ys[i] = places[term, 1], places[term, 2]
            tables[i] = rows * columns if owners[term] == label else 0
            weights[i] = places[term, 0] * (behind if in_front[frame, owners[term]] else 1.0)
        for box in range(costs.shape[1]):
            left, top = extents[frame, box, 0], extents[frame, box, 1]
            right, bottom = extents[frame, box, 2], extents[frame, box, 3]
            for i in range(count):
                points[i] = tables[i] + _point(
                    xs[i], ys[i], left, top, right, bottom, rows, columns
                )
            total = np.float32(0)
            for i in range(count):
                total += weights[i] * flat[np.uint32(points[i])]
            costs[frame, box] = total


@kernel
def _label_costs(
    nodes: np.ndarray,
    label: int,
    in_front: np.ndarray,
    behind: float,
    starts: np.ndarray,
    places: np.ndarray,
    extents: np.ndarray,
    penalties: np.ndarray,
    costs: np.ndarray,
) -> None:
    _, _, rows, columns = penalties.shape
    for frame in range(len(extents)):
        theta, phi = penalties[frame, 0].ravel(), penalties[frame, 1].ravel()
        left, top, right, bottom = (
            extents[frame, 0],
            extents[frame, 1],
            extents[frame, 2],
            extents[frame, 3],
        )
        for term in range(starts[frame], starts[frame + 1]):
            point = _point(
                places[term, 1], places[term, 2], left, top, right, bottom, rows, columns
            )
            costs[label, nodes[term]] += places[term, 0] * (phi[point] - theta[point])
        for other in range(len(costs)):
            if in_front[frame, other]:
                for term in range(starts[frame], starts[frame + 1]):
                    point = _point(
                        places[term, 1], places[term, 2], left, top, right, bottom, rows, columns
                    )
                    costs[other, nodes[term]] -= places[term, 0] * (1 - behind) * theta[point]

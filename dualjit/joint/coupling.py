"""Eq. 7: what boxes and labels cost each other."""

from dataclasses import dataclass

import numpy as np

from dualjit.jit import kernel

BEHIND = 0.3  # the share of theta that a point pays if it belongs to someone in front


@dataclass
class Coupling:
    """One target's terms over the T frames of a segment. A term is a superpixel in its window."""

    label: int
    starts: np.ndarray  # (T + 1,) where each frame's terms begin
    nodes: np.ndarray  # (M,) their nodes in the CRF
    places: np.ndarray  # (M, 3) their area, x and y
    extents: np.ndarray  # (T, K, 4) what the shape prior spans, for each candidate
    penalties: np.ndarray  # Shape.penalties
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
        """Add Eq. 7, with the boxes fixed, to `costs` (labels, nodes), up to a constant per node."""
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
    x: float, y: float, left: float, top: float, per_x: float, per_y: float, rows: int, columns: int
) -> int:
    """The place of (x, y) on the flattened shape prior, or -1."""
    u, v = (x - left) * per_x, (y - top) * per_y
    if u < 0 or v < 0 or u >= columns or v >= rows:
        return -1
    return int(v) * columns + int(u)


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
    _, rows, columns = penalties.shape
    flat = penalties.ravel()
    table, weights = np.empty(len(owners), np.int64), np.empty(len(owners), np.float32)
    for frame in range(len(costs)):
        for term in range(starts[frame], starts[frame + 1]):
            table[term] = rows * columns if owners[term] == label else 0
            weights[term] = places[term, 0] * (behind if in_front[frame, owners[term]] else 1.0)
        for box in range(costs.shape[1]):
            left, top = extents[frame, box, 0], extents[frame, box, 1]
            per_x, per_y = (
                columns / (extents[frame, box, 2] - left),
                rows / (extents[frame, box, 3] - top),
            )
            total = np.float32(0)
            for term in range(np.uint32(starts[frame]), np.uint32(starts[frame + 1])):
                point = _point(
                    places[term, 1], places[term, 2], left, top, per_x, per_y, rows, columns
                )
                if point >= 0:
                    total += weights[term] * flat[np.uint32(table[term] + point)]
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
    _, rows, columns = penalties.shape
    theta, phi = penalties[0].ravel(), penalties[1].ravel()
    for frame in range(len(extents)):
        left, top = extents[frame, 0], extents[frame, 1]
        per_x, per_y = columns / (extents[frame, 2] - left), rows / (extents[frame, 3] - top)
        for term in range(starts[frame], starts[frame + 1]):
            point = _point(places[term, 1], places[term, 2], left, top, per_x, per_y, rows, columns)
            if point >= 0:
                area = places[term, 0]
                costs[label, nodes[term]] += area * (phi[point] - theta[point])
                for other in range(len(costs)):
                    if in_front[frame, other]:
                        costs[other, nodes[term]] -= area * (1 - behind) * theta[point]

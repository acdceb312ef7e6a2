"""Eq. 7: what boxes and labels cost each other."""

from typing import NamedTuple

import numpy as np

from dualjit.jit import kernel, subroutine
from dualjit.segmentation.crf import UNIT

BEHIND = 0.15  # the share of theta that a point pays if it belongs to someone in front
FARTHEST = 2**15 - 1  # the depth of the background


class Coupling(NamedTuple):
    """The terms of a segment's R sightings. A term is a superpixel in a sighting's window."""

    labels: np.ndarray  # (R,)
    depths: np.ndarray  # (R,) each sighting's place in its frame's order, from the front
    spans: np.ndarray  # (R, 2) where its terms begin and end
    extents: np.ndarray  # (R, K, 4) float32: what the shape prior spans, for each candidate
    shapes: np.ndarray  # (R,) its place among the `penalties`
    penalties: np.ndarray  # (shapes, ...) Shape.penalties
    nodes: np.ndarray  # (M,) each term's node in the CRF
    places: np.ndarray  # (3, M) float32: its area, x and y
    owner_depths: np.ndarray  # (labels, nodes) int16: the depth of whom a label means at a node

    def box_costs(self, labels: np.ndarray) -> np.ndarray:
        """Eq. 7 for each candidate, (R, K), with the nodes' labels fixed."""
        costs = np.zeros(self.extents.shape[:2], np.float32)
        _box_costs(tuple(self), BEHIND, labels, costs)
        return costs

    def add_label_costs(self, path: np.ndarray, costs: np.ndarray) -> None:
        """Add Eq. 7, for fixed boxes, to the CRF's `costs`, up to a constant per node."""
        _label_costs(tuple(self), BEHIND, UNIT, path, costs)

    def holds_pixels(self, path: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Whether each box of `path` has any point that is labelled as its target."""
        holds, extents = np.zeros(len(path), bool), self.extents[np.arange(len(path)), path]
        _holds(self.labels, self.spans, extents, self.places, labels.take(self.nodes), holds)
        return holds


@kernel
def _holds(
    labels: np.ndarray,
    spans: np.ndarray,
    extents: np.ndarray,
    places: np.ndarray,
    owners: np.ndarray,
    holds: np.ndarray,
) -> None:
    for row in range(len(holds)):
        for term in range(spans[row, 0], spans[row, 1]):
            across = extents[row, 0] < places[1, term] < extents[row, 2]
            down = extents[row, 1] < places[2, term] < extents[row, 3]
            if across and down and owners[term] == labels[row]:
                holds[row] = True
                break


@subroutine
def _locate(
    xs: np.ndarray, ys: np.ndarray, extent: np.ndarray, rows: int, columns: int, points: np.ndarray
) -> None:
    """Each point's place on the flattened penalties, whose border stands for all beyond it."""
    zero, one, left, top = np.float32(0), np.float32(1), extent[0], extent[1]
    across = np.float32(columns - 2) / (extent[2] - left)
    down = np.float32(rows - 2) / (extent[3] - top)
    for i in range(len(xs)):
        u = min(max((xs[i] - left) * across + one, zero), np.float32(columns - 1))
        v = min(max((ys[i] - top) * down + one, zero), np.float32(rows - 1))
        points[i] = np.int32(v) * np.int32(columns) + np.int32(u)


@kernel
def _box_costs(coupling: tuple, behind: float, owners: np.ndarray, costs: np.ndarray) -> None:
    labels, depths, spans, extents, shapes, penalties, nodes, places, owner_depths = coupling
    _, _, rows, columns = penalties.shape
    weights, points = np.empty(len(nodes), np.float32), np.empty(len(nodes), np.uint32)
    tables = np.empty(len(nodes), np.uint32)
    for row in range(len(costs)):
        first, end, flat = spans[row, 0], spans[row, 1], penalties[shapes[row]].ravel()
        for i in range(end - first):
            node = nodes[first + i]
            tables[i] = rows * columns if owners[node] == labels[row] else 0
            hidden = owner_depths[owners[node], node] < depths[row]
            weights[i] = places[0, first + i] * (behind if hidden else 1.0)
        xs, ys = places[1, first:end], places[2, first:end]
        for box in range(costs.shape[1]):
            _locate(xs, ys, extents[row, box], rows, columns, points)
            total = np.float32(0)
            for i in range(end - first):
                total += weights[i] * flat[tables[i] + points[i]]
            costs[row, box] = total


@kernel
def _label_costs(
    coupling: tuple, behind: float, unit: int, path: np.ndarray, costs: np.ndarray
) -> None:
    labels, depths, spans, extents, shapes, penalties, nodes, places, owner_depths = coupling
    _, _, rows, columns = penalties.shape
    points = np.empty(len(nodes), np.uint32)
    for row in range(len(path)):
        first, end, flat = spans[row, 0], spans[row, 1], penalties[shapes[row]].ravel()
        xs, ys = places[1, first:end], places[2, first:end]
        _locate(xs, ys, extents[row, path[row]], rows, columns, points)
        for i in range(end - first):
            node, area = nodes[first + i], unit * places[0, first + i]
            theta, phi = flat[points[i]], flat[rows * columns + points[i]]
            costs[labels[row], node] += np.int32(np.rint(area * (phi - theta)))
            for other in range(1, len(costs)):
                if owner_depths[other, node] < depths[row]:
                    costs[other, node] -= np.int32(np.rint(area * (1 - behind) * theta))

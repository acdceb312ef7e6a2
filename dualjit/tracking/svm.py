"""A target's appearance model: the structured SVM of Eq. 1, and its online update."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualjit import boxes
from dualjit.jit import kernel
from dualjit.tracking.candidates import SCALES, Lattice, at_each_scale, correlate

C = 1.0
MOST_PLANES = 24
TOLERANCE = 0.05  # a plane that is violated by no more than this is not added
MOST_STEP = 0.02  # the passive-aggressive algorithm's own C


class Example(NamedTuple):
    """A window's features, and the candidate in it that is the target."""

    lattice: Lattice
    features: np.ndarray
    row: int
    column: int

    def losses(self) -> np.ndarray:
        """Delta of Eq. 1, as 1 - IoU, for each position."""
        candidates = self.lattice.positions()
        return 1 - boxes.iou(candidates, candidates[self.row, self.column])

    def most_violated(self, weights: np.ndarray, losses: np.ndarray) -> tuple[np.ndarray, float]:
        """The constraint that `weights` break most: a feature difference and its loss."""
        scores = correlate(self.features, weights[None])[0] + losses
        row, column = divmod(int(scores.argmax()), scores.shape[1])
        truth = self.lattice.under(self.features, self.row, self.column)
        return truth - self.lattice.under(self.features, row, column), float(losses[row, column])


def train(example: Example) -> np.ndarray:
    """Solve Eq. 1 by cutting planes."""
    losses = example.losses()
    weights = np.zeros_like(example.lattice.under(example.features, 0, 0))
    # Plane 0 is the true box itself: the constraint that the slack is not negative.
    planes = np.zeros((MOST_PLANES + 1, weights.size), np.float32)
    margins, duals = np.zeros((2, MOST_PLANES + 1))
    duals[0] = C
    for count in range(1, MOST_PLANES + 1):
        difference, loss = example.most_violated(weights, losses)
        planes[count], margins[count] = difference.ravel(), loss
        violations = margins[: count + 1] - planes[: count + 1] @ weights.ravel()
        if violations[count] <= violations[:count].max() + TOLERANCE:
            break
        active = planes[: count + 1]
        _ascend((active @ active.T).astype(np.float64), margins, duals)
        weights = (duals.astype(np.float32) @ planes).reshape(weights.shape)
    return weights


def passive_aggressive(weights: np.ndarray, example: Example) -> np.ndarray:
    """The least change to `weights` that mends the most violated constraint, up to a cap."""
    difference, loss = example.most_violated(weights, example.losses())
    violation = loss - float(np.vdot(weights, difference))
    step = min(max(violation, 0) / (float(np.vdot(difference, difference)) + 1e-9), MOST_STEP)
    return weights + np.float32(step) * difference


@dataclass
class Appearance:
    anchor: np.ndarray  # the weights from the first box
    weights: np.ndarray
    _templates: np.ndarray | None = None

    @classmethod
    def learn(cls, example: Example) -> "Appearance":
        weights = train(example)
        return cls(weights, weights)

    def update(self, example: Example, pull: float) -> None:
        """Learn from `example`, after giving up the share `pull` of the way from the anchor."""
        pulled = self.weights + np.float32(pull) * (self.anchor - self.weights)
        self.weights, self._templates = passive_aggressive(pulled, example), None

    def scores(self, features: np.ndarray) -> np.ndarray:
        """w . phi for every candidate of the window."""
        if self._templates is None:
            self._templates = at_each_scale(self.weights)
            self._templates /= np.square(SCALES)[:, None, None, None]
        return correlate(features, self._templates)


@kernel
def _ascend(gram: np.ndarray, margins: np.ndarray, duals: np.ndarray) -> None:
    """Maximise the dual by moving weight from the least to the most violated plane (SMO)."""
    count = len(gram)
    for _ in range(20 * count):
        up, down, highest, lowest = 0, 0, -np.inf, np.inf
        for plane in range(count):
            violation = margins[plane]
            for other in range(count):
                violation -= gram[plane, other] * duals[other]
            if violation > highest:
                up, highest = plane, violation
            if violation < lowest and duals[plane] > 0:
                down, lowest = plane, violation
        if highest - lowest < 1e-3:
            return
        curvature = gram[up, up] + gram[down, down] - 2 * gram[up, down]
        step = min((highest - lowest) / (curvature + 1e-12), duals[down])
        duals[up] += step
        duals[down] -= step

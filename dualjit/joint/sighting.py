"""One target in one frame: its window, what that says about it, and where it was found."""

from dataclasses import dataclass

import numpy as np

from dualjit.joint.belief import clarity
from dualjit.joint.evidence import Evidence
from dualjit.joint.shape import Shape
from dualjit.joint.target import Target
from dualjit.joint.view import View
from dualjit.records import Keyframe, Mask
from dualjit.tracking.features import Features
from dualjit.tracking.network import Layer
from dualjit.tracking.svm import Example

# For each side of a box: how far it follows the mask's, and by how much it exceeds that.
PERSON_FIT = ((0.2, 0.0), (0.45, -0.02), (0.2, 0.0), (0.85, 0.0))  # arms swing, but feet are exact
FREE_FIT = ((0.7, 0.0),) * 4


@dataclass(eq=False)
class Sighting:
    target: Target
    shape: Shape
    view: View
    evidence: Evidence
    features: Features
    layer: Layer
    box: np.ndarray  # the forward pass's choice, and then the solver's
    visibility: float
    support: float  # how much its visible part looks like it
    belief: float
    depth: int = 0  # its place in the frame's order, from the front
    detected: bool = False
    doubted: bool = False  # by a detector that has not seen it for a while
    keyframe: Keyframe | None = None
    drawn: np.ndarray | None = None  # its pixels in the window, from a keyframe's mask or strokes
    mask: Mask | None = None

    @property
    def clarity(self) -> float:
        return 1.0 if self.keyframe or self.detected else clarity(self.visibility, self.support)

    @property
    def confidence(self) -> float:
        """That the box is on the target: belief, less what is hidden or of the wrong colour."""
        if self.keyframe:
            return 1.0
        return self.belief * min(0.25 + self.visibility * max(self.support, 0.0), 1.0)

    @property
    def fitted_box(self) -> np.ndarray:
        """`box`, drawn towards the mask's own extent if the whole target is in view."""
        if self.mask is None or self.keyframe or self.visibility < 0.8:
            return self.box
        box, (rows, columns) = self.box.tolist(), self.mask.region
        extent, sides = (
            (columns.start, rows.start, columns.stop, rows.stop),
            (box[2] - box[0], box[3] - box[1]) * 2,
        )
        fit = PERSON_FIT if self.shape.upright else FREE_FIT
        return np.array(
            [
                edge + pull * side * min(max((own - edge) / side + margin, -0.25), 0.25)
                for edge, own, side, (pull, margin) in zip(box, extent, sides, fit, strict=True)
            ]
        )

    @property
    def example(self) -> Example:
        lattice = self.view.lattice
        return Example(lattice, self.features.cells, *lattice.nearest(self.box))

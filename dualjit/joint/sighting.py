"""One target in one frame: its window, what that says about it, and where it was found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import clarity
from dualjit.joint.evidence import (
    HIDDEN,
    LIKENESS,
    Evidence,
    Neighbour,
    Surroundings,
    silhouette,
    weigh,
)
from dualjit.joint.shape import Shape
from dualjit.joint.target import Target
from dualjit.records import Keyframe, Mask
from dualjit.segmentation.background import Patch
from dualjit.tracking.candidates import Lattice
from dualjit.tracking.features import Features, describe
from dualjit.tracking.network import Layer
from dualjit.tracking.svm import Example

PERSON_MARGINS = (-0.07, -0.04, 0.07, 0.03)  # by which a person's box exceeds the mask
PERSON_PULL, FREE_PULL = 0.3, 0.7
STRANGER = 4e-4  # the probability of any colour on something that nobody tracks
CLUTTER = 0.3  # how much of its features a cell keeps if it does not look like the target


@dataclass
class View:
    """The window around a target's candidates."""

    frame: Frame
    lattice: Lattice
    patch: Patch
    neighbours: Sequence[Neighbour]
    around: Surroundings

    def exposed(self, target: Target, box: np.ndarray) -> np.ndarray:
        """The target's silhouette at `box`, less the silhouettes in front of it."""
        prior = silhouette(self.patch, box, target.shape) * (self.patch.lab > 0)
        for neighbour in self.neighbours:
            if neighbour.in_front > 0.5:
                prior *= 1 - silhouette(self.patch, neighbour.box, neighbour.shape)
        return prior

    def describe(self, target: Target, config: Config) -> tuple[Evidence, Features]:
        """The pixels' evidence for `target`, and the features for its SVM."""
        # Before a moving camera much is unlike the background, so a lost target must look itself.
        stranger = STRANGER * min(target.unseen_seconds, 1.0) * (self.frame.camera != STILL)
        evidence = weigh(self.patch, self.around, target.colours.table, stranger)
        weights = 1 - evidence.cells[..., HIDDEN]
        if config.pixel_evidence:
            weights = CLUTTER * weights + (1 - CLUTTER) * evidence.cells[..., LIKENESS]
        return evidence, describe(self.frame.lightness(self.patch.grid), self.patch.codes, weights)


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
    support: float  # the share of its visible part that has its colours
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
        sides = np.tile(boxes.size(self.box), 2)
        margins, pull = (PERSON_MARGINS, PERSON_PULL) if self.shape.upright else (0.0, FREE_PULL)
        return self.box + pull * sides * ((self.mask.box - self.box) / sides + margins).clip(
            -0.25, 0.25
        )

    @property
    def example(self) -> Example:
        lattice = self.view.lattice
        return Example(lattice, self.features.cells, *lattice.nearest(self.box))

    def probes(self) -> np.ndarray:
        """Points (N, 2) of the target's trunk that are surely its own, at which to read flow."""
        lattice, grid = self.view.lattice, self.view.patch.grid
        row, column = lattice.nearest(self.box)
        likeness = lattice.under(self.evidence.cells, row, column)[..., LIKENESS]
        cells = np.argwhere(likeness * self.shape.trunk > 0.4)[:, ::-1]
        return (cells + np.array([column, row]) + 0.5) * lattice.cell + (grid.left, grid.top)

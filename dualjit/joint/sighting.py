"""One target in one frame: its window, the cost of each candidate, and the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dualjit.config import Config
from dualjit.imaging.flow import Camera
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import clarity
from dualjit.joint.evidence import (
    HIDDEN,
    LIKENESS,
    Evidence,
    Neighbour,
    Surroundings,
    silhouette,
    surroundings,
    weigh,
)
from dualjit.joint.target import Target
from dualjit.records import Keyframe, Mask
from dualjit.segmentation.background import Background, Patch
from dualjit.tracking.candidates import Lattice, correlate
from dualjit.tracking.features import cell_features
from dualjit.tracking.network import Layer
from dualjit.tracking.svm import Example

SVM_WEIGHT = 0.3  # against the pixels' evidence
CLUTTER = 0.3  # how much of its features a cell keeps if it does not look like the target


@dataclass
class View:
    """The window around a target's candidates."""

    frame: Frame
    lattice: Lattice
    patch: Patch
    neighbours: Sequence[Neighbour]
    around: Surroundings

    @classmethod
    def take(
        cls,
        frame: Frame,
        lattice: Lattice,
        background: Background,
        camera: Camera,
        neighbours: Sequence[Neighbour],
    ) -> "View":
        patch = background.patch(frame, lattice.window, camera)
        return cls(frame, lattice, patch, neighbours, surroundings(patch, neighbours))

    def exposed(self, target: Target, box: np.ndarray) -> np.ndarray:
        """The target's silhouette at `box`, less the silhouettes in front of it."""
        prior = silhouette(self.patch, box, target.shape) * (self.patch.lab > 0)
        for neighbour in self.neighbours:
            if neighbour.in_front:
                prior *= 1 - silhouette(self.patch, neighbour.box, neighbour.shape)
        return prior

    def describe(self, target: Target, config: Config) -> tuple[Evidence, np.ndarray]:
        """The pixels' evidence for `target`, and the features for its SVM."""
        evidence = weigh(self.patch, self.around, target.colours.table)
        weights = 1 - evidence.cells[..., HIDDEN]
        if config.pixel_evidence:
            weights = CLUTTER * weights + (1 - CLUTTER) * evidence.cells[..., LIKENESS]
        lightness = self.frame.lightness(self.patch.grid)
        return evidence, cell_features(lightness, self.patch.codes, weights)


def candidate_costs(
    target: Target, evidence: Evidence, features: np.ndarray, config: Config
) -> np.ndarray:
    """Eq. 2's c_n for a whole lattice: the negated score of the target's models."""
    costs = -correlate(evidence.cells, target.shape.templates) * np.float32(config.pixel_evidence)
    if target.appearance is not None:
        costs -= SVM_WEIGHT * target.appearance.scores(features, target.shape.layout)
    return costs


@dataclass(eq=False)
class Sighting:
    target: Target
    view: View
    evidence: Evidence
    features: np.ndarray
    layer: Layer
    box: np.ndarray  # the forward pass's choice, and then the solver's
    variance: np.ndarray  # of its pose
    depth: int  # its place in the frame's order, from the front
    keyframe: Keyframe | None
    visibility: float
    support: float
    belief: float
    own_pixels: np.ndarray | None = None  # in the window, as segmentation found them
    mask: Mask | None = None

    def probes(self) -> np.ndarray:
        """Points (N, 2) of the target's trunk that are surely its own, at which to read flow."""
        lattice = self.view.lattice
        row, column = lattice.nearest(self.box)
        likeness = lattice.under(self.evidence.cells, row, column)[..., LIKENESS]
        rows, columns = np.nonzero(likeness * self.target.shape.trunk > 0.4)
        grid = self.view.patch.grid
        return (np.column_stack([columns, rows]) + (column + 0.5, row + 0.5)) * lattice.cell + (
            grid.left,
            grid.top,
        )

    @property
    def clarity(self) -> float:
        return 1.0 if self.keyframe else clarity(self.visibility, self.support)

    @property
    def example(self) -> Example:
        lattice = self.view.lattice
        return Example(lattice, self.features, *lattice.nearest(self.box))

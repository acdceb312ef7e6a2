"""The window round a target's candidates, and what its pixels say about that target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dualjit.config import Config
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import Frame
from dualjit.imaging.grid import Grid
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
from dualjit.segmentation.background import Patch
from dualjit.tracking.candidates import SCALES, Lattice, correlate
from dualjit.tracking.features import HOG_SAMPLES, Features, describe
from dualjit.tracking.portrait import CHANCE, cell_colours

CLUTTER = 0.3  # how much of its features a cell keeps if it does not look like the target


class Trust(NamedTuple):
    """How far each cue counts. Colours say less where the background is not known by the pixel."""

    colours: float  # in a candidate's score
    portrait: float
    svm: float
    colour_support: float  # in the support for the best one
    portrait_support: float
    par: float  # the resemblance to the portrait that adds no support
    memory: float  # the portrait's, in seconds
    stranger: float  # the probability of any colour on something that nobody tracks


FIXED_CAMERA = Trust(1.0, 0.5, 0.2, 0.95, 0.25, 0.55, 1.2, 0.0)
MOVING_CAMERA = Trust(0.6, 2.0, 1.1, 0.7, 1.0, 0.83, 3.0, 4e-4)
SMALL = 160  # pixels of height, below which a fixed camera's background is the better judge


def trust_for(target: Target, frame: Frame, config: Config) -> Trust:
    trust = FIXED_CAMERA if frame.camera == STILL else MOVING_CAMERA
    # Other objects deform too much for a portrait, and a detector is a better witness than one.
    if target.detected or not (config.portrait and target.walker):
        return trust._replace(portrait=0.0)
    if frame.camera == STILL and target.clear_height < SMALL:
        return trust._replace(colour_support=1.0, portrait_support=0.0)
    return trust


@dataclass
class View:
    frame: Frame
    lattice: Lattice
    grid: Grid  # the lattice's window
    patch: Patch
    neighbours: Sequence[Neighbour]
    around: Surroundings

    def exposed(self, target: Target, box: np.ndarray) -> np.ndarray:
        """The target's silhouette at `box`, less the silhouettes in front of it."""
        prior = silhouette(self.grid, box, target.shape) * (self.patch.lab > 0)
        for neighbour in self.neighbours:
            if neighbour.in_front > 0.5:
                sure = neighbour.presence**3  # a box that has drifted must not hide a first view
                prior *= 1 - sure * silhouette(self.grid, neighbour.box, neighbour.shape)
        return prior

    def look_for(self, target: Target, config: Config, scales: int = len(SCALES)) -> "Look":
        """Compare the candidates of the first `scales` with what is known of `target`."""
        trust, samples, around = (
            trust_for(target, self.frame, config),
            self.lattice.samples,
            self.around,
        )
        if stranger := trust.stranger * min(target.unseen_seconds, 1.0):
            # A missing target must look itself, and not merely unlike the background.
            around = around._replace(behind=around.behind + np.float32(stranger))
        evidence = weigh(self.patch, around, target.colours.table, samples)
        visible, portrayal = 1 - evidence.cells[..., HIDDEN], None
        if trust.portrait:
            colours = cell_colours(self.patch.codes, samples)
            compared = target.portrait.compare(colours, visible, target.shape.mean, SCALES[:scales])
            portrayal = _Portrayal(colours, compared[0], compared[1])
        return Look(self, target.shape, scales, trust, evidence, visible, portrayal)


class _Portrayal(NamedTuple):
    colours: np.ndarray  # of each cell
    reached: np.ndarray  # of each candidate, by Portrait.compare
    expected: np.ndarray

    def at(self, row: int, column: int) -> tuple[float, float]:
        return self.reached.item(0, row, column), self.expected.item(0, row, column)


@dataclass
class Look:
    view: View
    shape: Shape
    scales: int
    trust: Trust
    evidence: Evidence
    visible: np.ndarray  # of each cell
    portrayal: _Portrayal | None  # where the portrait counts

    def pixel_scores(self) -> np.ndarray:
        """How well each candidate fits the target's colours and its portrait."""
        scores = correlate(self.evidence.cells, self.shape.templates[: self.scales])
        if self.portrayal is None:
            return scores
        by_portrait = self.portrayal.reached - CHANCE * self.portrayal.expected
        return self.trust.colours * scores + self.trust.portrait * by_portrait

    def at(self, row: int, column: int) -> tuple[float, float]:
        """The visible share of one candidate, and the support: how much that looks like it."""
        visibility, matching = self.evidence.at(self.shape, row, column)
        if self.portrayal is None:
            return visibility, matching
        (reached, expected), trust = self.portrayal.at(row, column), self.trust
        likeness = (reached - trust.par * expected) / (expected + 0.1)
        return visibility, trust.colour_support * matching + trust.portrait_support * likeness

    def resemblance(self, row: int, column: int) -> float:
        """To the portrait. It is about 1 where the target is, or if no portrait counts."""
        if self.portrayal is None:
            return 1.0
        reached, expected = self.portrayal.at(row, column)
        return reached / (expected + 0.02)

    def features(self, config: Config) -> Features:
        """For the SVM."""
        view, weights = self.view, self.visible
        if config.pixel_evidence:
            weights = CLUTTER * weights + (1 - CLUTTER) * self.evidence.cells[..., LIKENESS]
        lightness = view.frame.lightness(view.lattice.window(HOG_SAMPLES))
        return describe(lightness, view.patch.codes, weights)

    def portray(self, target: Target, box: np.ndarray, seconds: float) -> None:
        """Let the target's portrait learn from `box`, as if it had been seen for `seconds`."""
        if self.portrayal is None:
            return
        extent = self.view.grid.locate(target.shape.extent(box)) / self.view.lattice.samples
        weight = min(seconds / self.trust.memory, 0.5)
        target.portrait.learn(
            self.portrayal.colours, self.visible, target.shape.mean, extent, weight
        )

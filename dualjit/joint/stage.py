"""Who stands where in the frame that the forward pass is working on."""

import math
from dataclasses import dataclass, field

import numpy as np

from dualjit.config import Config
from dualjit.imaging.flow import STILL, Camera
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import LOST
from dualjit.joint.evidence import Neighbour, surroundings
from dualjit.joint.target import Target, World
from dualjit.joint.view import View
from dualjit.tracking.candidates import Lattice

FADING = 0.3  # per second out of sight: how much less surely a target is where its box is
FOOT_ERROR, SETBACK = 0.04, 0.12  # in heights


@dataclass
class Stage:
    world: World
    config: Config
    seconds: float  # between frames
    frame: Frame
    camera: Camera  # the motion since the background last learned
    targets: list[Target] = field(default_factory=list)  # from front to back
    places: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))

    @property
    def samples(self) -> int:
        """Along a cell's side. Without a background by the pixel, each one says less."""
        return 2 if self.frame.camera == STILL else 3

    def arrange(self, places: dict[Target, np.ndarray]) -> None:
        """Add targets, and fix the depth order: whoever reaches lower in the image is nearer."""
        places = dict(zip(self.targets, self.places, strict=True)) | places
        self.targets = sorted(places, key=lambda target: -_nearness(places[target].tolist()))
        self.places = np.array([places[target] for target in self.targets]).reshape(-1, 4)

    def place_of(self, target: Target) -> np.ndarray:
        """Its box, which may be assigned to."""
        return self.places[self.targets.index(target)]

    def view(self, target: Target, lattice: Lattice) -> View:
        """The window of `lattice`, with the other targets painted in."""
        window, neighbours = lattice.window(lattice.samples), []
        left, top, right, bottom = window.box.tolist()
        own = lattice.box.tolist()
        others = (
            zip(self.targets, self.places.tolist(), strict=True) if self.config.occlusion else ()
        )
        for other, box in others:
            near = box[0] < right and left < box[2] and box[1] < bottom and top < box[3]
            real = near and other.confirmed and other.belief > LOST and other.colours.gmm
            if real and other is not target:
                presence = min(2 * other.belief, 1.0) / (1 + FADING * other.unseen_seconds)
                neighbours.append(
                    Neighbour(
                        np.array(box), other.shape, other.colours.table, presence, _nearer(box, own)
                    )
                )
        neighbours.reverse()
        patch = self.world.background.patch(self.frame, window, self.camera)
        around = surroundings(window, patch, neighbours)
        return View(self.frame, lattice, window, patch, neighbours, around)


def _nearness(box: list[float]) -> float:
    """The row of the feet. Between near equals the smaller is in front, as it has been seen."""
    return box[3] - SETBACK * (box[3] - box[1])


def _nearer(box: list[float], other: list[float]) -> float:
    """The chance that `box` is in front of `other`, going by their feet."""
    doubt = FOOT_ERROR * (box[3] - box[1] + other[3] - other[1]) / 2
    return 0.5 + 0.5 * math.tanh((_nearness(box) - _nearness(other)) / doubt)

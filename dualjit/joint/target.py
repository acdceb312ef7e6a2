"""What is known of each target, and of the scene, between segments."""

from dataclasses import dataclass, field

import numpy as np

from dualjit.joint.shape import Shape
from dualjit.segmentation.background import Background
from dualjit.segmentation.colour_model import TargetColours
from dualjit.tracking.candidates import UPRIGHT
from dualjit.tracking.ground import Heights
from dualjit.tracking.motion import Motion
from dualjit.tracking.svm import Appearance


@dataclass(eq=False)
class Target:
    id: int
    name: str | None
    shape: Shape
    motion: Motion
    colours: TargetColours = field(default_factory=TargetColours)
    appearance: Appearance | None = None  # until it has first been seen
    heights: Heights = field(default_factory=Heights)
    probes: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    belief: float = 1.0  # from 0 to 1: that the box is still on it
    usual_support: float = 0.5  # how well its pixels match when it is in view
    unseen_seconds: float = 0.0
    age: float = 0.0

    @property
    def walker(self) -> bool:
        """Whether it is taken for a standing person, to whom silhouette and ground plane apply."""
        return self.shape.layout == UPRIGHT


@dataclass
class World:
    background: Background
    heights: Heights = field(default_factory=Heights)
    aspects: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """Width over height of the latest first boxes."""
    targets: list[Target] = field(default_factory=list)

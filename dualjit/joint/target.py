"""What is known of each target, and of the scene, between segments."""

from dataclasses import dataclass, field

import numpy as np

from dualjit.joint.shape import Shape
from dualjit.segmentation.background import Background
from dualjit.segmentation.colour_model import TargetColours
from dualjit.tracking.ground import Heights
from dualjit.tracking.motion import Motion
from dualjit.tracking.portrait import Portrait
from dualjit.tracking.svm import Appearance

PERSON_ASPECT = 0.37  # width over height
WIDEST_CROWD = 0.52  # the mean aspect of first boxes in a scene of people


@dataclass(eq=False)
class Target:
    id: int
    name: str | None
    shape: Shape
    motion: Motion
    colours: TargetColours = field(default_factory=TargetColours)
    appearance: Appearance | None = None  # until it has first been seen
    portrait: Portrait = field(default_factory=Portrait)
    heights: Heights = field(default_factory=Heights)
    first_box: np.ndarray = field(default_factory=lambda: np.zeros(4))
    belief: float = 1.0  # from 0 to 1: that the box is still on it
    unseen_seconds: float = 0.0
    clear_height: float = 1.0  # when it was last plainly seen
    at_border: bool = False  # when it was last seen, before a fixed camera
    age: float = 0.0  # seconds that it has been learned from
    misfits: int = 0  # lessons in a row in which it did not look like a standing person
    detected: bool = False  # started by a detector, which may also end it
    confirmations: int = 1
    undetected_seconds: float = 0.0

    @property
    def walker(self) -> bool:
        """Whether it is taken for a standing person, to whom silhouette and ground plane apply."""
        return self.shape.upright

    @property
    def confirmed(self) -> bool:
        """Whether it has a real id: a detector's find is on trial at first."""
        return self.id >= 0


@dataclass
class World:
    background: Background = field(default_factory=lambda: Background.unknown((1, 1)))
    heights: Heights = field(default_factory=Heights)
    aspects: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """Width over height of the latest first boxes."""
    targets: list[Target] = field(default_factory=list)
    departing: list[Target] = field(default_factory=list)
    """Those that have just left. What remains in view of them must not be taken for another."""
    next_id: int = 1
    underway: bool = False  # past the first frame

    def counts(self, target: Target) -> bool:
        """Whether `target` is real, or may yet prove so: it is not one that failed its trial."""
        return target.confirmed or target in self.targets

    @property
    def upright(self) -> bool:
        """Whether this is a scene of standing people. Among a few, one wide box says it is not."""
        return len(self.aspects) > 0 and bool(np.minimum(self.aspects, 1).mean() < WIDEST_CROWD)

"""Recognising a newcomer as a target that was lost, or that left."""

from dataclasses import dataclass, field

import numpy as np

from dualjit import boxes
from dualjit.joint.target import Target
from dualjit.segmentation.colour_model import TargetColours

CAPACITY = 100
MISSING_SECONDS = 0.3  # out of sight for this long, a target may turn up as a newcomer
REMEMBER_SECONDS = 15.0  # one that was lost inside the scene
SPEED = 1.5  # sizes per second: how far it may have got
LIKE_NEARBY, LIKE_RETURNED = -2.0, -0.8  # nats per pixel, against the newcomer's own colours


@dataclass
class Absentee:
    id: int
    colours: TargetColours
    box: np.ndarray  # where it was last seen
    time: float  # and when
    left: bool  # across the border


@dataclass
class Gallery:
    absent: list[Absentee] = field(default_factory=list)

    def add(self, target: Target, now: float, *, left: bool) -> None:
        self.absent = [*self.absent[1 - CAPACITY :], _absentee(target, now, left)]

    def recognise(
        self, newcomer: Target, present: list[Target], now: float, reidentify: bool
    ) -> int | None:
        """The id of the absent or hidden target that `newcomer` is, if any."""
        missing = [
            _absentee(t, now, False)
            for t in present
            if t.confirmed and t.unseen_seconds > MISSING_SECONDS
        ]
        taken = {target.id for target in present}
        self.absent = [absentee for absentee in self.absent if absentee.id not in taken]
        box, own = newcomer.motion.box, newcomer.colours.fit_to(newcomer.colours)
        best, best_margin = None, 0.0
        for absentee in missing + self.absent:
            away = now - absentee.time
            distance = np.linalg.norm(boxes.centre(box) - boxes.centre(absentee.box))
            reach = np.sqrt(boxes.area(box)) * (1 + SPEED * away)
            nearby = not absentee.left and away < REMEMBER_SECONDS and distance < reach
            if nearby or reidentify:
                margin = absentee.colours.fit_to(newcomer.colours) - own
                margin -= LIKE_NEARBY + distance / reach if nearby else LIKE_RETURNED
                if margin > best_margin:
                    best, best_margin = absentee.id, margin
        return best


def _absentee(target: Target, now: float, left: bool) -> Absentee:
    colours = TargetColours(target.colours.anchor, target.colours.recent, target.colours.gmm)
    return Absentee(target.id, colours, target.motion.box, now - target.unseen_seconds, left)

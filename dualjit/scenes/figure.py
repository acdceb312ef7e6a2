"""A jointed figure that walks along a path."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import cos, sin

import numpy as np
from scipy.interpolate import PchipInterpolator

from dualjit.errors import InputError
from dualjit.scenes.sprite import Colour, Limb, Sprite, grain, paint

_STRIDE = 0.8  # heights covered by two steps
_FULL_SWING_SPEED = 0.4  # heights per second


@dataclass(frozen=True)
class Figure:
    """A person's script: `Figure({0: (40, 110, 60), 30: (150, 110, 60)}, shirt=(200, 40, 40))`.

    `path` maps frames to the x and y of the point between the feet, and the height, in pixels of
    the first frame's view. The figure passes smoothly through them, and is in the scene from the
    first of those frames to the last. Lower feet are in front.
    """

    path: Mapping[int, tuple[float, float, float]]
    shirt: Colour = (200, 50, 40)
    trousers: Colour = (40, 50, 100)
    skin: Colour = (215, 165, 130)
    hair: Colour = (55, 40, 30)


class Walker:
    """The actor that plays a `Figure`."""

    def __init__(self, figure: Figure, fps: float, rng: np.random.Generator) -> None:
        if len(figure.path) < 2:
            raise InputError("a figure's path needs two frames or more: its first and its last")
        frames = sorted(figure.path)
        places = np.array([figure.path[frame] for frame in frames], float)
        steps = np.hypot(*np.diff(places[:, :2], axis=0).T) / places[1:, 2]
        walked = np.cumsum([rng.uniform(0, _STRIDE), *steps])
        self._path = PchipInterpolator(frames, np.column_stack([places, walked]))
        self._frames = range(frames[0], frames[-1] + 1)
        self._figure, self._fps = figure, fps
        self._cloth = grain(rng, (48, 16), 3, 0.1)

    def __call__(self, frame: int) -> Sprite | None:
        if frame not in self._frames:
            return None
        x, y, height, walked = self._path(frame)
        rightwards, _, _, speed = self._path(frame, 1) * self._fps
        effort = min(speed / _FULL_SWING_SPEED, 1)
        facing = np.clip(rightwards / height / _FULL_SWING_SPEED, -1, 1)
        swing = effort * sin(2 * np.pi * walked / _STRIDE)

        def place(joint: tuple[float, float, float]) -> tuple[float, float, float]:
            return x + joint[0] * height, y - joint[1] * height, joint[2] * height

        pose = _pose(self._figure, swing, facing)
        return paint([Limb(place(a), place(b), colour) for a, b, colour in pose], self._cloth, y)


def _pose(figure: Figure, swing: float, facing: float) -> list[Limb]:
    """The limbs from back to front, in heights, with y upwards from the ground."""
    legs, arms = [], []
    for side in (-1, 1):
        hip = (0.045 * side, 0.49, 0.056)
        knee = _joint(hip, 0.23, 0.25 * side * swing + 0.1 * facing * abs(swing), 0.044)
        foot = _joint(knee, 0.23, 0.25 * side * swing - 0.15 * facing * abs(swing), 0.033)
        legs += [Limb(hip, knee, figure.trousers), Limb(knee, foot, figure.trousers)]
        shoulder = (0.1 * side, 0.78, 0.038)
        elbow = _joint(shoulder, 0.16, side * (0.18 - 0.15 * swing), 0.032)
        hand = _joint(elbow, 0.15, 0.15 * facing - 0.15 * side * swing, 0.025)
        arms += [Limb(shoulder, elbow, figure.shirt), Limb(elbow, hand, figure.shirt)]
        arms.append(Limb(hand, hand, figure.skin))
    return [
        *legs,
        Limb((0, 0.82, 0.03), (0, 0.9, 0.03), figure.skin),
        Limb((0, 0.73, 0.11), (0, 0.56, 0.098), figure.shirt),
        *arms,
        Limb((0, 0.94, 0.06), (0, 0.92, 0.058), figure.hair),
        Limb((0.015 * facing, 0.92, 0.046), (0.015 * facing, 0.9, 0.044), figure.skin),
    ]


def _joint(
    parent: tuple[float, float, float], length: float, angle: float, radius: float
) -> tuple[float, float, float]:
    """The far end of a bone that hangs from `parent` at `angle` from the vertical."""
    return parent[0] + length * sin(angle), parent[1] - length * cos(angle), radius

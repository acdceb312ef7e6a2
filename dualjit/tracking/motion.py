"""Where a target is expected: a constant-velocity Kalman filter on each axis of its pose."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from dualjit.imaging.flow import STILL, Camera
from dualjit.jit import kernel

# A pose is the centre's x and y, the log of the square root of the area, and half the log of the
# aspect. Noise is per square root of a second; on x and y it is in units of the target's size.
WALKER_JITTER = (0.07, 0.04, 0.04, 0.0)
WALKER_ACCELERATION = (0.45, 0.17, 0.09, 0.0)
WALKER_FIRST_SPEED = (1.2, 0.35, 0.06, 0.0)
FREE_JITTER = (0.15, 0.18, 0.4, 0.3)
FREE_ACCELERATION = (1.1, 1.5, 0.1, 0.0)
FREE_FIRST_SPEED = (2.0, 2.0, 0.1, 0.0)
PARALLAX = (1.7, 2.0, 4.0, 1.0)  # how much more noise a walker has before a moving camera
KEYFRAME_ERROR = (0.06, 0.06, 0.04, 0.04)
DRAG = (0.1, 0.35, 1.0, 1.0)  # per second


def pose_of(box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box.tolist()
    width, height = math.log(right - left), math.log(bottom - top)
    return np.array(
        [(left + right) / 2, (top + bottom) / 2, (width + height) / 2, (width - height) / 2]
    )


def box_of(pose: np.ndarray) -> np.ndarray:
    x, y, size, aspect = pose.tolist()
    half_width, half_height = math.exp(size + aspect) / 2, math.exp(size - aspect) / 2
    return np.array([x - half_width, y - half_height, x + half_width, y + half_height])


def units(pose: np.ndarray) -> np.ndarray:
    size = math.exp(pose[2])
    return np.array([size, size, 1.0, 1.0])


def fuse(
    pose: np.ndarray, variance: np.ndarray, measured: np.ndarray, error: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A pose and its variance, after a measurement with the deviation `error`."""
    gain = variance / (variance + error**2)
    return pose + gain * (measured - pose), variance * (1 - gain)


@dataclass(frozen=True)
class Motion:
    pose: np.ndarray
    velocity: np.ndarray  # per second
    pose_variance: np.ndarray
    covariance: np.ndarray  # of pose and velocity
    velocity_variance: np.ndarray

    @classmethod
    def start(cls, box: np.ndarray, walker: bool) -> "Motion":
        pose = pose_of(box)
        speed = units(pose) * (WALKER_FIRST_SPEED if walker else FREE_FIRST_SPEED)
        return cls(pose, np.zeros(4), (units(pose) * KEYFRAME_ERROR) ** 2, np.zeros(4), speed**2)

    @cached_property
    def box(self) -> np.ndarray:
        return box_of(self.pose)

    def at_rest(self, walker: bool) -> "Motion":
        """The same pose, with no knowledge of its velocity."""
        return replace(Motion.start(self.box, walker), pose_variance=self.pose_variance)

    def predict(self, seconds: float, camera: Camera, walker: bool) -> "Motion":
        state = np.array(
            [self.pose, self.velocity, self.pose_variance, self.covariance, self.velocity_variance]
        )
        _predict(state, _noise(walker, camera != STILL), seconds, *camera)
        if walker:  # at a steady pace, speed in the image goes with the square of the size
            state[1, :2] *= math.exp(2 * seconds * state[1, 2])
        return Motion(*state)

    def correct(self, pose: np.ndarray, variance: np.ndarray) -> "Motion":
        """Take on a posterior pose and its variance, and infer the velocity from them."""
        gain = self.covariance / self.pose_variance
        return Motion(
            pose,
            self.velocity + gain * (pose - self.pose),
            variance,
            gain * variance,
            self.velocity_variance - gain**2 * (self.pose_variance - variance),
        )


@cache
def _noise(walker: bool, moving: bool) -> np.ndarray:
    """Jitter, acceleration and drag."""
    more = PARALLAX if walker and moving else 1
    noise = (WALKER_JITTER, WALKER_ACCELERATION) if walker else (FREE_JITTER, FREE_ACCELERATION)
    return np.vstack([np.multiply(noise, more), DRAG])


@kernel
def _predict(
    state: np.ndarray, noise: np.ndarray, seconds: float, zoom: float, x: float, y: float
) -> None:
    """`state` holds the fields of a `Motion`, and moves on in place."""
    size = math.exp(state[0, 2])
    for axis in range(4):
        pose, velocity, variance = state[0, axis], state[1, axis], state[2, axis]
        covariance, velocity_variance = state[3, axis], state[4, axis]
        unit, kept = size if axis < 2 else 1.0, math.exp(-seconds * noise[2, axis])
        jitter, push = (
            (unit * noise[0, axis]) ** 2 * seconds,
            (unit * noise[1, axis]) ** 2 * seconds,
        )
        pose += velocity * seconds
        if axis < 2:  # the size is left to its own velocity: few targets grow as the scenery does
            pose = pose * zoom + (y if axis else x)
        later = covariance + seconds * (velocity_variance + push / 2)
        state[0, axis], state[1, axis] = pose, velocity * kept
        state[2, axis] = variance + seconds * (covariance + later) + jitter + 1e-12
        state[3, axis], state[4, axis] = later * kept, velocity_variance * kept**2 + push

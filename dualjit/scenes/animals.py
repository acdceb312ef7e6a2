"""Identical dark animals in a round arena, filmed from above in grey."""

from functools import partial

import numpy as np

from dualjit.scenes.scene import Scene
from dualjit.scenes.sprite import Limb, Sprite, grain, paint, shade

# Lengths are in body lengths, and times in seconds.
_ARENA_RADIUS = 6.0
_VIEW = 13.0
_DISCS = np.array([(-0.3, 0.2), (0.02, 0.19), (0.38, 0.12)])  # rump to head: offset and radius
_SPEEDS = (1.0, 2.5)
_TURN = 4.0  # radians per second, when blocked
_WALKS = (3.0, 9.0)
_RESTS = (3.0, 12.0)
_CONTACT_ROUNDS = 3
_FUR = (48, 48, 48)


def arena(
    seed: int = 0,
    count: int = 10,
    *,
    frames: int = 750,
    shape: tuple[int, int] = (480, 480),
    fps: float = 25,
) -> Scene:
    """`count` animals that walk, turn, bump into each other and rest for 3 to 12 seconds.

    They start apart, and some of them at rest. None leaves, and bodies that touch overlap a little.
    """
    rng = np.random.default_rng(seed)
    scale, middle = min(shape) / _VIEW, np.array(shape[::-1]) / 2
    y, x = np.ogrid[: shape[0], : shape[1]]
    radius = np.hypot(x - middle[0], y - middle[1]) / scale
    floor = np.where(radius < _ARENA_RADIUS, 205 - 0.7 * radius**2, 135).astype(np.float32)
    texture = grain(rng, shape, 3, 0.012) * grain(rng, shape, 60, 0.02)
    fur = grain(rng, (12, 12), 3, 0.06)
    places, headings = _wander(rng, count, frames, fps)

    def animal(index: int, frame: int) -> Sprite:
        centres = middle + scale * _discs(places[frame, index], headings[frame, index])
        rump, chest, head = (
            (x, y, r) for (x, y), r in zip(centres, scale * _DISCS[:, 1], strict=True)
        )
        return paint([Limb(rump, chest, _FUR), Limb(chest, head, _FUR)], fur, index)

    backdrop = shade(floor[..., None].repeat(3, axis=2), texture)
    actors = [partial(animal, index) for index in range(count)]
    return Scene(backdrop, actors, shape=shape, length=frames, fps=fps, seed=seed, grey=True)


def _wander(
    rng: np.random.Generator, count: int, frames: int, fps: float
) -> tuple[np.ndarray, np.ndarray]:
    """Places (frames, count, 2) and headings (frames, count)."""
    order = np.arange(count)
    sunflower = _direction(2.4 * order + rng.uniform(0, 7))
    place = (_ARENA_RADIUS - 1) * np.sqrt((order + 0.5) / count)[:, None] * sunflower
    heading = rng.uniform(0, 2 * np.pi, count)
    walking, wait = rng.random(count) < 0.7, rng.uniform(*_WALKS, count)
    pace, speed, turn = rng.uniform(*_SPEEDS, count), np.zeros(count), np.zeros(count)
    places, headings = np.empty((frames, count, 2)), np.empty((frames, count))
    step = 1 / fps
    for frame in range(frames):
        places[frame], headings[frame] = place, heading
        wait -= step
        walking ^= wait < 0
        spell = np.where(walking, rng.uniform(*_WALKS, count), rng.uniform(*_RESTS, count))
        wait = np.where(wait < 0, spell, wait)
        speed += np.clip(walking * pace - speed, -5 * step, 5 * step)
        turn = turn * np.exp(-2 * step) + rng.normal(0, 2.5 * step**0.5, count)
        place = place + (speed * step)[:, None] * _direction(heading)
        push = np.zeros_like(place)
        for _ in range(_CONTACT_ROUNDS):
            push += _contact(place + push, heading) * (speed > 0)[:, None]
        place += push
        # A blocked animal turns the way it is pushed, and so slides free.
        aside = (push * _direction(heading + np.pi / 2)).sum(axis=1)
        heading = (
            heading + turn * step * speed / pace + np.clip(3 * aside, -_TURN * step, _TURN * step)
        )
    return places, headings


def _contact(place: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """The shift that takes each animal out of the wall and out of its neighbours."""
    count = len(place)
    discs, radii = _discs(place, heading).reshape(-1, 2), np.tile(_DISCS[:, 1], count)
    owner = np.arange(count).repeat(len(_DISCS))
    apart = discs[:, None] - discs
    distance = np.maximum(np.linalg.norm(apart, axis=2), 1e-9)
    depth = np.maximum(radii[:, None] + radii - distance, 0) * (owner[:, None] != owner)
    out = np.maximum(np.linalg.norm(discs, axis=1), 1e-9)
    wall = np.maximum(out + radii - _ARENA_RADIUS, 0) / out
    push = (apart * (depth / distance)[..., None]).sum(axis=1) - discs * wall[:, None]
    return push.reshape(count, -1, 2).sum(axis=1) / 2


def _discs(place: np.ndarray, heading: np.ndarray) -> np.ndarray:
    return place[..., None, :] + _DISCS[:, :1] * _direction(heading)[..., None, :]


def _direction(angle: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)

"""A street on which people walk to and fro, and pass in front of each other."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np

from dualjit.errors import InputError
from dualjit.scenes.figure import Figure, Walker
from dualjit.scenes.scene import Scene
from dualjit.scenes.sprite import Colour, grain, shade

# Shares of the image's height.
_HORIZON = -0.1
_KERB = 0.3
_FEET = (0.45, 0.96)

_DESIGN_HEIGHT = 540  # the backdrop is drawn at this height, so that every size shows one street
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over [0, 1), however many are taken


def street(
    seed: int = 0,
    *,
    frames: int = 150,
    people: int | Sequence[Figure] = 6,
    shape: tuple[int, int] = (360, 640),
    fps: float = 25,
    size: float = 0.36,
    pan: float = 0,
) -> Scene:
    """A street scene of `shape` (height, width). The same arguments give the same video.

    `people` is a list of scripted figures, or a number of random ones, who stay in view
    throughout; the nearest of those are `size` times as tall as the image. The camera moves to
    the right by `pan` times the image's width (up to 0.5) and back, every eight seconds.
    """
    if not 0 <= pan <= 0.5:
        raise InputError(f"pan = {pan} is not between 0 and 0.5")
    travel = round(pan * shape[1])
    if isinstance(people, int):
        people = [
            _stroller(seed, index, people, frames, shape, fps, size, travel)
            for index in range(people)
        ]
    rng = np.random.default_rng(seed)
    backdrop = _backdrop(rng, shape[0], shape[1] + travel)
    walkers = [Walker(figure, fps, rng) for figure in people]
    return Scene(backdrop, walkers, shape=shape, length=frames, fps=fps, seed=seed)


def _stroller(
    seed: int,
    index: int,
    count: int,
    frames: int,
    shape: tuple[int, int],
    fps: float,
    size: float,
    travel: int,
) -> Figure:
    """Someone who starts apart from the others and keeps crossing to the far half of the view."""
    rng = np.random.default_rng([seed, index, 1])
    shirt = _colour(index * _GOLDEN + seed / 7, rng.uniform(0.5, 0.9), rng.uniform(0.5, 0.9))
    trousers = _colour(rng.random(), rng.uniform(0.2, 0.7), rng.uniform(0.15, 0.4))
    pace = rng.uniform(0.55, 0.85)  # heights per second
    margin = 0.25 * size * shape[0]

    def place(across: float, nearness: float) -> tuple[float, float, float]:
        feet = _FEET[0] + nearness * (_FEET[1] - _FEET[0])
        height = size * (feet - _HORIZON) / (_FEET[1] - _HORIZON)
        x = travel + margin + across * (shape[1] - travel - 2 * margin)
        return x, feet * shape[0], height * shape[0]

    across, nearness = (index + 0.5) / count, (index * _GOLDEN + seed * 0.37 + 0.5) % 1
    frame, path = 0, {0: place(across, nearness)}
    # Two places past the end, so that a longer scene begins exactly as a shorter one.
    while sum(passed >= frames for passed in list(path)[-2:]) < 2:
        across = rng.uniform(0.7, 1) if across < 0.5 else rng.uniform(0, 0.3)
        nearness = float(np.clip(nearness + rng.uniform(-0.25, 0.25), 0, 1))
        start, goal = path[frame], place(across, nearness)
        frame += 1 + round(fps * abs(goal[0] - start[0]) / start[2] / pace)
        path[frame] = goal
    return Figure(path, shirt, trousers)


def _colour(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return round(255 * red), round(255 * green), round(255 * blue)


def _backdrop(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """House fronts above paving whose joints run towards the horizon."""
    rows, columns = _DESIGN_HEIGHT, round(width * _DESIGN_HEIGHT / height)
    y, x = np.ogrid[:rows, :columns]
    distance = rows / (y - _HORIZON * rows)
    along = np.floor(7 * distance).astype(int) + np.zeros_like(x)
    across = np.floor(6 * distance * (x - columns / 2) / rows + along / 2).astype(int)
    slabs = rng.normal((152, 148, 140), 2, (32, 32, 3)) + rng.normal(0, 8, (32, 32, 1))
    image = slabs[along % 32, across % 32].astype(np.uint8)
    image[(np.diff(along, axis=0, prepend=0) != 0) | (np.diff(across, prepend=0) != 0)] = 112

    kerb, left = round(_KERB * rows), 0
    while left < columns:
        right = left + 50 * int(rng.integers(2, 5))
        image[:kerb, left:right] = _colour(rng.uniform(0, 0.15), 0.25, rng.uniform(0.55, 0.85))
        for window in range(left + 12, right, 50):
            for top in (18, 88):
                image[top : top + 44, window : window + 26] = _colour(
                    0.6, 0.3, rng.uniform(0.3, 0.5)
                )
        left = right
    image[kerb - 8 : kerb] = 100

    texture = grain(rng, (rows, columns), 3, 0.035) * grain(rng, (rows, columns), 40, 0.035)
    filtering = cv2.INTER_AREA if height < rows else cv2.INTER_LINEAR
    return cv2.resize(shade(image, texture), (width, height), interpolation=filtering)

"""Painting: one object as a small picture with a mask, and the grain that textures surfaces."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dualjit.records import Mask

Colour = tuple[int, int, int]

_SUBPIXEL_BITS = 4
_CORNERS = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = np.stack([np.cos(_CORNERS), np.sin(_CORNERS)], axis=1)


class Sprite(NamedTuple):
    """An object's whole silhouette, which may reach outside the image, and its colours."""

    mask: Mask
    colours: np.ndarray
    depth: float  # a greater one is in front


class Limb(NamedTuple):
    """The hull of two discs, each given as x, y and radius."""

    start: tuple[float, float, float]
    end: tuple[float, float, float]
    colour: Colour


def paint(limbs: Sequence[Limb], texture: np.ndarray, depth: float) -> Sprite:
    """Draw the limbs in order, and shade them with `texture` stretched over the whole object."""
    discs = np.array([(limb.start, limb.end) for limb in limbs])
    outlines = (discs[..., None, :2] + discs[..., None, 2:] * _CIRCLE).reshape(len(limbs), -1, 2)
    corner = np.floor(outlines.min(axis=(0, 1))).astype(int) - 1
    width, height = np.ceil(outlines.max(axis=(0, 1))).astype(int) + 1 - corner
    canvas = np.zeros((height, width, 4), np.uint8)
    # OpenCV puts whole coordinates at the centres of pixels.
    points = np.rint((outlines - corner - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    for limb, outline in zip(limbs, points, strict=True):
        cv2.fillConvexPoly(canvas, cv2.convexHull(outline), (*limb.colour, 1), shift=_SUBPIXEL_BITS)
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(canvas[..., 3]))
    canvas = canvas[y : y + height, x : x + width]
    colours = shade(canvas[..., :3], cv2.resize(texture, (width, height)))
    return Sprite(Mask(int(corner[0]) + x, int(corner[1]) + y, canvas[..., 3] > 0), colours, depth)


def grain(rng: np.random.Generator, shape: tuple[int, int], cell: int, gain: float) -> np.ndarray:
    """Smooth random brightness factors around 1, which vary over about `cell` pixels."""
    coarse = rng.normal(1, gain, (shape[0] // cell + 2, shape[1] // cell + 2)).astype(np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def shade(colours: np.ndarray, factors: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(colours * factors[..., None])

"""CIELAB colours, quantised so that a colour model is evaluated once per bin, not per pixel."""

import cv2
import numpy as np

from dualjit.jit import kernel

LEVELS = 32  # for each channel; a code is (L * LEVELS + a) * LEVELS + b
BINS = LEVELS**3

# Dark clothes differ by a few units of chroma and bright ones by dozens, so bins widen outwards.
_CHROMA = np.arange(256) - 128
_CHROMA_LEVEL = np.rint(LEVELS // 2 + np.sign(_CHROMA) * 8.5 * np.log1p(abs(_CHROMA) / 16))
_CHROMA_LEVEL = _CHROMA_LEVEL.clip(0, LEVELS - 1).astype(np.uint8)

COORDINATES = np.indices((LEVELS,) * 3, np.float32).reshape(3, -1).T.copy()
"""Each bin's three levels, (BINS, 3): the space in which colour models are fitted."""

_WIDTHS = np.bincount(_CHROMA_LEVEL, minlength=LEVELS).clip(1, 8)
VOLUMES = np.tile(256 / LEVELS * np.outer(_WIDTHS, _WIDTHS).ravel(), LEVELS).astype(np.float32)
"""Each bin's volume in 8-bit Lab, which turns a density into the probability of the bin."""

ANY_COLOUR = 1 / 6000
"""The probability of a bin when nothing is known: real scenes use a small part of the space."""


def pack(image: np.ndarray) -> np.ndarray:
    """Three 8-bit channels as one uint32 per pixel. That is never 0, which means no pixel."""
    return cv2.cvtColor(image, cv2.COLOR_RGB2RGBA).view(np.uint32)[..., 0]


def to_lab(rgb: np.ndarray) -> np.ndarray:
    """Packed RGB to packed 8-bit Lab."""
    if not rgb.size:
        return rgb
    lab = pack(cv2.cvtColor(channels(rgb), cv2.COLOR_RGB2Lab))
    return lab if np.count_nonzero(rgb) == rgb.size else lab * (rgb > 0)


def channels(packed: np.ndarray) -> np.ndarray:
    """A view of packed pixels (H, W) as their bytes, (H, W, 4) or (H, W, 8)."""
    return packed.view(np.uint8).reshape(*packed.shape, packed.itemsize)


def quantise(lab: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The bin of each packed Lab pixel (N,), with its lightness divided by its gain: uint16."""
    codes = np.empty(len(lab), np.uint16)
    _quantise(lab, gains, _CHROMA_LEVEL, codes)
    return codes


@kernel
def _quantise(
    lab: np.ndarray, gains: np.ndarray, chroma_level: np.ndarray, codes: np.ndarray
) -> None:
    for i in range(len(lab)):
        light = int(np.float32(np.int32(lab[i] & 255)) / gains[i])
        codes[i] = min(light, 255) * LEVELS // 256 * LEVELS * LEVELS
    for i in range(len(lab)):
        codes[i] += chroma_level[(lab[i] >> 8) & 255] * LEVELS + chroma_level[(lab[i] >> 16) & 255]

"""CIELAB colours, quantised so that a colour model is evaluated once per bin, not per pixel."""

import cv2
import numpy as np

from dualjit.jit import kernel, subroutine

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

# From linear sRGB to XYZ, over the white of D65.
_TO_XYZ = (
    np.array(
        [
            [0.412453, 0.357580, 0.180423],
            [0.212671, 0.715160, 0.072169],
            [0.019334, 0.119193, 0.950227],
        ]
    )
    / [[0.950456], [1], [1.088754]]
).astype(np.float32)
# Powers as polynomials, lowest term first, to a fraction of a level. Unlike pow, they vectorise.
_POWER_4_5 = np.array([0.0832, 1.045766, -0.129615], np.float32)
_POWER_4_3 = np.array([-0.029952, 0.623469, 0.514551, -0.108273], np.float32)


def pack(image: np.ndarray) -> np.ndarray:
    """Three 8-bit channels as one uint32 per pixel. That is never 0, which means no pixel."""
    return cv2.cvtColor(image, cv2.COLOR_RGB2RGBA).view(np.uint32)[..., 0]


def to_lab(rgb: np.ndarray) -> np.ndarray:
    """Packed RGB to packed 8-bit Lab, on OpenCV's scale."""
    lab = np.empty(rgb.shape, np.uint32)
    _to_lab(rgb.ravel(), lab.ravel())
    return lab


def channels(packed: np.ndarray) -> np.ndarray:
    """A view of packed pixels (H, W) as their bytes, (H, W, 4) or (H, W, 8)."""
    return packed.view(np.uint8).reshape(*packed.shape, packed.itemsize)


def quantise(lab: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The bin of each packed Lab pixel (N,), with its lightness divided by its gain: uint16."""
    codes = np.empty(len(lab), np.uint16)
    _quantise(lab, gains, _CHROMA_LEVEL, codes)
    return codes


@subroutine
def _linear(level: int) -> np.float32:
    """Undo the gamma of sRGB."""
    value = np.float32(np.int32(level) & np.int32(255))
    base = value * np.float32(1 / 255 / 1.055) + np.float32(0.055 / 1.055)
    power = base * base * (_POWER_4_5[0] + _POWER_4_5[1] * np.sqrt(base) + _POWER_4_5[2] * base)
    return power if value > np.float32(10) else value * np.float32(1 / 255 / 12.92)


@subroutine
def _perceived(row: int, r: np.float32, g: np.float32, b: np.float32) -> np.float32:
    """CIELAB's f of X, Y or Z: a cube root, but straight near black."""
    t = _TO_XYZ[row, 0] * r + _TO_XYZ[row, 1] * g + _TO_XYZ[row, 2] * b
    q, c = np.sqrt(np.sqrt(t)), _POWER_4_3
    root = c[0] + q * (c[1] + q * (c[2] + q * c[3]))
    return root if t > np.float32(0.008856) else np.float32(7.787) * t + np.float32(16 / 116)


@kernel
def _to_lab(rgb: np.ndarray, lab: np.ndarray) -> None:
    for i in range(len(rgb)):
        r, g, b = _linear(rgb[i]), _linear(rgb[i] >> 8), _linear(rgb[i] >> 16)
        x, y, z = _perceived(0, r, g, b), _perceived(1, r, g, b), _perceived(2, r, g, b)
        light = np.int32(np.float32(2.55 * 116) * y - np.float32(2.55 * 16 - 0.5))
        red = np.int32(np.float32(500) * (x - y) + np.float32(128.5))
        yellow = np.int32(np.float32(200) * (y - z) + np.float32(128.5))
        lab[i] = light | red << 8 | yellow << 16 | 255 << 24 if rgb[i] else 0


@kernel
def _quantise(
    lab: np.ndarray, gains: np.ndarray, chroma_level: np.ndarray, codes: np.ndarray
) -> None:
    for i in range(len(lab)):
        light = int(np.float32(np.int32(lab[i] & 255)) / gains[i])
        codes[i] = min(light, 255) * LEVELS // 256 * LEVELS * LEVELS
    for i in range(len(lab)):
        codes[i] += chroma_level[(lab[i] >> 8) & 255] * LEVELS + chroma_level[(lab[i] >> 16) & 255]

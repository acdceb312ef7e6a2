"""Masks, boxes and ids, drawn on a frame."""

import colorsys
import math

import cv2
import numpy as np

from dualjit.records import FrameResult, Mask

Colour = tuple[int, int, int]

_GOLDEN_HUES = 0x9E3779B9  # of 2**32: consecutive ids get hues that are far apart
_MASK_OPACITY = 0.45
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def colour_of(target: int) -> Colour:
    """An id's RGB colour, the same in every frame and run."""
    hue = target * _GOLDEN_HUES % 2**32 / 2**32
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.7, 1))
    return red, green, blue


def draw(image: np.ndarray, result: FrameResult) -> np.ndarray:
    """A copy of the RGB `image` with the targets of `result` on it."""
    canvas = image.copy()
    colours = [colour_of(target) for target in result.ids.tolist()]
    for mask, colour in zip(result.masks, colours, strict=True):
        if mask is not None:
            _tint(canvas, mask, colour)
    line = math.ceil(min(result.shape) / 600)
    corners = np.rint(result.boxes).astype(int).tolist()
    for target, box, colour in zip(result.ids, corners, colours, strict=True):
        left, top, right, bottom = box
        cv2.rectangle(canvas, (left, top), (right - 1, bottom - 1), colour, 2)
        _tag(canvas, str(target), left, top, colour, line)
    return canvas


def _tint(canvas: np.ndarray, mask: Mask, colour: Colour) -> None:
    crop = canvas[mask.region]
    blend = np.column_stack([np.eye(3) * (1 - _MASK_OPACITY), np.multiply(colour, _MASK_OPACITY)])
    cv2.copyTo(cv2.transform(crop, blend), mask.pixels.astype(np.uint8), crop)


def _tag(canvas: np.ndarray, text: str, left: int, top: int, colour: Colour, line: int) -> None:
    """Write `text` on a plate above the point, or as near as stays inside the image."""
    scale, margin = 0.2 + 0.25 * line, line + 1
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, 1)
    width, height = width + 2 * margin, height + 2 * margin
    left, top = max(min(left, canvas.shape[1] - width), 0), max(top, height)
    cv2.rectangle(canvas, (left, top - height), (left + width, top), colour, cv2.FILLED)
    cv2.putText(
        canvas, text, (left + margin, top - margin), _FONT, scale, (0, 0, 0), 1, cv2.LINE_AA
    )

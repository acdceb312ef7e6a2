"""The outline of an object that turns and deforms: an ellipse, fitted to its pixels."""

import cv2
import numpy as np

from dualjit import boxes
from dualjit.joint.evidence import Evidence
from dualjit.joint.shape import Shape, ellipse_radius
from dualjit.joint.view import View
from dualjit.segmentation.colour_model import BANDS

SOFTNESS = 0.15  # of the expected outline, in radii
SUREST = 0.9  # evidence


def fit_ellipse(pixels: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The box and the tilt (the correlation of x and y) of the ellipse with the same moments."""
    moments = cv2.moments(pixels.astype(np.float32))
    mass = moments["m00"]
    if mass < 8:
        return None
    middle = np.array([moments["m10"], moments["m01"]]) / mass + 0.5
    deviations = np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / mass + 1 / 12)
    return boxes.around(middle, 4 * deviations), moments["mu11"] / mass / deviations.prod()


def measure_outline(
    evidence: Evidence, view: View, box: np.ndarray, shape: Shape
) -> tuple[np.ndarray, float]:
    """One step of EM from the ellipse in `box`: its new box and tilt.

    Where the evidence is neutral, as behind someone else, the outline stays as it was.
    """
    lattice, window = view.lattice, view.grid
    left, top, right, bottom = (window.locate(box) / lattice.samples).tolist()
    rows, columns = evidence.cells.shape[:2]
    x = (2 * np.arange(columns) + 1 - left - right) / (right - left)
    y = (2 * np.arange(rows) + 1 - top - bottom) / (bottom - top)
    odds = (1 - ellipse_radius(x, y[:, None], shape.tilt)) / SOFTNESS
    said = evidence.cells[..., :BANDS]
    odds += 2 * np.arctanh(((said.max(axis=2) + said.mean(axis=2)) / 2).clip(-SUREST, SUREST))
    fitted = fit_ellipse(
        (0.5 + odds / 2).clip(0, 1)
        * (view.patch.lab[1 :: lattice.samples, 1 :: lattice.samples] > 0)
    )
    if fitted is None:
        return box, shape.tilt
    return fitted[0] * np.tile(lattice.cell, 2) + (window.left, window.top) * 2, fitted[1]

"""The motion detector: foreground that no target explains. It needs a fixed camera."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from dualjit import boxes
from dualjit.imaging.colours import channels
from dualjit.imaging.grid import Grid
from dualjit.joint.stage import Stage
from dualjit.joint.target import PERSON_ASPECT
from dualjit.records import Detections

SAMPLES = 110_000  # at which a frame is read
SMALLEST = 3e-4  # of the frame's area
UPHEAVAL = 0.35  # if this share of the frame has changed, so has the light or the scene
SOLID = 0.3  # the least share of its box that an object fills
ABREAST = 2.0  # width over height: a flatter blob is no row of people
GHOST = 1.0  # an outline that is this much sharper in the background than in the frame
_SPECK, _GAP = np.ones((2, 2), np.uint8), np.ones((5, 3), np.uint8)


def detect_motion(stage: Stage, explained: np.ndarray) -> Detections:
    """Boxes round what has changed outside the boxes `explained`."""
    frame = stage.frame
    height, width = frame.shape
    step = max((height * width / SAMPLES) ** 0.5, frame.grid.dx)
    grid = Grid(0.0, 0.0, step, step, max(int(height / step), 1), max(int(width / step), 1))
    changed, lab, empty = stage.world.background.changes(frame, grid, stage.camera)
    found: list[np.ndarray] = []
    if changed.mean() < UPHEAVAL:
        for box in boxes.around(boxes.centre(explained), boxes.size(explained) * (1.25, 1.1)):
            changed[grid.region(box)] = False
        blobs = list(_blobs(changed, channels(lab)[..., 0], channels(empty)[..., 0]))
        parts = [part for blob in blobs for part in _split(blob, blobs, stage)]
        parts = [part for part in parts if len(part) > SOLID * SMALLEST * changed.size]
        found = [np.concatenate([p.min(axis=0), p.max(axis=0) + 1]) * step for p in parts]
        found = [box for box in found if _plausible(box, stage)]
    return Detections(np.array(found).reshape(-1, 4), np.ones(len(found)), (None,) * len(found))


def _blobs(changed: np.ndarray, lightness: np.ndarray, empty: np.ndarray) -> Iterator[np.ndarray]:
    """The points (N, 2) of each solid region that is no ghost of something that has left."""
    pixels = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, _SPECK)
    pixels = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, _GAP)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    for contour in contours:
        left, top, width, height = cv2.boundingRect(contour)
        if width * height < SMALLEST * changed.size:
            continue
        inside = np.zeros((height, width), np.uint8)
        cv2.drawContours(inside, [contour], 0, (1,), cv2.FILLED, offset=(-left, -top))
        rim = contour[:, 0]
        if inside.mean() > SOLID and _sharpness(empty, rim) < GHOST * _sharpness(lightness, rim):
            yield np.argwhere(inside)[:, ::-1] + (left, top)


def _sharpness(image: np.ndarray, points: np.ndarray) -> float:
    near = points[:, None] + np.array([(-2, 0), (2, 0), (0, -2), (0, 2)])
    values = image[near[..., 1].clip(0, len(image) - 1), near[..., 0].clip(0, image.shape[1] - 1)]
    return float(np.ptp(values, axis=1).mean())


def _split(points: np.ndarray, blobs: Sequence[np.ndarray], stage: Stage) -> list[np.ndarray]:
    """Cut people who walk abreast at the gap between their heads, and animals by their area."""
    width, height = np.ptp(points, axis=0) + 1
    if stage.world.upright:
        if width > ABREAST * height:
            return [points]
        across = points[:, 0] - points[:, 0].min()
        upper = np.bincount(across[points[:, 1] < points[:, 1].min() + height / 2], minlength=width)
        margin = max(round(0.6 * PERSON_ASPECT * height), 1)
        if (upper > 0.15 * height).sum() < 1.2 * PERSON_ASPECT * height or width <= 2 * margin:
            return [points]
        gap = margin + upper[margin:-margin].argmin()
        halves = points[across < gap], points[across >= gap]
        return [part for half in halves for part in _split(half, blobs, stage)]
    count = round(len(points) / np.median([len(blob) for blob in blobs]))
    if stage.config.count is None or not 1 < count <= stage.config.count:
        return [points]
    along = points @ np.linalg.eigh(np.cov(points.T))[1][:, 1]
    return np.array_split(points[along.argsort(kind="stable")], count)


def _plausible(box: np.ndarray, stage: Stage) -> bool:
    """Not a piece of something: clear of the border, and of the size that is usual here."""
    width = stage.frame.shape[1]
    margin = 0.005 * width
    if box[0] < margin or box[2] > width - margin:
        return False
    if stage.world.upright:
        (wide, tall), expected = boxes.size(box), stage.world.heights.expected(box[3])
        # Something far taller shows that the line was fitted to clutter, which must not bar people.
        fits = expected is None or 0.7 < tall / expected < 1.35 or tall / expected > 2.5
        return bool(fits and wide < 0.8 * tall)
    areas = [boxes.area(t.motion.box) for t in stage.world.targets if t.confirmed]
    return stage.config.count is None or not areas or boxes.area(box) > 0.4 * np.median(areas)

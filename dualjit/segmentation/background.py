"""The background: a colour for each pixel, mixed with the universal GMM where it is in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from dualjit import boxes
from dualjit.imaging.colours import VOLUMES, channels, quantise, to_lab
from dualjit.imaging.flow import STILL, Camera
from dualjit.imaging.frame import Frame
from dualjit.imaging.grid import Grid, resample
from dualjit.segmentation import background_loops as loops
from dualjit.segmentation.background_loops import OBSTACLE, TRUST, VOTES
from dualjit.segmentation.colour_model import SceneColours, thin
from dualjit.workers import Workers, results

LIGHT_FLOOR = 2.4  # Lab units of noise that even the calmest pixel has
CHROMA_FLOOR = 1.3
MOST_TRUST = 0.96  # the rest allows for things that nobody tracks
SHADOWS = 0.08  # the share of background pixels that lie in a cast shadow
UNCHANGED = 0.02  # a bin probability above which a pixel looks as it always does
CHANGED = 3e-4  # and below which something has come in front of it
SETTLE_SECONDS = 2.0  # a new colour replaces even a well-established one after this long
LIMBS = (1.5, 1.15)  # in box sizes: how far a target may reach, so that pixels there do not learn
BODY, SURROUNDINGS = (0.8, 0.95), (2.5, 1.3)  # in box sizes: where the GMM does not, and does, look
_SCENE_SAMPLES = 3000
_STRIP = 32  # rows of one task
# An obstacle's byte after no vote, a vote against and a vote for it.
_AFTER_VOTE = (np.outer([1, 0.75, 0.6], range(256)) + np.array([[0], [0], [100]])).astype(np.uint8)


class Patch(NamedTuple):
    """What the background model says of each of some samples."""

    lab: np.ndarray  # packed; 0 outside the image
    codes: np.ndarray  # colour bins
    background: np.ndarray  # the probability of that bin if the pixel is background
    familiar: np.ndarray  # the same by the pixel's own model, however little that is trusted
    unchanged: np.ndarray  # bool: a trusted model of the pixel explains it well
    obstacle: np.ndarray  # the chance that it shows scenery that stands in front of the targets


@dataclass
class Background:
    pixels: np.ndarray  # (H, W) uint64, at the working resolution
    colours: SceneColours = field(default_factory=SceneColours)

    @classmethod
    def unknown(cls, shape: tuple[int, int]) -> "Background":
        return cls(np.zeros(shape, np.uint64))

    @classmethod
    def from_views(cls, views: Sequence[np.ndarray], workers: Workers) -> "Background":
        """The median of packed RGB images, trusted as far as they agree with it."""
        background, median = cls.unknown(views[0].shape), np.empty_like(views[0])
        views = views[:: len(views) // 256 + 1]  # the median counts in bytes

        def find_median(rows: slice) -> np.ndarray:
            stack = to_lab(np.stack([view[rows] for view in views]))
            loops.median_of(stack.view(np.uint8), median[rows].view(np.uint8))
            return stack

        def model(rows: slice, stack: np.ndarray) -> None:
            loops.prefer_plain(stack, median[rows], surroundings[rows])
            loops.summarise(stack, median[rows], channels(background.pixels[rows]))

        strips = [slice(top, top + _STRIP) for top in range(0, len(median), _STRIP)]
        stacks = results(workers.submit(find_median, rows) for rows in strips)
        surroundings = _surroundings(median)
        results(workers.submit(model, *pair) for pair in zip(strips, stacks, strict=True))
        return background

    def frozen(self) -> "Background":
        """For another thread to read. Nothing that the forward pass does to this one changes it."""
        _ = self.colours.table
        return Background(self.pixels, replace(self.colours))

    def copy(self) -> "Background":
        """To learn with, while others still read this one."""
        return Background(self.pixels.copy(), replace(self.colours))

    def gain(self, frame: Frame, camera: Camera) -> float:
        """How much lighter `frame` is than the background, by exposure or by the weather.

        Once the camera moves, pixels no longer line up well enough to tell.
        """
        if camera != STILL:
            return 1.0
        probes = Grid.over(frame.grid.box, (12, 16))
        now = channels(frame.lab(probes))[..., 0]
        model = channels(resample(self.pixels, frame.grid, probes))
        usable = (
            (model[..., TRUST] > 200) & (abs(model[..., 0] - np.float32(140)) < 100) & (now > 0)
        )
        if usable.mean() < 0.15:
            return 1.0
        ratios = np.sort(now[usable] / model[..., 0][usable])
        return float(ratios[len(ratios) // 2].clip(0.5, 2))

    def patch(self, frame: Frame, window: Grid, camera: Camera) -> Patch:
        """Read `window` of `frame`; `camera` is the motion since the background last learned."""
        models = resample(self.pixels, frame.grid, camera.undo(window)).ravel()
        gains = np.full(len(models), frame.gain, np.float32)
        flat = self._explain(frame.lab(window).ravel(), models, gains)
        return Patch(*(values.reshape(window[4:]) for values in flat))

    def patches(self, windows: Sequence[tuple[Frame, Grid, Camera]]) -> Patch:
        """The same for many windows, with their samples end to end."""
        rgb = [resample(frame.rgb, frame.grid, window) for frame, window, _ in windows]
        models = [resample(self.pixels, f.grid, camera.undo(w)) for f, w, camera in windows]
        gains = np.array([frame.gain for frame, _, _ in windows], np.float32)
        return self._explain(
            to_lab(np.concatenate(rgb, axis=None)[None])[0],
            np.concatenate(models, axis=None),
            gains.repeat([part.size for part in rgb]),
        )

    def _explain(self, lab: np.ndarray, models: np.ndarray, gains: np.ndarray) -> Patch:
        codes, unchanged = quantise(lab, gains), np.empty(len(lab), bool)
        chances = np.empty((3, len(lab)), np.float32)
        settings = LIGHT_FLOOR, CHROMA_FLOOR, MOST_TRUST, SHADOWS, UNCHANGED
        universal = self.colours.table
        loops.explain(lab, models, gains, settings, codes, VOLUMES, universal, chances, unchanged)
        return Patch(lab, codes, chances[0], chances[1], unchanged, chances[2])

    def changes(
        self, frame: Frame, window: Grid, camera: Camera
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where neither noise nor shadow explains `window`; its colours; and the background's."""
        patch = self.patch(frame, window, camera)
        models = resample(self.pixels, frame.grid, camera.undo(window))
        known = channels(models)[..., VOTES] > 0
        return known & (patch.familiar < CHANGED) & (patch.lab > 0), patch.lab, models

    def follow(self, frame: Frame, camera: Camera) -> None:
        """Move with the camera, and take on the frame's resolution."""
        if camera != STILL or self.pixels.shape != frame.rgb.shape:
            source = Grid.of_image(self.pixels, frame.shape)
            self.pixels = resample(self.pixels, source, camera.undo(frame.grid))

    def forget(self, frame: Frame, box: np.ndarray) -> None:
        self.pixels = self.pixels.copy()
        channels(self.pixels)[frame.grid.region(box)][..., TRUST : VOTES + 1] = 0

    def learn_pixels(self, frame: Frame, occupied: np.ndarray, seconds: float) -> None:
        """Learn from all of `frame` but the boxes `occupied`, as if it had lasted `seconds`."""
        step = int(min(max(255 * seconds / SETTLE_SECONDS, 1), 128))
        free = _free(frame, boxes.around(boxes.centre(occupied), boxes.size(occupied) * LIMBS))
        loops.update(
            to_lab(frame.rgb).ravel(),
            free.ravel(),
            step,
            np.float32(1 / frame.gain),
            (LIGHT_FLOOR, CHROMA_FLOOR),
            self.pixels.ravel(),
        )

    def learn_obstacles(
        self, frame: Frame, window: Grid, patch: Patch, expected: np.ndarray, box: np.ndarray
    ) -> None:
        """Scenery that stays in view where a target is `expected` must be in front of it."""
        rows, columns = frame.grid.region(box)
        votes = (expected * (1 + patch.unchanged)).astype(np.uint32)
        votes = resample(votes, window, frame.grid.part(rows, columns))
        obstacle = channels(self.pixels)[rows, columns, OBSTACLE]
        obstacle[:] = _AFTER_VOTE.take(votes * 256 + obstacle)

    def learn_colours(self, frame: Frame, occupied: np.ndarray) -> None:
        """Fit the universal GMM, above all to the targets' surroundings, where it is needed."""
        middles, sizes = boxes.centre(occupied), boxes.size(occupied)
        free = _free(frame, boxes.around(middles, sizes * BODY))
        near = boxes.around(middles, sizes * SURROUNDINGS)
        samples: list[np.ndarray] = []
        for box in [np.array([0, 0, *frame.shape[::-1]]), *near]:
            region = frame.grid.region(box)
            count = _SCENE_SAMPLES // (2 * len(near) if samples else 2)
            stride = max(int(np.sqrt(free[region].size / max(count, 1))), 1)
            samples.append(frame.rgb[region][::stride, ::stride][free[region][::stride, ::stride]])
        lab = to_lab(thin(np.concatenate(samples), _SCENE_SAMPLES)[None])
        self.colours.learn(quantise(lab[0], np.full(lab.size, frame.gain, np.float32)))


def _surroundings(image: np.ndarray) -> np.ndarray:
    """The usual colour in a wide neighbourhood of each pixel."""
    stride = max(max(image.shape) // 64, 1)
    coarse = cv2.medianBlur(channels(np.ascontiguousarray(image[::stride, ::stride])), 11)
    return cv2.resize(coarse, image.shape[::-1]).view(np.uint32)[..., 0]


def _free(frame: Frame, occupied: np.ndarray) -> np.ndarray:
    free = np.ones(frame.rgb.shape, bool)
    for box in occupied:
        free[frame.grid.region(box)] = False
    return free

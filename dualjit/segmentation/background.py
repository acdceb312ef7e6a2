"""The background: a colour for each pixel, mixed with the universal GMM where it is in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from dualjit import boxes
from dualjit.imaging.colours import VOLUMES, channels, quantise, to_lab
from dualjit.imaging.flow import STILL, Camera
from dualjit.imaging.frame import Frame
from dualjit.imaging.grid import Grid, resample
from dualjit.jit import kernel
from dualjit.segmentation.colour_model import SceneColours, thin

# The bytes of a pixel's model, after its L, a and b. Noise is in eighths of a Lab unit.
LIGHT_NOISE, CHROMA_NOISE, TRUST, VOTES, OBSTACLE = 3, 4, 5, 6, 7
_FIRST_NOISE = 16
_MATCH = 14.0  # the squared distance, in deviations, up to which a pixel is the background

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
# An obstacle's byte after no vote, a vote against and a vote for it.
_AFTER_VOTE = (np.outer([1, 0.75, 0.6], range(256)) + np.array([[0], [0], [100]])).astype(np.uint8)


class Patch(NamedTuple):
    """A window of one frame."""

    grid: Grid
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
    def from_views(cls, views: Sequence[np.ndarray]) -> "Background":
        """The median of packed RGB images, trusted as far as they agree with it."""
        background = cls.unknown(views[0].shape)
        views = views[:: len(views) // 256 + 1]  # the median counts in bytes
        stack = np.stack([to_lab(view) for view in views])
        median = np.empty_like(views[0])
        _median(channels(stack).reshape(len(views), len(median), -1), median.view(np.uint8))
        _prefer_plain(stack, median, _surroundings(median))
        _summarise(stack, median, channels(background.pixels))
        return background

    def gain(self, frame: Frame, camera: Camera) -> float:
        """How much lighter `frame` is than the background, by exposure or by the weather."""
        probes = Grid.over(frame.grid.box, (24, 32))
        now = channels(frame.lab(probes))[..., 0]
        model = channels(resample(self.pixels, frame.grid, camera.undo(probes)))
        usable = (
            (model[..., TRUST] > 200) & (abs(model[..., 0] - np.float32(140)) < 100) & (now > 0)
        )
        if usable.mean() < 0.15:
            return 1.0
        ratios = np.sort(now[usable] / model[..., 0][usable])
        return float(ratios[len(ratios) // 2].clip(0.5, 2))

    def patch(self, frame: Frame, window: Grid, camera: Camera) -> Patch:
        """Read `window` of `frame`; `camera` is the motion since the background last learned."""
        lab = frame.lab(window)
        codes = quantise(lab, frame.gain)
        models = resample(self.pixels, frame.grid, camera.undo(window))
        probability, familiar, obstacle = np.empty((3, *window.shape), np.float32)
        unchanged = np.empty(window.shape, bool)
        settings = np.array(
            [LIGHT_FLOOR, CHROMA_FLOOR, MOST_TRUST, SHADOWS, UNCHANGED, frame.gain], np.float32
        )
        _explain(lab.ravel(), models.ravel(), settings, codes.ravel(), VOLUMES,
                 self.colours.table, probability.ravel(), familiar.ravel(), unchanged.ravel(), obstacle.ravel())  # fmt: skip
        return Patch(window, lab, codes, probability, familiar, unchanged, obstacle)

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
        channels(self.pixels)[frame.grid.region(box)][..., TRUST : VOTES + 1] = 0

    def learn_pixels(self, frame: Frame, occupied: np.ndarray, seconds: float) -> None:
        """Learn from all of `frame` but the boxes `occupied`, as if it had lasted `seconds`."""
        step = int(min(max(255 * seconds / SETTLE_SECONDS, 1), 128))
        free = _free(frame, boxes.around(boxes.centre(occupied), boxes.size(occupied) * LIMBS))
        _update(
            to_lab(frame.rgb),
            free,
            step,
            np.float32(1 / frame.gain),
            channels(self.pixels),
        )

    def learn_obstacles(
        self, frame: Frame, patch: Patch, expected: np.ndarray, box: np.ndarray
    ) -> None:
        """Scenery that stays in view where a passing target is `expected` must be in front of it."""
        rows, columns = frame.grid.region(box)
        votes = (expected * (1 + patch.unchanged)).astype(np.uint32)
        votes = resample(votes, patch.grid, frame.grid.part(rows, columns))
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
        self.colours.learn(quantise(lab, frame.gain)[0])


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


@kernel
def _byte(packed: int, index: int) -> np.float32:
    return np.float32(np.int32(np.uint64(packed) >> np.uint64(8 * index)) & np.int32(255))


@kernel
def _explain(
    lab: np.ndarray,
    models: np.ndarray,
    settings: np.ndarray,
    codes: np.ndarray,
    volumes: np.ndarray,
    universal: np.ndarray,
    probability: np.ndarray,
    familiar: np.ndarray,
    unchanged: np.ndarray,
    obstacle: np.ndarray,
) -> None:
    """Student's t around each pixel's own colour, or a shadow on it, or the universal GMM."""
    light_floor, chroma_floor, most_trust, shadows = (
        settings[0],
        settings[1],
        settings[2],
        settings[3],
    )
    gain = settings[5]
    one, fifth, eighth = np.float32(1), np.float32(0.2), np.float32(0.125)
    for i in range(len(lab)):
        pixel, model = lab[i], models[i]
        light = min(gain * _byte(model, 0), np.float32(255))
        darker = light - _byte(pixel, 0)
        light_noise = light_floor + eighth * _byte(model, LIGHT_NOISE)
        chroma_noise = chroma_floor + eighth * _byte(model, CHROMA_NOISE)
        a, b = _byte(pixel, 1) - _byte(model, 1), _byte(pixel, 2) - _byte(model, 2)
        tint = fifth * (a * a + b * b) / (chroma_noise * chroma_noise)
        lit = one / (one + tint + fifth * darker * darker / (light_noise * light_noise))
        shade_noise = light_noise + np.float32(0.1) * light
        darker -= np.float32(0.15) * light
        shaded = one / (one + tint + fifth * darker * darker / (shade_noise * shade_noise))
        lit, shaded = lit * lit, shaded * shaded
        density = (
            one - shadows
        ) * lit * lit / light_noise + shadows * shaded * shaded / shade_noise
        probability[i] = density / (np.float32(13.8) * chroma_noise * chroma_noise)
    for i in range(len(lab)):
        trust = most_trust * np.float32(1 / 255) * _byte(models[i], TRUST)
        familiar[i] = probability[i] * volumes[codes[i]]
        probability[i] = trust * familiar[i] if lab[i] else one
        unchanged[i] = probability[i] > settings[4]
        obstacle[i] = (
            unchanged[i]
            * max(_byte(models[i], OBSTACLE) - np.float32(80), np.float32(0))
            / np.float32(200)
        )
        probability[i] += (one - trust) * universal[codes[i]]


@kernel
def _median(views: np.ndarray, median: np.ndarray) -> None:
    """Find each byte's median bit by bit: counting vectorises, and sorting does not."""
    count, rows, width = views.shape
    trial, below = np.empty(width, np.uint8), np.empty(width, np.uint8)
    for row in range(rows):
        found = median[row]
        for x in range(width):
            found[x] = 0
        for bit in range(7, -1, -1):
            for x in range(width):
                trial[x], below[x] = found[x] | (1 << bit), 0
            for view in range(count):
                line = views[view, row]
                for x in range(width):
                    below[x] += np.uint8(line[x] < trial[x])
            for x in range(width):
                found[x] = trial[x] if below[x] <= np.uint8(count // 2) else found[x]


@kernel
def _distance(first: int, second: int) -> np.float32:
    tint = abs(_byte(first, 1) - _byte(second, 1)) + abs(_byte(first, 2) - _byte(second, 2))
    return abs(_byte(first, 0) - _byte(second, 0)) + tint + tint


@kernel
def _prefer_plain(views: np.ndarray, median: np.ndarray, surroundings: np.ndarray) -> None:
    """Undo the median where it shows someone at rest: if a pixel ever settles on the colour of its
    surroundings, and the median stands out from them, the plain colour is the background."""
    count, rows, width = views.shape
    for row in range(rows):
        for x in range(width):
            apart = _distance(median[row, x], surroundings[row, x])
            for view in range(count - 2 if apart > 70 else 0):
                colour = views[view + 1, row, x]
                steady = (
                    max(
                        _distance(colour, views[view, row, x]),
                        _distance(colour, views[view + 2, row, x]),
                    )
                    < 14
                )
                if steady and _distance(colour, surroundings[row, x]) < apart / 5:
                    median[row, x] = colour
                    break


@kernel
def _summarise(views: np.ndarray, median: np.ndarray, models: np.ndarray) -> None:
    count, rows, width = views.shape
    for row in range(rows):
        matches, light, chroma = np.zeros((3, width), np.float32)
        middle = median[row]
        for view in range(count):
            line = views[view, row]
            for x in range(width):
                lighter = abs(_byte(line[x], 0) - _byte(middle[x], 0))
                tint = abs(_byte(line[x], 1) - _byte(middle[x], 1))
                tint += abs(_byte(line[x], 2) - _byte(middle[x], 2))
                match = np.float32(lighter + tint + tint < np.float32(28))
                matches[x] += match
                light[x] += match * lighter
                chroma[x] += match * tint
        for x in range(width):
            for channel in range(3):
                models[row, x, channel] = _byte(middle[x], channel)
            models[row, x, LIGHT_NOISE] = 8 * light[x] / max(matches[x], 1)
            models[row, x, CHROMA_NOISE] = 4 * chroma[x] / max(matches[x], 1)
            trust = 255 * min(max(2.5 * matches[x] / count - 0.75, 0.1), 1)
            models[row, x, TRUST], models[row, x, VOTES] = trust, trust * trust / 255


@kernel
def _update(
    lab: np.ndarray, free: np.ndarray, step: int, dimming: np.float32, models: np.ndarray
) -> None:
    """Trust follows the latest matches; the colour yields when it has lost a majority vote."""
    for row in range(lab.shape[0]):
        for x in range(lab.shape[1]):
            if not free[row, x]:
                continue
            pixel = lab[row, x]
            light = min(dimming * _byte(pixel, 0), np.float32(255))
            lighter = light - np.float32(models[row, x, 0])
            a = _byte(pixel, 1) - np.float32(models[row, x, 1])
            b = _byte(pixel, 2) - np.float32(models[row, x, 2])
            light_noise = np.float32(models[row, x, LIGHT_NOISE])
            chroma_noise = np.float32(models[row, x, CHROMA_NOISE])
            distance = (lighter / (3 + light_noise / 8)) ** 2
            distance += (a * a + b * b) / (1.3 + chroma_noise / 8) ** 2
            trust, votes = np.int32(models[row, x, TRUST]), np.int32(models[row, x, VOTES])
            if votes > 0 and distance < _MATCH:
                models[row, x, 0] += np.int32(np.rint(lighter * 0.3))
                models[row, x, 1] += np.int32(np.rint(a * 0.3))
                models[row, x, 2] += np.int32(np.rint(b * 0.3))
                models[row, x, LIGHT_NOISE] = min(0.85 * light_noise + 1.2 * abs(lighter) + 0.5, 96)
                models[row, x, CHROMA_NOISE] = min(
                    0.85 * chroma_noise + 0.6 * (abs(a) + abs(b)) + 0.5, 48
                )
                models[row, x, TRUST] = (trust + 256) // 2
                models[row, x, VOTES] = min(votes + step, 255)
            elif votes > step:
                models[row, x, TRUST], models[row, x, VOTES] = trust // 2, votes - step
            else:
                models[row, x, 0] = light
                models[row, x, 1], models[row, x, 2] = _byte(pixel, 1), _byte(pixel, 2)
                models[row, x, LIGHT_NOISE] = _FIRST_NOISE
                models[row, x, CHROMA_NOISE] = _FIRST_NOISE // 2
                models[row, x, TRUST], models[row, x, VOTES] = 64, 1

"""The whole tracker on random small videos: `run` fails on a crash, a NaN or a warning."""

from typing import NamedTuple

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dualjit import Config, Keyframe, Mask, Tracker, boxes
from dualjit.config import ADDITIONS
from tests.core.driving import assert_same, feed, frames_of, row, run

SIDES = (1, 2, 3, 7, 16, 31, 32, 33, 48, 65, 90)


class Case(NamedTuple):
    images: list
    keyframes: dict
    detections: dict
    options: dict


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_box(rng, shape):
    """Any box that touches the image: upright or not, from a speck to larger than the frame."""
    sides = np.array(shape[::-1])
    height = sides[1] * rng.uniform(0.3, 0.9)
    size = pick(
        rng,
        np.array([0.37 * height, height]),
        np.array([0.37 * height, height]),
        sides * rng.uniform(0.1, 0.6, 2),
        np.exp(rng.uniform(-3, 6, 2)),
    )
    inside = sides * rng.uniform(0.001, 0.999, 2)
    return boxes.around(inside + size * rng.uniform(-0.49, 0.49, 2), size)


def random_mask(rng, shape):
    top, left = rng.integers(shape)
    size = rng.integers(1, np.subtract(shape, (top, left)) + 1)
    return Mask(int(left), int(top), rng.random(size) < pick(rng, 0, 0.1, 0.7, 1))


def random_keyframe(rng, target, box, shape):
    drawings = {
        name: random_mask(rng, shape)
        for name in ("mask", "foreground", "background")
        if rng.random() < 0.12
    }
    return Keyframe(target, tuple(box), pick(rng, *["visible"] * 5, "hidden", "end"), **drawings)


def random_backdrops(rng, shape, count):
    """A texture that stands or slides, between blank and noisy frames."""
    texture = cv2.resize(rng.integers(0, 256, (9, 9, 3), np.uint8), shape[::-1])
    slide, upsets = pick(rng, 0, 0, 1, 5), pick(rng, 0, 0, 0.2, 1)
    for frame in range(count):
        blank = np.full_like(texture, pick(rng, 0, 128, 255))
        upset = pick(rng, blank, rng.integers(0, 256, texture.shape, np.uint8))
        yield upset if rng.random() < upsets else np.roll(texture, frame * slide, axis=1)


def random_options(rng, images):
    switches = [name for name in ADDITIONS if rng.random() < 0.15]
    config = Config.preset(
        pick(rng, "default", "default", "paper"),
        mode=pick(rng, "joint", "joint", "track", "seg"),
        segment_frames=pick(rng, 1, 2, 3, 10, 10),
        max_iterations=pick(rng, 1, 4),
        agreement=pick(rng, 0.8, 1),
        spatial_smoothness=pick(rng, 0, 2, 2, 1000),
        temporal_smoothness=pick(rng, 0, 2, 2, 1000),
        hindsight_seconds=pick(rng, 0, 0.3, 3),
        count=pick(rng, None, None, None, 1, 3),
        reidentify=pick(rng, False, True),
        **dict.fromkeys(switches, False),
    )
    roi = np.zeros(images[0].shape[:2], bool)
    roi[random_mask(rng, roi.shape).region] = True
    return {
        "config": config,
        "fps": pick(rng, 0.001, 0.2, 1, 7, 7, 25, 25, 1000, 1e6),
        "detector": pick(rng, None, "motion" if config.pixel_background else None),
        "roi": pick(rng, None, None, None, roi),
        "background": pick(rng, None, None, images[-1]),
        "first_frame": pick(rng, 0, 0, 7),
    }


def random_case(seed):
    """Coloured blocks that drift, with keyframes and detections on them and elsewhere."""
    rng = np.random.default_rng(seed)
    shape = tuple(pick(rng, *SIDES, 48, 65, 90) for _ in range(2))
    images = list(random_backdrops(rng, shape, rng.integers(1, 24)))
    case = Case(images, {}, {}, random_options(rng, images))
    blocks = [
        (random_box(rng, shape), np.tile(rng.normal(0, 1.5, 2), 2), rng.integers(0, 256, 3))
        for _ in range(rng.integers(5))
    ]
    pinning, detecting = pick(rng, 0, 0.05, 0.1, 0.6), pick(rng, 0, 0.3, 1)
    starting, unit = pick(rng, 0, 1, 1), pick(rng, 0, 1, -5, 1e-20, 1e20)
    for age, image in enumerate(images):
        frame, found = case.options["first_frame"] + age, [random_box(rng, shape)]
        for target, (start, velocity, colour) in enumerate(blocks):
            box = start + age * velocity
            left, top, right, bottom = boxes.clip(box, shape).astype(int)
            image[top:bottom, left:right] = colour
            if boxes.area(boxes.clip(box, shape)) <= 0 or rng.random() < 0.1:
                box = random_box(rng, shape)
            found.append(box)
            if rng.random() < (pinning if age else starting):
                keyframe = random_keyframe(rng, target, box, shape)
                case.keyframes.setdefault(frame, []).append(keyframe)
        if rng.random() < detecting:
            rows = np.column_stack([found, unit * rng.uniform(0.5, 1, len(found))])
            case.detections[frame] = rows[rng.integers(2) :]
    return case


cases = st.integers(0, 2**32).map(random_case)


@settings(max_examples=60)
@given(cases)
def test_results_are_sound_and_obey_the_keyframes(case):
    results = run(case.images, case.keyframes, case.detections, **case.options)
    for result in results:
        for keyframe in case.keyframes.get(result.frame, ()):
            if keyframe.state == "end":
                assert result.frame not in frames_of(results, keyframe.id)
            else:
                given_box = boxes.clip(np.array(keyframe.box), result.shape)
                np.testing.assert_allclose(row(result, keyframe.id)[0], given_box)
        if case.options["config"].mode == "track":
            assert not any(result.masks)


@settings(max_examples=15)
@given(cases)
def test_a_new_tracker_on_other_threads_can_take_over_at_every_boundary(case):
    step = case.options["config"].segment_frames
    results, snapshot = [], None
    for start in range(0, len(case.images), step):
        with Tracker(threads=2, **case.options) as tracker:
            if snapshot:
                tracker.restore(snapshot)
            images = case.images[start : start + step]
            results += feed(tracker, images, case.keyframes, case.detections)
            if start + step < len(case.images):
                snapshot = tracker.snapshot()
            else:
                results += tracker.flush()
    assert_same(results, run(case.images, case.keyframes, case.detections, **case.options))


def test_a_detection_does_not_get_an_id_that_a_keyframe_has_ended():
    image, box = np.zeros((60, 60, 3), np.uint8), (20, 10, 32, 42)
    image[10:42, 20:32] = 200
    results = run([image] * 8, {0: [Keyframe(1, None, "end")]}, {n: [box] for n in range(8)})
    assert results[-1].ids.tolist() == [2]

"""Small scenes, a loop that drives the tracker, and what must hold of every result."""

import warnings

import numpy as np

from dualjit import Tracker, boxes
from dualjit.evaluation import score
from dualjit.scenes import Figure, street
from dualjit.snapshots import flatten

SHAPE = (120, 200)
FPS = 10
RED, GREEN, BLUE = (200, 40, 40), (40, 170, 60), (40, 80, 210)


def walk(places, shirt=RED, *, feet=100, height=60, **looks):
    """A figure that is at the x of `places` in each of its frames."""
    return Figure({frame: (x, feet, height) for frame, x in places.items()}, shirt, **looks)


def staged(*figures, frames=30, **options):
    return street(people=figures, frames=frames, **{"shape": SHAPE, "fps": FPS} | options)


def crossing(frames=30):
    """Red passes in front of green."""
    red, green = walk({0: 40, 39: 170}, feet=106), walk({0: 150, 39: 30}, GREEN, height=56)
    return staged(red, green, frames=frames)


def true_box(scene, frame, target=1):
    return row(scene.truth(frame), target)[0]


def true_detections(scene):
    """By frame, the boxes of those who are mostly in view."""
    truths = map(scene.truth, range(len(scene)))
    return {truth.frame: truth.boxes[truth.visibility > 0.6] for truth in truths}


def feed(tracker, images, keyframes=None, detections=None):
    """The results that are ready after `images`. Keyframes and detections are by frame."""
    results = []
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        for image in images:
            given = (
                by_frame.get(tracker.frame) for by_frame in (keyframes or {}, detections or {})
            )
            results += tracker.update(image, *given)
    return results


def run(images, keyframes=None, detections=None, *, config=None, preview=(), **options):
    """All results of a new tracker, checked."""
    images = list(images)
    with Tracker(config, **{"fps": FPS, "threads": 1} | options) as tracker:
        first = tracker.frame
        tracker.preview(preview)
        results = feed(tracker, images, keyframes, detections)
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            results += tracker.flush()
    assert [result.frame for result in results] == list(range(first, first + len(images)))
    for result in results:
        assert_sound(result, images[0].shape[:2])
    return results


def assert_sound(result, shape):
    count = len(result.ids)
    assert result.shape == shape
    assert result.ids.dtype == np.int64
    assert (result.ids >= 0).all()
    assert (np.diff(result.ids) > 0).all()
    assert result.boxes.shape == (count, 4)
    assert (boxes.clip(result.boxes, shape) == result.boxes).all()
    assert (boxes.size(result.boxes) > 0).all()
    for shares in (result.confidence, result.visibility):
        assert shares.shape == (count,)
        assert ((shares >= 0) & (shares <= 1)).all()
    assert len(result.masks) == len(result.names) == count
    claims = np.zeros(shape, int)
    for mask in filter(None, result.masks):
        assert (boxes.clip(mask.box, shape) == mask.box).all()
        assert mask.pixels.any()
        claims[mask.region] += mask.pixels
    assert claims.max() <= 1, f"masks overlap in frame {result.frame}"


def assert_same(results, others):
    np.testing.assert_equal(flatten(results), flatten(others))


def row(result, target):
    """The box and the mask of `target`."""
    place = result.ids.tolist().index(target)
    return result.boxes[place], result.masks[place]


def frames_of(results, target):
    return [result.frame for result in results if target in result.ids]


def ids_of(results):
    return sorted({target for result in results for target in result.ids.tolist()})


def box_overlaps(scene, results, target=1, actor=None):
    """For each result, the IoU of the target's box with the actor's; 0 if it has none."""
    return np.array(
        [
            boxes.iou(row(r, target)[0], true_box(scene, r.frame, actor or target))
            if target in r.ids
            else 0.0
            for r in results
        ]
    )


def identity_f1(scene, results):
    return score(map(scene.truth, range(len(scene))), results).boxes["IDF1"]


def mask_overlap(scene, results, target=1):
    """The IoU of all the target's pixels with the true ones."""
    found = np.array([result.labels == target for result in results])
    true = np.array([scene.truth(result.frame).labels == target for result in results])
    return (found & true).sum() / (found | true).sum()

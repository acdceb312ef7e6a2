"""Finding one target in one frame, near where its motion predicts it."""

import numpy as np

from dualjit import boxes
from dualjit.joint.belief import SURE, clarity, note_place, weigh_sighting
from dualjit.joint.outline import measure_outline
from dualjit.joint.shape import Shape
from dualjit.joint.sighting import Sighting
from dualjit.joint.stage import Stage
from dualjit.joint.target import Target
from dualjit.joint.view import Look
from dualjit.tracking.choice import Choice, choose, lattice_for, shortlist
from dualjit.tracking.features import Features
from dualjit.tracking.ground import stand
from dualjit.tracking.motion import box_of, fuse, pose_of, units
from dualjit.tracking.network import Layer
from dualjit.tracking.svm import Appearance

NATS = 42.0  # what a unit of candidate cost is worth in a frame of a tenth of a second
DETECTION_WEIGHT = 0.3  # of the IoU with a detection
SHARPEST = (0.05, 0.05, 0.04, 0.05)  # the least error of a pose measured in full view
DETECTION_ERROR = (0.15, 0.12, 0.08, 0.1)
OUTLINE_ERROR = (0.1, 0.1, 0.05, 0.05)
CROWDING = 3.0  # how much less an outline is trusted where others overlap it
SAME_OBJECT = 0.4  # the IoU from which a detection confirms a box
SHIFT = 0.7  # how far a hidden target's box leans towards a place where it could be hiding


def search(
    stage: Stage, target: Target, last_box: np.ndarray, detection: np.ndarray | None
) -> Sighting:
    """Place `target`, whose motion has been predicted, and correct that motion."""
    predicted, lattice = (
        target.motion,
        lattice_for(target.motion, target.shape.layout, stage.samples),
    )
    view = stage.view(target, lattice)
    look = view.look_for(target, stage.config)
    evidence, features = look.evidence, look.features(stage.config)
    costs = candidate_costs(target, look, features, detection, stage)
    choice = choose(lattice, costs, predicted, NATS * min(stage.seconds / 0.1, 1.5) ** 0.5)
    visibility, support = look.at(choice.row, choice.column)
    weigh_sighting(target, visibility, support, stage.seconds)

    seen = clarity(visibility, support)
    pose, variance = _believe(target, choice, seen, visibility)
    if not target.walker and stage.config.free_outline and seen > 0.5:
        crowding = sum(
            boxes.intersection(n.box, lattice.box) for n in view.neighbours
        ) / boxes.area(lattice.box)
        outline, tilt = measure_outline(evidence, view, box_of(pose), target.shape)
        pose, variance = fuse(
            pose,
            variance,
            pose_of(outline),
            units(pose) * OUTLINE_ERROR * (1 + CROWDING * crowding),
        )
        target.shape = Shape.ellipse(tilt)
    detected = detection is not None and boxes.iou(detection, box_of(choice.pose)) > SAME_OBJECT
    if detection is not None and detected:
        pose, variance = _see_detection(target, pose, variance, detection, stage.frame.shape)
    if target.walker and stage.config.ground_plane:
        pose, variance = stand(stage.world.heights, target.heights, pose, variance, stage.seconds)
    target.motion = predicted.correct(pose, variance)

    box = box_of(pose + (1 - seen) * (choice.pose - pose) * (SHIFT, 0, 0, 0))
    note_place(target, box, stage.frame, visibility * (seen == 1))
    if target.belief > SURE and seen > 0:
        look.portray(target, box, seen * stage.seconds)
    deviation = float(predicted.pose_variance[0]) ** 0.5
    layer = Layer(*shortlist(lattice, choice, box, features.colours), box - last_box, deviation)
    sighting = Sighting(
        target,
        target.shape,
        view,
        evidence,
        features,
        layer,
        box,
        visibility,
        support,
        target.belief,
        detected=bool(detected),
    )
    if target.appearance is None and seen == 1:
        target.appearance = Appearance.learn(sighting.example)
    return sighting


def candidate_costs(
    target: Target,
    look: Look,
    features: Features,
    detection: np.ndarray | None,
    stage: Stage,
) -> np.ndarray:
    """Eq. 2's c_n for a whole lattice: the negated scores of everything that knows the target."""
    lattice, by_pixels = look.view.lattice, stage.config.pixel_evidence
    if target.appearance is None:
        scores = look.pixel_scores()
    elif by_pixels:
        scores = look.pixel_scores() + look.trust.svm * target.appearance.scores(features.cells)
    else:
        scores = target.appearance.scores(features.cells)
    if detection is not None:
        alike = boxes.around(boxes.centre(detection), boxes.size(lattice.box))
        scores += DETECTION_WEIGHT * boxes.iou(lattice.positions(), alike)
    return -scores


def _believe(
    target: Target, choice: Choice, seen: float, visibility: float
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior pose and its variance.

    What is hidden says where the target cannot be, but must not drag it along; and its size can
    only be judged in full view.
    """
    predicted = target.motion
    trust = seen * np.array([1, visibility, visibility**2, 0])
    precision = np.minimum(choice.curvature, (trust / (units(predicted.pose) * SHARPEST)) ** 2)
    pose = predicted.pose + trust * (choice.pose - predicted.pose)
    return pose, 1 / (1 / predicted.pose_variance + precision)


def _see_detection(
    target: Target,
    pose: np.ndarray,
    variance: np.ndarray,
    detection: np.ndarray,
    shape: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray]:
    target.belief, target.unseen_seconds = (1 + target.belief) / 2, 0.0
    box = box_of(pose)
    if boxes.area(boxes.clip(box, shape)) < 0.9 * boxes.area(box):
        return pose, variance  # detectors box only what is in the image
    measured = pose_of(detection)
    if target.walker:  # a person's width is that of one stride: go by the height
        measured[2:] = measured[2] - measured[3] + pose[3], pose[3]
    return fuse(pose, variance, measured, units(pose) * DETECTION_ERROR)

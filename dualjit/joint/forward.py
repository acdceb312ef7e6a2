"""The greedy forward pass, which lays out each frame's candidates and fixes the depth order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.imaging.flow import STILL, Camera
from dualjit.imaging.frame import Frame
from dualjit.joint import keyframes as starts
from dualjit.joint.belief import LOST, clarity, is_gone, weigh_sighting
from dualjit.joint.evidence import Neighbour
from dualjit.joint.sighting import Sighting, View, candidate_costs
from dualjit.joint.target import Target, World
from dualjit.records import Keyframe
from dualjit.segmentation.colour_model import TargetColours
from dualjit.tracking.candidates import Lattice
from dualjit.tracking.choice import LEAST_REACH, SHORTLIST, choose, lattice_for, shortlist
from dualjit.tracking.features import COLOURS
from dualjit.tracking.ground import stand
from dualjit.tracking.motion import Motion, box_of, units
from dualjit.tracking.network import Layer
from dualjit.tracking.svm import Appearance, Example

NATS = 35.0  # what a unit of candidate cost is worth in a frame of a tenth of a second
SHARPEST = (0.05, 0.05, 0.04, 0.05)  # the least error of a pose measured in full view
SHIFT = 0.5
LEAST_PROBES = 10
PURGE = 1
BAKED_IN = 0.35  # a first box with less foreground than this is part of the background image
TRAINING_REACH = 5


@dataclass
class Course:
    """One target's way through a segment."""

    first_motion: Motion  # before the segment
    sightings: list[Sighting] = field(default_factory=list)


@dataclass
class ForwardPass:
    world: World
    config: Config
    seconds: float  # between frames
    camera: Camera = STILL  # since the segment began
    courses: dict[Target, Course] = field(default_factory=dict)

    def step(self, frame: Frame, keyframes: Sequence[Keyframe]) -> list[Sighting]:
        """Place every target in `frame`, from front to back."""
        self.camera = self.camera.then(frame.camera)
        by_id = {keyframe.id: keyframe for keyframe in keyframes}
        ended = {keyframe.id for keyframe in keyframes if keyframe.state == "end"}
        targets = [target for target in self.world.targets if target.id not in ended]
        previous = {}
        for target in targets:
            self.courses.setdefault(target, Course(target.motion))
            previous[target] = target.motion.box
            target.motion = self._predict(target, frame)
        known = ended | {target.id for target in targets}
        targets += starts.admit(
            self.world, [k for k in keyframes if k.id not in known], frame.shape
        )

        places, fresh = {target: target.motion.box for target in targets}, set()
        for target in targets:
            if keyframe := by_id.get(target.id):
                box = starts.whole_box(target, keyframe, frame.shape)
                if target not in previous or boxes.iou(box, places[target]) < starts.STRAYED:
                    fresh.add(target)
                starts.pin(target, box, self.world, target in fresh)
                if target not in previous and frame.number > 0:
                    starts.enter(target, frame.shape)
                self.courses.setdefault(target, Course(target.motion))
                target.name = keyframe.label or target.name
                places[target] = box

        targets.sort(key=lambda target: -places[target][3])
        placed = np.array([places[target] for target in targets]).reshape(-1, 4)
        sightings = []
        for depth, target in enumerate(targets):
            if keyframe := by_id.get(target.id):
                sighting = self._at_keyframe(
                    frame, targets, placed, depth, keyframe, target in fresh
                )
            else:
                sighting = self._search(frame, targets, placed, depth, previous[target])
                if self.config.count is None and is_gone(target, sighting.box, frame.shape):
                    target.belief = 0.0
                    continue
            placed[depth] = sighting.box
            target.probes = sighting.probes()
            self.courses[target].sightings.append(sighting)
            sightings.append(sighting)
        self.world.targets = [sighting.target for sighting in sightings]
        return sightings

    def _predict(self, target: Target, frame: Frame) -> Motion:
        motion = target.motion
        if self.config.flow_velocity and len(target.probes) >= LEAST_PROBES:
            motion = motion.see_flow(*frame.motion_at(target.probes), self.seconds)
        return motion.predict(self.seconds, frame.camera, target.walker)

    def _view(
        self, frame: Frame, lattice: Lattice, targets: list[Target], placed: np.ndarray, depth: int
    ) -> View:
        grid = lattice.window
        window = np.array(
            [
                grid.left,
                grid.top,
                grid.left + grid.columns * grid.dx,
                grid.top + grid.rows * grid.dy,
            ]
        )
        neighbours = [
            Neighbour(placed[i], targets[i].shape, targets[i].colours.table, min(2 * targets[i].belief, 1.0), bool(i < depth))
            for i in np.flatnonzero(boxes.intersection(window, placed))[::-1]
            if self.config.occlusion and i != depth and targets[i].belief > LOST and targets[i].colours.gmm is not None
        ]  # fmt: skip
        return View.take(frame, lattice, self.world.background, self.camera, neighbours)

    def _search(
        self,
        frame: Frame,
        targets: list[Target],
        placed: np.ndarray,
        depth: int,
        last_box: np.ndarray,
    ) -> Sighting:
        target = targets[depth]
        motion, lattice = target.motion, lattice_for(target.motion, target.shape.layout)
        view = self._view(frame, lattice, targets, placed, depth)
        evidence, features = view.describe(target, self.config)
        costs = candidate_costs(target, evidence, features, self.config)
        nats = NATS * min(self.seconds / 0.1, 1.5) ** 0.5
        choice = choose(lattice, costs, motion, nats)
        visibility, support = evidence.at(lattice, target.shape, *choice.index[1:])
        weigh_sighting(target, visibility, support, self.seconds)

        # What is hidden says where the target cannot be, but must not drag it along.
        seen = clarity(visibility, support)
        trust = np.array([seen, seen * visibility, seen * visibility**2, seen * visibility**2])
        most = (trust / (units(motion.pose) * SHARPEST)) ** 2
        variance = 1 / (1 / motion.pose_variance + np.minimum(choice.curvature, most))
        pose = motion.pose + trust * (choice.pose - motion.pose)
        if target.walker and self.config.ground_plane:
            pose, variance = stand(self.world.heights, target.heights, pose, variance, self.seconds)
        target.motion = motion.correct(pose, variance)
        pose = pose.copy()
        pose[0] += SHIFT * (choice.pose[0] - pose[0])
        box = box_of(pose)
        deviation = float(np.sqrt(motion.pose_variance[0]))
        layer = Layer(*shortlist(lattice, choice, box, view.patch.codes), box - last_box, deviation)
        return Sighting(
            target,
            view,
            evidence,
            features,
            layer,
            box,
            variance,
            depth,
            None,
            visibility,
            support,
            target.belief,
        )

    def _at_keyframe(
        self,
        frame: Frame,
        targets: list[Target],
        placed: np.ndarray,
        depth: int,
        keyframe: Keyframe,
        fresh: bool,
    ) -> Sighting:
        target, box = targets[depth], placed[depth].copy()
        drawn = any(
            m is not None for m in (keyframe.mask, keyframe.foreground, keyframe.background)
        )
        learns = keyframe.state == "visible" and (fresh or drawn or target.appearance is None)
        reach = TRAINING_REACH if learns else LEAST_REACH
        lattice = Lattice(box, target.shape.layout, reach, reach)
        view = self._view(frame, lattice, targets, placed, depth)
        pixels = None
        if learns:
            if not target.motion.velocity.any() and _foreground_share(view, target, box) < BAKED_IN:
                self.world.background.forget(frame, target.shape.extent(box))
                view = self._view(frame, lattice, targets, placed, depth)
            for other, place in zip(targets, placed, strict=True):
                if PURGE and boxes.iou(place, box) > 0.1:
                    other.colours = TargetColours(other.colours.anchor, gmm=other.colours.gmm)
                    other.colours.fit()
            pixels = starts.first_mask(view, target, box, keyframe)
            starts.introduce(view, target, box, pixels, self.config)
        evidence, features = view.describe(target, self.config)
        if learns:
            target.appearance = Appearance.learn(Example(lattice, features, reach, reach))
        visibility, support = evidence.at(lattice, target.shape, reach, reach)
        if keyframe.state == "hidden":
            visibility = 0.0
        layer = Layer(
            np.tile(box, (SHORTLIST, 1)),
            np.zeros(SHORTLIST),
            np.zeros((SHORTLIST, COLOURS)),
            np.zeros(4),
            np.inf,
        )
        variance = target.motion.pose_variance
        return Sighting(
            target,
            view,
            evidence,
            features,
            layer,
            box,
            variance,
            depth,
            keyframe,
            visibility,
            support,
            1.0,
            pixels if drawn else None,
        )


def _foreground_share(view: View, target: Target, box: np.ndarray) -> float:
    """Of the visible part of the silhouette, the share that the background does not explain."""
    core = view.exposed(target, box) > 0.5
    return float((core & ~view.patch.unchanged).sum()) / float(core.sum() + 1)

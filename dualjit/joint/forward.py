"""The greedy forward pass, which lays out each frame's candidates and fixes the depth order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from dualjit.config import Config
from dualjit.imaging.flow import STILL, Camera, fit_camera
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import is_gone, is_leaving
from dualjit.joint.keyframes import admit, pin, sight_keyframe
from dualjit.joint.recovery import keep_behind, recover
from dualjit.joint.search import search
from dualjit.joint.sighting import Sighting
from dualjit.joint.stage import Stage
from dualjit.joint.target import Target, World
from dualjit.limits import MAX_ID
from dualjit.records import Keyframe

DEPARTURE_SECONDS = 0.8


class Scout(Protocol):
    """What finds new targets, and has a say on the old."""

    def assign(self, stage: Stage) -> dict[Target, np.ndarray]:
        """This frame's detection for each target that has one."""

    def review(self, stage: Stage, sightings: Sequence[Sighting]) -> list[Keyframe]:
        """Edit the world's targets after the frame has been searched; return those to start."""


@dataclass
class Course:
    """One target's way through a segment."""

    last_box: np.ndarray  # before the segment
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def target(self) -> Target:
        return self.sightings[0].target

    def at(self, frame: Frame) -> Sighting:
        return self.sightings[frame.number - self.sightings[0].view.frame.number]


@dataclass
class ForwardPass:
    world: World
    config: Config
    seconds: float  # between frames
    scout: Scout
    camera: Camera = STILL  # since the segment began
    courses: dict[Target, Course] = field(default_factory=dict)

    def step(self, frame: Frame, keyframes: Sequence[Keyframe]) -> list[Sighting]:
        """Place every target in `frame`, from front to back."""
        world = self.world
        in_sight = (t.motion.box for t in world.targets if t.unseen_seconds < 0.3)
        frame.camera = fit_camera(frame.flow, frame.shape, in_sight)
        self.camera = self.camera.then(frame.camera)
        frame.gain = world.background.gain(frame, self.camera)
        stage = Stage(world, self.config, self.seconds, frame, self.camera)
        ended = {keyframe.id for keyframe in keyframes if keyframe.state == "end"}
        world.targets = [target for target in world.targets if target.id not in ended]
        given = {keyframe.id for keyframe in keyframes}
        world.next_id = max([world.next_id, *(n + 1 for n in given if n < MAX_ID // 2)])
        world.departing = [target for target in world.departing if target.id not in given]
        last_boxes = {target: target.motion.box for target in world.targets}
        for target in world.targets + world.departing:
            self._predict(target, frame)
        if self.config.recovery:
            keep_behind(world, last_boxes)
        stage.arrange({target: target.motion.box for target in world.targets + world.departing})
        pinned = self._pin(stage, [k for k in keyframes if k.id not in ended])

        detections, sightings = self.scout.assign(stage), []
        for target in stage.targets:
            if target in pinned:
                sightings.append(sight_keyframe(stage, target, *pinned[target]))
                continue
            if target in world.departing:
                target.unseen_seconds += self.seconds
                continue
            if self.config.recovery:
                recover(stage, target)
            sighting = search(stage, target, last_boxes[target], detections.get(target))
            stage.place_of(target)[:] = sighting.box
            if self.config.count is not None or not self._ends(target, frame):
                sightings.append(sighting)
        world.departing = [t for t in world.departing if t.unseen_seconds < DEPARTURE_SECONDS]
        born = self._pin(stage, self.scout.review(stage, sightings))
        sightings += [sight_keyframe(stage, target, *start) for target, start in born.items()]

        for sighting in sightings:
            target = sighting.target
            sighting.depth = stage.targets.index(target)
            course = self.courses.setdefault(target, Course(last_boxes.get(target, sighting.box)))
            course.sightings.append(sighting)
        world.underway = True
        return sightings

    def _ends(self, target: Target, frame: Frame) -> bool:
        if is_gone(target, frame):
            target.belief = 0.0
        elif is_leaving(target, frame):
            self.world.departing.append(target)
        else:
            return False
        self.world.targets.remove(target)
        return True

    def _predict(self, target: Target, frame: Frame) -> None:
        motion = target.motion if self.config.motion_model else target.motion.at_rest(target.walker)
        target.motion = motion.predict(self.seconds, frame.camera, target.walker)

    def _pin(
        self, stage: Stage, keyframes: Sequence[Keyframe]
    ) -> dict[Target, tuple[Keyframe, bool]]:
        """Put targets on their keyframes. With each goes whether it starts afresh there."""
        if not keyframes:
            return {}
        known = {target.id: target for target in self.world.targets}
        new = admit(self.world, [keyframe for keyframe in keyframes if keyframe.id not in known])
        by_id = known | {target.id: target for target in new}
        places, pinned = {}, {}
        for keyframe in keyframes:
            target = by_id[keyframe.id]
            places[target], fresh = pin(stage, target, keyframe, new=keyframe.id not in known)
            pinned[target] = keyframe, fresh
        stage.arrange(places)
        return pinned

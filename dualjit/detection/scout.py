"""Births and deaths by detections.

A confident detection that matches no track starts a trial target at once, with a negative id. It
is tracked like any other, and gets a real id, and its earlier frames with it, once enough
detections have confirmed it. One that they do not confirm is never reported.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dualjit import boxes
from dualjit.detection.gallery import Gallery
from dualjit.detection.motion import detect_motion, may_be_ghost
from dualjit.detection.survey import Survey
from dualjit.imaging.flow import STILL
from dualjit.joint.belief import LOST
from dualjit.joint.sighting import Sighting
from dualjit.joint.stage import Stage
from dualjit.joint.target import Target
from dualjit.limits import MAX_TARGETS
from dualjit.records import Detections, Keyframe

CONFIRMATIONS = 5  # the paper's rule, for a detector that sees every frame
TRIAL_MISSES = 2  # in a row, after which a trial target dies
MATCH = 0.25  # the least IoU of a detection with a predicted box
COVERED = 0.6  # a detection that lies this much in a target's box is no new object
RARELY_COVERED = 0.85  # the same, where the next look is far off
DOUBT_SECONDS, GIVE_UP_SECONDS = 0.5, 1.5  # in plain view, but undetected
OF_MEDIAN, OF_TOP = 0.55, 0.25  # a confident score, as a share of the median and 90th percentile
MOTION_SECONDS = 0.1  # between two looks of the motion detector
SCENERY_SECONDS = 6.0  # after which what may be a ghost is taken into the background
SHAKY_SECONDS = 1.0  # of camera motion, after which the user is told
_SCORES = 500


@dataclass
class Records:
    """What the scout remembers between segments."""

    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    last_look: int | None = None
    trials: int = 0
    shaky_seconds: float = 0.0
    gallery: Gallery = field(default_factory=Gallery)
    survey: Survey = field(default_factory=Survey)


@dataclass
class Scout:
    """Serves one segment."""

    records: Records
    detections: dict[int, Detections]  # by frame, for those that a detector saw
    motion: bool
    knows_background: bool  # from an image of the empty scene
    renamed: dict[int, int] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    _found: Detections | None = None
    _before: Sequence[Target] = ()
    _matched: dict[Target, int] = field(default_factory=dict)

    def assign(self, stage: Stage) -> dict[Target, np.ndarray]:
        self._before, self._matched = list(stage.world.targets), {}
        self._found = self.detections.get(stage.frame.number)
        if self._found is None:
            return {}
        self._match(stage.targets, stage.places, self._found)
        return {target: self._found.boxes[i] for target, i in self._matched.items()}

    def review(self, stage: Stage, sightings: Sequence[Sighting]) -> list[Keyframe]:
        world, number, found = stage.world, stage.frame.number, self._found
        present = [s for s in sightings if s.belief >= LOST]
        given = found is not None
        if not given and self.motion:
            found = self._look_for_motion(stage, present)
        starts = []
        if found is not None:
            last, self.records.last_look = self.records.last_look, number
            stride = 1 if last is None else number - last
            confident = self._confident(found.scores)
            for sighting in sightings:
                if (
                    sighting.target.detected
                    and sighting.target in world.targets  # a newcomer may just have taken its id
                    and not sighting.keyframe
                    and (given or not sighting.target.confirmed)
                ):
                    self._judge(stage, sighting, confident, stride)
            starts = self._starts(
                stage,
                found,
                confident,
                present,
                RARELY_COVERED if stride >= CONFIRMATIONS else COVERED,
            )
        elif not self.motion and number - (self.records.last_look or 0) == CONFIRMATIONS:
            # A detector that looks this rarely cannot be waited for.
            for sighting in present:
                if not sighting.target.confirmed and sighting.clarity > 0.5:
                    self._confirm(stage, sighting.target)
        for sighting in sightings:
            sighting.doubted = sighting.target.undetected_seconds > DOUBT_SECONDS
        for target in self._before:
            if target.detected and target.confirmed and target not in world.targets:
                self._remember(stage, target)
        return starts

    def _match(self, targets: Sequence[Target], places: np.ndarray, found: Detections) -> None:
        from scipy.optimize import linear_sum_assignment  # slow to load, and often not needed

        overlaps = boxes.iou(places[:, None], found.boxes)
        worth = np.array([(0.5 + 0.5 * t.belief) * (1 if t.confirmed else 0.7) for t in targets])
        gains = np.where(overlaps > MATCH, overlaps, 0) * worth[:, None]
        pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
        self._matched = {targets[int(t)]: int(d) for t, d in pairs if gains[t, d] > 0}

    def _look_for_motion(self, stage: Stage, present: Sequence[Sighting]) -> Detections | None:
        records, world = self.records, stage.world
        if stage.frame.camera != STILL:
            if records.shaky_seconds <= SHAKY_SECONDS < records.shaky_seconds + stage.seconds:
                self.notices.append(
                    "the camera moves, and the motion detector finds nothing while it does: give "
                    "first boxes (--init), detections (--detections) or --detector hf:MODEL"
                )
            records.shaky_seconds += stage.seconds
            return None
        full = sum(target.confirmed for target in world.targets) == stage.config.count
        wait = stage.frame.number % max(round(MOTION_SECONDS / stage.seconds), 1)
        if wait or (full and len(present) == len(world.targets) == stage.config.count):
            return None
        explained = [s.box for s in present if s.target.confirmed]
        explained += [target.motion.box for target in world.departing]
        found = detect_motion(stage, np.reshape(explained, (-1, 4)), records.survey)
        trials = [s for s in present if not s.target.confirmed]
        self._match(
            [s.target for s in trials], np.array([s.box for s in trials]).reshape(-1, 4), found
        )
        for sighting in trials:
            sighting.detected = sighting.target in self._matched
        return found

    def _confident(self, scores: np.ndarray) -> np.ndarray:
        """Scores have any range, so they are judged against the detector's latest."""
        known = self.records.scores = np.concatenate([self.records.scores, scores])[-_SCORES:]
        if not len(scores):
            return np.zeros(0, bool)
        ranked = np.sort(known)
        zero = min(ranked[0], 0)
        median, top = ranked[len(ranked) // 2] - zero, ranked[len(ranked) * 9 // 10] - zero
        return scores - zero >= max(OF_MEDIAN * median, OF_TOP * top)

    def _judge(self, stage: Stage, sighting: Sighting, confident: np.ndarray, stride: int) -> None:
        target = sighting.target
        if sighting.detected:
            target.undetected_seconds = 0.0
        elif not target.confirmed or sighting.visibility > 0.6:
            target.undetected_seconds += stride * stage.seconds
        misses = target.undetected_seconds / (stride * stage.seconds)
        if target.confirmed:
            if (
                target.undetected_seconds > GIVE_UP_SECONDS
                and misses > 2.5
                and stage.config.count is None
            ):
                stage.world.targets.remove(target)
        elif misses > TRIAL_MISSES - 0.5:
            stage.world.targets.remove(target)
        elif sighting.detected and confident[self._matched[target]]:
            target.confirmations += 1
            # Only a background that was estimated has ghosts, and counted animals may rest.
            proven = self._found is not None or self.knows_background or stage.config.count
            if not proven and may_be_ghost(stage, sighting):
                if target.confirmations * stride * stage.seconds > SCENERY_SECONDS:
                    stage.world.targets.remove(target)
                    stage.world.background.forget(stage.frame, target.shape.extent(sighting.box))
            elif target.confirmations >= math.ceil(CONFIRMATIONS / stride**0.5):
                self._confirm(stage, target)

    def _confirm(self, stage: Stage, target: Target) -> None:
        world, count = stage.world, stage.config.count
        now = stage.frame.number * stage.seconds
        known = self.records.gallery.recognise(target, world.targets, now, stage.config.reidentify)
        confirmed = [other for other in world.targets if other.confirmed]
        if known is None and count is not None and len(confirmed) >= count:
            weakest = min(confirmed, key=lambda other: other.belief)
            if weakest.belief >= LOST:
                return
            known = weakest.id
        if known is None:
            known, world.next_id = world.next_id, world.next_id + 1
        world.targets = [other for other in world.targets if other.id != known]
        self.renamed[target.id], target.id = known, known
        if target.walker:
            world.heights.add(target.motion.box, 1.0)

    def _starts(
        self,
        stage: Stage,
        found: Detections,
        confident: np.ndarray,
        present: Sequence[Sighting],
        covered: float,
    ) -> list[Keyframe]:
        taken = [s.box for s in present if s.clarity > 0.5]
        used = {self._matched[s.target] for s in present if s.detected}
        taken += [target.motion.box for target in stage.world.departing]
        starts: list[Keyframe] = []
        for i in np.argsort(-found.scores, kind="stable").tolist():
            box, others = found.boxes[i], np.array(taken).reshape(-1, 4)
            shared = boxes.intersection(box, others) / np.minimum(
                boxes.area(box), 2 * boxes.area(others)
            )
            room = len(stage.world.targets) + len(starts) < MAX_TARGETS
            if confident[i] and i not in used and room and not (shared > covered).any():
                self.records.trials += 1
                label = found.labels[i] if found.labels else None
                starts.append(Keyframe(-self.records.trials, tuple(box.tolist()), label=label))
                taken.append(box)
        return starts

    def _remember(self, stage: Stage, target: Target) -> None:
        box = target.motion.box
        near = boxes.around(boxes.centre(box), 1.5 * boxes.size(box))
        left = (
            bool((boxes.clip(near, stage.frame.shape) != near)[::2].any())
            or boxes.area(boxes.clip(box, stage.frame.shape)) < boxes.area(box) / 2
        )
        if not left or stage.config.reidentify:
            self.records.gallery.add(target, stage.frame.number * stage.seconds, left=bool(left))

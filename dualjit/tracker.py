"""The online loop: images go in one by one, and results come out a segment at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from dualjit import boxes as geometry
from dualjit.arguments import (
    GivenBoxes,
    GivenDetections,
    checked_detections,
    checked_image,
    checked_keyframes,
    checked_roi,
)
from dualjit.config import Config
from dualjit.detection.motion import survey_ahead
from dualjit.detection.scout import Records, Scout
from dualjit.errors import InputError
from dualjit.imaging.flow import STILL
from dualjit.imaging.frame import Frame, camera_is_fixed, frame_of, halvings_for, working_image
from dualjit.imaging.preparing import prepare_frames
from dualjit.joint.results import Ledger
from dualjit.joint.segment import solve_segment
from dualjit.joint.target import World
from dualjit.limits import MAX_TARGETS
from dualjit.records import Detections, FrameResult, Keyframe, SegmentReport
from dualjit.segmentation.background import Background
from dualjit.snapshots import flatten, revive
from dualjit.workers import Workers, core_count

PREVIEW_FRAMES = range(0, 300, 13)
LONG_PREVIEW_FRAMES = range(0, 1200, 25)  # for animals that are counted, as they rest for long


class _Arrival(NamedTuple):
    image: np.ndarray
    keyframes: list[Keyframe]
    detections: Detections | None


@dataclass
class _State:
    """All that one segment hands to the next."""

    frame: int
    shape: tuple[int, int] | None = None
    halvings: int = 8  # of the frames; it only ever falls
    detailed_flow: bool = True  # at four times the cost, while the camera's motion is read from it
    last_grey: np.ndarray | None = None
    world: World = field(default_factory=World)
    records: Records = field(default_factory=Records)
    ledger: Ledger = field(default_factory=Ledger)


class Tracker:
    """Follows targets through the images that you hand to `update`.

    Args:
        config: The settings; by default `Config()`.
        fps: The video's frame rate, which turns the settings' seconds into frames.
        threads: How many to work on; by default one per core. Results do not depend on it.
        detector: "motion", or a function from an RGB image to detections, which is called every
            `config.detector_seconds`. Without one, targets come from `update`'s arguments alone.
        roi: A boolean (H, W) image. Everything outside it is ignored.
        background: An RGB image of the empty scene.
        first_frame: The number of the first image.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        fps: float = 25,
        threads: int | None = None,
        detector: Callable[[np.ndarray], GivenDetections] | Literal["motion"] | None = None,
        roi: np.ndarray | None = None,
        background: np.ndarray | None = None,
        first_frame: int = 0,
    ) -> None:
        if not (math.isfinite(fps) and fps > 0):
            raise InputError(f"fps must be a positive number, not {fps!r}")
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads!r}")
        if not (detector is None or detector == "motion" or callable(detector)):
            raise InputError(f'detector must be "motion", a function or None, not {detector!r}')
        self.config, self.fps = config or Config(), float(fps)
        if detector == "motion" and not self.config.pixel_background:
            raise InputError(
                "the motion detector needs pixel_background, which the paper preset turns off: "
                "turn it on, or give first boxes or detections"
            )
        self._detector, self._first_frame = detector, first_frame
        self._roi = None if roi is None else checked_roi(roi)
        self._state = _State(first_frame, None if self._roi is None else self._roi.shape[:2])
        self._waiting: list[_Arrival] = []
        self._reports: list[SegmentReport] = []
        self._notices: list[str] = []
        self.workers = Workers(threads or core_count())
        self._knows_background = False
        if background is not None:
            self.preview([background])
            self._knows_background = True

    @property
    def frame(self) -> int:
        """The number of the next image."""
        return self._state.frame + len(self._waiting)

    @property
    def at_boundary(self) -> bool:
        """Whether no image is waiting for its segment to fill."""
        return not self._waiting

    @property
    def preview_frames(self) -> range:
        """The images that `preview` would like, counted from the first."""
        if self._knows_background or not self.config.pixel_background:
            return range(0)
        return PREVIEW_FRAMES if self.config.count is None else LONG_PREVIEW_FRAMES

    def preview(self, images: Iterable[np.ndarray]) -> None:
        """Estimate the background from images that lie ahead. Optional; before any `update`."""
        if self.frame != self._first_frame:
            raise InputError("preview must come before the first update")
        state, views = self._state, []
        for image in images:
            image = checked_image(image, state.shape, "an image of the background", copy=False)
            state.shape = image.shape[:2]
            views.append(working_image(image, halvings_for(state.shape)))
        if state.shape and views and self.preview_frames and camera_is_fixed(views):
            state.world.background = Background.from_views(views, self.workers)
            if self._detector == "motion":
                frames = (frame_of(0, view, state.shape, self._roi) for view in views[::2])
                survey_ahead(state.records.survey, state.world.background, frames)

    def update(
        self,
        image: np.ndarray,
        boxes: GivenBoxes = None,
        detections: GivenDetections = None,
        *,
        copy: bool = True,
    ) -> list[FrameResult]:
        """Take the next RGB uint8 image, and return the results that are ready: usually none.

        `boxes` start or correct targets: `{id: (left, top, right, bottom)}`, or `Keyframe`s.
        `detections` are `Detections`, or rows of a box and perhaps a score. An empty list says
        that a detector saw nothing here, and None that none looked. `copy=False` saves time if
        you will never change `image`.
        """
        image = checked_image(image, self._state.shape, f"frame {self.frame}", copy=copy)
        shape = image.shape[:2]
        keyframes = checked_keyframes(boxes, shape, self.frame)
        if keyframes and self._targets_after(keyframes) > MAX_TARGETS:
            raise InputError(
                f"frame {self.frame}: at most {MAX_TARGETS} targets can be followed at once: "
                "end some first"
            )
        if detections is None and callable(self._detector):
            stride = max(round(self.config.detector_seconds * self.fps), 1)
            if (self.frame - self._first_frame) % stride == 0:
                detections = self._detector(image.copy())
        found = checked_detections(detections, shape, self.frame, self._roi)
        self._waiting.append(_Arrival(image, keyframes, found))
        self._state.shape = shape
        if len(self._waiting) < self.config.segment_frames:
            return []
        self._solve()
        return self._release(final=False)

    def flush(self) -> list[FrameResult]:
        """Return the results of all images that have none yet."""
        if self._waiting:
            self._solve()
        return self._release(final=True)

    def take_reports(self) -> list[SegmentReport]:
        """How the solver fared on each segment since the last call."""
        reports, self._reports = self._reports, []
        return reports

    def take_notices(self) -> list[str]:
        """What the user should be told, since the last call."""
        notices, self._notices = self._notices, []
        return notices

    def snapshot(self) -> dict[str, Any]:
        """The whole state, as dicts and lists of JSON values and arrays."""
        if not self.at_boundary:
            raise InputError("a snapshot can only be taken between segments: see at_boundary")
        return flatten(self._state)

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from the snapshot of a tracker that was built with the same arguments."""
        self._state, self._waiting = revive(_State, snapshot), []

    def close(self) -> None:
        """Free the threads."""
        self.workers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _targets_after(self, keyframes: list[Keyframe]) -> int:
        alive = {target.id: True for target in self._state.world.targets if target.confirmed}
        for given in (*(arrival.keyframes for arrival in self._waiting), keyframes):
            alive |= {keyframe.id: keyframe.state != "end" for keyframe in given}
        return sum(alive.values())

    def _solve(self) -> None:
        state, arrivals, self._waiting = self._state, self._waiting, []
        found = enumerate([arrival.detections for arrival in arrivals], state.frame)
        detections = {number: given for number, given in found if given is not None}
        scout = Scout(state.records, detections, self._detector == "motion", self._knows_background)
        keyframes = [arrival.keyframes for arrival in arrivals]
        arriving = self._prepare(arrivals)
        del arrivals  # so that each full-size image goes as soon as it has been prepared
        frames, sightings, report = solve_segment(
            state.world,
            arriving,
            keyframes,
            1 / self.fps,
            self.config,
            scout,
            self.workers,
        )
        for trial, confirmed in scout.renamed.items():
            state.ledger.rename(trial, confirmed)
        for frame, present in zip(frames, sightings, strict=True):
            state.ledger.enter(frame, present)
        state.frame, state.last_grey = state.frame + len(frames), frames[-1].pyramid[-1]
        state.detailed_flow = any(frame.camera != STILL for frame in frames)
        self._reports.append(report)
        self._notices += scout.notices

    def _release(self, *, final: bool) -> list[FrameResult]:
        shape = self._state.shape
        return (
            self._state.ledger.release(shape, self.fps, self.config, final=final) if shape else []
        )

    def _prepare(self, arrivals: list[_Arrival]) -> Iterator[Frame]:
        state, shape = self._state, arrivals[0].image.shape[:2]
        given = [keyframe.box for a in arrivals for keyframe in a.keyframes if keyframe.box]
        given += [box for a in arrivals if a.detections is not None for box in a.detections.boxes]
        smallest = geometry.area(np.array(given).reshape(-1, 4)).min(initial=np.inf) ** 0.5
        state.halvings = min(state.halvings, halvings_for(shape, smallest))
        images = enumerate((arrival.image for arrival in arrivals), state.frame)
        return prepare_frames(
            images,
            state.halvings,
            self._roi,
            state.last_grey,
            self.workers,
            detailed_flow=state.detailed_flow,
        )

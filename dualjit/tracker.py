"""The online loop: images go in one by one, and results come out a segment at a time."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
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
)
from dualjit.config import Config
from dualjit.errors import InputError
from dualjit.imaging.flow import STILL, measure_motion
from dualjit.imaging.frame import Frame, halvings_for, prepare_frame, working_lab
from dualjit.joint.results import Ledger
from dualjit.joint.segment import solve_segment
from dualjit.joint.target import World
from dualjit.records import Detections, FrameResult, Keyframe, SegmentReport
from dualjit.segmentation.background import Background
from dualjit.snapshots import flatten, revive

PREVIEW_FRAMES = range(0, 300, 13)


class _Arrival(NamedTuple):
    image: np.ndarray
    keyframes: list[Keyframe]
    detections: Detections | None


@dataclass
class _State:
    """All that one segment hands to the next."""

    frame: int
    shape: tuple[int, int] | None = None
    halvings: int | None = None
    world: World | None = None
    ledger: Ledger = field(default_factory=Ledger)
    last_grey: np.ndarray | None = None


class Tracker:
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
        self.config, self.fps = config or Config(), float(fps)
        threads = (os.cpu_count() or 1) if threads is None else threads
        self._pool = ThreadPoolExecutor(threads, "dualjit") if threads > 1 else None
        self._state = _State(first_frame)
        self._waiting: list[_Arrival] = []
        self._reports: list[SegmentReport] = []
        self._notices: list[str] = []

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
        return PREVIEW_FRAMES

    def preview(self, images: Iterable[np.ndarray]) -> None:
        state, views = self._state, []
        for image in images:
            image = checked_image(image, state.shape, "a preview image")
            state.shape = image.shape[:2]
            views.append(working_lab(image, halvings_for(state.shape)))
        if views and self.config.pixel_background:
            state.world = World(Background.from_views(views))

    def update(
        self, image: np.ndarray, boxes: GivenBoxes = None, detections: GivenDetections = None
    ) -> list[FrameResult]:
        image = checked_image(image, self._state.shape, f"frame {self.frame}")
        shape = image.shape[:2]
        keyframes = checked_keyframes(boxes, shape, self.frame)
        self._waiting.append(
            _Arrival(image, keyframes, checked_detections(detections, shape, self.frame))
        )
        self._state.shape = shape
        if len(self._waiting) < self.config.segment_frames:
            return []
        self._solve()
        return self._state.ledger.release(shape, self.fps, self.config, final=False)

    def flush(self) -> list[FrameResult]:
        if self._waiting:
            self._solve()
        shape = self._state.shape
        return self._state.ledger.release(shape, self.fps, self.config, final=True) if shape else []

    def take_reports(self) -> list[SegmentReport]:
        reports, self._reports = self._reports, []
        return reports

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    def snapshot(self) -> dict[str, Any]:
        if not self.at_boundary:
            raise InputError("a snapshot can only be taken between segments: see at_boundary")
        return flatten(self._state)

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._state, self._waiting = revive(_State, snapshot), []

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _spread(self, function: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        return list((self._pool.map if self._pool else map)(function, *arguments))

    def _solve(self) -> None:
        state, arrivals, self._waiting = self._state, self._waiting, []
        frames = self._prepare(arrivals)
        if state.world is None:
            state.world = World(Background.unknown(frames[0].lab.shape))
        state.world.background.follow(frames[0], STILL)
        keyframes = [arrival.keyframes for arrival in arrivals]
        sightings, report = solve_segment(
            state.world, frames, keyframes, 1 / self.fps, self.config, self._spread
        )
        self._reports.append(report)
        state.frame += len(frames)
        for frame, found in zip(frames, sightings, strict=True):
            state.ledger.enter(frame, found)

    def _prepare(self, arrivals: list[_Arrival]) -> list[Frame]:
        state, shape = self._state, arrivals[0].image.shape[:2]
        given = np.array([k.box for a in arrivals for k in a.keyframes if k.box]).reshape(-1, 4)
        needed = halvings_for(shape, np.sqrt(geometry.area(given).min(initial=np.inf)))
        halvings = state.halvings = (
            needed if state.halvings is None else min(state.halvings, needed)
        )
        numbers = range(state.frame, state.frame + len(arrivals))
        frames = self._spread(lambda n, a: prepare_frame(n, a.image, halvings), numbers, arrivals)
        greys = [frame.pyramid[-1] for frame in frames]
        before = [greys[0] if state.last_grey is None else state.last_grey, *greys[:-1]]
        motions = self._spread(lambda a, b: measure_motion(a, b, shape), before, greys)
        for frame, (flow, camera) in zip(frames, motions, strict=True):
            frame.flow, frame.camera = flow, camera
        state.last_grey = greys[-1]
        return frames

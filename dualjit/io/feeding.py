"""Feeding a job's frames to a Tracker."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from dualjit.errors import InputError
from dualjit.io.background_work import ahead
from dualjit.io.frames import Frame, Source
from dualjit.io.inputs import Inputs
from dualjit.io.job import Job
from dualjit.records import FrameResult, Keyframe
from dualjit.tracker import Tracker
from dualjit.workers import core_count

_BUFFER_BYTES = 96 * 2**20
_SEGMENTS_AHEAD = 3


class Step(NamedTuple):
    """The results that one frame set free; or, with no frame, the last ones."""

    frame: Frame | None
    results: list[FrameResult]


def new_tracker(inputs: Inputs) -> Tracker:
    return Tracker(
        inputs.job.config,
        fps=inputs.source.fps,
        threads=inputs.job.threads,
        detector=inputs.detector,
        roi=inputs.roi,
        background=inputs.background,
        first_frame=inputs.job.start,
    )


def is_threaded(job: Job) -> bool:
    return (job.threads or core_count()) > 1


def frames_that_fit(source: Source) -> int:
    """How many frames may be held in a buffer."""
    return max(2, _BUFFER_BYTES // (3 * source.shape[0] * source.shape[1]))


def preview_indices(tracker: Tracker, frames: range) -> list[int]:
    """Which of `frames`, in the order of tracking, the tracker would like to see first."""
    return [frames[offset] for offset in tracker.preview_frames if offset < len(frames)]


def show_preview(tracker: Tracker, source: Source, indices: Sequence[int]) -> int:
    """Show the tracker those frames that can be read, and say how many they were."""
    images: dict[int, np.ndarray] = {}
    # The run reports a bad frame when it gets there.
    with suppress(InputError), closing(_decoded(tracker, source, sorted(indices))) as frames:
        for frame in frames:
            images[frame.number] = frame.image
    if images:
        tracker.preview([images[index] for index in indices if index in images])
    return len(images)


def _decoded(
    tracker: Tracker, source: Source, indices: Iterable[int]
) -> Generator[Frame, None, None]:
    calls = (partial(source.frame, index) for index in indices)
    return tracker.workers.ahead(calls, depth_ahead(tracker, source), one_by_one=source.sequential)


def depth_ahead(tracker: Tracker, source: Source) -> int:
    """A segment is solved in one go, and the next ones should be decoded meanwhile."""
    segment, fit = tracker.config.segment_frames, frames_that_fit(source)
    return min(_SEGMENTS_AHEAD * segment, max(segment, fit // 2), fit)


def _coming(tracker: Tracker, inputs: Inputs) -> Generator[Frame, None, None]:
    source = inputs.source
    if not inputs.live:
        return _decoded(tracker, source, range(source.length or 0)[tracker.frame : inputs.stop])
    frames = source.frames(tracker.frame, inputs.stop)
    return ahead(frames, depth_ahead(tracker, source), inputs.hooks.should_stop)


def steps(
    tracker: Tracker, inputs: Inputs, keyframes_at: Callable[[int], list[Keyframe]] | None = None
) -> Generator[Step, None, None]:
    """Track from the tracker's next frame to the job's last, by default with its keyframes.

    At a frame that cannot be read, the results before it still come, and then the error.
    """
    damage = None
    with closing(_coming(tracker, inputs)) as frames:
        while True:
            try:
                frame = next(frames, None)
            except InputError as error:
                frame, damage = None, error
            if frame is None:
                break
            results = tracker.update(
                frame.image,
                (keyframes_at or inputs.keyframes.get)(frame.number),
                None if inputs.detections is None else inputs.detections.at(frame.number),
                copy=False,
            )
            yield _step(tracker, inputs, frame, results)
    yield _step(tracker, inputs, None, tracker.flush())
    if damage:
        raise damage


def _step(
    tracker: Tracker, inputs: Inputs, frame: Frame | None, results: list[FrameResult]
) -> Step:
    for notice in tracker.take_notices():
        inputs.hooks.warn(notice)
    return Step(frame, results)

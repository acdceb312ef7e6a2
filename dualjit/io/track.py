"""`dualjit.track`: results one frame at a time, with no result folder."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ParamSpec

from dualjit.io.backward import BackwardTracks
from dualjit.io.feeding import new_tracker, preview_indices, show_preview, steps
from dualjit.io.inputs import Inputs
from dualjit.io.job import Hooks, Job
from dualjit.io.sources import Location, open_source
from dualjit.records import FrameResult

_Options = ParamSpec("_Options")
_Results = Generator[FrameResult, None, None]


def _with_arguments_of(
    _: Callable[_Options, Job],
) -> Callable[[Callable[..., _Results]], Callable[_Options, _Results]]:
    """For type checkers and editors."""
    return lambda function: function


@_with_arguments_of(Job)
def track(source: Location, **options: Any) -> _Results:
    """Track a sequence folder, images, a video, a camera or a stream, lazily and in flat memory.

    `options` are the fields of `Job`, such as `init`, `detections`, `detector`, `config`, `start`
    and `stop`. Bad input raises `InputError` here, and a bad frame when its turn comes. Notices
    go to the logger "dualjit".
    """
    job = Job(source, **options)
    with ExitStack() as stack:
        opened = stack.enter_context(open_source(source, job.fps, threads=job.threads))
        inputs = Inputs(job, opened, Hooks())
        return _results(inputs, stack.pop_all())


def _results(inputs: Inputs, stack: ExitStack) -> _Results:
    with stack, new_tracker(inputs) as tracker:
        earlier = None
        if inputs.job.backward:
            path = Path(stack.enter_context(TemporaryDirectory()), "backward.zip")
            earlier = stack.enter_context(closing(BackwardTracks(inputs, path)))
        show_preview(tracker, inputs.source, preview_indices(tracker, inputs.known_frames))
        keyframes_at = earlier.keyframes_at if earlier else None
        with closing(steps(tracker, inputs, keyframes_at)) as stream:
            for step in stream:
                tracker.take_reports()  # or they would pile up
                yield from map(earlier.add_to, step.results) if earlier else step.results

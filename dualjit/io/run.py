"""A run: track a job into a result folder, in a way that survives being cut short."""

import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from dualjit.errors import DualjitError, InputError
from dualjit.io.background_work import Behind
from dualjit.io.backward import BackwardTracks, StoppedError
from dualjit.io.checkpoints import Checkpoints
from dualjit.io.compiling import announced_compiling
from dualjit.io.feeding import is_threaded, new_tracker, preview_indices, show_preview, steps
from dualjit.io.folder import Existing, earlier_run, locked
from dualjit.io.frames import Frame
from dualjit.io.inputs import Inputs, digest
from dualjit.io.job import Hooks, Job, Progress
from dualjit.io.keyframes import KeyframeHistory
from dualjit.io.results import OVERLAY, RUN, ResultWriter, RunInfo, appended_files, result_files
from dualjit.io.sources import is_live, open_source
from dualjit.records import FrameResult
from dualjit.tracker import Tracker


class Outcome(NamedTuple):
    folder: Path
    finished: bool  # False if it was stopped, and can be resumed
    frames: int = 0  # tracked by this call: 0 if the result was already there
    targets: int = 0  # in the whole result, if any frame was tracked
    seconds: float = 0.0


def run(
    job: Job,
    folder: Path | str,
    *,
    existing: Existing = "refuse",
    video: bool = False,
    hooks: Hooks = Hooks(),  # noqa: B008 (immutable)
    checkpoint_frames: int = 50,
    checkpoint_bytes: int = 64 * 2**20,
) -> Outcome:
    """Track `job` into `folder`, and with `video` draw the result over the frames.

    A checkpoint is saved at the end of a segment once `checkpoint_frames` have passed, and when
    `hooks.should_stop` ends the run. Together they take about `checkpoint_bytes` at most.
    """
    folder = Path(folder)
    if existing not in get_args(Existing):
        raise InputError(f"existing is {existing!r}: choose from {', '.join(get_args(Existing))}")
    if is_live(job.source) and (video or existing == "resume"):
        raise InputError("--resume and --video need a file: a live source cannot be read again")
    with (
        open_source(job.source, job.fps, threads=job.threads) as source,
        announced_compiling(hooks.tell, spare_core=is_threaded(job)),
    ):
        inputs = Inputs(job, source, hooks)
        with new_tracker(inputs) as tracker, locked(folder):
            try:
                checkpoints = Checkpoints(folder, checkpoint_bytes)
                outcome = _Run(inputs, tracker, folder, checkpoints, checkpoint_frames).go(existing)
                # An overlay that was drawn while this call was tracking shows only a part.
                drawn = (folder / OVERLAY).exists() and not outcome.frames
                if video and outcome.finished and not drawn:
                    from dualjit.io.render import render  # which loads FFmpeg

                    hooks.tell(f"Drawing {folder / OVERLAY}")
                    render(folder, threads=job.threads)
            except OSError as error:
                raise DualjitError(
                    f"cannot write to {folder}: {error.strerror or error}. "
                    "When that is mended, continue with --resume"
                ) from None
    return outcome


class _Run:
    def __init__(
        self, inputs: Inputs, tracker: Tracker, folder: Path, checkpoints: Checkpoints, every: int
    ) -> None:
        self._inputs, self._tracker, self._folder = inputs, tracker, folder
        self._checkpoints, self._every = checkpoints, every
        self._masks = inputs.job.config.mode != "track"
        self._history = KeyframeHistory(inputs.keyframes, inputs.source.shape)
        self._info = self._describe()
        self._preview = preview_indices(tracker, inputs.known_frames)
        self._previewed = len(self._preview)
        self._earlier: BackwardTracks | None = None
        self._ids: set[int] = set()
        self._written = 0

    def go(self, existing: Existing) -> Outcome:
        began, folder, info = time.perf_counter(), self._folder, self._info
        stored = earlier_run(folder, info, existing)
        if stored and stored.finished and _same_inputs(stored, info) and self._has_files():
            return Outcome(folder, finished=True)
        with ExitStack() as stack:
            if stored is None:
                self._clear()
            if self._inputs.job.backward:
                self._checkpoints.folder.mkdir(exist_ok=True)
                try:
                    self._earlier = BackwardTracks(self._inputs, self._checkpoints.backward_path)
                except StoppedError:
                    return Outcome(folder, finished=False)
                stack.callback(self._earlier.close)
            writer = stack.enter_context(self._rewind())
            try:
                finished = self._track(writer)
                writer.sizes()  # on disk before the record says so
                info.finished = finished
            finally:
                seconds = time.perf_counter() - began
                earlier_seconds = stored.timings.get("seconds", 0) if stored else 0
                info.timings = {
                    "seconds": earlier_seconds + seconds,
                    "fps": self._written / seconds,
                }
                info.save(folder)
        if finished and not self._ids:
            self._inputs.hooks.warn(f"No targets: {self._inputs.why_no_targets()}")
        return Outcome(folder, finished, self._written, len(self._ids), seconds)

    def _describe(self) -> RunInfo:
        job, source = self._inputs.job, self._inputs.source
        return RunInfo(
            source=source.location,
            fps=source.fps,
            shape=source.shape,
            start=job.start,
            stop=job.stop,
            settings=job.config.model_dump(mode="json"),
            inputs={
                "files": {name: str(path) for name, path in job.files.items()},
                "frames in source": source.length,
                "keyframes": self._history.whole,
                **self._inputs.identity(),
            },
        )

    def _has_files(self) -> bool:
        return all((self._folder / name).exists() for name in appended_files(self._masks))

    def _clear(self) -> None:
        """Remove an old result. At no moment does a finished record stand beside wrong files."""
        self._checkpoints.clear()
        self._info.save(self._folder)
        for path in result_files(self._folder):
            if path.name != RUN:
                path.unlink()

    def _rewind(self) -> ResultWriter:
        """Put the tracker and the folder back to the last checkpoint that still holds."""
        inputs, tracker, sizes = self._inputs, self._tracker, None
        if saved := self._last_valid_checkpoint():
            tracker.restore(saved["tracker"])
            self._ids, sizes = set(saved["ids"].tolist()), saved["sizes"]
            self._info.iterations = saved["iterations"].tolist()
            inputs.hooks.tell(f"Resuming at frame {tracker.frame + 1}")
        else:
            self._previewed = show_preview(tracker, inputs.source, self._preview)
        # In this order, no checkpoint ever outlives the rows that it counts on.
        (self._folder / OVERLAY).unlink(missing_ok=True)
        self._info.save(self._folder)
        self._checkpoints.discard_after(tracker.frame)
        return ResultWriter(self._folder, masks=self._masks, sizes=sizes)

    def _last_valid_checkpoint(self) -> dict[str, Any] | None:
        lengths = {path.name: path.stat().st_size for path in result_files(self._folder)}
        for frame in reversed(self._checkpoints.frames()):
            if frame - 1 not in self._inputs.known_frames:
                continue
            saved = self._checkpoints.load(frame, self._past(frame))
            if saved and all(lengths.get(name, -1) >= n for name, n in saved["sizes"].items()):
                if saved["image"] != digest(self._inputs.source.read(frame - 1)):
                    raise InputError(
                        f"cannot continue {self._folder}: frame {frame} of the source has "
                        "changed. Start again with --overwrite"
                    )
                return saved
        return None

    def _past(self, frame: int) -> str:
        """What the results before `frame` depend on, of the things that may change."""
        backward = self._earlier.checksum_before(frame) if self._earlier else 0
        return f"{self._history.before(frame)} {backward} {self._previewed}"

    def _track(self, writer: ResultWriter) -> bool:
        """Track to the end, or until told to stop. Says whether the end was reached."""
        inputs, tracker = self._inputs, self._tracker
        times: dict[int, float] = {}  # a live source does not remember them
        last_saved = tracker.frame
        stream = steps(tracker, inputs, self._earlier.keyframes_at if self._earlier else None)
        with Behind(is_threaded(inputs.job)) as behind, closing(stream):
            for frame, results in stream:
                if frame and inputs.live:
                    times[frame.number] = frame.time
                if results:
                    when = times.pop if inputs.live else inputs.source.timestamp
                    behind.submit(self._write, writer, results, [when(r.frame) for r in results])
                self._info.iterations += [int(r.iterations) for r in tracker.take_reports()]
                if frame is None or inputs.live or not tracker.at_boundary:
                    continue
                stopping = tracker.frame != inputs.stop and inputs.hooks.should_stop()
                if stopping or tracker.frame - last_saved >= self._every:
                    last_saved = tracker.frame
                    iterations = np.array(self._info.iterations, np.int16)
                    behind.submit(self._save, writer, frame, tracker.snapshot(), iterations)
                if stopping:
                    return False
        return True

    def _write(self, writer: ResultWriter, results: list[FrameResult], times: list[float]) -> None:
        if self._earlier:
            results = [self._earlier.add_to(result) for result in results]
        writer.write(results, times)
        self._ids.update(target for result in results for target in result.ids.tolist())
        self._written += len(results)
        done = results[-1].frame + 1 - self._inputs.job.start
        self._inputs.hooks.progress(Progress(done, self._inputs.total))

    def _save(
        self, writer: ResultWriter, last: Frame, snapshot: dict[str, Any], iterations: np.ndarray
    ) -> None:
        tree = {
            "image": digest(last.image),
            "sizes": writer.sizes(),
            "ids": np.array(sorted(self._ids), np.int64),
            "iterations": iterations,
            "tracker": snapshot,
        }
        self._checkpoints.save(last.number + 1, self._past(last.number + 1), tree)


def _same_inputs(first: RunInfo, second: RunInfo) -> bool:
    return {**first.inputs, "files": None} == {**second.inputs, "files": None}

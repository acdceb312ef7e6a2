"""One open project: its edits, their history, and the run that follows them."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from dualjit.errors import DualjitError, InputError
from dualjit.io.job import Hooks, Progress
from dualjit.io.keyframes import entries_of
from dualjit.io.run import run
from dualjit.viewer.edits import Edit, Editor
from dualjit.viewer.plan import Plan
from dualjit.viewer.project import Project
from dualjit.viewer.tracks import Tracks

UNDO_STEPS = 200
# Closer than the command line's, as a correction waits for the frames since the last one.
CHECKPOINT_FRAMES = 20
CHECKPOINT_BYTES = 256 * 2**20


@dataclass
class Attempt:
    """One request to track, and how it is going."""

    plan: Plan
    stop: threading.Event = field(default_factory=threading.Event)
    over: bool = False
    was_read: bool = False  # its files, so that only what it adds need be read
    progress: Progress | None = None
    remark: str = ""
    warnings: list[str] = field(default_factory=list)
    error: str = ""


class Session:
    """Hold `lock` to read it. `revision` changes whenever anything does."""

    def __init__(self, project: Project) -> None:
        self.project, self.tracks = project, Tracks(project.folder)
        self.lock = threading.RLock()
        self.revision = time.time_ns() // 10**6  # so that a page notices a restarted server
        self.plan = project.saved_plan()
        self.done = project.is_done(self.plan)
        self.attempt: Attempt | None = None
        self.undoable, self.redoable = deque[Plan](maxlen=UNDO_STEPS), list[Plan]()
        self._worker = ThreadPoolExecutor(1)  # runs and exports take turns at the files
        if project.info():
            self.tracks.reload()
            unexplained = not (project.was_edited or project.was_tracked(self.plan))
            if unexplained and self.tracks.lives.keys() - self.plan.by_id.keys():
                self.plan = self._with_found_targets(self.plan)  # what started them is gone
        self.fresh_until = self.tracks.written.stop  # later frames do not show the plan yet

    @property
    def busy(self) -> bool:
        return self.attempt is not None and not self.attempt.over

    def edit(self, edit: Edit) -> tuple[int, str]:
        """Apply and save `edit`. Gives the id to select, and anything that the user should know."""
        with self.lock:
            if edit.frame not in self.project.frames:
                raise InputError(f"There is no frame {edit.frame + 1} to edit.")
            plan, notice = self.plan, ""
            if plan.detect and self._detector_would_undo(edit):
                if self.busy:
                    raise InputError("This changes targets that the detector found. Let it finish.")
                plan = self._with_found_targets(plan)
                notice = "The found targets are now keyframes, and the detector is off."
            editor = Editor(edit, plan, self.tracks, self.project.source.shape)
            self._commit(editor.apply(), edit.frame)
            return editor.target, notice

    def set_options(self, detect: bool, backward: bool) -> None:
        with self.lock:
            self._commit(replace(self.plan, detect=detect, backward=backward))

    def load_first_boxes(self) -> None:
        with self.lock:
            self._commit(replace(self.plan, keyframes=self.project.read(self.project.first_boxes)))

    def undo(self) -> None:
        with self.lock:
            if self.undoable:
                self.redoable.append(self._switch_to(self.undoable[-1]))
                self.undoable.pop()

    def redo(self) -> None:
        with self.lock:
            if self.redoable:
                self.undoable.append(self._switch_to(self.redoable[-1]))
                self.redoable.pop()

    def track(self) -> None:
        with self.lock:
            if not (self.plan.keyframes or self.plan.detect):
                raise InputError("There is nothing to track yet. Draw a box around an object.")
            self.project.save(self.plan)
            self._start()

    def stop(self) -> None:
        with self._changing():
            if self.attempt:
                self.attempt.stop.set()

    @contextmanager
    def files_at_rest(self) -> Iterator[None]:
        """Keep runs from the result's files. One that an edit asks for starts afterwards."""
        released = threading.Event()
        with self.lock:
            if self.busy or not self.tracks.written:
                raise InputError("Track first, and let it finish or stop it.")
            self._worker.submit(released.wait)
        try:
            yield
        finally:
            released.set()

    def close(self) -> None:
        self.stop()
        self._worker.shutdown()

    def _found(self) -> list[int]:
        """The ids that no keyframe started."""
        return [
            target
            for target, life in self.tracks.lives.items()
            if life.frames[0] < min(self.plan.of(target), default=self.project.frames.stop)
        ]

    def _detector_would_undo(self, edit: Edit) -> bool:
        """It would find a deleted target again, and hand out anew the ids that later edits name."""
        later = {key.id for frame, key in entries_of(self.plan.keyframes) if frame > edit.frame}
        named = later | ({edit.id} if edit.action == "delete" else set())
        return not named.isdisjoint(self._found())

    def _with_found_targets(self, plan: Plan) -> Plan:
        stop = self.tracks.written.stop
        found = [
            entry
            for target in self._found()
            for entry in self.tracks.entries_and_exits(target, stop)
        ]
        return replace(plan.changed([*found, *entries_of(plan.keyframes)]), detect=False)

    def _commit(self, plan: Plan, frame: int = 0) -> None:
        self.undoable.append(self._switch_to(plan, frame))
        self.redoable.clear()

    def _switch_to(self, plan: Plan, frame: int = 0) -> Plan:
        """Save `plan`, which differs from `frame` on, and follow it. Gives the plan before."""
        with self._changing():
            self.project.save(plan)
            before, self.plan, self.done = self.plan, plan, False
            self.fresh_until = min(self.fresh_until, frame)
            if self.busy or self.tracks.written:
                self._start()
            return before

    def _start(self) -> None:
        self.stop()
        self.attempt = Attempt(self.plan)
        self._worker.submit(self._run, self.attempt)

    def _run(self, attempt: Attempt) -> None:
        hooks = Hooks(
            notify=lambda level, line: self._on_notice(attempt, level, line),
            progress=lambda progress: self._on_progress(attempt, progress),
            should_stop=attempt.stop.is_set,
        )
        try:
            if not attempt.stop.is_set():
                run(
                    self.project.job(attempt.plan),
                    self.project.folder,
                    existing=self.project.how_to_continue(attempt.plan),
                    hooks=hooks,
                    checkpoint_frames=CHECKPOINT_FRAMES,
                    checkpoint_bytes=CHECKPOINT_BYTES,
                )
        except Exception as error:  # nobody else would hear of it on this thread
            attempt.error = str(error) or repr(error)
            if not isinstance(error, DualjitError):
                logging.getLogger("dualjit").exception("tracking failed")
        finally:
            self._on_end(attempt)

    def _on_notice(self, attempt: Attempt, level: int, line: str) -> None:
        with self._changing():
            if level >= logging.WARNING:
                attempt.warnings.append(line)
            else:
                attempt.remark = line

    def _on_progress(self, attempt: Attempt, progress: Progress) -> None:
        with self._changing():
            attempt.progress = progress
            if progress.direction == "forward":
                self._read_files(attempt)

    def _on_end(self, attempt: Attempt) -> None:
        with self._changing():
            attempt.over = True
            if attempt is self.attempt:
                with suppress(InputError):  # it failed before it wrote anything
                    self.done = self.project.is_done(self.plan)
                    self._read_files(attempt)
                self.tracks.forget_unwritten()

    def _read_files(self, attempt: Attempt) -> None:
        if attempt.was_read:
            self.tracks.extend()
        else:
            self.tracks.reload()
        attempt.was_read = True
        if attempt.plan is self.plan and (attempt.progress or self.done):
            self.fresh_until = self.tracks.written.stop

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.lock:
            self.revision += 1
            yield

"""The folder that the viewer works in: a result, and the plan that leads to it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from dualjit.config import Config
from dualjit.errors import InputError
from dualjit.io.atomic import replacing
from dualjit.io.folder import Existing
from dualjit.io.frames import Source
from dualjit.io.inputs import Inputs
from dualjit.io.job import Hooks, Job
from dualjit.io.keyframes import KeyframeHistory, Keyframes, read_keyframes, write_keyframes
from dualjit.io.results import RUN, RunInfo
from dualjit.io.sources import absolute, is_live, open_source
from dualjit.viewer.plan import Plan
from dualjit.workers import core_count

KEYFRAMES = "keyframes.csv"
SESSION = Path("viewer", "session.json")


class Project:
    """`location` is a source, or a folder that the viewer or `dualjit track` wrote."""

    def __init__(self, location: str, output: Path | None = None) -> None:
        recorded = _source_of(Path(location))
        if is_live(recorded or location):
            raise InputError("the viewer needs a file or folder: record the camera or stream first")
        if recorded and output and not (output.exists() and any(output.iterdir())):
            shutil.copytree(location, output, dirs_exist_ok=True)
        # A video decoder's threads often wait for each other, so spare ones make seeks quicker.
        self.source: Source = open_source(recorded or location, threads=2 * core_count())
        self.folder = output or (Path(location) if recorded else Path("runs", self.source.name))
        if (other := _source_of(self.folder)) not in (None, self.source.location):
            raise InputError(f"{self.folder} belongs to {other}. Choose another -o")
        self._job = _job_of(info) if (info := self.info()) else Job(self.source.location)
        self.fps = self._job.fps or self.source.fps
        self.frames = range(self.source.length or 0)[self._job.start : self._job.stop]
        self.first_boxes = Path(self.source.location, "init.txt")

    @property
    def has_own_detector(self) -> bool:
        """Whether the result came from detections other than the motion detector's."""
        return self._job.detections is not None or self._job.detector not in (None, "motion")

    @property
    def was_edited(self) -> bool:
        return (self.folder / SESSION).exists()

    def info(self) -> RunInfo | None:
        return RunInfo.load(self.folder) if (self.folder / RUN).exists() else None

    def read(self, path: Path) -> Keyframes:
        return read_keyframes(path, self.source.shape, self.source.length)

    def saved_plan(self) -> Plan:
        """The plan as the viewer left it, or else that of the run which made the result."""
        job = self._job
        options = {"detect": bool(job.detections or job.detector), "backward": job.backward}
        session, own = _session_of(self.folder), self.folder / KEYFRAMES
        options |= session.get("options", {})
        keyframes: Keyframes = {}
        # The user's own --init may have our name, and is then read with the options of its run.
        if own.exists() and (session or job.init != absolute(own)):
            keyframes = self.read(own)
        elif isinstance(job.init, Path) and job.init.exists():
            job = replace(
                job, detections=None, detector=None, classes=(), roi=None, background=None
            )
            keyframes = Inputs(job, self.source, Hooks(notify=lambda *_: None)).keyframes
        return Plan(keyframes, options["detect"], options["backward"])

    def save(self, plan: Plan) -> None:
        write_keyframes(self.folder / KEYFRAMES, plan.keyframes, self.source.shape)
        options = {"detect": plan.detect, "backward": plan.backward}
        with replacing(self.folder / SESSION) as path:
            path.write_text(json.dumps({"source": self.source.location, "options": options}))

    def job(self, plan: Plan) -> Job:
        job = self._job
        if not plan.detect:
            job = replace(job, detections=None, detector=None, classes=())
        elif not self.has_own_detector:
            job = replace(job, detector="motion")
        return replace(
            job,
            init=plan.keyframes,
            backward=plan.backward,
            first_only=False,  # the plan holds the keyframes that these two options left
            end_at_last_box=False,
        )

    def how_to_continue(self, plan: Plan) -> Existing:
        """Checkpoints hold across a change of keyframes, but not across a change of options."""
        if not (info := self.info()):
            return "refuse"
        spelt_out = info.inputs.get("first-only") or info.inputs.get("end-at-last-box")
        return "resume" if _same_options(info, plan) and not spelt_out else "overwrite"

    def was_tracked(self, plan: Plan) -> bool:
        """Whether the result in the folder, finished or not, is that of `plan`."""
        info, digest = self.info(), KeyframeHistory(plan.keyframes, self.source.shape).whole
        return (
            info is not None
            and info.inputs.get("keyframes") == digest
            and _same_options(info, plan)
        )

    def is_done(self, plan: Plan) -> bool:
        info = self.info()
        return info is not None and info.finished and self.was_tracked(plan)


def _same_options(info: RunInfo, plan: Plan) -> bool:
    detect = bool(info.inputs.get("detector") or info.inputs.get("detections"))
    return (detect, bool(info.inputs.get("backward"))) == (plan.detect, plan.backward)


def _job_of(info: RunInfo) -> Job:
    """The job that `info` records. A detector given as a Python function cannot be brought back."""
    inputs = info.inputs
    detector = inputs.get("detector") or ""
    files: dict[str, Any] = {name: Path(path) for name, path in inputs.get("files", {}).items()}
    return Job(
        info.source,
        config=Config(**{k: v for k, v in info.settings.items() if k in Config.model_fields}),
        start=info.start,
        stop=info.stop,
        fps=info.fps,
        detector=detector if detector == "motion" or detector.startswith("hf:") else None,
        classes=inputs.get("classes", ()),
        first_only=inputs.get("first-only", False),
        end_at_last_box=inputs.get("end-at-last-box", False),
        backward=inputs.get("backward", False),
        zero_based=inputs.get("zero-based", False),
        **files,
    )


def _source_of(folder: Path) -> str | None:
    if (folder / RUN).exists():
        return RunInfo.load(folder).source
    return _session_of(folder).get("source")


def _session_of(folder: Path) -> dict[str, Any]:
    path = folder / SESSION
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged. Delete it: the keyframes are not in it") from None

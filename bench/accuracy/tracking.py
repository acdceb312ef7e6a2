"""Track one case as `dualjit track` would, and score it."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from bench import data
from bench.accuracy.cases import Case, SceneSource, View
from dualjit import FrameResult
from dualjit.evaluation import Annotation, Error, score
from dualjit.evaluation.annotation import BoxFrame
from dualjit.evaluation.scores import Measures
from dualjit.io.feeding import new_tracker, preview_indices, show_preview, steps
from dualjit.io.inputs import Inputs
from dualjit.io.job import Hooks, Job
from dualjit.io.sources import open_source
from dualjit.records import SegmentReport
from dualjit.scenes import arena


class Outcome(NamedTuple):
    """Of the boxes where the sequence has true boxes, else of the masks."""

    measures: Measures
    errors: list[Error]
    reports: list[SegmentReport]
    boxes: dict[int, BoxFrame]
    confidence: np.ndarray  # of each row
    on_target: np.ndarray  # whether the row matches the true object of the same id


def track(case: Case) -> Outcome:
    scene = arena(int(case.sequence.split()[1])) if case.sequence.startswith("arena") else None
    source = SceneSource(scene, "arena") if scene else open_source(data.folder(case.sequence))
    with source, TemporaryDirectory() as scratch:
        view = View(source, case)
        job = Job(view.location, config=case.config, threads=1, **_targets(case, view, scratch))
        results, reports = _follow(Inputs(job, view, Hooks(notify=lambda *_: None)), view)
    found = Annotation.of(results)
    truth = Annotation.of(map(scene.truth, view.scored)) if scene else data.truth(case.sequence)
    kind = "boxes" if truth.boxes else "masks"
    scores = score(truth, found, view.scored)
    matches = scores.matches[kind]
    on_target = [matches[r.frame].get(i) == i for r in results for i in r.ids.tolist()]
    confidence = np.concatenate([result.confidence for result in results])
    measures, errors = getattr(scores, kind), scores.errors[kind]
    return Outcome(measures, errors, reports, found.boxes, confidence, np.array(on_target, bool))


def _targets(case: Case, view: View, scratch: str) -> dict[str, Any]:
    if case.targets == "motion":
        return {"detector": "motion"}
    if case.targets == "first boxes":
        return {"init": view.first_boxes(case.sequence)}
    if case.targets == "keyframes":
        return {"init": data.folder(case.sequence) / data.FULL_BODIES, "end_at_last_box": True}
    path = data.folder(case.sequence) / case.targets
    if case.thinned:
        rows = path.read_text().splitlines(keepends=True)
        path = Path(scratch, path.name)
        path.write_text("".join(r for r in rows if int(r.split(",")[0]) % round(view.fps) == 1))
    return {"init" if path.suffix == ".png" else "detections": path}


def _follow(inputs: Inputs, view: View) -> tuple[list[FrameResult], list[SegmentReport]]:
    results, reports = [], []
    with new_tracker(inputs) as tracker:
        show_preview(tracker, view, preview_indices(tracker, inputs.known_frames))
        with closing(steps(tracker, inputs)) as stream:
            for step in stream:
                results += map(view.restore, step.results)
                reports += tracker.take_reports()
                if len(results) >= len(view.scored):
                    break
    return results[: len(view.scored)], reports

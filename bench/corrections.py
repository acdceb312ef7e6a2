"""`python -m bench.corrections`: how many corrections bring each box sequence to IDF1 95.

A simulated user starts from the first boxes, and mends the earliest lasting error with one
keyframe: the true box, or an end where a track outlives its person. Tracking then resumes.
"""

from collections.abc import Iterator
from itertools import groupby
from tempfile import TemporaryDirectory

import dualjit
from bench import data, report
from dualjit import Keyframe, boxes
from dualjit.evaluation import Annotation, score
from dualjit.evaluation.annotation import BoxFrame
from dualjit.evaluation.overlaps import MATCH_IOU
from dualjit.io.batch import use_one_library_thread
from dualjit.io.job import Job
from dualjit.io.keyframes import by_frame
from dualjit.io.run import run
from dualjit.io.saved import SavedResult

GOAL = 95
LASTING_SECONDS = 0.5
MAX_CORRECTIONS = 100

Entry = tuple[int, Keyframe]


def corrections(frames: int | None) -> str:
    """Corrections that bring IDF1 to 95."""
    rows = []
    for sequence in data.WITH_BOXES:
        history = correct(sequence, frames)
        needed = len(history) - 1
        count = needed if history[-1] >= GOAL else f"not reached with {needed}"
        rows.append((sequence, history[0], count, history[-1]))
    head = "sequence", "IDF1 from first boxes", "corrections", "IDF1 after them"
    return report.paragraphs(report.table(head, rows), data.CAVEAT)


def correct(sequence: str, stop: int | None) -> list[float]:
    """IDF1 at the start, and after each correction."""
    truth, history = data.truth(sequence), []
    entries = [
        (frame, Keyframe(target, tuple(box)))
        for frame, first in data.first_boxes(sequence).items()
        for target, box in zip(first.ids.tolist(), first.boxes.tolist(), strict=True)
    ]
    with TemporaryDirectory() as folder:
        while True:
            job = Job(data.folder(sequence), init=by_frame(entries), stop=stop)
            run(job, folder, existing="resume")
            result = dualjit.load(folder)
            history.append(score(Annotation(truth.boxes), result, result.frames).boxes["IDF1"])
            if history[-1] >= GOAL or len(history) > MAX_CORRECTIONS:
                return history
            given = {(frame, keyframe.id) for frame, keyframe in entries}
            errors = [e for e in errors_of(result, truth) if (e[1], e[2].id) not in given]
            if not errors:
                return history
            # When no error lasts, the longest ones are next.
            lasting = min(LASTING_SECONDS * result.info.fps, max(error[0] for error in errors))
            entries.append(min((e[1:] for e in errors if e[0] >= lasting), key=lambda e: e[0]))


def errors_of(result: SavedResult, truth: Annotation) -> Iterator[tuple[int, int, Keyframe]]:
    """Each stretch in which a target is wrong: its length, its first frame, and the cure."""
    true = {n: by_id(truth.boxes[n]) for n in result.frames if n in truth.boxes}
    found = {n: by_id(result.read(n, masks=False)) for n in result.frames}

    def fault(target: int, frame: int) -> str | None:
        wanted, got = true.get(frame, {}).get(target), found[frame].get(target)
        if wanted is None:
            return None if got is None else "false"
        return "missed" if got is None or boxes.iou(wanted, got) < MATCH_IOU else None

    for target in sorted({target for frame in true.values() for target in frame}):
        for kind, stretch in groupby(result.frames, lambda frame, i=target: fault(i, frame)):
            first, *rest = stretch
            if kind == "false":
                yield 1 + len(rest), first, Keyframe(target, None, "end")
            elif kind == "missed":
                yield 1 + len(rest), first, Keyframe(target, tuple(true[first][target].tolist()))


def by_id(frame: BoxFrame | dualjit.FrameResult) -> dict:
    return dict(zip(frame.ids.tolist(), frame.boxes, strict=True))


def main() -> None:
    sections = {"idf1": corrections}
    options = report.parser("corrections", sections, "all").parse_args()
    use_one_library_thread()
    report.write("corrections", sections, sections, options.frames, options.output)


if __name__ == "__main__":
    main()

"""Scoring results on disk: which files hold what, and which frames count."""

from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from natsort import natsorted

from dualjit.errors import InputError
from dualjit.evaluation import files
from dualjit.evaluation.annotation import Annotation, BoxFrame, MaskFrame
from dualjit.evaluation.scores import Scores, combine, score
from dualjit.io.results import MASKS, RUN, TRACKS, RunInfo
from dualjit.io.saved import load
from dualjit.io.settings import read_seqinfo
from dualjit.io.sources import open_source

TRUE_BOXES = Path("gt", "gt.txt")
TRUE_MASKS = Path("gt", MASKS)


def evaluate(
    truth: str | PathLike[str],
    result: str | PathLike[str],
    *,
    frames: range | None = None,
    rules: str | None = None,
    zero_based: bool = False,
) -> Scores:
    """Score a result against its ground truth, or a folder of results against a data set.

    `truth` is a sequence folder, a MOT or MOTS file, or a folder of sequences. `result` is a
    result folder, any tracker's MOT or MOTS file, or a folder of those, named as the sequences.
    Only `frames` (from 0) are scored; by default, those that the result was asked to cover.
    `rules` is "MOT15", "MOT17" or "MOT20"; by default, whichever the truth file fits.
    `zero_based` says that the files count frames from 0, except those that dualjit wrote.
    """
    truth, result = Path(truth), Path(result)
    for path in (truth, result):
        if not path.exists():
            raise InputError(f"there is no file or folder {path}")
    sequences = natsorted(gt.parent for gt in truth.glob("*/gt") if _truth_files(gt.parent))
    if _truth_files(truth) or not sequences:
        return _evaluate_one(truth, _result_of(truth, result) or result, frames, rules, zero_based)
    results = {sequence: _result_of(sequence, result) for sequence in sequences}
    missing = ", ".join(sequence.name for sequence in sequences if not results[sequence])
    if not any(results.values()):
        raise InputError(f"{result} has no folder or .txt file named as a sequence: {missing}")
    scores = {
        sequence.name: _evaluate_one(sequence, found, frames, rules, zero_based)
        for sequence, found in results.items()
        if found
    }
    notes = (f"Left out, having no result in {result}: {missing}",) if missing else ()
    return replace(combine(scores), notes=notes)


def read_truth(
    path: Path, rules: str | None = None, zero_based: bool = False
) -> tuple[Annotation, str | None]:
    """The truth in a sequence folder or a file, and the rules that its boxes were read by."""
    if not (paths := _truth_files(path)):
        raise InputError(
            f"there is no ground truth: no {path / TRUE_BOXES}, no {path / TRUE_MASKS}"
        )
    truth, used = Annotation(), None
    for file in paths:
        if files.holds_masks(file):
            truth = files.read_masks(file, zero_based)._replace(boxes=truth.boxes)
        else:
            boxes, used = files.read_true_boxes(file, rules, zero_based)
            truth = truth._replace(boxes=boxes)
    return truth, used


def _truth_files(path: Path) -> list[Path]:
    return [file for file in (path, path / TRUE_BOXES, path / TRUE_MASKS) if file.is_file()]


def _result_of(sequence: Path, results: Path) -> Path | None:
    """A sequence's result in a folder of several."""
    name = sequence.resolve().name if sequence.name in ("", "..") else sequence.name
    if (results / TRACKS).exists():
        return None
    return next((path for path in (results / name, results / f"{name}.txt") if path.exists()), None)


def _evaluate_one(
    truth_path: Path, result: Path, frames: range | None, rules: str | None, zero_based: bool
) -> Scores:
    truth, rules = read_truth(truth_path, rules, zero_based)
    if not truth.frames:
        raise InputError(f"the ground truth in {truth_path} is empty")
    found, covered, notes = _read_result(result, zero_based)
    annotated, reached = max(truth.frames) + 1, max(found.frames, default=-1) + 1
    length = annotated if reached <= annotated else max(annotated, _length(truth_path))
    if reached > length:
        raise InputError(
            f"{result} has frames {min(found.frames) + 1} to {reached}, but {truth_path} has 1 to "
            f"{length}: check that they are of the same sequence"
        )
    wanted = range(length)[covered] if frames is None else frames
    wanted = wanted[: len(range(wanted.start, length, wanted.step))]
    if len(wanted) < length:
        notes.append(f"Only frames {wanted.start + 1} to {wanted.stop} of {length} are scored.")
    if wanted.stop > annotated:
        notes.append(f"The truth ends at frame {annotated}: what is found later counts as false.")
    try:
        scores = score(truth, found, wanted)
    except InputError as error:
        raise InputError(f"cannot score {result} against {truth_path}: {error}") from None
    if not scores.counts:
        has, lacks = ("boxes", "masks") if found.masks is None else ("masks", "boxes")
        raise InputError(
            f"{result} has only {has}, and {truth_path} only true {lacks}: name a file of true "
            f"{has} in its place"
        )
    if not any(counts["truth"] for counts in scores.counts.values()):
        raise InputError(
            f"{truth_path} has no object to find in frames {wanted.start + 1} to {wanted.stop}. "
            "Rows flagged 0 do not count, nor classes other than 1 unless with --rules MOT15"
        )
    return replace(scores, rules=rules if scores.boxes else None, notes=tuple(notes))


def _length(truth: Path) -> int:
    """The number of frames in the sequence that `truth` is or lies in; 0 if nothing tells."""
    sequence = truth if truth.is_dir() else truth.absolute().parent.parent
    if truth.is_dir() or truth.absolute().parent.name == TRUE_BOXES.parent.name:
        with suppress(InputError), open_source(sequence) as source:
            return source.length or 0
        if (sequence / "seqinfo.ini").exists():
            return read_seqinfo(sequence / "seqinfo.ini").length or 0
    return 0


def _read_result(path: Path, zero_based: bool) -> tuple[Annotation, slice, list[str]]:
    """What was found, the frames that it was sought in, and what the user should know of it."""
    folder = path.parent if path.name in (TRACKS, MASKS) else path
    covered = slice(None)
    if (folder / RUN).is_file():
        run = RunInfo.load(folder)
        if not run.finished:
            return _read_unfinished(folder)
        covered, zero_based = slice(run.start, run.stop), False
    paths = [file for file in (path, path / TRACKS, path / MASKS) if file.is_file()]
    if not paths:
        raise InputError(f"{path} has no {TRACKS} or {MASKS}: name a result folder or file")
    found = Annotation()
    for file in paths:
        if files.holds_masks(file):
            found = files.read_masks(file, zero_based)._replace(boxes=found.boxes)
        else:
            found = found._replace(boxes=files.read_found_boxes(file, zero_based))
    if path.is_file() and not found.frames:  # an empty file is a result of either kind
        found = Annotation({}, {})
    return found, covered, []


def _read_unfinished(folder: Path) -> tuple[Annotation, slice, list[str]]:
    saved = load(folder)
    advice = "Complete it with `dualjit track --resume`."
    if not saved.frames:
        raise InputError(f"{folder} is unfinished, and has no frame yet. {advice}")

    def boxes(frame: int) -> BoxFrame:
        result = saved.read(frame, masks=False)
        return BoxFrame(result.ids, result.boxes)

    found = Annotation(
        files.OnDemand(saved.frames, boxes),
        files.OnDemand(saved.frames, lambda n: MaskFrame.of(saved[n])) if saved.has_masks else None,
        saved.info.shape,
    )
    return (
        found,
        slice(saved.frames.start, saved.frames.stop),
        [f"The result is unfinished. {advice}"],
    )

"""From truth and results in memory to the measures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dualjit.errors import InputError
from dualjit.evaluation.annotation import Annotation
from dualjit.evaluation.clear import Error, Matches, clear
from dualjit.evaluation.compare import NO_BOXES, NO_MASKS, compare_boxes, compare_masks
from dualjit.evaluation.hota import hota
from dualjit.evaluation.overlaps import MATCH_IOU, Counts, Links, Overlap
from dualjit.evaluation.pixels import COVERAGES, pixel_errors
from dualjit.records import FrameResult

Measures = dict[str, Any]
"""Figures by name. Ratios are in percent."""


@dataclass(frozen=True)
class Scores:
    """The outcome for one sequence, or for several together.

    The dictionaries have the keys "boxes" and "masks", for the kinds that were scored.
    """

    counts: dict[str, Counts]
    errors: dict[str, list[Error]] = field(default_factory=dict)
    matches: dict[str, dict[int, Matches]] = field(default_factory=dict)  # by frame
    rules: str | None = None  # that the box truth was read by
    notes: tuple[str, ...] = ()  # what a reader of the figures should know
    sequences: dict[str, "Scores"] = field(default_factory=dict)  # of a folder of them

    @property
    def boxes(self) -> Measures:
        """The box measures, or an empty dictionary if no boxes were scored."""
        return _tracking_measures(self.counts["boxes"]) if "boxes" in self.counts else {}

    @property
    def masks(self) -> Measures:
        """The mask measures, or an empty dictionary if no masks were scored."""
        counts = self.counts.get("masks")
        return _mask_measures(counts) | _tracking_measures(counts) if counts else {}


def score(
    truth: Annotation | Iterable[FrameResult],
    results: Annotation | Iterable[FrameResult],
    frames: range | None = None,
) -> Scores:
    """Score every kind that both sides have, over `frames` (default: all that either side has)."""
    true, found = (x if isinstance(x, Annotation) else Annotation.of(x) for x in (truth, results))
    numbers = sorted(n for n in true.frames | found.frames if frames is None or n in frames)
    if not numbers:
        raise InputError("there is nothing to score: neither truth nor result has such frames")
    scores = Scores({})
    if true.boxes is not None and found.boxes is not None:
        overlaps = [
            compare_boxes(n, true.boxes.get(n, NO_BOXES), found.boxes.get(n, NO_BOXES))
            for n in numbers
        ]
        _count(scores, "boxes", overlaps)
    if true.masks is not None and found.masks is not None and true.shape:
        if found.shape not in (None, true.shape):
            raise InputError(
                f"the result's masks have the height and width {found.shape}, but the true "
                f"ones {true.shape}: track the frames at the size at which they were annotated"
            )
        compared = [
            compare_masks(n, true.masks.get(n, NO_MASKS), found.masks.get(n, NO_MASKS), true.shape)
            for n in numbers
        ]
        overlaps, areas = [pair[0] for pair in compared], [pair[1] for pair in compared]
        links = _count(scores, "masks", overlaps)
        counts = scores.counts["masks"]
        counts |= pixel_errors(overlaps, areas, links)
        counts["identity_iou"] = links.best_total(links.iou)
        empty_frames = len(frames or range(numbers[0], numbers[-1] + 1)) - len(numbers)
        counts["pixels"] += empty_frames * true.shape[0] * true.shape[1]
    return scores


def combine(sequences: dict[str, Scores]) -> Scores:
    """Several sequences as one, in which each weighs as much as it has objects."""
    totals: dict[str, Counts] = {}
    for scores in sequences.values():
        for kind, counts in scores.counts.items():
            so_far = totals.get(kind, {})
            totals[kind] = {name: so_far.get(name, 0) + count for name, count in counts.items()}
    return Scores(totals, sequences=sequences)


def _count(scores: Scores, kind: str, frames: Sequence[Overlap]) -> Links:
    """Enter into `scores` what boxes and masks have in common."""
    links = Links(frames)
    counts, matches, scores.errors[kind] = clear(frames)
    counts["identity_matched"] = links.best_total(links.iou >= MATCH_IOU)
    scores.counts[kind] = counts | hota(frames, links)
    scores.matches[kind] = {f.frame: m for f, m in zip(frames, matches, strict=True)}
    return links


def _tracking_measures(counts: Counts) -> Measures:
    truth, found, matched = counts["truth"], counts["found"], counts["matched"]
    detection = _ratio(counts["hits"], truth + found - counts["hits"])
    association = _ratio(counts["association"], counts["hits"])
    ratios = {
        "HOTA": np.sqrt(detection * association).mean(),
        "DetA": detection.mean(),
        "AssA": association.mean(),
        "MOTA": _ratio(matched - _blunders(counts), truth),
        "MOTP": _ratio(counts["summed_iou"], matched),
        "IDF1": _ratio(2 * counts["identity_matched"], truth + found),
        "Rcll": _ratio(matched, truth),
        "Prcn": _ratio(matched, found),
    }
    numbers = {
        "IDSW": counts["switches"],
        "Frag": counts["fragments"],
        "GT": counts["identities"],
        "MT": counts["mostly_tracked"],
        "ML": counts["mostly_lost"],
        "TP": matched,
        "FP": found - matched,
        "FN": truth - matched,
    }
    percent = {name: 100 * float(ratio) for name, ratio in ratios.items()}
    return percent | {name: int(number) for name, number in numbers.items()}


def _mask_measures(counts: Counts) -> Measures:
    truth = counts["truth"]
    return {
        "idIoU": 100 * float(_ratio(counts["identity_iou"], truth)),
        "sMOTSA": 100 * float(_ratio(counts["summed_iou"] - _blunders(counts), truth)),
        "OverallErr": 100 * float(_ratio(counts["wrong_pixels"], counts["pixels"])),
        "AvgErr": 100 * float(_ratio(truth - counts["coverage"], truth)),
        "OverSeg": float(_ratio(counts["assigned_tracks"], counts["covered_identities"])),
        "Extracted": dict(
            zip(COVERAGES.tolist(), np.asarray(counts["extracted"]).tolist(), strict=True)
        ),
    }


def _blunders(counts: Counts) -> float | np.ndarray:
    """False objects and identity switches."""
    return counts["found"] - counts["matched"] + counts["switches"]


def _ratio(part: float | np.ndarray, whole: float | np.ndarray) -> np.ndarray:
    return np.asarray(part / np.maximum(whole, 1))

"""The CLEAR MOT counts (Bernardin and Stiefelhagen), and the errors behind them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from dualjit.evaluation.overlaps import MATCH_IOU, ROUNDING, Counts, Overlap

LONG = 10  # frames; shorter misses and false tracks are counted, but not listed
_LOYALTY = 1000  # outweighs any sum of IoUs: a match that can go on does
_MOSTLY_TRACKED, _MOSTLY_LOST = 0.8, 0.2

Matches = dict[int, int]
"""One frame's track id for each true id that has one."""


class Error(NamedTuple):
    """One mistake, from frame `first` to frame `last` inclusive.

    "switch": the true id `truth` passed from the track `previous` to `track`. "miss": no track
    was on `truth`. "false": `track` was on nothing.
    """

    kind: Literal["switch", "miss", "false"]
    first: int
    last: int
    truth: int | None = None
    track: int | None = None
    previous: int | None = None


def clear(frames: Sequence[Overlap]) -> tuple[Counts, list[Matches], list[Error]]:
    """The counts, each frame's matches, and every switch, long miss and long false track."""
    matches: list[Matches] = []
    switches = []
    running: Matches = {}
    latest: Matches = {}
    summed_iou, starts = 0.0, 0
    for frame in frames:
        if not (len(frame.truth) and len(frame.found)):
            matches.append({})  # as in TrackEval, such a frame breaks no running match
            continue
        truth, track = frame.truth[frame.rows], frame.found[frame.columns]
        goes_on = [running.get(a) == b for a, b in zip(truth.tolist(), track.tolist(), strict=True)]
        gain = (frame.iou + _LOYALTY * np.array(goes_on)) * (frame.iou >= MATCH_IOU - ROUNDING)
        chosen = frame.best_pairs(gain)
        matched = dict(zip(truth[chosen].tolist(), track[chosen].tolist(), strict=True))
        switches += [
            Error("switch", frame.frame, frame.frame, target, now, latest[target])
            for target, now in matched.items()
            if latest.get(target, now) != now
        ]
        summed_iou += frame.iou[chosen].sum()
        starts += len(matched.keys() - running.keys())
        running = matched
        latest |= matched
        matches.append(matched)

    identities = _lives((f.frame, f.truth, m) for f, m in zip(frames, matches, strict=True))
    tracks = _lives(
        (f.frame, f.found, set(m.values())) for f, m in zip(frames, matches, strict=True)
    )
    tracked = np.array([sum(life.values()) / len(life) for life in identities.values()])
    counts: Counts = {
        "truth": sum(len(frame.truth) for frame in frames),
        "found": sum(len(frame.found) for frame in frames),
        "matched": sum(map(len, matches)),
        "summed_iou": summed_iou,
        "switches": len(switches),
        "fragments": starts - len(latest),
        "identities": len(identities),
        "mostly_tracked": int((tracked > _MOSTLY_TRACKED).sum()),
        "mostly_lost": int((tracked < _MOSTLY_LOST).sum()),
    }
    misses = [Error("miss", *gap, truth=i) for i, life in identities.items() for gap in _gaps(life)]
    false = [Error("false", *gap, track=i) for i, life in tracks.items() for gap in _gaps(life)]
    return counts, matches, sorted(switches + misses + false, key=lambda error: error.first)


def _lives(
    frames: Iterable[tuple[int, np.ndarray, Matches | set[int]]],
) -> dict[int, dict[int, bool]]:
    """For each id and each of its frames, whether it is matched there."""
    lives: dict[int, dict[int, bool]] = defaultdict(dict)
    for frame, present, matched in frames:
        for target in present.tolist():
            lives[target][frame] = target in matched
    return lives


def _gaps(life: dict[int, bool]) -> list[tuple[int, int]]:
    runs = (list(run) for matched, run in groupby(life, life.__getitem__) if not matched)
    return [(run[0], run[-1]) for run in runs if len(run) >= LONG]

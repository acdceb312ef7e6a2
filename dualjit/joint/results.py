"""From sightings to results, with a little hindsight.

Frames in which a target is out of sight are held back for a moment. If it turns up again, its way
between is filled in; if it does not, those boxes are dropped.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.imaging.flow import Camera
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import LOST
from dualjit.joint.sighting import Sighting
from dualjit.records import FrameResult, Mask
from dualjit.tracking.smoothing import smooth

SEEN = 0.5  # the clarity from which a target counts as in sight
JUMP = 0.3  # the IoU with the box before, below which a keyframe is not smoothed into
CONTEXT = 3  # released frames that the smoother joins on to
WALKER_STIFFNESS, FREE_STIFFNESS = 0.08, 0.02  # seconds over which a track is smoothed


@dataclass
class Row:
    id: int
    name: str | None
    box: np.ndarray
    given: np.ndarray | None  # the keyframe's box, which is reported as it came
    mask: Mask | None
    belief: float
    confidence: float
    visibility: float
    clarity: float
    walker: bool
    doubted: bool
    fixed: bool  # by a keyframe, or by having been released
    reported: bool

    @classmethod
    def of(cls, sighting: Sighting) -> "Row":
        target, keyframe = sighting.target, sighting.keyframe
        return cls(
            target.id,
            target.name,
            sighting.fitted_box,
            None if keyframe is None or keyframe.id < 0 else np.array(keyframe.box),
            sighting.mask,
            sighting.belief,
            sighting.confidence,
            sighting.visibility,
            sighting.clarity,
            target.walker,
            sighting.doubted,
            fixed=keyframe is not None and keyframe.id >= 0,
            reported=sighting.belief >= LOST,
        )

    @property
    def seen(self) -> bool:
        return self.clarity >= SEEN and self.reported and not self.doubted and self.id >= 0


@dataclass
class Page:
    """One frame's rows."""

    number: int
    camera: Camera
    rows: list[Row]

    def result(self, shape: tuple[int, int]) -> FrameResult:
        shown = [
            r
            for r in self.rows
            if r.reported and r.id >= 0 and boxes.area(boxes.clip(r.box, shape)) > 0
        ]
        shown.sort(key=lambda row: row.id)
        return FrameResult(
            self.number,
            shape,
            np.array([row.id for row in shown], np.int64),
            boxes.clip(
                np.array([row.box if row.given is None else row.given for row in shown]).reshape(
                    -1, 4
                ),
                shape,
            ),
            np.array([row.confidence for row in shown], float),
            np.array([row.visibility for row in shown], float),
            tuple(row.mask for row in shown),
            tuple(row.name for row in shown),
        )


@dataclass
class Ledger:
    pages: list[Page] = field(default_factory=list)
    released: int = 0  # how many of them are only kept as context

    def enter(self, frame: Frame, sightings: Sequence[Sighting]) -> None:
        # If a newcomer took over a lost target's id, the one that is seen better has it.
        rows = {s.target.id: Row.of(s) for s in sorted(sightings, key=lambda s: s.clarity)}
        self.pages.append(Page(frame.number, frame.camera, list(rows.values())))

    def rename(self, trial: int, confirmed: int) -> None:
        """Give a trial target's rows their real id, in the frames that are still held back."""
        for page in self.pages[self.released :]:
            if any(row.id == trial for row in page.rows):
                page.rows = [row for row in page.rows if row.id != confirmed]
            for row in page.rows:
                row.id = confirmed if row.id == trial else row.id

    def release(
        self, shape: tuple[int, int], fps: float, config: Config, *, final: bool
    ) -> list[FrameResult]:
        """The results of the frames that hindsight will not change any more."""
        tracks: dict[int, dict[int, Row]] = defaultdict(dict)
        for t, page in enumerate(self.pages):
            for row in page.rows:
                tracks[row.id][t] = row
        stretches = [stretch for track in tracks.values() for stretch in _unbroken(track)]
        end = len(self.pages)
        if not final:
            missing_since = [_last_seen(s) + 1 for s in stretches if len(self.pages) - 1 in s]
            patience = round(config.hindsight_seconds * fps)
            end = max(min([end, *missing_since]), end - patience, self.released)
        for stretch in stretches if config.hindsight_seconds else ():
            self._settle(stretch, end, fps, ended=len(self.pages) - 1 not in stretch)
        for page in self.pages[self.released : end] if config.mode == "seg" else ():
            for row in page.rows:
                row.box = row.box if row.mask is None or row.fixed else row.mask.box
        results = [page.result(shape) for page in self.pages[self.released : end]]
        for page in self.pages[self.released : end]:
            for row in page.rows:
                row.fixed, row.mask = True, None
        self.pages, self.released = self.pages[max(end - CONTEXT, 0) :], min(end, CONTEXT)
        return results

    def _settle(self, stretch: dict[int, Row], end: int, fps: float, *, ended: bool) -> None:
        """Smooth the rows before `end`, and decide which of them are reported."""
        due = [t for t, row in stretch.items() if t < end and not row.fixed]
        if not due:
            return
        rows, last_seen = list(stretch.values()), _last_seen(stretch)
        weights = [np.inf if row.fixed else row.clarity**2 * row.belief for row in rows]
        stiffness = fps * (WALKER_STIFFNESS if rows[0].walker else FREE_STIFFNESS)
        cameras = [self.pages[t].camera for t in stretch]
        smoothed = smooth(
            np.array([row.box for row in rows]), np.array(weights), cameras, stiffness
        )
        failed = ended or not rows[-1].reported
        for t in due:
            stretch[t].box = smoothed[t - min(stretch)]
            stretch[t].reported = t <= last_seen or (stretch[t].reported and not failed)


def _unbroken(track: dict[int, Row]) -> list[dict[int, Row]]:
    """An id's runs of consecutive frames. A keyframe can start it again, or move it elsewhere."""
    stretches: list[dict[int, Row]] = []
    for t, row in track.items():
        if t - 1 not in track or _jumps(track[t - 1], row):
            stretches.append({})
        stretches[-1][t] = row
    return stretches


def _jumps(before: Row, row: Row) -> bool:
    return row.given is not None and before.seen and bool(boxes.iou(before.box, row.box) < JUMP)


def _last_seen(stretch: dict[int, Row]) -> int:
    return max((t for t, row in stretch.items() if row.seen), default=min(stretch) - 1)

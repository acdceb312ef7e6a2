"""Cutting a segment into tiles as the forward pass goes, and handing them on to be prepared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dualjit import boxes
from dualjit.imaging.flow import Camera
from dualjit.imaging.frame import Frame
from dualjit.joint.belief import LOST
from dualjit.joint.sighting import Sighting
from dualjit.joint.target import Target, World
from dualjit.segmentation.pieces import Piece, build_piece
from dualjit.segmentation.tiles import Guest, plan_tiles
from dualjit.workers import Task, Workers

MARGIN = 0.15  # around the likely candidates, in units of the target's size
LIKELY = 0.15  # candidates whose cost is within this of the best widen the window
PIECE_SHARE = 0.4  # of the frames that are left, so that little remains to do after the last


@dataclass
class Cutter:
    world: World
    workers: Workers
    frames_left: int
    numbers: dict[Target, int] = field(default_factory=dict)  # of the guests
    _waiting: list[tuple[Frame, Camera, Sequence[Sighting]]] = field(default_factory=list)
    _pieces: list[Task[Piece]] = field(default_factory=list)

    def add(self, frame: Frame, camera: Camera, sightings: Sequence[Sighting]) -> None:
        """`camera` is the motion since the background last learned."""
        if len(self._waiting) >= PIECE_SHARE * self.frames_left:
            self._cut(following=frame)
        self._waiting.append((frame, camera, sightings))

    def finish(self) -> list[Task[Piece]]:
        self._cut(following=None)
        return self._pieces

    def _cut(self, following: Frame | None) -> None:
        (frames, cameras, by_frame), self._waiting = zip(*self._waiting, strict=True), []
        self.frames_left -= len(frames)
        guests = self._guests([s for present in by_frame for s in present if self._is_shown(s)])
        tiles = [
            tile
            for frame, after, camera in zip(frames, [*frames[1:], following], cameras, strict=True)
            for tile in plan_tiles(frame, after, camera, guests[frame.number])
        ]
        if tiles:
            before, background = self._pieces[-1] if self._pieces else None, self.world.background
            self._pieces.append(
                self.workers.submit(build_piece, tiles, background.frozen(), before)
            )

    def _is_shown(self, sighting: Sighting) -> bool:
        hidden = sighting.keyframe is not None and sighting.keyframe.state == "hidden"
        return self.world.counts(sighting.target) and sighting.belief >= LOST and not hidden

    def _guests(self, sightings: Sequence[Sighting]) -> dict[int, list[Guest]]:
        """How segmentation sees the sightings, by frame."""
        guests: dict[int, list[Guest]] = defaultdict(list)
        if not sightings:
            return guests
        for sighting, window in zip(sightings, _windows(sightings).tolist(), strict=True):
            if window[0] < window[2] and window[1] < window[3]:
                target = sighting.target
                number, box = self.numbers.setdefault(target, len(self.numbers)), sighting.box
                guest = Guest(number, tuple(box.tolist()), tuple(window), target.colours.table)
                guests[sighting.view.frame.number].append(guest)
        return guests


def _windows(sightings: Sequence[Sighting]) -> np.ndarray:
    """Boxes of whole pixels, round each sighting's likely candidates."""
    candidates = np.array([sighting.layer.boxes for sighting in sightings])
    costs = np.array([sighting.layer.costs for sighting in sightings])
    likely = np.where((costs <= costs[:, :1] + LIKELY)[..., None], candidates, candidates[:, :1])
    margins = MARGIN * np.sqrt(boxes.area(candidates[:, 0]))[:, None]
    windows = np.hstack([likely.min(axis=1)[:, :2] - margins, likely.max(axis=1)[:, 2:] + margins])
    return np.rint(boxes.clip(windows, sightings[0].view.frame.shape))

"""Tracking each target from its first keyframe back to the start.

The frames go through a Tracker in reverse. Its results wait on disk, one zip entry for each
frame, until the forward pass gets there.
"""

import json
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dualjit.io import rle
from dualjit.io.atomic import replacing
from dualjit.io.feeding import depth_ahead, frames_that_fit, preview_indices, show_preview
from dualjit.io.frames import Frame, Source
from dualjit.io.inputs import Inputs
from dualjit.io.job import Progress
from dualjit.io.keyframes import KeyframeHistory, Keyframes, entries_of, first_keyframes
from dualjit.records import FrameResult, Keyframe, Mask
from dualjit.tracker import Tracker

_CLEAR = 0.5  # the visibility and confidence from which a target's looks may be learned


class StoppedError(Exception):
    """The caller stopped the backward pass, of which nothing is kept."""


class Row(NamedTuple):
    id: int
    box: list[float]
    confidence: float
    visibility: float
    mask: Any  # a Mask or None; on disk, its code
    name: str | None

    def as_keyframe(self) -> Keyframe:
        left, top, right, bottom = self.box
        clear = min(self.visibility, self.confidence) >= _CLEAR
        box = left, top, right, bottom
        return Keyframe(self.id, box, "visible" if clear else "hidden", self.name)


class BackwardTracks:
    """The targets before their first keyframes. `path` is reused if it is of the same keyframes."""

    def __init__(self, inputs: Inputs, path: Path) -> None:
        self._inputs, firsts = inputs, first_keyframes(inputs.keyframes)
        stamp = KeyframeHistory(firsts, inputs.source.shape).whole.encode()
        if _stamp_of(path) != stamp:
            with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
                archive.comment = stamp
                for frame, rows in _track_back(inputs, firsts):
                    archive.writestr(str(frame), json.dumps(rows))
        self._archive = zipfile.ZipFile(path)
        entries = sorted((int(entry.filename), entry.CRC) for entry in self._archive.infolist())
        self._frames = [frame for frame, _ in entries]
        self._sums = [*accumulate(entries, lambda s, e: zlib.crc32(repr(e).encode(), s), initial=0)]

    def checksum_before(self, frame: int) -> int:
        return self._sums[bisect_left(self._frames, frame)]

    def keyframes_at(self, frame: int) -> list[Keyframe]:
        """The user's; and these tracks too if there is a detector, lest it find them again."""
        inputs = self._inputs
        keyframes = {keyframe.id: keyframe for keyframe in inputs.keyframes.get(frame, ())}
        if inputs.detector is not None or inputs.detections is not None:
            for row in self._stored(frame):
                keyframes.setdefault(row.id, row.as_keyframe())
        return list(keyframes.values())

    def add_to(self, result: FrameResult) -> FrameResult:
        earlier = {
            row.id: row._replace(mask=row.mask and rle.decode(row.mask, result.shape))
            for row in self._stored(result.frame)
        }
        if not earlier:
            return result
        others = [row for row in _rows(result) if row.id not in earlier]
        rows = _without_overlap([*others, *earlier.values()], result.shape)
        ids, boxes, confidence, visibility, masks, names = zip(*rows, strict=True)
        return replace(
            result,
            ids=np.array(ids, np.int64),
            boxes=np.array(boxes),
            confidence=np.array(confidence),
            visibility=np.array(visibility),
            masks=masks,
            names=names,
        )

    def close(self) -> None:
        self._archive.close()

    def _stored(self, frame: int) -> list[Row]:
        try:
            return [Row(*row) for row in json.loads(self._archive.read(str(frame)))]
        except KeyError:
            return []


def _stamp_of(path: Path) -> bytes | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment if archive.testzip() is None else None
    except (OSError, zipfile.BadZipFile):
        return None


def _rows(result: FrameResult) -> Iterator[Row]:
    arrays = result.ids, result.boxes, result.confidence, result.visibility
    return map(Row, *(array.tolist() for array in arrays), result.masks, result.names)


def _without_overlap(rows: list[Row], shape: tuple[int, int]) -> list[Row]:
    """In order of id. A pixel in two masks goes to the target that stands lower, so nearer."""
    taken = np.zeros(shape, bool)
    kept = []
    for row in sorted(rows, key=lambda row: (-row.box[3], row.id)):
        mask = row.mask
        if mask is not None:
            free = mask.pixels & ~taken[mask.region]
            taken[mask.region] |= free
            share = float(free.sum() / max(mask.pixels.sum(), 1))
            row = row._replace(
                mask=Mask.tight(free, mask.left, mask.top), visibility=row.visibility * share
            )
        kept.append(row)
    return sorted(kept, key=lambda row: row.id)


def _track_back(inputs: Inputs, firsts: Keyframes) -> Iterator[tuple[int, list[Row]]]:
    """Each frame's targets that have not had their first keyframe yet, last frame first."""
    job, source = inputs.job, inputs.source
    starts = {keyframe.id: frame for frame, keyframe in entries_of(firsts)}
    order = range(max(firsts, default=job.start), job.start - 1, -1)
    if len(order) < 2:
        return

    def stored(results: list[FrameResult]) -> Iterator[tuple[int, list[Row]]]:
        for result in results:
            frame = order[result.frame]
            inputs.hooks.progress(Progress(result.frame + 1, len(order), "backward"))
            if rows := [row for row in _rows(result) if frame < starts[row.id]]:
                yield (
                    frame,
                    [r._replace(mask=r.mask and rle.encode(r.mask, source.shape)) for r in rows],
                )

    reads = repeat(_in_reverse(source, order).__next__, len(order))
    with (
        Tracker(
            job.config.model_copy(update={"count": None}),
            fps=source.fps,
            threads=job.threads,
            roi=inputs.roi,
            background=inputs.background,
        ) as tracker,
        closing(
            tracker.workers.ahead(reads, depth_ahead(tracker, source), one_by_one=True)
        ) as frames,
    ):
        show_preview(tracker, source, preview_indices(tracker, order))
        for frame in frames:
            yield from stored(tracker.update(frame.image, firsts.get(frame.number), copy=False))
            tracker.take_reports()
            if tracker.at_boundary and inputs.hooks.should_stop():
                raise StoppedError
        yield from stored(tracker.flush())


def _in_reverse(source: Source, order: range) -> Iterator[Frame]:
    """A video can only be decoded forwards, so it is read in blocks."""
    size = frames_that_fit(source)
    for place in range(0, len(order), size):
        block = order[place : place + size]
        yield from reversed(list(source.frames(block[-1], block[0] + 1)))

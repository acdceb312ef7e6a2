"""Frames as JPEG, quickly and in any order.

A video can only be decoded onwards from a keyframe, which may lie a second of work before the
frame that is wanted. So one thread decodes the frames around the one last asked for, and keeps
them. It does the most urgent thing first: decoding towards a frame that someone waits for, then
decoding the rest, and only then compressing, which would halve the pace.
"""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import av
import cv2
import numpy as np

from dualjit.errors import InputError
from dualjit.io.frames import Source
from dualjit.io.video import Cursor, VideoFile
from dualjit.viewer.stores import Block, Spool

BLOCK_FRAMES = 250  # about
CACHE_PIXELS = 10**10  # about 2 GB of JPEG
MAX_BLOCKS = 100  # each is an open file
KEPT_CURSORS = 3  # so that a decoder that a seek interrupts need not start again


def to_jpeg(image: np.ndarray) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


class Pictures:
    """Reads each frame when it is asked for, which is quick enough for image files."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def jpeg(self, frame: int) -> bytes:
        return to_jpeg(self._source.read(frame))

    def close(self) -> None:
        pass


class VideoPictures(Pictures):
    def __init__(self, video: VideoFile, frames: range) -> None:
        super().__init__(video)
        self._video, self._frames = video, frames
        self._edges = _block_edges(video, frames)
        height, width = video.shape
        self._block_count = min(max(CACHE_PIXELS // (BLOCK_FRAMES * height * width), 1), MAX_BLOCKS)
        self._cursors = deque[Cursor](maxlen=KEPT_CURSORS)  # the thread's own

        self._changed = threading.Condition()  # guards all that follows
        self._blocks: dict[int, Block] = {}  # by number, nearest first
        self._spool = Spool()
        self._awaited: list[int] = []
        self._leap: int | None = None  # the last frame asked for outside the blocks
        self._closed = False
        self._centre_on(frames.start)
        self._thread = threading.Thread(target=self._work, name="dualjit-pictures", daemon=True)
        self._thread.start()

    def jpeg(self, frame: int) -> bytes:
        with self._changed:
            if self._number_of(frame) not in self._blocks:
                self._leap = frame
            self._centre_on(frame)
            self._awaited.append(frame)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closed or not self._is_missing(frame))
            self._awaited.remove(frame)
            if (block := self._block_of(frame)) and frame in block:
                return block.get(frame)
            image = self._spooled_image(frame) if frame in self._spool else None
        # What could not be decoded or stored is read directly, and any damage is reported then.
        return super().jpeg(frame) if image is None else to_jpeg(image)

    def close(self) -> None:
        self._stop()
        self._thread.join()
        for cursor in self._cursors:
            cursor.close()
        for store in self._spool, *self._blocks.values():
            store.close()

    def _stop(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _number_of(self, frame: int) -> int:
        return bisect_right(self._edges, frame) - 1

    def _block_of(self, frame: int) -> Block | None:
        return self._blocks.get(self._number_of(frame))

    def _is_missing(self, frame: int) -> bool:
        block = self._block_of(frame)
        return block is not None and frame in block.missing

    def _spooled_image(self, frame: int) -> np.ndarray:
        return self._video.image_of(frame, self._spool.get(frame))

    def _centre_on(self, frame: int) -> None:
        """Hold the blocks nearest to `frame`, and drop the others."""
        centre, count = self._number_of(frame), self._block_count
        near = range(len(self._edges) - 1)[max(centre - count, 0) : centre + count]
        wanted = sorted(near, key=lambda number: (abs(number - centre), -number))[:count]
        old = self._blocks
        self._blocks = {
            number: old.get(number) or Block(range(*self._edges[number : number + 2]))
            for number in wanted
        }
        for number in old.keys() - wanted:
            old[number].close()
            for dropped in old[number].frames:
                self._spool.discard(dropped)

    def _work(self) -> None:
        try:
            while step := self._next_step():
                step()
        finally:
            self._stop()  # or after a fault, requests would wait for ever

    def _next_step(self) -> Callable[[], None] | None:
        with self._changed:
            while not self._closed:
                urgent = next(filter(self._is_missing, self._awaited), None)
                if urgent is not None:
                    return partial(self._decode_towards, urgent)
                unfinished = next((block for block in self._blocks.values() if block.missing), None)
                if unfinished and not self._spool.is_full:
                    return partial(self._decode_towards, min(unfinished.missing))
                if self._spool:
                    return self._compress_one
                self._changed.wait()
        return None

    def _decode_towards(self, wanted: int) -> None:
        """Decode one more frame on the way to `wanted`, and keep it."""
        try:
            cursor = self._take_cursor(wanted)
            frame, decoded = cursor.position, cursor.advance()
            self._cursors.append(cursor)
            self._keep(frame, decoded)
        except (InputError, OSError):
            with self._changed:
                if block := self._block_of(wanted):
                    block.missing.clear()
                self._changed.notify_all()

    def _take_cursor(self, wanted: int) -> Cursor:
        if useful := [cursor for cursor in self._cursors if cursor.leads_to(wanted)]:
            nearest = max(useful, key=lambda cursor: cursor.position)
            self._cursors.remove(nearest)
            return nearest
        # Passing frames by is a third quicker than keeping them, and leaps come in a row.
        start = wanted if wanted == self._leap else self._video.keyframe_of(wanted)
        return self._video.cursor(start)

    def _keep(self, frame: int, decoded: av.VideoFrame) -> None:
        with self._changed:
            if not self._is_missing(frame):
                return
            if self._spool.takes(decoded):
                if self._spool.is_full:  # and someone waits, so there is no time to compress
                    evicted = self._spool.oldest
                    self._spool.discard(evicted)
                    self._blocks[self._number_of(evicted)].missing.add(evicted)
                self._spool.put(frame, decoded)
                self._blocks[self._number_of(frame)].missing.remove(frame)
                self._changed.notify_all()
                return
        self._keep_as_jpeg(frame, self._video.image_of(frame, decoded))

    def _compress_one(self) -> None:
        with self._changed:
            if not self._spool:  # a seek has just dropped its frames
                return
            frame = self._spool.hindmost
            image = self._spooled_image(frame)
        self._keep_as_jpeg(frame, image)
        with self._changed:
            self._spool.shrink()

    def _keep_as_jpeg(self, frame: int, image: np.ndarray) -> None:
        jpeg = to_jpeg(image)
        with self._changed:
            self._spool.discard(frame)
            if block := self._block_of(frame):
                block.missing.discard(frame)
                with suppress(OSError):
                    block.put(frame, jpeg)
            self._changed.notify_all()


def open_pictures(source: Source, frames: range) -> Pictures:
    return VideoPictures(source, frames) if isinstance(source, VideoFile) else Pictures(source)


def _block_edges(video: VideoFile, frames: range) -> list[int]:
    """Where blocks start, and the last one stops. They start at a keyframe if one is near."""
    edges = {frames.start, frames.stop}
    for frame in frames[BLOCK_FRAMES::BLOCK_FRAMES]:
        keyframe = video.keyframe_of(frame)
        edges.add(keyframe if frame - keyframe < BLOCK_FRAMES else frame)
    return sorted(edges)

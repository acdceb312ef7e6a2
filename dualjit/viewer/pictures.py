"""Frames as JPEG, quickly and in any order.

A seek in a video decodes from the last keyframe, which can take a second. So a thread keeps the
frames around the one last asked for in temporary files, which vanish with the process.
"""

import threading
from contextlib import closing, suppress
from tempfile import TemporaryFile

import cv2
import numpy as np

from dualjit.errors import InputError
from dualjit.io.frames import Source
from dualjit.io.video import VideoFile

BLOCK_FRAMES = 250
CACHE_PIXELS = 10**10  # about 2 GB of JPEG
MAX_BLOCKS = 100  # each is an open file


def to_jpeg(image: np.ndarray) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


class _Block:
    def __init__(self) -> None:
        self.file = TemporaryFile()  # noqa: SIM115 (closed when the block is dropped)
        self.places: dict[int, tuple[int, int]] = {}  # by frame: offset and size


class Pictures:
    def __init__(self, source: Source, frames: range) -> None:
        self._source, self._frames = source, frames
        self._blocks: dict[int, _Block] = {}
        self._focus, self._closed = 0, False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._keep_filled, daemon=True)
        if isinstance(source, VideoFile):
            self._thread.start()

    def jpeg(self, frame: int) -> bytes:
        with self._changed:
            self._focus = self._frames.index(frame) // BLOCK_FRAMES
            self._changed.notify()
            if (block := self._blocks.get(self._focus)) and frame in block.places:
                offset, size = block.places[frame]
                block.file.seek(offset)
                return block.file.read(size)
        return to_jpeg(self._source.read(frame))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join()
        for block in self._blocks.values():
            block.file.close()

    def _wanted(self) -> list[int]:
        """The blocks to hold, nearest first."""
        height, width = self._source.shape
        count = min(max(CACHE_PIXELS // (BLOCK_FRAMES * height * width), 1), MAX_BLOCKS)
        every = range(len(self._frames[::BLOCK_FRAMES]))
        near = every[max(self._focus - count, 0) : self._focus + count]
        return sorted(near, key=lambda number: (abs(number - self._focus), -number))[:count]

    def _keep_filled(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or {*self._wanted()} - {*self._blocks})
                if self._closed:
                    return
                wanted = self._wanted()
                for number in self._blocks.keys() - wanted:
                    self._blocks.pop(number).file.close()
                number = next(number for number in wanted if number not in self._blocks)
                self._blocks[number] = block = _Block()
            self._fill(block, self._frames[number * BLOCK_FRAMES :][:BLOCK_FRAMES])

    def _fill(self, block: _Block, frames: range) -> None:
        # What cannot be decoded or stored is read directly when asked for, and reported then.
        with (
            suppress(InputError, OSError),
            closing(self._source.frames(frames.start, frames.stop)) as decoded,
        ):
            for frame in decoded:
                data = to_jpeg(frame.image)
                with self._changed:
                    if self._closed:
                        return
                    offset = block.file.seek(0, 2)
                    block.file.write(data)
                    block.file.flush()
                    block.places[frame.number] = offset, len(data)

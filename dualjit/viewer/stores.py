"""Where decoded frames are kept: temporary files, which vanish with the process."""

import shutil
from collections.abc import Iterable
from itertools import count
from tempfile import TemporaryFile, gettempdir

import av
import numpy as np
from av.video.plane import VideoPlane

SPOOL_BYTES = 2 * 10**9
SPOOL_FRAMES = 1000


class _File:
    def __init__(self) -> None:
        # Unbuffered, so that a full disk fails the write that met it and nothing after.
        self._file = TemporaryFile(buffering=0)  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def _write(self, offset: int, parts: Iterable[np.ndarray]) -> None:
        self._file.seek(offset)
        for part in parts:
            if self._file.write(part.data) != part.nbytes:
                raise OSError("the temporary folder is full")


class Block(_File):
    """A stretch of frames as JPEG."""

    def __init__(self, frames: range) -> None:
        super().__init__()
        self.frames = frames
        self.missing = set(frames)  # still to be decoded
        self._places: dict[int, tuple[int, int]] = {}  # by frame: offset and size
        self._end = 0

    def __contains__(self, frame: int) -> bool:
        return frame in self._places

    def put(self, frame: int, jpeg: bytes) -> None:
        self._write(self._end, [np.frombuffer(jpeg, np.uint8)])
        self._places[frame] = self._end, len(jpeg)
        self._end += len(jpeg)

    def get(self, frame: int) -> bytes:
        offset, size = self._places[frame]
        self._file.seek(offset)
        return self._file.read(size)


class Spool(_File):
    """Frames as they left the decoder: ten times as large as JPEG, and as much quicker to store."""

    def __init__(self) -> None:
        super().__init__()
        self._room = min(SPOOL_BYTES, shutil.disk_usage(gettempdir()).free // 4)
        self._slots: dict[int, int] = {}  # by frame, oldest first
        # The first frame put. Others are read into it, as it knows their colours and rotation.
        self._vessel = av.VideoFrame()
        self._layout: tuple[object, ...] | None = None
        self._line_sizes: list[int] = []
        self._slot_bytes = 0

    def __contains__(self, frame: int) -> bool:
        return frame in self._slots

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def is_full(self) -> bool:
        return len(self) >= SPOOL_FRAMES or (len(self) + 1) * self._slot_bytes > self._room

    @property
    def oldest(self) -> int:
        return next(iter(self._slots))

    @property
    def hindmost(self) -> int:
        """The frame at the end of the file."""
        return max(self._slots, key=self._slots.__getitem__)

    def takes(self, decoded: av.VideoFrame) -> bool:
        """Whether this is ordinary video, laid out as the frames before it."""
        return (
            decoded.format.name.startswith("yuv")
            and all(plane.line_size > 0 for plane in decoded.planes)
            and _size(decoded) <= self._room
            and self._layout in (None, _layout(decoded))
        )

    def put(self, frame: int, decoded: av.VideoFrame) -> None:
        planes, used = [_rows(plane) for plane in decoded.planes], set(self._slots.values())
        slot = next(slot for slot in count() if slot not in used)
        self._write(slot * _size(decoded), planes)
        self._slots[frame] = slot
        if self._layout is None:
            self._layout, self._slot_bytes = _layout(decoded), _size(decoded)
            self._line_sizes = [plane.line_size for plane in decoded.planes]
            decoded.make_writable()  # a copy, if the decoder still refers to it
            self._vessel = decoded

    def get(self, frame: int) -> av.VideoFrame:
        """It is overwritten by the next call."""
        self._file.seek(self._slots[frame] * self._slot_bytes)
        for plane, line_size in zip(self._vessel.planes, self._line_sizes, strict=True):
            stored = np.frombuffer(self._file.read(plane.height * line_size), np.uint8)
            used = min(line_size, plane.line_size)  # the rest is padding
            _rows(plane)[:, :used] = stored.reshape(plane.height, line_size)[:, :used]
        return self._vessel

    def discard(self, frame: int) -> None:
        self._slots.pop(frame, None)

    def shrink(self) -> None:
        """Give back the file's unused end, which takes too long to do during a seek."""
        self._file.truncate((max(self._slots.values(), default=-1) + 1) * self._slot_bytes)


def _rows(plane: VideoPlane) -> np.ndarray:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)


def _size(decoded: av.VideoFrame) -> int:
    return sum(plane.buffer_size for plane in decoded.planes)


def _layout(decoded: av.VideoFrame) -> tuple[object, ...]:
    """All that decides how its bytes become a picture."""
    planes = [(plane.width, plane.height, plane.line_size) for plane in decoded.planes]
    colours = decoded.format.name, decoded.colorspace, decoded.color_range
    return *planes, *colours, decoded.interlaced_frame, decoded.rotation

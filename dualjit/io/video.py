"""Video files, with exact access to any frame.

A header's frame count and a seek by time are both unreliable. So each frame's timestamp is listed
once, and every decoded frame is checked against that list.
"""

import threading
from array import array
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from dualjit.errors import InputError
from dualjit.io.frames import MAX_FPS, Source, check_size, to_8_bits
from dualjit.workers import core_count

_MAX_THREADS = 8  # each holds frames of its own
_NO_STAMP = -(2**63)
_SLACK = 0.5  # seconds by which the sound may outlast the picture


def to_rgb(frame: av.VideoFrame, deep: bool = False) -> np.ndarray:
    """The frame as a player shows it."""
    image: np.ndarray = frame.to_ndarray(format="gray16le" if deep else "rgb24")
    image = np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
    return np.dstack([image] * 3) if deep else image


def frame_rate(stream: av.VideoStream) -> float | None:
    rates = (stream.average_rate, stream.guessed_rate)
    return next((float(rate) for rate in rates if rate and 0 < rate < MAX_FPS / 2), None)


class Cursor:
    """An open decoder, and the number of the frame that it gives next."""

    def __init__(
        self, video: "VideoFile", position: int, frames: Generator[av.VideoFrame, None, None]
    ) -> None:
        self._video, self.position, self._frames = video, position, frames

    def leads_to(self, index: int) -> bool:
        """Whether going on is the shortest way to frame `index`."""
        return self._video.keyframe_of(index) <= self.position <= index

    def advance(self) -> av.VideoFrame:
        decoded = next(self._frames)
        self.position += 1
        return decoded

    def close(self) -> None:
        self._frames.close()


class VideoFile(Source):
    def __init__(self, path: Path, threads: int | None = None) -> None:
        self._path, self.location, self.name = path, str(path), path.stem
        self._threads = min(threads or core_count(), _MAX_THREADS)
        self._lock = threading.Lock()
        self._cursor: Cursor | None = None  # the one that `read` uses
        self._stamps, self._key_stamps = array("q"), array("q")
        try:
            self._survey()
        except av.FFmpegError as error:
            raise InputError(
                f"cannot read {path}: {error.strerror}. It is not a video, or is damaged or cut off"
            ) from None

    def timestamp(self, index: int) -> float:
        self._check_index(index)
        if not self._seekable:
            return super().timestamp(index)
        return float((self._times[index] - self._times[0]) * self._tick)

    def keyframe_of(self, index: int) -> int:
        """The frame from which frame `index` is decoded."""
        return self._keys[bisect_right(self._keys, index) - 1]

    def cursor(self, start: int) -> Cursor:
        """A decoder of the caller's own. It skips what it can of the frames before `start`."""
        return Cursor(self, start, self._decode(start))

    def image_of(self, index: int, decoded: av.VideoFrame) -> np.ndarray:
        """What `read` gives for a frame from a cursor."""
        image = self._as_stored(index, decoded)
        return to_8_bits(image, self.levels) if self.deep else image

    def close(self) -> None:
        with self._lock:
            if self._cursor:
                self._cursor.close()
            self._cursor = None

    def _read_as_stored(self, index: int) -> np.ndarray:
        self._check_index(index)
        with self._lock:
            cursor, self._cursor = self._cursor, None  # one that fails is not used again
            if cursor is None or not cursor.leads_to(index):
                cursor = self.cursor(index)
            while cursor.position <= index:
                decoded = cursor.advance()
            self._cursor = cursor
            return self._as_stored(index, decoded)

    def _as_stored(self, index: int, decoded: av.VideoFrame) -> np.ndarray:
        return self._check_shape(to_rgb(decoded, self.deep), f"{self._path}: frame {index + 1}")

    def _open(self) -> InputContainer:
        container = av.open(str(self._path), metadata_errors="replace")
        # FFmpeg would play a text file as a terminal's output.
        if not container.streams.video or container.format.name == "tty":
            container.close()
            raise InputError(f"{self._path} holds no video")
        return container

    def _survey(self) -> None:
        """Find the size, the rate and each frame's timestamp, without decoding if possible."""
        with self._open() as container:
            stream = container.streams.video[0]
            check_size((stream.height, stream.width), self._path)
            self.stated_fps, self._tick = frame_rate(stream), float(stream.time_base or 0)
            promised = (stream.duration or 0) * self._tick or (
                container.duration or 0
            ) / av.time_base
            first = self._list_packets(container)
            reordered = stream.codec_context.has_b_frames
        if not first:
            raise InputError(f"{self._path} has no frame that can be decoded")
        self.deep = first[0].format.name.startswith("gray1")
        self.shape = to_rgb(first[0]).shape[:2]

        stamps = np.array(self._stamps)
        # AVI stamps packets in the order in which they are stored, not shown.
        self._in_order = _NO_STAMP not in stamps and not (reordered and all(np.diff(stamps) > 0))
        stamps = np.sort(stamps[stamps >= _stamp(first[0])])
        self._in_order &= all(np.diff(stamps) > 0)
        self._in_order &= stamps[: len(first)].tolist() == [_stamp(frame) for frame in first]
        if not self._in_order:
            self._list_frames()
            stamps = np.array(self._stamps)
        self._stamps, self._times = array("q", stamps), np.sort(stamps)
        self._seekable = _NO_STAMP not in stamps and all(np.diff(self._times) > 0)
        keys = np.flatnonzero(np.isin(stamps, self._key_stamps) & self._seekable)
        self._keys = sorted({0, *keys.tolist()})
        self.length: int = len(stamps)
        lasts = self.timestamp(self.length - 1) + 1 / self.fps
        if promised > lasts + _SLACK + self._seekable * max(self._times[0] * self._tick, 0):
            self.notices = (
                f"{self._path} may be cut off: its header gives {promised:.1f} s, but its "
                f"{self.length} frames last {lasts:.1f} s",
            )

    def _list_packets(self, container: InputContainer) -> list[av.VideoFrame]:
        """List the packets' stamps, and decode the first few frames to compare them with."""
        first: list[av.VideoFrame] = []
        for packet in container.demux(container.streams.video[0]):
            if packet.size and not packet.is_discard:
                self._note(packet, packet.is_keyframe)
            if len(first) < 4:
                with suppress(av.InvalidDataError):
                    first += packet.decode()
        return first

    def _list_frames(self) -> None:
        self._stamps, self._key_stamps = array("q"), array("q")
        with self._open() as container:
            try:
                for frame in self._frames_of(container, container.demux(video=0)):
                    self._note(frame, frame.key_frame)
            except (av.FFmpegError, EOFError):
                # One frame more, so that a run meets the damage and reports it.
                self._stamps.append(max(self._stamps, default=0) + 1)

    def _note(self, item: av.Packet | av.VideoFrame, is_key: bool) -> None:
        self._stamps.append(_stamp(item))
        if is_key:
            self._key_stamps.append(_stamp(item))

    def _decode(self, start: int) -> Generator[av.VideoFrame, None, None]:
        """The frames from `start` on, each checked to be the one that its number stands for."""
        index = start
        with suppress(av.FFmpegError, EOFError), closing(self._frames_from(start)) as frames:
            for frame in frames:
                if frame.is_corrupt or _stamp(frame) != self._stamps[index]:
                    break
                yield frame
                index += 1
        raise InputError(
            f"{self._path} is damaged or cut off at frame {index + 1}. Replace it with a good "
            f"copy, or stop before the damage with --frames 1:{max(index, 1)}"
        )

    def _frames_from(self, start: int) -> Generator[av.VideoFrame, None, None]:
        wanted, last = self._stamps[start], bisect_right(self._keys, start) - 1
        # Some containers seek too far. Then aim at earlier keyframes, and last at the beginning.
        aims = [self._keys[last - back] for back in (0, 1, 4) if last - back > 0]
        for aim in (*aims, 0):
            with self._open() as container:
                if aim:
                    container.seek(self._stamps[aim], stream=container.streams.video[0])
                packets: Iterator[av.Packet] = container.demux(video=0)
                if self._keys[last]:
                    packets = _from_keyframe(packets, self._stamps[self._keys[last]])
                frames = self._frames_of(container, packets, wanted if self._in_order else None)
                for count, frame in enumerate(frames):
                    if _stamp(frame) == wanted if self._seekable else count == start:
                        yield frame
                        yield from frames
                        return

    def _frames_of(
        self, container: InputContainer, packets: Iterator[av.Packet], skip_to: int | None = None
    ) -> Iterator[av.VideoFrame]:
        decoder = container.streams.video[0].codec_context
        # Threads delay errors, so use them only where the stamps show which frames are sound.
        decoder.thread_type, decoder.thread_count = "FRAME", 1 if skip_to is None else self._threads
        started = False
        for packet in packets:
            if packet.is_corrupt:
                yield from () if skip_to is None else decoder.decode(None)
                raise EOFError
            if skip_to is not None:
                early = packet.pts is not None and packet.pts < skip_to
                decoder.skip_frame = "NONREF" if early else "DEFAULT"
            started |= packet.is_keyframe
            # A recording may begin in the middle of a group of pictures.
            with nullcontext() if started else suppress(av.InvalidDataError):
                yield from decoder.decode(packet)


def _stamp(item: av.Packet | av.VideoFrame) -> int:
    return _NO_STAMP if item.pts is None else item.pts


def _from_keyframe(packets: Iterator[av.Packet], stamp: int) -> Iterator[av.Packet]:
    """The packets from the keyframe with this stamp on; none if it has gone by."""
    for packet in packets:
        if packet.is_keyframe and _stamp(packet) >= stamp:
            if _stamp(packet) == stamp:
                yield packet
                yield from packets
            return

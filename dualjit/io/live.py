"""Cameras and network streams: frames that come once, for as long as they last."""

import errno
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain, islice

import av
import cv2
import numpy as np
from av.container import InputContainer

from dualjit.errors import InputError
from dualjit.io.addresses import is_camera, live_name, without_secrets
from dualjit.io.frames import MAX_FPS, Frame, Source, check_size
from dualjit.io.video import frame_rate, to_rgb

PATIENCE = 10.0  # seconds of silence after which a stream counts as lost

Images = Generator[tuple[float | None, np.ndarray], None, None]  # each with its time, if known


class LiveSource(Source):
    def __init__(self, address: str) -> None:
        self.location = without_secrets(address)
        self.name = live_name(address)
        if is_camera(address):
            self._images = self._camera(int(address.removeprefix("/dev/video")))
        else:
            self._images = self._stream(address)
        first = next(self._images, None)
        if first is None:
            raise InputError(f"{self.location} sent no frame")
        self._first, self.shape = first, check_size(first[1].shape, self.location)

    def _read_as_stored(self, index: int) -> np.ndarray:
        raise InputError(f"{self.location} is live, so its frames cannot be read again")

    def frames(self, start: int = 0, stop: int | None = None) -> Generator[Frame, None, None]:
        origin = self._first[0]
        images: Iterator[tuple[float | None, np.ndarray]] = chain([self._first], self._images)
        for index, (clock, image) in islice(enumerate(images), start, stop):
            seconds = self.timestamp(index) if clock is None or origin is None else clock - origin
            name = f"{self.location}: frame {index + 1}"
            yield Frame(index, seconds, self._check_shape(image, name))

    def close(self) -> None:
        # A reader that is waiting for a frame lets go of the source when it returns.
        if not self._images.gi_running:  # type: ignore[attr-defined]
            self._images.close()

    def _camera(self, number: int) -> Images:
        camera = cv2.VideoCapture(number)
        try:
            if not camera.isOpened():
                raise InputError(f"cannot open camera {number}. Is it connected, and not in use?")
            rate = camera.get(cv2.CAP_PROP_FPS)
            self.stated_fps = rate if 0 < rate <= MAX_FPS else None
            while (shot := camera.read())[0]:
                yield time.monotonic(), cv2.cvtColor(shot[1], cv2.COLOR_BGR2RGB)
            raise InputError(f"camera {number} stopped sending frames")
        finally:
            camera.release()

    def _stream(self, address: str) -> Images:
        try:
            # Over UDP, packets are lost whenever the tracker falls behind.
            options = {"rtsp_transport": "tcp"} if address.lower().startswith("rtsp") else {}
            with av.open(
                address, options=options, timeout=PATIENCE, metadata_errors="replace"
            ) as container:
                if not container.streams.video:
                    raise InputError(f"{self.location} holds no video")
                if "jpeg" not in container.format.name:  # for which FFmpeg makes up a rate
                    self.stated_fps = frame_rate(container.streams.video[0])
                tick = float(container.streams.video[0].time_base or 0)
                decoder = container.streams.video[0].codec_context
                for packet in chain(_until_hang_up(container), [None]):
                    with suppress(av.InvalidDataError):  # a glitch must not end hours of work
                        for frame in decoder.decode(packet):
                            yield None if frame.pts is None else frame.pts * tick, to_rgb(frame)
        except (av.FFmpegError, UnicodeError) as error:
            # The error's own text has the address in it, password and all.
            reason = getattr(error, "strerror", "the address is malformed")
            if isinstance(error, av.ExitError):
                reason = f"nothing came for {PATIENCE:g} seconds"
            raise InputError(f"cannot read the stream {self.location}: {reason}") from None


def _until_hang_up(container: InputContainer) -> Iterator[av.Packet]:
    try:
        yield from (packet for packet in container.demux(video=0) if packet.size)
    except av.FFmpegError as error:
        if error.errno != errno.EIO:  # FFmpeg's word for a server that closes the connection
            raise

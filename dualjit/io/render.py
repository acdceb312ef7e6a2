"""The overlay video: H.264 that plays in a browser."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from fractions import Fraction
from os import PathLike
from pathlib import Path

import av
import cv2
import numpy as np

from dualjit.errors import InputError
from dualjit.io.atomic import check_free, replacing
from dualjit.io.drawing import draw
from dualjit.io.results import OVERLAY
from dualjit.io.saved import load
from dualjit.io.sources import Location

_TICK = Fraction(1, 600_000)
_BT601 = 6  # FFmpeg's number for the colour matrix that OpenCV uses; a browser would guess


def render(
    result_dir: str | PathLike[str],
    path: str | PathLike[str] | None = None,
    *,
    source: Location | None = None,
    overwrite: bool = False,
    threads: int | None = None,
) -> Path:
    """Write the result over its frames to `path`, by default `overlay.mp4` in its folder.

    `source` says where the frames are if they have moved. A file at a `path` that is given is
    replaced only with `overwrite`.
    """
    result = load(result_dir)
    path, overwrite = (Path(path), overwrite) if path else (result.folder / OVERLAY, True)
    if path.suffix.lower() != ".mp4":
        raise InputError(f"the video is an MP4: end the name {path} with .mp4")
    check_free(path, overwrite)
    if not len(result):
        raise InputError(f"{result.folder} has no frames yet. Continue it with --resume")
    with result.open_source(source) as video:
        if path.exists() and path.samefile(video.location):
            raise InputError(f"{path} is the source. Choose another name for the overlay")
        with (
            closing(video.frames(result.frames.start, result.frames.stop)) as frames,
            video_writer(path, video.shape, video.fps, threads) as write,
        ):
            for frame in frames:
                write(draw(frame.image, result[frame.number]), result.time(frame.number))
    return path


@contextmanager
def video_writer(
    path: Path, shape: tuple[int, int], fps: float, threads: int | None = None
) -> Iterator[Callable[[np.ndarray, float], None]]:
    """Give a function that takes an RGB image and its time. The MP4 appears when it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(path) as partial,
        av.open(str(partial.absolute()), "w", "mp4", {"movflags": "+faststart"}) as container,
    ):
        rate = Fraction(fps).limit_denominator(10_000)
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "23"})
        stream.height, stream.width = (side + side % 2 for side in shape)  # H.264 needs even sizes
        stream.pix_fmt = "yuv420p"
        encoder = stream.codec_context
        encoder.time_base, encoder.colorspace = _TICK, _BT601
        encoder.thread_count, encoder.thread_type = threads or 0, "FRAME"
        origin: float | None = None
        stamp = -1

        def write(image: np.ndarray, time: float) -> None:
            nonlocal origin, stamp
            origin = time if origin is None else origin
            stamp = max(round((time - origin) / _TICK), stamp + 1)
            even = cv2.copyMakeBorder(image, 0, shape[0] % 2, 0, shape[1] % 2, cv2.BORDER_REPLICATE)
            planes = cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420).astype(np.uint8, copy=False)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts, frame.time_base = stamp, _TICK
            container.mux(stream.encode(frame))

        yield write
        container.mux(stream.encode())

"""Open whatever the user names: a sequence folder, images, a video, a camera or a stream."""

import os
from pathlib import Path

from natsort import natsorted

from dualjit.errors import InputError
from dualjit.io.addresses import is_camera, is_stream, live_name
from dualjit.io.frames import Source, check_fps
from dualjit.io.images import IMAGE_SUFFIXES, ImageFolder, files_in, number_in
from dualjit.io.results import FRAMES, OVERLAY, RUN
from dualjit.io.settings import SequenceInfo, read_seqinfo

Location = str | int | os.PathLike[str]

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".ogv", ".3gp", ".mxf", ".h264", ".y4m"),
}


def is_live(location: Location) -> bool:
    """Whether this names a camera or a stream. A file or folder called "0" is not a camera."""
    text = str(location)
    if isinstance(location, int) or is_stream(text):
        return True
    return is_camera(text) and not (Path(text).is_dir() or Path(text).is_file())


def open_source(
    location: Location, fps: float | None = None, *, threads: int | None = None
) -> Source:
    """Open a source of frames. `fps` replaces its own rate; `threads` bounds a video's decoder."""
    if fps is not None:
        check_fps(fps, "the frame rate")
    if is_live(location):
        from dualjit.io.live import LiveSource

        source: Source = LiveSource(str(location))
    else:
        path = absolute(str(location))
        if not path.exists():
            raise InputError(f"there is no file or folder {location}")
        source = _open_folder(path, threads) if path.is_dir() else _open_video(path, threads)
    source.stated_fps = fps or source.stated_fps
    return source


def source_name(location: Location) -> str:
    """The `name` that the source will have, without opening it."""
    if is_live(location):
        return live_name(str(location))
    path = absolute(str(location))
    return path.name if path.is_dir() else path.stem


def absolute(path: str | os.PathLike[str]) -> Path:
    """The full path, under the name that the user knows: links are not followed."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def find_sequences(location: Location) -> list[str]:
    """The sources in a data set's root, or else just `location`."""
    path = Path(str(location))
    found = [] if is_live(location) or not path.is_dir() else _sequences_under(path, depth=3)
    return [str(location)] if found in ([], [path]) else [str(sequence) for sequence in found]


def _sequences_under(folder: Path, depth: int) -> list[Path]:
    if (folder / "seqinfo.ini").exists() or (folder / "img1").is_dir():
        return [folder]
    images, videos = _media_in(folder)
    if len(images) > 1 or (folder / "init.txt").exists():
        return [folder]
    if (folder / RUN).exists() and (folder / FRAMES).exists():  # a result, with videos drawn of it
        return []
    below = [
        sequence
        for child in (natsorted(folder.iterdir()) if depth else [])
        if child.is_dir() and child.name[0] != "." and child.name not in ("gt", "det")
        for sequence in _sequences_under(child, depth - 1)
    ]
    # Images beside a lone video, such as its label PNGs, are not another sequence.
    if len(videos) == 1 and not any(s.is_file() or _media_in(s)[1] for s in below):
        return [folder]
    return videos + below


def _media_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The images and the videos. Beside a video, frames are numbered and are not its stills."""
    images, videos = files_in(folder, IMAGE_SUFFIXES), files_in(folder, VIDEO_SUFFIXES)
    if (folder / RUN).exists():
        videos = [video for video in videos if video.name != OVERLAY]
    stills = {video.stem for video in videos}
    images = [image for image in images if image.stem not in stills]
    if videos and sum(number_in(image) is not None for image in images) < 2:
        return [], videos
    return images, videos


def _open_video(path: Path, threads: int | None) -> Source:
    from dualjit.io.video import VideoFile  # FFmpeg is slow to load, and images do not need it

    return VideoFile(path, threads)


def _open_folder(folder: Path, threads: int | None) -> Source:
    has_info = (folder / "seqinfo.ini").exists()
    info = read_seqinfo(folder / "seqinfo.ini") if has_info else SequenceInfo()
    inner = folder / info.image_folder
    images, videos = _media_in(inner if inner.is_dir() else folder)
    if images:
        source: Source = ImageFolder(images)
        if videos:
            source.notices += (
                f"The images in {images[0].parent} are the frames. To track a video there, such as "
                f"{videos[0].name}, name the file",
            )
    elif len(videos) == 1:
        source = _open_video(videos[0], threads)
    elif videos:
        raise InputError(f"{folder} holds {len(videos)} videos. Name one of them")
    else:
        raise InputError(f"{folder} holds no frames: expected img1/, images or one video")
    source.location, source.name = str(folder), folder.name
    source.stated_fps = info.fps or source.stated_fps
    if info.length not in (None, source.length):
        source.notices += (
            f"{folder / 'seqinfo.ini'} gives {info.length} frames, but there are {source.length}",
        )
    return source

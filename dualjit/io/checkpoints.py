"""Checkpoints: a tree of JSON values and arrays in a zip file, never a pickle."""

import json
import math
import re
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from dualjit import __version__
from dualjit.io.atomic import replacing

FORMAT = 1
FOLDER = "checkpoints"
MAX_COUNT = 200

_CHECKPOINT = re.compile(r"frame-([0-9]+)\.npz")
_OURS = re.compile(rf"(\.partial-)?({_CHECKPOINT.pattern}|backward\.zip)")


class Checkpoints:
    """A result's checkpoints, each named after the frame at which it continues.

    Past `max_bytes` they are thinned, so that those left are spread over the whole run.
    """

    def __init__(self, result_folder: Path, max_bytes: int) -> None:
        self.folder, self._max_bytes = result_folder / FOLDER, max_bytes
        self.backward_path = self.folder / "backward.zip"

    def frames(self) -> list[int]:
        matches = (_CHECKPOINT.fullmatch(path.name) for path in self._files())
        return sorted(int(match[1]) for match in matches if match)

    def save(self, frame: int, stamp: str, tree: dict[str, Any]) -> None:
        self.folder.mkdir(exist_ok=True)
        with replacing(self._path(frame)) as partial, zipfile.ZipFile(partial, "w") as archive:
            with archive.open("data", "w", force_zip64=True) as member:
                layout = _split(tree, _Appender(member))
            archive.writestr("tree", json.dumps([FORMAT, __version__, stamp, layout]))
        self._thin()

    def load(self, frame: int, stamp: str) -> dict[str, Any] | None:
        """The saved tree; None if the file is damaged, or has another stamp or version."""
        try:
            with zipfile.ZipFile(self._path(frame)) as archive:
                *heading, tree = json.loads(archive.read("tree"))
                ours = heading == [FORMAT, __version__, stamp]
                return _join(tree, archive.read("data")) if ours else None
        except (OSError, EOFError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile):
            return None

    def discard_after(self, frame: int) -> None:
        for later in reversed(self.frames()):
            if later > frame:
                self._path(later).unlink()
        for path in self._files():
            if path.name.startswith("."):
                path.unlink()

    def clear(self) -> None:
        for path in self._files():
            path.unlink()

    def _path(self, frame: int) -> Path:
        return self.folder / f"frame-{frame:06d}.npz"

    def _files(self) -> list[Path]:
        return [path for path in self.folder.glob("*") if _OURS.fullmatch(path.name)]

    def _thin(self) -> None:
        frames = self.frames()
        sizes = [self._path(frame).stat().st_size for frame in frames]
        while len(frames) > 2 and (sum(sizes) > self._max_bytes or len(frames) > MAX_COUNT):
            # The one that leaves the smallest gap; never the first or the last.
            place = 1 + int(np.argmin(np.subtract(frames[2:], frames[:-2])))
            self._path(frames.pop(place)).unlink()
            sizes.pop(place)


class _Appender:
    """Writes arrays end to end, as a member for each would be slow."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._length = file, 0

    def append(self, array: np.ndarray) -> tuple[int, str, tuple[int, ...]]:
        """Returns where it starts, its type and its shape."""
        start = self._length
        self._length += self._file.write(array.tobytes())
        return start, array.dtype.str, array.shape


def _split(value: Any, data: _Appender) -> Any:
    """Move a tree's arrays into `data`. Containers are tagged, as JSON would change them."""
    if isinstance(value, np.ndarray | np.generic):
        place = data.append(np.asarray(value))
        return ["array" if isinstance(value, np.ndarray) else "scalar", place]
    if isinstance(value, dict):
        return ["dict", [[key, _split(item, data)] for key, item in value.items()]]
    if isinstance(value, list | tuple):
        kind = "list" if isinstance(value, list) else "tuple"
        return [kind, [_split(item, data) for item in value]]
    return value


def _join(value: Any, data: bytes) -> Any:
    match value:
        case ["array", [start, dtype, shape]]:
            return np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape).copy()
        case ["scalar", place]:
            return _join(["array", place], data)[()]
        case ["dict", pairs]:
            return {key: _join(item, data) for key, item in pairs}
        case ["list", items]:
            return [_join(item, data) for item in items]
        case ["tuple", items]:
            return tuple(_join(item, data) for item in items)
    return value

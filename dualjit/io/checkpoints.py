"""Checkpoints: a tree of JSON values and arrays in a zip file, never a pickle."""

import json
import math
import re
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from dualjit import __version__
from dualjit.io.atomic import replacing

FORMAT = 1
FOLDER = "checkpoints"
MAX_COUNT = 200

_CHECKPOINT = re.compile(r"frame-([0-9]+)\.zip")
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
        arrays: list[np.ndarray] = []
        layout = _split(tree, arrays)
        self.folder.mkdir(exist_ok=True)
        with replacing(self._path(frame)) as partial, zipfile.ZipFile(partial, "w") as archive:
            archive.writestr("tree.json", json.dumps([FORMAT, __version__, stamp, layout]))
            # End to end, as a member for each would be slow.
            with archive.open("arrays", "w", force_zip64=True) as member:
                member.writelines(array.tobytes() for array in arrays)
        self._thin()

    def load(self, frame: int, stamp: str) -> dict[str, Any] | None:
        """The saved tree; None if the file is damaged, or has another stamp or version."""
        try:
            with zipfile.ZipFile(self._path(frame)) as archive:
                *heading, layout = json.loads(archive.read("tree.json"))
                ours = heading == [FORMAT, __version__, stamp]
                return _join(layout, BytesIO(archive.read("arrays"))) if ours else None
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
        return self.folder / f"frame-{frame:06d}.zip"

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


def _split(value: Any, arrays: list[np.ndarray]) -> Any:
    """Move a tree's arrays into `arrays`. Containers are tagged, as JSON would change them."""
    if isinstance(value, np.ndarray | np.generic):
        arrays.append(np.asarray(value))
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        return [kind, value.dtype.str, value.shape]
    if isinstance(value, dict):
        return ["dict", [[key, _split(item, arrays)] for key, item in value.items()]]
    if isinstance(value, list | tuple):
        kind = "list" if isinstance(value, list) else "tuple"
        return [kind, [_split(item, arrays) for item in value]]
    return value


def _join(value: Any, data: BytesIO) -> Any:
    """The inverse, which meets the arrays in the same order."""
    match value:
        case ["array" | "scalar" as kind, dtype, shape]:
            stored = data.read(math.prod(shape) * np.dtype(dtype).itemsize)
            array = np.frombuffer(stored, dtype).reshape(shape).copy()
            return array if kind == "array" else array[()]
        case ["dict", pairs]:
            return {key: _join(item, data) for key, item in pairs}
        case ["list", items]:
            return [_join(item, data) for item in items]
        case ["tuple", items]:
            return tuple(_join(item, data) for item in items)
    return value

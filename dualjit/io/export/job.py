"""What the formats share: names of frames, classes, and ids that fit."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from dualjit.errors import InputError
from dualjit.io.images import ImageFolder
from dualjit.io.saved import SavedResult
from dualjit.io.sources import Location, Source

UNLABELLED = "object"


class Export(ExitStack):
    """One export of one result."""

    def __init__(self, result: SavedResult, location: Location | None, scale: float | None) -> None:
        super().__init__()
        self.result, self.scale, self._location = result, scale, location
        self.notices = result.notices
        self.new_ids: dict[int, int] = {}  # empty unless the ids had to change

    @cached_property
    def source(self) -> Source | None:
        try:
            return self.enter_context(self.result.open_source(self._location))
        except InputError as error:
            if self._location:
                raise
            self.notices.append(f"Frames are named by number, and no images are copied: {error}")
            return None

    def stem(self, frame: int) -> str:
        return self.source.frame_name(frame) if self.source else f"{frame + 1:06d}"

    def file_name(self, frame: int) -> str:
        path = self.image_files.get(frame)
        return path.name if path else f"{self.stem(frame)}.jpg"

    @property
    def image_files(self) -> dict[int, Path]:
        """The source's file for each frame. A video has none."""
        return self.source.paths if isinstance(self.source, ImageFolder) else {}

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(map(_class_name, self.result.names.values()))) or [UNLABELLED]

    def class_index(self, target: int) -> int:
        return self.classes.index(_class_name(self.result.names[target]))

    def fit_ids(self, ids: list[int], highest: int) -> dict[int, int]:
        """Each id's number in a format that has 1 to `highest`: its own, if all of them fit."""
        if len(ids) > highest:
            raise InputError(
                f"this format holds at most {highest} ids, and {self.result.folder} has "
                f"{len(ids)}. Export as coco or ytvis"
            )
        if not all(1 <= target <= highest for target in ids):
            self.new_ids = {target: number for number, target in enumerate(ids, 1)}
        return self.new_ids or {target: target for target in ids}


def _class_name(label: str | None) -> str:
    """On one line, as lists of classes have one a line."""
    return " ".join((label or "").split()) or UNLABELLED

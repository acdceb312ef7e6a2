"""The columns of a box file: MOTChallenge's by position, or any by the names in a header.

Files count frames and pixels from 1. What comes out of here counts from 0.
"""

import re
from pathlib import Path

import numpy as np

from dualjit.boxes import clip, size
from dualjit.errors import InputError
from dualjit.io.tables import Table, from_text_cell, read_table
from dualjit.limits import MAX_SIDE

# Each column's place in a MOT row, and its names in a header, the most telling first:
# MOTChallenge's own header has both bb_left and a world coordinate called x.
_COLUMNS: dict[str, tuple[int | None, str]] = {
    "frame": (0, "frame frameid framenumber frameno framenum frameindex frameidx"),
    "id": (1, "trackid trackerid targetid objectid objid id identity track target object"),
    "left": (2, "bbleft bboxleft left x1 xmin xtl x0 bboxx bbx x"),
    "top": (3, "bbtop bboxtop top y1 ymin ytl y0 bboxy bby y"),
    "width": (4, "bbwidth bboxwidth bboxw bbw w width"),
    "height": (5, "bbheight bboxheight bboxh bbh h height"),
    "right": (None, "right x2 xmax xbr"),
    "bottom": (None, "bottom y2 ymax ybr"),
    "score": (6, "score confidence conf flag"),
    "class": (7, "class classid"),
    "visibility": (8, "visibility vis"),
    "world z": (9, "z"),
    "label": (None, "label classname name category class"),
}
_MOT_CLASSES = range(1, 14)
_CLASS_NUMBER = re.compile(r"-?[0-9]+([.,]0*)?")
_MAX_COORDINATE = 8 * MAX_SIDE

FRAME_ZERO = (
    "the frame is 0, but frames count from 1. If this file counts from 0, use --zero-based, or "
    "add 1 to its frames"
)


class BoxRows:
    """A table whose rows are boxes. A column is parsed and checked when it is asked for."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    def select(self, rows: np.ndarray) -> "BoxRows":
        return BoxRows(self.table.select(rows))

    def column(self, name: str) -> int | None:
        place, names = _COLUMNS.get(name, (None, name))
        return self.table.find(*names.split()) if self.table.header else place

    def texts(self, name: str) -> np.ndarray:
        """An optional column as text, empty where it is absent."""
        column = self.column(name)
        return np.full(len(self), "") if column is None else self.table.cells[:, column]

    def numbers(self, name: str, default: float) -> np.ndarray:
        """An optional column: "score" (a truth file's flag), "class" or "visibility"."""
        column = self.column(name)
        if column is None:
            return np.full(len(self), default, float)
        return self.table.numbers(column, name, default)

    def frames(self, zero_based: bool = False) -> np.ndarray:
        column = self._required("frame")
        frames = self.table.integers(column, "frame")
        self.table.refuse(frames < 0, column, "the frame is {}, which is negative")
        if zero_based:
            return frames
        self.table.refuse(frames == 0, column, FRAME_ZERO)
        return frames - 1

    def ids(self) -> np.ndarray:
        return self.table.integers(self._required("id"), "id")

    def boxes(self) -> np.ndarray:
        """`xyxy`, (N, 4). Whether they have an area is for the caller to judge."""

        def pair(*names: str) -> np.ndarray:
            return np.column_stack([self.table.numbers(self._required(n), n) for n in names])

        low = pair("left", "top") - 1
        # Beside corners, "width" and "height" are often the image's.
        if self.column("right") is not None:
            return np.hstack([low, pair("right", "bottom") - 1])
        return np.hstack([low, low + pair("width", "height")])

    def boxes_in(self, shape: tuple[int, int]) -> np.ndarray:
        """The boxes, which must have an area and touch an image of `shape`."""
        boxes = self.boxes()
        if len(boxes) and (np.abs(boxes[:, :2] + 0.5) <= 0.5).all() and (size(boxes) < 1).all():
            raise self.table.error(0, "the boxes seem to be fractions of the image. Give pixels")
        image = f"the {shape[1]}x{shape[0]} image"
        for bad, problem in (
            (np.abs(boxes) > _MAX_COORDINATE, f"is far larger than {image}, or far from it"),
            (size(boxes) < 1e-3, "has no area. Its width and height must be above 0"),
            (size(clip(boxes, shape)) <= 0, f"lies outside {image}. Is it of another video?"),
        ):
            if bad.any():
                row = int(bad.any(axis=1).argmax())
                (left, top), (width, height) = boxes[row, :2] + 1, size(boxes[row])
                raise self.table.error(
                    row, f"the box of {width:g}x{height:g} at ({left:g}, {top:g}) {problem}"
                )
        return boxes

    def labels(self) -> list[str | None]:
        """Each row's label. A class that is a number is not one."""
        texts = self.texts("label").tolist()
        if self.column("label") == self.column("class"):
            texts = ["" if _CLASS_NUMBER.fullmatch(text) else text for text in texts]
        return [from_text_cell(text) or None for text in texts]

    def scored(self) -> np.ndarray:
        """The rows that count by MOTChallenge's rules for a truth file."""
        scored = self.numbers("score", 1) != 0
        return scored & (self.numbers("class", 1) == 1) if self.has_classes() else scored

    def check_length(self, frames: np.ndarray, length: int | None) -> None:
        if length is not None:
            cure = f"Remove such rows, or add --frames 1:{length}"
            self.refuse(frames >= length, "frame", f"frame {{}} is past the last, {length}. {cure}")

    def refuse(self, bad: np.ndarray, name: str, problem: str) -> None:
        if bad.any():
            self.table.refuse(bad, self._required(name), problem)

    def has_classes(self) -> bool:
        """Whether these are rows of MOT16/17/20 truth, which end in a class and a visibility."""
        if (self.texts("world z") != "").any() or (self.texts("visibility") == "").any():
            return False
        if not np.strings.isdigit(np.strings.rstrip(self.texts("class"), "0.,")).all():
            return False
        visibility = self.numbers("visibility", -1)
        known = np.isin(self.numbers("class", -1), _MOT_CLASSES)
        return bool((known & (visibility >= 0) & (visibility <= 1)).all())

    def _required(self, name: str) -> int:
        column = self.column(name)
        if column is None:
            raise InputError(
                f"{self.table.path}: the header ({', '.join(self.table.header)}) has no column "
                f"for the {name}. Name the columns frame, id, and x, y, w, h or x1, y1, x2, y2"
            )
        return column


def read_box_rows(path: Path | str) -> BoxRows:
    return BoxRows(read_table(path))

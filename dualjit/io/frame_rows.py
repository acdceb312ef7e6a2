"""Reading one frame's rows from a long text file, which a run may still be appending to."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from dualjit.errors import InputError

Row = TypeVar("Row")
Value = TypeVar("Value")


class _Span(NamedTuple):
    offset: int
    line: int  # from 1
    lines: int


class FrameRows(Generic[Row]):
    """A text file whose rows are in order of frame. Unless `whole`, the last may be cut off."""

    def __init__(
        self,
        path: Path,
        frame_of: Callable[[bytes], int],
        parse: Callable[[bytes], Row],
        whole: bool,
    ) -> None:
        self.path, self._frame_of, self._parse, self._whole = path, frame_of, parse, whole
        self.may_have_grown = True
        self._spans: dict[int, _Span] = {}
        self._offset = self._lines = 0  # how far the file is indexed

    @property
    def index(self) -> dict[int, _Span]:
        if self.may_have_grown:
            if self.path.is_file():
                self._index_the_rest()
            elif self._whole:
                raise InputError(f"{self.path} is missing: copy the whole result folder")
            self.may_have_grown = False
        return self._spans

    def _index_the_rest(self) -> None:
        with self.path.open("rb") as file:
            file.seek(self._offset)
            for number, line in enumerate(file, self._lines + 1):
                if not (self._whole or line.endswith(b"\n")):
                    break
                if line.strip():
                    frame = self._checked(self._frame_of, line, number) - 1
                    if frame < next(reversed(self._spans), 0):
                        raise InputError(f"{self.path}, line {number}: sort the rows by frame")
                    start, first, _ = self._spans.get(frame, (self._offset, number, 0))
                    self._spans[frame] = _Span(start, first, number - first + 1)
                self._offset, self._lines = self._offset + len(line), number

    def read(self, frame: int) -> list[Row]:
        if (span := self.index.get(frame)) is None:
            return []
        with self.path.open("rb") as file:
            file.seek(span.offset)
            lines = [
                row for row in enumerate(islice(file, span.lines), span.line) if row[1].strip()
            ]
        if not lines or any(self._checked(self._frame_of, x, n) != frame + 1 for n, x in lines):
            raise InputError(f"{self.path} has changed since it was opened: load it again")
        return [self._checked(self._parse, line, number) for number, line in lines]

    def _checked(self, parse: Callable[[bytes], Value], line: bytes, number: int) -> Value:
        try:
            return parse(line)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(
                f"{self.path}, line {number} is damaged ({error}): mend it or track again"
            ) from None

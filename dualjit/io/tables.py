"""Text tables as people, Windows and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from dualjit.errors import InputError
from dualjit.limits import MAX_ID

MAX_FILE_BYTES = 256 * 2**20
MAX_COLUMNS = 64
MOT_COLUMNS = 10

_DELIMITERS = (",", ";", "\t", "|", " ")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_FORMULA = re.compile(r"'*\s*[-+=@]")
_TEXT = np.dtypes.StringDType()

Rows = Iterator[tuple[int, list[str]]]  # each with its line


def read_text(path: Path) -> str:
    """The contents of a UTF-8 file, with or without a byte order mark."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f'{path}, line {line}: this is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel)'
        ) from None


@dataclass(frozen=True)
class Table:
    """Cells as text. Each way to read a column refuses a bad cell by file, line and value."""

    path: Path
    header: tuple[str, ...]  # lower-case letters and digits only; empty if there is no header
    cells: np.ndarray  # (rows, columns), "" where a row is short
    lines: np.ndarray  # each row's line in the file

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> int | None:
        """The column of the first of `names` that is in the header."""
        for name in names:
            if self.header.count(name) > 1:
                raise InputError(f"{self.path}: two columns are called {name!r}. Rename one")
            if name in self.header:
                return self.header.index(name)
        return None

    def select(self, rows: np.ndarray) -> "Table":
        return Table(self.path, self.header, self.cells[rows], self.lines[rows])

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def refuse(self, bad: np.ndarray, column: int, problem: str) -> None:
        """Raise for the first `bad` row. `{}` in `problem` stands for its cell in `column`."""
        if bad.any():
            row = int(bad.argmax())
            raise self.error(row, problem.format(repr(self.cells[row, column][:40])))

    def numbers(self, column: int, name: str, default: float | None = None) -> np.ndarray:
        """A column of finite numbers. Empty cells are refused unless there is a `default`."""
        cells = self._with_decimal_points(column, name)
        empty = cells == ""
        if default is None:
            self.refuse(empty, column, f"the {name} (column {column + 1}) is missing")
        cells = np.where(empty, "0", cells)
        try:
            values = cells.astype(float)
        except ValueError:
            values = np.array([float(c) if _NUMBER.fullmatch(c) else np.nan for c in cells])
        self.refuse(~np.isfinite(values), column, f"the {name} is {{}}, which is not a number")
        return values if default is None else np.where(empty, default, values)

    def integers(self, column: int, name: str) -> np.ndarray:
        values = self.numbers(column, name)
        self.refuse(values % 1 != 0, column, f"the {name} is {{}}, which is not a whole number")
        huge = np.abs(values) >= MAX_ID  # where a float no longer tells neighbours apart
        cells = self.cells[:, column][huge]  # in one step, older NumPy garbles long strings
        huge[huge] = [abs(Decimal(cell.replace(",", "."))) > MAX_ID for cell in cells]
        self.refuse(huge, column, f"the {name} is {{}}, beyond the limit of {MAX_ID}")
        return values.astype(np.int64)

    def _with_decimal_points(self, column: int, name: str) -> np.ndarray:
        cells = np.strings.replace(self.cells[:, column], "\N{MINUS SIGN}", "-")
        mark = "," if self._has_decimal_commas else "."
        unclear = np.strings.find(cells, "." if mark == "," else ",") >= 0
        self.refuse(
            unclear,
            column,
            f"the {name} {{}} is ambiguous. Use one decimal mark, and no thousands separator",
        )
        return np.strings.replace(cells, mark, ".")

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = self.cells[np.strings.find(self.cells, ",") >= 0]
        return any(_NUMBER.fullmatch(c) and not _PERHAPS_THOUSANDS.fullmatch(c) for c in cells)


def read_table(path: Path | str) -> Table:
    """Read a table of mostly numbers, whatever its delimiter. Titles and comments are skipped."""
    path = Path(path)
    lines = read_text(path).split("\n")
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(delimiter, lines))
    header, rows = _split_header(path, _rows(path, lines, delimiter))
    first = list(islice(rows, 1))
    width = min(len(header) or max([MOT_COLUMNS, *(len(row[1]) for row in first)]), MAX_COLUMNS)
    names = tuple(re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.lower()) for name in header)
    # Files that were joined repeat the header.
    rows = (row for row in chain(first, rows) if row[1] != header)
    return Table(path, names, *_pack(path, rows, width))


def as_text_cell(text: str) -> str:
    """Behind an apostrophe, if a spreadsheet would otherwise take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _fit(delimiter: str, lines: list[str]) -> tuple[bool, int, int]:
    """How well a delimiter splits the first lines: into a header, and into numbers."""
    sample = islice((line[:1000] for line in lines if line.strip()), 50)
    rows = [[cell.strip(" \t\"'") for cell in line.split(delimiter)] for line in sample]
    cells = [cell for row in rows for cell in row]
    numbers = sum(bool(_NUMBER.fullmatch(cell[:40])) for cell in cells)
    # The header comes first, as the code of a mask can hold many digits between semicolons.
    return numbers > 0 and any(map(_is_plain_header, rows)), numbers, delimiter != " "


def _split_header(path: Path, rows: Rows) -> tuple[list[str], Rows]:
    """The line of names before the data, if there is one, and the data."""
    header: list[str] = []
    title = None
    for line, cells in rows:
        numbers = [bool(_NUMBER.fullmatch(cell[:40])) for cell in cells]
        if numbers[0] or sum(numbers) >= (1 if header else 3):
            return header, chain([(line, cells)], rows)
        title = title or line
        if not any(numbers) and sum(map(bool, cells)) >= 4:
            header = max(cells, header, key=_is_plain_header)
    if title and not header:
        raise InputError(f"{path}, line {title}: expected a header or a row of numbers")
    return header, rows


def _rows(path: Path, lines: list[str], delimiter: str) -> Rows:
    """Each row that holds something, with its line. No cell spans lines."""
    for number, line in enumerate(lines, 1):
        if '"' in line:
            reader = csv.reader([line, ""], delimiter=delimiter, skipinitialspace=True)
            try:
                cells = next(reader)
                if reader.line_num > 1:
                    raise csv.Error("a quote is not closed. Keep each row on one line")
            except csv.Error as error:
                raise InputError(f"{path}, line {number}: {error}") from None
        else:
            cells = line.split(None if delimiter == " " else delimiter)
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        # NumPy writes its header behind a #.
        if cells and cells[0].startswith("#") and not _is_plain_header(cells):
            continue
        if cells:
            yield number, cells[1:] if cells[0] == "#" and delimiter == " " else cells


def _is_plain_header(cells: list[str]) -> bool:
    names = [cell.strip("#<> ").lower() for cell in cells]
    return "frame" in names[:2] and len(names) >= 5 and not any("," in name for name in names)


def _pack(path: Path, rows: Rows, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Cells and lines as arrays, filled in chunks as lists of strings are four times the size."""
    chunks: list[np.ndarray] = [np.empty((0, width), _TEXT)]
    lines = []
    while chunk := list(islice(rows, 10_000)):
        for line, cells in chunk:
            if len(cells) > width:
                raise InputError(
                    f"{path}, line {line}: {len(cells)} columns, where at most {width} are "
                    "expected. Put quotes around a cell that holds the delimiter"
                )
            lines.append(line)
        chunks.append(np.array([cells + [""] * (width - len(cells)) for _, cells in chunk], _TEXT))
    return np.concatenate(chunks), np.array(lines, int)

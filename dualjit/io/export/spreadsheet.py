"""One CSV row per target and frame. As in all our text files, frames and pixels count from 1."""

import csv
import math
from pathlib import Path
from typing import Any

from dualjit.io.convert import COLUMNS, table_rows
from dualjit.io.export.job import Export
from dualjit.io.tables import as_text_cell

_FROM_ONE = ("frame", "x1", "y1", "x2", "y2", "centroid_x", "centroid_y")
_REAL = ("real_x", "real_y", "real_width", "real_height", "real_area")


def write(job: Export, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [*COLUMNS, *(_REAL if job.scale else ())])
        writer.writeheader()
        for result in job.result:
            for row in table_rows(result, job.result.time(result.frame)):
                if job.scale:
                    row |= _in_real_units(row, job.scale)
                row |= {name: row[name] + 1 for name in _FROM_ONE}
                writer.writerow({name: _cell(name, value) for name, value in row.items()})


def _in_real_units(row: dict[str, Any], scale: float) -> dict[str, float]:
    lengths = row["centroid_x"], row["centroid_y"], row["x2"] - row["x1"], row["y2"] - row["y1"]
    values = *(length * scale for length in lengths), row["area"] * scale * scale
    return dict(zip(_REAL, values, strict=True))


def _cell(name: str, value: Any) -> Any:
    if isinstance(value, float):
        digits = 13 if name == "time" else 8
        return None if math.isnan(value) else f"{value:.{digits}g}"
    return as_text_cell(value) if isinstance(value, str) else value

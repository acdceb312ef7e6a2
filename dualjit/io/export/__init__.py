"""A result in other tools' formats."""

import math
import shutil
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from dualjit.errors import InputError
from dualjit.io.atomic import check_free
from dualjit.io.export import coco, cvat, label_images, spreadsheet, yolo
from dualjit.io.export.job import Export
from dualjit.io.saved import load
from dualjit.io.sources import Location, absolute


class Format(NamedTuple):
    write: Callable[[Export, Path], None]
    suffix: str  # empty for a folder; for ".zip", `write` fills the folder that is packed
    needs_masks: bool
    title: str


FORMATS = {
    "csv": Format(spreadsheet.write, ".csv", False, "CSV table"),
    "coco": Format(coco.write_coco, ".json", False, "COCO with track ids"),
    "ytvis": Format(coco.write_ytvis, ".json", True, "YouTube-VIS"),
    "yolo-seg": Format(yolo.write, "", True, "YOLO segmentation"),
    "davis": Format(label_images.write_davis, "", True, "DAVIS PNGs"),
    "mots-png": Format(label_images.write_mots, "", True, "MOTS PNGs"),
    "cvat-mot": Format(cvat.write_boxes, ".zip", False, "CVAT boxes (MOT)"),
    "cvat-mots": Format(cvat.write_masks, ".zip", True, "CVAT masks (MOTS PNG)"),
}


def export(
    result_dir: str | PathLike[str],
    format: str,
    path: str | PathLike[str],
    *,
    scale: float | None = None,
    source: Location | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Write a result to `path` in one of `FORMATS`, and return what the user should be told.

    `scale` is the length of a pixel in any real unit, for "csv". `source` says where the frames
    are if they have moved. `overwrite` replaces a file, but never a folder that holds anything.
    """
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}: choose from {', '.join(FORMATS)}")
    if scale is not None and (format != "csv" or not 0 < scale < math.inf):
        raise InputError(f"the scale is {scale}: it must be above 0, and is only for csv")
    chosen, result, path = FORMATS[format], load(result_dir), absolute(path)
    if chosen.needs_masks and not result.has_masks:
        raise InputError(f"{format} needs masks, and {result.folder} was tracked without them")
    if path.exists() and path.is_dir() == bool(chosen.suffix):
        found, needed = ("folder", f"{chosen.suffix} file") if path.is_dir() else ("file", "folder")
        raise InputError(f"{path} is a {found}, but {format} writes a {needed}. Choose a new name")
    check_free(path, overwrite)

    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch,
        Export(result, source, scale) as job,
    ):
        built = Path(scratch, "export")
        if chosen.suffix in ("", ".zip"):
            built.mkdir()
        chosen.write(job, built)
        if chosen.suffix == ".zip":
            built = Path(shutil.make_archive(str(built), "zip", built))
        # Beside the export, as some readers take every file in a folder for a frame.
        mapping = path.with_name(f"{path.name}.ids.csv")
        if job.new_ids:
            _write_mapping(job, mapping, overwrite)
        elif path.is_file():  # the export that is replaced may have had one
            mapping.unlink(missing_ok=True)
        if path.is_dir():
            path.rmdir()
        built.replace(path)
    return job.notices


def _write_mapping(job: Export, path: Path, overwrite: bool) -> None:
    check_free(path, overwrite)
    rows = "".join(f"{old},{new}\n" for old, new in job.new_ids.items())
    path.write_text(f"id,exported_id\n{rows}", encoding="ascii")
    job.notices.append(f"The ids do not fit this format and were renumbered: see {path.name}")

"""An export as one file, which is all that a browser can download."""

import shutil
from pathlib import Path

from dualjit.errors import InputError
from dualjit.io.export import FORMATS, export
from dualjit.io.render import render
from dualjit.viewer.session import Session

OVERLAY = "overlay"
TITLES = {name: format.title for name, format in FORMATS.items()} | {OVERLAY: "Overlay video (MP4)"}


def prepare(session: Session, format: str, scratch: Path) -> tuple[Path, list[str]]:
    """Write the export under `scratch`. Gives its file, and what the user should be told."""
    if format not in TITLES:
        raise InputError(f"There is no format {format!r}.")
    folder, files = session.project.folder, scratch / "files"
    stem = f"{session.project.source.name}-{format}"
    with session.files_at_rest():
        if format == OVERLAY:
            return render(folder, files / f"{stem}.mp4"), []
        path = files / f"{stem}{FORMATS[format].suffix}"
        notices = export(folder, format, path)
    if path.is_dir() or len(list(files.iterdir())) > 1:  # with a mapping of ids
        path = Path(shutil.make_archive(str(scratch / stem), "zip", files))
    return path, notices

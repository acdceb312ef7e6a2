"""Writing files without losing any: a crash leaves the old one or the new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dualjit.errors import InputError


def check_free(path: Path, overwrite: bool) -> None:
    """Refuse to write where something would be lost."""
    if path.is_dir() and any(path.iterdir()):
        raise InputError(f"the folder {path} is not empty. Choose a new name")
    if path.is_file() and not overwrite:
        raise InputError(f"{path} exists. Choose a new name, or replace it with --overwrite")


def partial_path(path: Path) -> Path:
    """Where `path` is built. A killed process can leave this file behind."""
    return path.with_name(f".partial-{path.name}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which becomes `path` if the block ends without an error."""
    partial = partial_path(path)
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

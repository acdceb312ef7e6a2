"""Arguments and options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from dualjit.errors import InputError

ResultDir = Annotated[Path, typer.Argument(help="A folder that `dualjit track` wrote.")]
MovedSource = Annotated[Path | None, typer.Option(help="Where the frames are, if they have moved.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]


def frame_range(text: str | None) -> tuple[int, int | None]:
    """`--frames` as the start and stop of a slice."""
    match = re.fullmatch(r"\s*([0-9]{0,15})\s*:\s*([0-9]{0,15})\s*", ":" if text is None else text)
    if match:
        first, last = int(match[1] or 1), int(match[2]) if match[2] else None
        if first >= 1 and (last is None or last >= first):
            return first - 1, last
    raise InputError(f"--frames is {text!r}. Give FIRST:LAST, counted from 1, such as 1:100 or 50:")

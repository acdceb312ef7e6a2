"""`dualjit render`."""

from pathlib import Path
from typing import Annotated

import typer

from dualjit.cli.options import MovedSource, Overwrite, ResultDir


def render(
    result_dir: ResultDir,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: overlay.mp4 in RESULT_DIR.")
    ] = None,
    source: MovedSource = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw masks, boxes and ids on the frames, as an MP4 video."""
    from dualjit.io.render import render
    from dualjit.io.saved import load

    for notice in load(result_dir).notices:
        typer.echo(notice, err=True)
    typer.echo(f"Wrote {render(result_dir, output, source=source, overwrite=overwrite)}")

"""`dualjit export`."""

from pathlib import Path
from typing import Annotated

import typer

from dualjit.cli.options import MovedSource, Overwrite, ResultDir

FORMAT_HELP = "csv, coco, ytvis, yolo-seg, davis, mots-png, cvat-mot or cvat-mots."


def export(
    result_dir: ResultDir,
    format: Annotated[str, typer.Option(metavar="NAME", help=FORMAT_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file or folder to write.")],
    scale: Annotated[
        float | None, typer.Option(help="For csv: the length of a pixel in your unit, such as mm.")
    ] = None,
    source: MovedSource = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a result in another tool's format."""
    from dualjit.io.export import export

    notices = export(result_dir, format, output, scale=scale, source=source, overwrite=overwrite)
    for notice in notices:
        typer.echo(notice, err=True)
    typer.echo(f"Wrote {output}")

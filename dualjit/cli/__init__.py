"""The `dualjit` command: one file for each subcommand, registered here.

A command imports what it needs inside its function, so that `--help` answers at once.
"""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

import dualjit
from dualjit.cli.demo import demo
from dualjit.cli.evaluate import evaluate
from dualjit.cli.export import export
from dualjit.cli.render import render
from dualjit.cli.track import track
from dualjit.cli.view import view
from dualjit.errors import DualjitError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command()(track)
app.command("eval")(evaluate)
app.command()(render)
app.command()(export)
app.command()(view)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"dualjit {dualjit.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Boxes, masks and lasting identities for many objects in a video."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. Bad input gives one message and status 2."""
    # The tracker has its own threads. These are read when NumPy, SciPy and OpenCV load.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    gc.set_threshold(200_000)  # or importing Numba and SciPy sets off hundreds of idle collections
    atexit.register(gc.freeze)  # and leaving Python, a search through all that they loaded
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console may lack a file name's letters
            stream.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="dualjit")
    except (DualjitError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)

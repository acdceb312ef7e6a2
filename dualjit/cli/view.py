"""`dualjit view`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from dualjit.errors import missing_extra


def view(
    source_or_result: Annotated[
        str, typer.Argument(help="A video, a folder of frames, or a result folder.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            file_okay=False,
            help="Where to save. Default: runs/NAME, or the result folder itself.",
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Draw, track, review and correct in the browser."""
    import threading
    import webbrowser
    from importlib.util import find_spec

    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise missing_extra("the viewer", "view")
    from dualjit.viewer.server import LOOPBACK, listen, open_viewer, server_for

    with listen(port) as listener, open_viewer(source_or_result, output) as app:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        typer.echo(f"Open {address}")
        typer.echo(f"Edits are saved at once in {app.state.session.project.folder}. Ctrl-C quits.")
        if not no_browser:  # opening a browser can block until it closes
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server_for(app).run([listener])
        if app.state.session.busy:
            typer.echo("Stopping at the end of this segment. Press Track next time to go on.")

"""`dualjit demo`."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="DIR", help="The result folder. The scene goes in DIR/scene."
        ),
    ] = Path("runs", "demo"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the result that is there.")
    ] = False,
) -> None:
    """Generate a street scene, track it, score it, and write an overlay video."""
    from dualjit import evaluation, scenes
    from dualjit.cli.reporting import INTERRUPTED, console_hooks, finish, summary
    from dualjit.evaluation.report import as_text
    from dualjit.io.batch import Task
    from dualjit.io.job import Job
    from dualjit.io.results import OVERLAY
    from dualjit.io.scene_folder import write_scene

    sequence = output / "scene"
    if not sequence.exists():
        typer.echo(f"Generating {sequence}", err=True)
        write_scene(scenes.street(), sequence)
    task = Task(Job(sequence), output, "overwrite" if overwrite else "continue", video=True)
    with console_hooks() as hooks:
        outcome = task.run(hooks)
    if not outcome.finished:
        finish("Stopped. The same command continues", INTERRUPTED, quiet=False)
    scores = as_text(evaluation.evaluate(sequence, output), sequence.name)
    typer.echo(f"{summary(outcome)}\n\n{scores}\n\nWatch {output / OVERLAY}")

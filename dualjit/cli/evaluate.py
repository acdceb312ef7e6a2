"""`dualjit eval`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from dualjit.cli.options import frame_range


def evaluate(
    truth: Annotated[
        Path,
        typer.Argument(
            metavar="SEQ_DIR",
            help="A sequence folder with gt/, a folder of sequences, or a MOT or MOTS truth file.",
        ),
    ],
    result: Annotated[
        Path,
        typer.Argument(
            metavar="RESULT_DIR",
            help="A result folder, any tracker's MOT or MOTS file, or a folder of either.",
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    errors: Annotated[
        bool, typer.Option("--errors", help="List each switch, long miss and long false track.")
    ] = False,
    frames: Annotated[
        str | None,
        typer.Option(metavar="A:B", help="Score only these frames: from 1, both included."),
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option(
            metavar="MOT15|MOT17|MOT20", help="Read box truth so. Default: as the file suggests."
        ),
    ] = None,
    zero_based: Annotated[
        bool,
        typer.Option("--zero-based", help="Files that dualjit did not write count frames from 0."),
    ] = False,
) -> None:
    """Score a result against ground truth."""
    from dualjit import evaluation
    from dualjit.evaluation import report

    start, stop = frame_range(frames)
    chosen = None if frames is None else range(start, stop or sys.maxsize)
    scores = evaluation.evaluate(truth, result, frames=chosen, rules=rules, zero_based=zero_based)
    if as_json:
        typer.echo(json.dumps(report.as_json(scores, errors)))
    else:
        typer.echo(report.as_text(scores, truth.resolve().name, errors))

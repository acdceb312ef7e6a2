"""Scores as text and as JSON. Frames count from 1 here, as in the files."""

from collections.abc import Iterator
from typing import Any

from dualjit.evaluation.clear import Error
from dualjit.evaluation.scores import Measures, Scores

_FINE = ("OverallErr", "OverSeg")  # these are near 1, so they get a second decimal
_TABLES = (
    ("boxes", "Boxes", "HOTA MOTA MOTP IDF1 Rcll Prcn GT MT ML Frag IDSW"),
    ("masks", "Masks", "HOTA sMOTSA IDF1 IDSW idIoU OverallErr AvgErr OverSeg"),
)
_RULES = {"MOT17": "MOT16/17"}


def as_json(scores: Scores, errors: bool = False) -> dict[str, Any]:
    fields: dict[str, Any] = {kind: _rounded(getattr(scores, kind)) for kind in scores.counts}
    if scores.rules:
        fields["rules"] = scores.rules
    if scores.notes:
        fields["notes"] = list(scores.notes)
    if errors and scores.errors:
        fields["errors"] = {
            kind: [_from_one(error)._asdict() for error in listed]
            for kind, listed in scores.errors.items()
        }
    if scores.sequences:
        fields["sequences"] = {name: as_json(one, errors) for name, one in scores.sequences.items()}
    return fields


def as_text(scores: Scores, name: str, errors: bool = False) -> str:
    """A table for each kind, with a row for each sequence. `name` is that of a single one."""
    sequences = scores.sequences or {name: scores}
    rows = [*sequences.items(), *([("together", scores)] if len(sequences) > 1 else [])]
    blocks = []
    for kind, title, names in _TABLES:
        columns = names.split()
        table = [[title, *columns, "Rules"]]
        for label, one in rows:
            if measures := _rounded(getattr(one, kind)):
                rules = "MOTS" if kind == "masks" else _RULES.get(one.rules or "", one.rules or "")
                table.append([label, *(str(measures[column]) for column in columns), rules])
        blocks.append(_aligned(table))
    curves = [(label, one.masks["Extracted"]) for label, one in rows if one.masks]
    if curves:
        head = ["True masks covered above", *(f"{share:.0%}" for share in curves[0][1])]
        blocks.append(_aligned([head, *([label, *map(str, c.values())] for label, c in curves)]))
    if errors:
        blocks += ["\n".join(_error_lines(label, one)) for label, one in sequences.items()]
    notes = [f"{label}: {note}" for label, one in scores.sequences.items() for note in one.notes]
    blocks.append("\n".join([*notes, *scores.notes]))
    return "\n\n".join(filter(None, blocks))


def _rounded(measures: Measures) -> Measures:
    return {
        name: round(value, 2 if name in _FINE else 1) if isinstance(value, float) else value
        for name, value in measures.items()
    }


def _aligned(table: list[list[str]]) -> str:
    """Nothing for a table without rows. Not Rich's, which cuts figures to fit a console."""
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in table)
    return "\n".join(line.rstrip() for line in lines) if len(table) > 1 else ""


def _from_one(error: Error) -> Error:
    return error._replace(first=error.first + 1, last=error.last + 1)


def _error_lines(name: str, scores: Scores) -> Iterator[str]:
    for kind, errors in scores.errors.items():
        yield f"Errors in the {kind} of {name}:{'' if errors else ' none to list'}"
        for error in map(_from_one, errors):
            span = f"frames {error.first}-{error.last}"
            yield {
                "switch": f"  frame {error.first}: true id {error.truth} switches from track "
                f"{error.previous} to track {error.track}",
                "miss": f"  {span}: true id {error.truth} is missed",
                "false": f"  {span}: track {error.track} is on no true object",
            }[error.kind]

"""A table of measurements beside their targets."""

from collections.abc import Iterable
from typing import NamedTuple

from bench.report import table


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    detail: str = ""
    least: float | None = None
    most: float | None = None


def figures(rows: Iterable[Figure]) -> str:
    return table(["what", "measured", "target", "met", "detail"], map(_cells, rows))


def _cells(figure: Figure) -> list[str | None]:
    what, value, unit, detail, least, most = figure
    measured = f"{value:.{0 if value >= 100 else 2}f}{unit}"
    if least is None and most is None:
        return [what, measured, None, None, detail]
    bound = f"at most {most:g}" if least is None else f"at least {least:g}"
    met = value <= most if least is None else value >= least
    return [what, measured, bound + unit, "yes" if met else "no", detail]

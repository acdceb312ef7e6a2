"""Contact sheets of the worst failures. They show the data sets' frames: do not publish them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bench import data
from bench.accuracy.cases import VARIANTS
from bench.accuracy.first_boxes import default_runs, measures_of
from bench.accuracy.runs import Bench
from bench.accuracy.tracking import Outcome
from bench.report import paragraphs, table
from dualjit import boxes
from dualjit.evaluation import Error
from dualjit.evaluation.annotation import BoxFrame
from dualjit.io.sources import Source, open_source

_ROWS = 6
_SECONDS = (-1, -0.4, 0, 0.4, 1, 2)  # around the start of an error


def failures(bench: Bench) -> str:
    """The worst failures."""
    rows = []
    for sequence, outcomes in default_runs(bench, data.SEQUENCES).items():
        forwards = {
            v: o for v, o in zip(bench.variants, outcomes, strict=True) if not VARIANTS[v].reversed
        }
        variant = min(forwards, key=lambda v: forwards[v].measures[measures_of(sequence)[0]])
        outcome = forwards[variant]
        switches = [error for error in outcome.errors if error.kind == "switch"]
        longest = sorted(
            set(outcome.errors) - set(switches), key=lambda e: (e.first - e.last, e.first)
        )
        worst = (switches[: _ROWS // 3] + longest)[:_ROWS]
        name = f"failures-{sequence}.png"
        if worst:
            _sheet(sequence, outcome, worst).savefig(bench.folder / name)
        rows.append(
            [sequence, variant, len(outcome.errors), f"[{name}]({name})" if worst else None]
        )
    return paragraphs(
        table(["sequence", "worst forward variant", "switches and long errors", "sheet"], rows),
        "True boxes are green, and ours red.",
    )


def _sheet(sequence: str, outcome: Outcome, errors: list[Error]) -> Figure:
    figure = Figure((2.4 * len(_SECONDS), 2.5 * len(errors)), layout="constrained")
    grid = figure.subplots(len(errors), len(_SECONDS), squeeze=False)
    truth = data.clear_boxes(sequence)
    with open_source(data.folder(sequence)) as source:
        for error, plots in zip(errors, grid, strict=True):
            missed = error.kind == "miss"
            target = error.truth % data.PER_CLASS if missed else error.track
            life = {
                frame: listed.boxes[listed.ids == target][0]
                for frame, listed in (truth if missed else outcome.boxes).items()
                if target in listed.ids
            }
            plots[0].set_ylabel(f"{error.kind}: id {target}, {error.first + 1}-{error.last + 1}")
            for plot, seconds in zip(plots, _SECONDS, strict=True):
                frame = int(np.clip(error.first + seconds * source.fps, 0, source.length - 1))
                nearest = min(life, key=lambda n, frame=frame: abs(n - frame), default=None)
                _show(plot, source, frame, life.get(nearest, np.array([0, 0, *source.shape[::-1]])))
                _outline(plot, truth.get(frame), "lime", 1)
                _outline(plot, outcome.boxes.get(frame), "red", 3)
    return figure


def _show(plot: Axes, source: Source, frame: int, subject: np.ndarray) -> None:
    window = boxes.around(boxes.centre(subject), np.full(2, 1.8 * boxes.size(subject).max()))
    left, top, right, bottom = boxes.clip(window, source.shape).astype(int)
    plot.imshow(source.read(frame)[top:bottom, left:right], extent=(left, right, bottom, top))
    plot.set(xlim=window[[0, 2]], ylim=window[[3, 1]], xticks=[], yticks=[], title=frame + 1)


def _outline(plot: Axes, listed: BoxFrame | None, colour: str, text_edge: int) -> None:
    for target, box in zip(listed.ids, listed.boxes, strict=True) if listed else ():
        plot.add_patch(Rectangle(box[:2], *boxes.size(box), fill=False, color=colour))
        plot.text(box[0], box[text_edge], target, color=colour, clip_on=True)

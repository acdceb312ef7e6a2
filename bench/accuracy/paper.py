"""The paper's experiments: Tables 1 and 2, and Figs. 3 and 4."""

from itertools import product
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from bench import data
from bench.accuracy import published
from bench.accuracy.first_boxes import listed
from bench.accuracy.runs import Bench, mean
from bench.accuracy.tracking import Outcome
from bench.report import paragraphs, table
from dualjit import boxes
from dualjit.config import PRESETS

_CAPS = (1, 2, 3, 4, 6, 8, 12, 20)
_AGREEMENTS = (0.8, 1.0)
_MASK_MODES = ("joint", "seg")


def table2(bench: Bench) -> str:
    """Boxes by mode and preset (the paper's Table 2)."""
    sequences, rows = bench.among(data.WITH_BOXES), []
    varied = {"default": bench.few_variants, "paper": ("as is",)}
    runs = bench.run(
        {
            (sequence, mode, preset): bench.varied(
                sequence, varied[preset], preset=preset, mode=mode
            )
            for sequence, mode, preset in product(sequences, ("joint", "track", "seg"), varied)
        }
    )
    for (sequence, mode, preset), outcomes in runs.items():
        values = [_box_measure(outcomes, name) for name in ("HOTA", *published.BOX_MEASURES)]
        rows.append([sequence, mode, f"preset {preset}", *values])
        if preset == "paper" and mode in published.TABLE_2[sequence]:
            rows.append([sequence, mode, "published", None, *published.TABLE_2[sequence][mode]])
    return paragraphs(
        table(["sequence", "mode", "figures", "HOTA", *published.BOX_MEASURES], rows),
        f"The default preset is the mean over the variants {listed(bench.few_variants)}; the paper "
        "preset is one run. MT and ML are in percent. The paper names neither its annotation nor "
        f"its match threshold. {data.CAVEAT}",
    )


def table1(bench: Bench) -> str:
    """Masks by mode and preset (the paper's Table 1)."""
    names = (*published.MASK_MEASURES, "sMOTSA")
    rows = [
        [sequence, mode, f"preset {preset}", *(f"{run.measures[name]:.2f}" for name in names)]
        for (sequence, mode, preset), [run] in _mask_runs(bench).items()
    ]
    rows += [
        [sequence, mode, "published", *(f"{value:.2f}" for value in values), None]
        for sequence, modes in published.TABLE_1.items()
        for mode, values in modes.items()
    ]
    return paragraphs(
        table(["sequence", "mode", "figures", *names], rows),
        "One run each. The masks behind the published rows are not available, so those rows are of "
        "other sequences.",
    )


def fig4(bench: Bench) -> str:
    """Extracted objects (the paper's Fig. 4)."""
    sequences = bench.among(data.WITH_MASKS)
    figure = Figure((4 * len(sequences), 3.2), layout="constrained")
    plots = dict(zip(sequences, figure.subplots(1, len(sequences), squeeze=False)[0], strict=True))
    for (sequence, mode, preset), [run] in _mask_runs(bench).items():
        curve, plot = run.measures["Extracted"], plots[sequence]
        style = f"C{_MASK_MODES.index(mode)}{'-' if preset == 'default' else '--'}"
        plot.plot(list(curve), list(curve.values()), style, label=f"{mode}, preset {preset}")
        total = run.measures["TP"] + run.measures["FN"]
        plot.set(title=sequence, xlabel="share covered", ylabel="true masks", ylim=(0, total))
    plot.legend(fontsize="small")
    figure.savefig(bench.folder / "fig4.png")
    return "![True masks of which more than a share has the right label](fig4.png)"


def fig3(bench: Bench) -> str:
    """One segment, iteration by iteration (the paper's Fig. 3)."""
    measures = {data.CROSSING: ("MOTA", "MOTP"), data.STATIC: ("sMOTSA", "idIoU")}
    length = bench.case(data.CROSSING).config.segment_frames
    starts = {name: _most_crowded(name, length) for name in bench.among(measures)}
    runs = bench.run(
        {
            (name, overlap): [
                bench.case(
                    name, start=start, stop=start + length, agreement=overlap, max_iterations=cap
                )
                for cap in _CAPS
            ]
            for (name, start), overlap in product(starts.items(), _AGREEMENTS)
        }
    )
    figure = Figure((12, 3 * len(starts)), layout="constrained")
    plots = dict(zip(starts, figure.subplots(len(starts), 3, squeeze=False), strict=True))
    rows = []
    for (name, overlap), outcomes in runs.items():
        report, (first, *others) = outcomes[-1].reports[0], plots[name]
        iterations = range(1, len(report.disagreements) + 1)
        first.plot(iterations, report.disagreements, ".-", label=f"agreement at {overlap:g}")
        first.set(title=name, xlabel="iteration", ylabel="disagreements", xticks=_CAPS)
        first.legend()
        for plot, measure in zip(others, measures[name], strict=True):
            plot.plot(_CAPS, [outcome.measures[measure] for outcome in outcomes], ".-")
            plot.set(xlabel="iteration cap", ylabel=measure, xticks=_CAPS)
        measure, frames = measures[name][1], f"{starts[name] + 1}-{starts[name] + length}"
        change = " to ".join(f"{outcomes[n].measures[measure]:.1f}" for n in (0, -1))
        agreed = "yes" if report.agreed else "no"
        rows.append([name, frames, overlap, report.iterations, agreed, f"{measure} {change}"])
    figure.savefig(bench.folder / "fig3.png")
    return paragraphs(
        "![Disagreements and scores by iteration](fig3.png)",
        table(["sequence", "frames", "overlap", "iterations", "agreed", "first to last"], rows),
        "Each is the segment in which the true boxes overlap most, started from its true boxes.",
    )


def _mask_runs(bench: Bench) -> dict[tuple[str, str, str], list[Outcome]]:
    keys = product(bench.among(data.WITH_MASKS), _MASK_MODES, PRESETS)
    return bench.run({(s, m, p): [bench.case(s, preset=p, mode=m)] for s, m, p in keys})


def _box_measure(outcomes: list[Outcome], name: str) -> float:
    if name in ("MT", "ML"):
        return fmean(100 * run.measures[name] / run.measures["GT"] for run in outcomes)
    return mean(outcomes, name)


def _most_crowded(sequence: str, length: int) -> int:
    truth = data.clear_boxes(sequence)
    overlap = np.zeros(max(truth) + 1)
    for frame, true in truth.items():
        overlap[frame] = np.triu(boxes.iou(true.boxes[:, None], true.boxes), 1).sum()
    return int(np.convolve(overlap, np.ones(length), "valid").argmax())

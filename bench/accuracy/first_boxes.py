"""The sections on tracking from given boxes with the default settings."""

import numpy as np
from scipy.stats import mannwhitneyu

from bench import data
from bench.accuracy.cases import JITTER
from bench.accuracy.published import TABLE_2
from bench.accuracy.runs import Bench, mean
from bench.accuracy.tracking import Outcome
from bench.report import cell, paragraphs, table
from dualjit.config import ADDITIONS

BOX_MEASURES, MASK_MEASURES = ("HOTA", "MOTA", "IDF1", "IDSW"), ("idIoU", "sMOTSA", "HOTA", "IDSW")
_CONFIDENCE_BANDS = (0, 0.25, 0.5, 0.75, 0.9, 1)


def measures_of(sequence: str) -> tuple[str, ...]:
    return MASK_MEASURES if sequence in data.WITH_MASKS else BOX_MEASURES


def default_runs(bench: Bench, sequences: tuple[str, ...]) -> dict[str, list[Outcome]]:
    return bench.run({name: bench.varied(name, bench.variants) for name in bench.among(sequences)})


def variants(bench: Bench) -> str:
    """From first boxes."""
    rows = []
    for sequence, outcomes in default_runs(bench, data.SEQUENCES).items():
        for measure in measures_of(sequence):
            values = [outcome.measures[measure] for outcome in outcomes]
            worst = max(values) if measure == "IDSW" else min(values)
            paper = TABLE_2.get(sequence, {}).get("joint")
            published = paper and {"MOTA": paper[0], "IDSW": paper[-1]}.get(measure)
            rows.append([sequence, measure, *values, mean(outcomes, measure), worst, published])
    return paragraphs(
        table(["sequence", "measure", *bench.variants, "mean", "worst", "the paper"], rows),
        f"Jitter moves each edge of a first box by up to {JITTER:.0%} of the box's side. Reversed "
        f"runs start from each target's last clear true box. {data.CAVEAT}",
    )


def keyframes(bench: Bench) -> str:
    """With every true box as a keyframe."""
    sequences = bench.among([data.STATIC, data.MOVING])
    runs = bench.run({name: [bench.case(name, targets="keyframes")] for name in sequences})
    rows = [[name, *(run.measures[m] for m in MASK_MEASURES)] for name, [run] in runs.items()]
    return paragraphs(
        table(["sequence", *MASK_MEASURES], rows),
        f"`--init {data.FULL_BODIES} --end-at-last-box`, which tests segmentation alone.",
    )


def ablation(bench: Bench) -> str:
    """Without each addition."""
    plan = dict.fromkeys(bench.among(data.WITH_BOXES), bench.few_variants)
    plan |= dict.fromkeys(bench.among([data.WITH_BOXES[0], data.STATIC, data.DOGS]), ("as is",))
    choices = {"nothing": {}} | {name: {name: False} for name in ADDITIONS}
    runs = bench.run(
        {
            (left_out, sequence): bench.varied(sequence, varied, **settings)
            for left_out, settings in choices.items()
            for sequence, varied in plan.items()
        }
    )
    scores = {
        left_out: np.array([mean(runs[left_out, name], measures_of(name)[0]) for name in plan])
        for left_out in choices
    }
    rows = [
        [left_out, *values, values.mean(), f"{values.mean() - scores['nothing'].mean():+.1f}"]
        for left_out, values in scores.items()
    ]
    head = [f"{name} {measures_of(name)[0]}" for name in plan]
    return paragraphs(
        table(["left out", *head, "mean", "change"], rows),
        f"The TUD columns are means over the variants {listed(bench.few_variants)}; the others are "
        "of one run, so a change of a point or two there may be chance.",
    )


def agreement(bench: Bench) -> str:
    """How often the two sides agree."""
    rows = []
    for sequence, outcomes in default_runs(bench, data.SEQUENCES).items():
        reports = [report for run in outcomes for report in run.reports if report.iterations]
        agreed = np.array([report.agreed for report in reports])
        lower = np.array([report.energy <= report.first_energy for report in reports])
        iterations = np.array([report.iterations for report in reports])
        shares = [100 * share.mean() for share in (agreed, lower, agreed & lower)]
        rows.append([sequence, len(reports), *shares, iterations.mean(), iterations.max()])
    head = ["agree %", "energy not above the first %", "both %", "mean iterations", "most"]
    return paragraphs(
        table(["sequence", "segments", *head], rows),
        "Over every variant. A segment agrees if all its boxes do before the iteration cap.",
    )


def confidence(bench: Bench) -> str:
    """How well low confidence predicts errors."""
    runs = default_runs(bench, data.WITH_BOXES)
    runs["all"] = [outcome for outcomes in runs.values() for outcome in outcomes]
    rows = []
    for sequence, outcomes in runs.items():
        values = np.concatenate([outcome.confidence for outcome in outcomes])
        right = np.concatenate([outcome.on_target for outcome in outcomes])
        pairs = right.sum() * (~right).sum()
        auc = f"{mannwhitneyu(values[right], values[~right])[0] / pairs:.3f}" if pairs else None
        band = np.digitize(values, _CONFIDENCE_BANDS[1:-1])
        cells = [_wrong_share(right[band == n]) for n in range(len(_CONFIDENCE_BANDS) - 1)]
        rows.append([sequence, auc, *cells, _wrong_share(right)])
    bands = map("{} to {}".format, _CONFIDENCE_BANDS, _CONFIDENCE_BANDS[1:])
    return paragraphs(
        table(["sequence", "AUC", *bands, "any"], rows),
        "The share of wrong rows by confidence, over every variant. A row is wrong unless it "
        "matches the true box of its own id. AUC is the chance that a wrong row has a lower "
        "confidence than a right one.",
    )


def listed(names: tuple[str, ...]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _wrong_share(right: np.ndarray) -> str | None:
    return f"{cell(100 * (~right).mean())}% of {len(right)}" if len(right) else None

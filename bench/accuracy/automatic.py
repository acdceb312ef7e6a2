"""The sections on other ways to start, and on the peers."""

from bench import data
from bench.accuracy import rivals
from bench.accuracy.first_boxes import BOX_MEASURES, MASK_MEASURES, measures_of
from bench.accuracy.published import AUTOMATIC_MOTA
from bench.accuracy.runs import Bench
from bench.accuracy.tracking import Outcome
from bench.peers import BY_DETECTION
from bench.report import cell, paragraphs, table
from dualjit.evaluation.scores import Measures

_THINNED = "det/det-detr.txt"
_ARENA_SEEDS = (9001, 9002, 9003)  # kept out of the tests and of tuning
_ANIMALS = 10


def automatic(bench: Bench) -> str:
    """Without first boxes."""
    cases = {
        (name, f"`{_THINNED}`, one frame a second"): bench.case(
            name, targets=_THINNED, thinned=True
        )
        for name in bench.among(data.WITH_BOXES)
    }
    cases |= {(name, f"`{file}`"): bench.case(name, targets=file) for name, file in _files(bench)}
    for name in bench.among([*data.WITH_BOXES, data.STATIC]):
        cases[name, "motion detector"] = bench.case(name, targets="motion")
    for name in (f"arena {seed}" for seed in _ARENA_SEEDS):
        case = bench.case(name, targets="motion", count=_ANIMALS)
        cases[name, f"motion detector, `--count {_ANIMALS}`"] = case
    for name in bench.among([data.DOGS]):
        cases[name, "`init.png`"] = bench.case(name, targets="init.png")
    box_rows, mask_rows = [], []
    for (name, start), [run] in sorted(bench.run({k: [case] for k, case in cases.items()}).items()):
        row = [name, start, *(run.measures[measure] for measure in measures_of(name))]
        if name in data.WITH_MASKS:
            mask_rows.append(row)
        else:
            box_rows.append([*row, AUTOMATIC_MOTA.get(name)])
    return paragraphs(
        table(["sequence", "targets from", *BOX_MEASURES, "the paper's MOTA"], box_rows),
        table(["sequence", "targets from", *MASK_MEASURES], mask_rows),
        f"One run each. The paper used its own detector. {data.CAVEAT}",
    )


def peers(bench: Bench) -> str:
    """Beside other trackers."""
    if bench.frames:
        return "The peers run on whole sequences only: leave out `--frames`."
    cases = {(name, None): [bench.case(name)] for name in bench.sequences}
    cases |= {(name, file): [bench.case(name, targets=file)] for name, file in _files(bench)}
    runs: dict[tuple[str, str | None], list[Outcome]] = bench.run(cases)
    from_boxes = []
    for name in bench.sequences:
        names, peer = measures_of(name), rivals.csrt(bench.cache, name)
        scores = (
            _joined(m, names) for m in (runs[name, None][0].measures, peer.boxes or peer.masks)
        )
        from_boxes.append([name, " / ".join(names), *scores])
    from_detections = []
    for name, file in _files(bench):
        ours = runs[name, file][0].measures
        others = [rivals.by_detection(bench.cache, peer, name, file).boxes for peer in BY_DETECTION]
        lead = ours["HOTA"] - max(other["HOTA"] for other in others)
        scores = (_joined(measures, BOX_MEASURES) for measures in (ours, *others))
        from_detections.append([name, f"`{file}`", *scores, f"{lead:+.1f}"])
    return paragraphs(
        table(["sequence", "measures", "dualjit", "CSRT"], from_boxes),
        "From the same first boxes. CSRT is also told each target's last frame. Its masks are one "
        "round of GrabCut in each box, on a crop of at most 160 pixels a side.",
        table(["sequence", "detections", "dualjit", *BY_DETECTION, "HOTA lead"], from_detections),
        f"{' / '.join(BOX_MEASURES)}. The peers are those of `trackers` 2.6.1 with their defaults; "
        "each has the better of the score thresholds 0.9 and 0.97 on DETR's detections, and of the "
        "scores as they are and divided by 100 on ACF's.",
    )


def _files(bench: Bench) -> list[tuple[str, str]]:
    sequences = bench.among(data.WITH_BOXES)
    return [(name, file) for name in sequences for file in data.detection_files(name)]


def _joined(measures: Measures, names: tuple[str, ...]) -> str:
    return " / ".join(cell(measures[name]) for name in names)

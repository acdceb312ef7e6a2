# /// script
# requires-python = ">=3.11"
# dependencies = ["trackeval==1.3.0"]
# ///
"""Score data sets with TrackEval's own readers and rules, under dualjit's names for the figures.

    trackeval_oracle.py ROOT FRAMES

ROOT/<benchmark>/truth/<sequence>/gt/gt.txt and ROOT/<benchmark>/found/<sequence>.txt give
ROOT/scores.json. It has its own environment, as TrackEval brings another OpenCV.
"""

import json
import sys
from pathlib import Path

from trackeval.datasets import MotChallenge2DBox, MOTSChallenge
from trackeval.metrics import CLEAR, HOTA, Identity

RATIOS = {"Rcll": "CLR_Re", "Prcn": "CLR_Pr", "sMOTSA": "sMOTA"} | {
    name: name for name in ("HOTA", "DetA", "AssA", "MOTA", "MOTP", "IDF1")
}
COUNTS = {"TP": "CLR_TP", "FP": "CLR_FP", "FN": "CLR_FN"} | {
    name: name for name in ("IDSW", "Frag", "MT", "ML")
}


def figures(parts):
    fields = {name: value for part in parts for name, value in part.items()}
    fields |= {name: fields[name].mean() for name in ("HOTA", "DetA", "AssA")}
    ratios = {ours: 100 * float(fields[theirs]) for ours, theirs in RATIOS.items()}
    return ratios | {ours: int(fields[theirs]) for ours, theirs in COUNTS.items()}


def score(folder, frames):
    names = [path.name for path in (folder / "truth").iterdir()]
    dataset = (MOTSChallenge if folder.name == "MOTS" else MotChallenge2DBox)(
        {
            "GT_FOLDER": str(folder / "truth"),
            "TRACKERS_FOLDER": str(folder),
            "TRACKERS_TO_EVAL": ["found"],
            "TRACKER_SUB_FOLDER": "",
            "BENCHMARK": folder.name,
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": dict.fromkeys(names, frames),
            "PRINT_CONFIG": False,
        }
    )
    data = {
        name: dataset.get_preprocessed_seq_data(
            dataset.get_raw_seq_data("found", name), "pedestrian"
        )
        for name in names
    }
    metrics = [HOTA(), CLEAR({"PRINT_CONFIG": False}), Identity({"PRINT_CONFIG": False})]
    by_metric = {m: {name: m.eval_sequence(data[name]) for name in names} for m in metrics}
    scores = {name: figures(part[name] for part in by_metric.values()) for name in names}
    return scores | {"together": figures(m.combine_sequences(p) for m, p in by_metric.items())}


if __name__ == "__main__":
    root = Path(sys.argv[1])
    scores = {folder.name: score(folder, int(sys.argv[2])) for folder in root.iterdir()}
    (root / "scores.json").write_text(json.dumps(scores))

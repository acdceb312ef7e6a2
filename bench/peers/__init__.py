"""Other trackers. Each is a script that uv runs in an environment of its own."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from bench import data
from dualjit.io.box_rows import read_box_rows
from dualjit.io.sources import open_source

BY_DETECTION = ("ByteTrack", "BoT-SORT")


def csrt(sequence: str, result: Path) -> None:
    """From the first boxes, and told when each target ends. With GrabCut where masks are scored."""
    last = data.last_frames(sequence)
    targets = [
        {"id": target, "first": frame, "last": last[target], "box": box}
        for frame, first in data.first_boxes(sequence).items()
        for target, box in zip(first.ids.tolist(), first.boxes.tolist(), strict=True)
    ]
    with open_source(data.folder(sequence)) as source:
        frames = list(range(source.length))
    grabcut = sequence in data.WITH_MASKS
    _run("csrt.py", sequence, result, frames=frames, targets=targets, grabcut=grabcut)


def csrt_rate(sequence: str, result: Path, samples: int, length: int) -> float:
    """Frames per second of decoding and updates, in `samples` spread runs of `length` frames.

    Each run starts from the true boxes of the targets that have had their first box. Starting is
    not timed.
    """
    truth = data.clear_boxes(sequence)
    with open_source(data.folder(sequence)) as source:
        starts = ((np.arange(samples) + 0.5) / samples * (source.length - length)).astype(int)
    last = data.last_frames(sequence)
    first = {i: n for n, boxes in data.first_boxes(sequence).items() for i in boxes.ids.tolist()}
    latest_box, targets = {}, []
    for frame in range(starts[-1] + 1):
        if frame in truth:
            latest_box |= zip(truth[frame].ids.tolist(), truth[frame].boxes.tolist(), strict=True)
        if frame in starts:
            targets += [
                {"id": target, "first": frame, "last": frame + length, "box": box}
                for target, box in latest_box.items()
                if target in first and first[target] <= frame <= last[target]
            ]
    timed = [int(start) + step for start in starts for step in range(1, length + 1)]
    frames = sorted({*timed, *starts.tolist()})
    _run("csrt.py", sequence, result, frames=frames, targets=targets, grabcut=False)
    seconds = json.loads((result / "seconds.json").read_text())
    return len(timed) / sum(seconds[str(frame)] for frame in timed)


def by_detection(
    tracker: str, sequence: str, file: str, floor: float, divisor: float, result: Path
) -> None:
    """On the detections of `file` that score `floor` or more, once divided by `divisor`."""
    rows = read_box_rows(data.folder(sequence) / file)
    frames, table = (
        rows.frames(),
        np.column_stack([rows.boxes(), rows.numbers("score", 1) / divisor]),
    )
    with open_source(data.folder(sequence)) as source:
        listed = [
            table[(frames == n) & (table[:, 4] >= floor)].tolist() for n in range(source.length)
        ]
        _run(
            "by_detection.py", sequence, result, tracker=tracker, fps=source.fps, detections=listed
        )


def _run(script: str, sequence: str, result: Path, **job: Any) -> None:
    result.mkdir(parents=True, exist_ok=True)
    (result / "job.json").write_text(json.dumps({"sequence": str(data.folder(sequence)), **job}))
    command = ["uv", "run", "--quiet", "--script", Path(__file__).with_name(script)]
    subprocess.run([*command, result / "job.json", result], check=True)

"""What the kernel benchmarks share: their data, their clock and their line of output."""

import os
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits


def data_path(name: str) -> Path:
    path = Path(os.environ.get("DUALJIT_DATA", "")) / name
    if not path.exists():
        sys.exit(f"{path} is missing: set DUALJIT_DATA to the folder of sequences")
    return path


def street_frame() -> np.ndarray:
    """One BGR frame, 768x576."""
    return cv2.imread(str(data_path("PETS09-S2L1/img1/000100.jpg")))


def best_time(job: Callable[[], object], repeats: int = 5) -> float:
    """Seconds on one thread. The best run leaves out compiling and other processes."""
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        return min(timeit.repeat(job, number=1, repeat=repeats))


def report(task: str, ours: float, peer: str, theirs: float, target: float) -> None:
    ratio = theirs / ours
    print(
        f"{task}: {ours * 1e3:.2f} ms, {peer} {theirs * 1e3:.2f} ms: "
        f"{ratio:.1f}x (target {target:g}x, {'met' if ratio >= target else 'MISSED'})"
    )

"""The peers' scores. Their results do not depend on our code, and are kept until deleted."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import dualjit
from bench import data, peers
from dualjit.evaluation import Scores

# The peers' thresholds are made for scores spread over [0, 1]. DETR's all lie above them and ACF's
# reach 140, so the peers get a second try on those files: a lowest score, and a divisor.
_AS_IS = (0, 1)
_SECOND_TRIES = {"det/det-detr.txt": (0.97, 1), "det/det.txt": (0, 100)}


def csrt(cache: Path, sequence: str) -> Scores:
    return _scored(sequence, cache / "peers" / sequence / "CSRT", partial(peers.csrt, sequence))


def by_detection(cache: Path, tracker: str, sequence: str, file: str) -> Scores:
    """The tracker's best HOTA on this file."""
    runs = (
        _scored(
            sequence,
            cache / "peers" / sequence / f"{tracker} {Path(file).stem} {floor} {divisor}",
            partial(peers.by_detection, tracker, sequence, file, floor, divisor),
        )
        for floor, divisor in (_AS_IS, _SECOND_TRIES.get(file, _AS_IS))
    )
    return max(runs, key=lambda scores: scores.boxes["HOTA"])


def _scored(sequence: str, result: Path, run: Callable[[Path], None]) -> Scores:
    if not result.exists():
        unfinished = result.with_name(f"{result.name} partial")
        run(unfinished)
        unfinished.rename(result)
    return dualjit.evaluate(data.folder(sequence), result)

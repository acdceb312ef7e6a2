"""Running cases side by side, each once: the sections share them through a cache on disk."""

import hashlib
import pickle
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from bench import data
from bench.accuracy.cases import Case
from bench.accuracy.tracking import Outcome, track
from bench.report import CHECKOUT
from dualjit import Config
from dualjit.io.atomic import replacing

_SLOW_FIRST = (data.STATIC, data.MOVING, data.PETS)  # so that the workers end together


@dataclass(frozen=True)
class Bench:
    folder: Path
    pool: Executor
    sequences: Sequence[str]
    variants: Sequence[str]
    few_variants: Sequence[str]  # for the experiments that multiply the runs
    settings: dict[str, Any]  # on top of each preset
    frames: int | None

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    def among(self, sequences: Iterable[str]) -> list[str]:
        return [sequence for sequence in sequences if sequence in self.sequences]

    def case(self, sequence: str, preset: str = "default", **choices: Any) -> Case:
        """`choices` are fields of the Case, or settings."""
        settings = {name: choices.pop(name) for name in Config.model_fields if name in choices}
        config = Config.preset(preset, **self.settings | settings)
        return Case(sequence, config, **{"stop": self.frames} | choices)

    def varied(self, sequence: str, variants: Iterable[str], **choices: Any) -> list[Case]:
        case = self.case(sequence, **choices)
        return [replace(case, variant=variant) for variant in variants]

    def run(self, groups: dict[Any, list[Case]]) -> dict[Any, list[Outcome]]:
        """Each group's outcomes."""
        cases = dict.fromkeys(case for group in groups.values() for case in group)
        waiting = [case for case in cases if not self._path(case).exists()]
        waiting.sort(key=lambda case: [*_SLOW_FIRST, case.sequence].index(case.sequence))
        runs = {self.pool.submit(_store, case, self._path(case)): case for case in waiting}
        for done, run in enumerate(as_completed(runs), 1):
            case, problem = runs[run], run.exception()
            name = f"{case.sequence}, {case.targets}, {case.variant}"
            print(f"{done}/{len(runs)} {name} {problem or ''}", file=sys.stderr, flush=True)
        for run in runs:
            run.result()
        outcomes = {case: pickle.loads(self._path(case).read_bytes()) for case in cases}
        return {key: [outcomes[case] for case in group] for key, group in groups.items()}

    def _path(self, case: Case) -> Path:
        return self.cache / _source_hash() / hashlib.sha256(repr(case).encode()).hexdigest()[:16]


def mean(outcomes: Iterable[Outcome], measure: str) -> float:
    return fmean(outcome.measures[measure] for outcome in outcomes)


def _store(case: Case, path: Path) -> None:
    outcome = track(case)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_bytes(pickle.dumps(outcome))


@cache
def _source_hash() -> str:
    """Of every file that an outcome may depend on."""
    here = Path(__file__).parent
    files = [here / "cases.py", here / "tracking.py", here.parent / "data.py"]
    files += [
        path
        for path in sorted((CHECKOUT / "dualjit").rglob("*.*"))
        if not {"__pycache__", "cli", "viewer", "export"} & set(path.relative_to(CHECKOUT).parts)
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]

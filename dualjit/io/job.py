"""What to track, and how a caller follows and stops the work."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from dualjit.arguments import GivenBoxes
from dualjit.config import Config
from dualjit.errors import InputError
from dualjit.io.sources import Location, absolute, is_live

File = str | os.PathLike[str]
GivenKeyframes = Mapping[int, GivenBoxes]


@dataclass(frozen=True)
class Job:
    """A source and the options of `dualjit track`, under the same names. Frames count from 0.

    With none of `init`, `detections` and `detector`, a sequence folder's `init.txt` is used, else
    its `det/det.txt`, else the motion detector.
    """

    source: Location
    init: File | GivenKeyframes | None = None  # or, by frame, `{id: xyxy}` or Keyframes
    first_only: bool = False
    end_at_last_box: bool = False
    backward: bool = False
    detections: File | None = None
    detector: str | Callable[[np.ndarray], Any] | None = None  # "motion", "hf:MODEL" or a function
    classes: Sequence[str] = ()
    roi: File | np.ndarray | None = None
    background: File | np.ndarray | None = None
    config: Config = field(default_factory=Config)
    start: int = 0
    stop: int | None = None  # left out, as in a slice
    fps: float | None = None
    zero_based: bool = False
    threads: int | None = None  # None: all cores

    def __post_init__(self) -> None:
        name = self.detector if isinstance(self.detector, str) else None
        from_hub = name is not None and name.startswith("hf:") and len(name) > 3
        if name not in (None, "motion") and not from_hub:
            raise InputError(f"there is no detector {name!r}. Use motion or hf:MODEL")
        if self.detector is not None and self.detections is not None:
            raise InputError("give --detections or --detector, not both")
        if isinstance(self.classes, str):
            raise InputError(f"classes is a list of names, such as [{self.classes!r}]")
        if self.classes and not (from_hub or self.detections):
            raise InputError("--classes needs --detector hf:MODEL, or --detections with labels")
        if self.start < 0 or (self.stop is not None and self.stop <= self.start):
            raise InputError(f"start={self.start} and stop={self.stop} leave no frame to track")
        if self.threads is not None and self.threads < 1:
            raise InputError(f"threads is {self.threads}, but must be at least 1")

    @property
    def files(self) -> dict[str, Path]:
        """The options that name a file or folder, besides the source."""
        given = {name: getattr(self, name) for name in ("init", "detections", "roi", "background")}
        return {name: Path(p) for name, p in given.items() if isinstance(p, str | os.PathLike)}

    def located(self) -> "Job":
        """With absolute paths. A file that is not found is looked for in the sequence folder."""
        source = self.source if is_live(self.source) else absolute(str(self.source))
        paths: dict[str, Any] = {}
        for name, given in self.files.items():
            inside = Path(str(source), given)
            use_inside = isinstance(source, Path) and inside.exists() and not given.exists()
            paths[name] = inside if use_inside else absolute(given)
        model = self.detector
        if isinstance(model, str) and model.startswith("hf:") and Path(model[3:]).is_dir():
            paths["detector"] = f"hf:{absolute(model[3:])}"
        return replace(self, source=source, **paths)


class Progress(NamedTuple):
    done: int  # frames; going forward, those that are in the result's files
    total: int | None
    direction: Literal["forward", "backward"] = "forward"


class Hooks(NamedTuple):
    """How a caller follows a run and ends it early. Any thread may call them."""

    notify: Callable[[int, str], object] = logging.getLogger("dualjit").log  # a level, and a line
    progress: Callable[[Progress], object] = lambda _: None
    should_stop: Callable[[], bool] = lambda: False

    def tell(self, line: str) -> None:
        self.notify(logging.INFO, line)

    def warn(self, line: str) -> None:
        self.notify(logging.WARNING, line)

"""Boxes, masks and lasting identities for many objects in a video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dualjit.config import Config as Config
    from dualjit.errors import DualjitError as DualjitError
    from dualjit.errors import InputError as InputError
    from dualjit.evaluation import evaluate as evaluate
    from dualjit.io.convert import from_supervision as from_supervision
    from dualjit.io.convert import keyframes_from_supervision as keyframes_from_supervision
    from dualjit.io.convert import to_supervision as to_supervision
    from dualjit.io.convert import to_table as to_table
    from dualjit.io.export import export as export
    from dualjit.io.job import Hooks as Hooks
    from dualjit.io.job import Job as Job
    from dualjit.io.render import render as render
    from dualjit.io.run import run as run
    from dualjit.io.saved import load as load
    from dualjit.io.track import track as track
    from dualjit.records import BACKGROUND as BACKGROUND
    from dualjit.records import Detections as Detections
    from dualjit.records import FrameResult as FrameResult
    from dualjit.records import Keyframe as Keyframe
    from dualjit.records import Mask as Mask
    from dualjit.tracker import Tracker as Tracker

__version__ = "0.1.0"

# Names load on first use, so that `dualjit --help` does not wait for Numba and OpenCV.
_HOMES = {
    "BACKGROUND": "records",
    "Config": "config",
    "Detections": "records",
    "DualjitError": "errors",
    "FrameResult": "records",
    "Hooks": "io.job",
    "InputError": "errors",
    "Job": "io.job",
    "Keyframe": "records",
    "Mask": "records",
    "Tracker": "tracker",
    "evaluate": "evaluation",
    "export": "io.export",
    "from_supervision": "io.convert",
    "keyframes_from_supervision": "io.convert",
    "load": "io.saved",
    "render": "io.render",
    "run": "io.run",
    "to_supervision": "io.convert",
    "to_table": "io.convert",
    "track": "io.track",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dualjit' has no attribute {name!r}")
    return getattr(import_module(f"dualjit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

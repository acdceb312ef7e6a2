# The public names. `__init__.py` reads this list, as do type checkers.
from .config import Config as Config
from .errors import DualjitError as DualjitError
from .errors import InputError as InputError
from .evaluation import evaluate as evaluate
from .io.convert import from_supervision as from_supervision
from .io.convert import keyframes_from_supervision as keyframes_from_supervision
from .io.convert import to_supervision as to_supervision
from .io.convert import to_table as to_table
from .io.export import export as export
from .io.job import Hooks as Hooks
from .io.job import Job as Job
from .io.render import render as render
from .io.run import run as run
from .io.saved import load as load
from .io.track import track as track
from .records import BACKGROUND as BACKGROUND
from .records import Detections as Detections
from .records import FrameResult as FrameResult
from .records import Keyframe as Keyframe
from .records import Mask as Mask
from .tracker import Tracker as Tracker

__version__: str

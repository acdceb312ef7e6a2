"""What is reported of a frame's sightings."""

from collections.abc import Sequence

import numpy as np

from dualjit import boxes
from dualjit.config import Config
from dualjit.joint.belief import LOST
from dualjit.joint.sighting import Sighting
from dualjit.records import FrameResult


def frame_result(
    number: int, shape: tuple[int, int], sightings: Sequence[Sighting], config: Config
) -> FrameResult:
    shown = sorted((s for s in sightings if s.belief >= LOST), key=lambda s: s.target.id)
    found = np.array([s.keyframe.box if s.keyframe else s.box for s in shown], float).reshape(-1, 4)
    return FrameResult(
        number,
        shape,
        np.array([s.target.id for s in shown], np.int64),
        boxes.clip(found, shape),
        np.array([s.belief for s in shown], float),
        np.array([s.visibility for s in shown], float),
        tuple(s.mask for s in shown),
        tuple(s.target.name for s in shown),
    )

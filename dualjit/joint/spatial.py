"""The spatial constraint of Eq. 12, which pushes a track off a neighbour that it has jumped to."""

from collections.abc import Sequence

import numpy as np

from dualjit import boxes

NEAR = 0.3  # delta, in units of the target's size


def crowded(tracks: Sequence[np.ndarray], first_frames: Sequence[int]) -> list[np.ndarray]:
    """For each of `tracks` (T, 4), the frames in which its box lies within delta of another's."""
    starts = np.subtract(first_frames, min(first_frames))
    spans = [slice(start, start + len(track)) for track, start in zip(tracks, starts, strict=True)]
    centres = np.full((len(tracks), max(span.stop for span in spans), 2), np.nan)
    for own, span, track in zip(centres, spans, tracks, strict=True):
        own[span] = boxes.centre(track)
    found = []
    for own, span, track in zip(centres, spans, tracks, strict=True):
        distances = ((centres[:, span] - own[span]) ** 2).sum(axis=2)
        found.append((distances < NEAR**2 * boxes.area(track)).sum(axis=0) > 1)
    return found

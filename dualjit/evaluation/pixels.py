"""The counts behind the paper's Table 1 and Fig. 4 (Sec. 5.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dualjit.evaluation.overlaps import Counts, Links, Overlap

COVERAGES = np.arange(10) / 10
"""The thresholds of the extracted-objects curve."""


class Pixels(NamedTuple):
    """One frame's areas."""

    truth: np.ndarray  # of each true mask
    shared: np.ndarray  # of each pair in the frame's Overlap
    stray: int  # found on the true background
    scored: int  # outside the ignore region


def pixel_errors(frames: Sequence[Overlap], areas: Sequence[Pixels], links: Links) -> Counts:
    """Each track stands for the identity with which it shares most pixels. Several may for one."""
    shared = np.concatenate([frame.shared for frame in areas])
    largest_first = np.argsort(-links.total(shared), kind="stable")
    assigned = largest_first[np.unique(links.track[largest_first], return_index=True)[1]]

    sizes = np.concatenate([frame.truth for frame in areas])
    starts = np.cumsum([0, *(len(frame.truth) for frame in frames[:-1])])
    mask = np.concatenate([f.rows + start for f, start in zip(frames, starts, strict=True)])
    right = np.bincount(mask, shared * np.isin(links.of_pair, assigned), len(sizes))
    coverage = right / np.maximum(sizes, 1)
    return {
        "pixels": sum(frame.scored for frame in areas),
        "wrong_pixels": (sizes - right).sum() + sum(frame.stray for frame in areas),
        "coverage": coverage.sum(),
        "extracted": (coverage[:, None] > COVERAGES).sum(axis=0),
        "assigned_tracks": len(assigned),
        "covered_identities": len(np.unique(links.truth[assigned])),
    }

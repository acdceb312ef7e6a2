"""The counts behind HOTA (Luiten et al.), at each of its IoU thresholds."""

from collections.abc import Sequence

import numpy as np

from dualjit.evaluation.overlaps import ROUNDING, Counts, Links, Overlap

THRESHOLDS = np.arange(0.05, 0.99, 0.05)


def hota(frames: Sequence[Overlap], links: Links) -> Counts:
    lengths = links.true_lengths[links.truth] + links.track_lengths[links.track]

    def jaccard(shared_frames: np.ndarray) -> np.ndarray:
        return shared_frames / (lengths - shared_frames)

    # Each frame is matched once, in favour of the links that agree over the whole sequence.
    alignment = jaccard(links.total(np.concatenate([_exclusiveness(frame) for frame in frames])))
    ends = np.cumsum([len(frame.iou) for frame in frames])
    gains = np.split(alignment[links.of_pair] * links.iou, ends[:-1])
    chosen = np.concatenate([f.best_pairs(gain) for f, gain in zip(frames, gains, strict=True)])

    hits = np.array([links.total(chosen & (links.iou >= t - ROUNDING)) for t in THRESHOLDS])
    return {"hits": hits.sum(axis=1), "association": (hits * jaccard(hits)).sum(axis=1)}


def _exclusiveness(frame: Overlap) -> np.ndarray:
    """Each pair's share of all the overlap that its two objects have."""
    of_truth = np.bincount(frame.rows, frame.iou)[frame.rows]
    of_found = np.bincount(frame.columns, frame.iou)[frame.columns]
    return frame.iou / (of_truth + of_found - frame.iou)

"""CIELAB GMMs: one for each target, and the universal one of the background."""

from dataclasses import dataclass, field

import numpy as np

from dualjit.imaging.colours import ANY_COLOUR, BINS, COORDINATES
from dualjit.kernels.gmm import Gmm, component_densities, fit_gmm
from dualjit.segmentation.colour_tables import tabulate

BANDS = 6  # horizontal strips of a target, which share Gaussians but weigh them differently
TARGET_COMPONENTS = 10
SCENE_COMPONENTS = 50
MIN_VARIANCE = 0.4  # in squared bins
SAMPLES = 160  # of each band, in the anchor and again in the recent memory
ANCHOR_FULL = 60  # samples from which a band's anchor is left alone
SURPRISE = 0.05  # the share of a target's pixels that may have any colour
STRANGERS = 0.05  # the weight, beside the universal GMM, of things of any colour
SHARING = 0.15  # the share of a band's pixels that have the colours of other bands
_EMPTY = -1


def thin(values: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of `values`, evenly spread."""
    if len(values) <= count:
        return values
    return values[np.arange(count) * len(values) // max(count, 1)]


def _refit(codes: np.ndarray, components: int, start: Gmm | None) -> Gmm:
    iterations = 8 if start is None else 2
    colours = COORDINATES.take(codes, axis=0)
    return fit_gmm(
        colours, components, start=start, iterations=iterations, min_variance=MIN_VARIANCE
    )


@dataclass
class SceneColours:
    gmm: Gmm | None = None
    _table: np.ndarray | None = None

    def learn(self, codes: np.ndarray) -> None:
        if len(codes):
            self.gmm, self._table = _refit(codes, SCENE_COMPONENTS, self.gmm), None

    @property
    def table(self) -> np.ndarray:
        """The probability of each colour bin, (BINS,)."""
        if self._table is None:
            floor = np.array([STRANGERS * ANY_COLOUR])
            if self.gmm is None:
                self._table = floor.astype(np.float32).repeat(BINS)
            else:
                self._table = tabulate(self.gmm, self.gmm.weights[:, None], floor).ravel()
        return self._table


def _no_samples() -> np.ndarray:
    return np.full((BANDS, SAMPLES), _EMPTY, np.int32)


@dataclass
class TargetColours:
    """A target's GMM, fitted to pixels of its first views (the anchor) and of its latest."""

    anchor: np.ndarray = field(default_factory=_no_samples)
    recent: np.ndarray = field(default_factory=_no_samples)
    gmm: Gmm | None = None
    _table: np.ndarray | None = None

    def observe(self, codes: np.ndarray, bands: np.ndarray, share: float, *, anchor: bool) -> None:
        """Replace up to `share` of each band's recent pixels; if `anchor`, fill up that too."""
        for band in range(BANDS):
            seen = codes[bands == band]
            fresh = thin(seen, round(share * SAMPLES))
            self.recent[band] = np.concatenate([fresh, self.recent[band]])[:SAMPLES]
            if anchor and (self.anchor[band] != _EMPTY).sum() < ANCHOR_FULL:
                free = np.flatnonzero(self.anchor[band] == _EMPTY)
                fresh = thin(seen, len(free))
                self.anchor[band, free[: len(fresh)]] = fresh

    def fit(self) -> None:
        samples = np.hstack([self.anchor, self.recent])
        if (samples != _EMPTY).any():
            self.gmm = _refit(samples[samples != _EMPTY], TARGET_COMPONENTS, self.gmm)
            self._table = None

    @property
    def table(self) -> np.ndarray:
        """The probability of each colour bin in each band, (BINS, BANDS)."""
        if self._table is None:
            self._table = self._tabulate()
        return self._table

    def fit_to(self, other: "TargetColours") -> float:
        """The mean log probability of the pixels that `other` remembers."""
        samples = np.hstack([other.anchor, other.recent])
        bands, places = np.nonzero(samples != _EMPTY)
        table = self._tabulate() if self._table is None else self._table
        return float(np.log(table[samples[bands, places], bands]).sum() / max(len(bands), 1))

    def _tabulate(self) -> np.ndarray:
        if self.gmm is None:
            return np.full((BINS, BANDS), ANY_COLOUR, np.float32)
        samples = np.hstack([self.anchor, self.recent])
        known = samples != _EMPTY
        shares = component_densities(self.gmm, COORDINATES.take(samples.ravel(), axis=0))
        shares *= self.gmm.weights[:, None].astype(np.float32)
        shares *= known.ravel() / (shares.sum(axis=0) + np.float32(1e-12))
        # A band that was hardly seen leans on the whole target, and expects surprises.
        unseen = 10 / (10 + known.sum(axis=1))
        borrowed = np.maximum(unseen, SHARING)
        own = shares.reshape(-1, *samples.shape).sum(axis=2)
        weights = (1 - borrowed) * own / (own.sum(axis=0) + 1e-12)
        weights += borrowed * self.gmm.weights[:, None]
        surprise = np.maximum(unseen / 2, SURPRISE)
        return tabulate(self.gmm, weights * (1 - surprise), surprise * ANY_COLOUR)

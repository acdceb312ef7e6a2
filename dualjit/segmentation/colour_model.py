"""CIELAB GMMs: one for each target, and the universal one of the background."""

from dataclasses import dataclass, field

import numpy as np

from dualjit.imaging.colours import ANY_COLOUR, BINS, COORDINATES, LEVELS
from dualjit.kernels.gmm import Gmm, component_densities, fit_gmm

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
_DEVIATIONS = 4.0
_CUBE = COORDINATES.reshape(LEVELS, LEVELS, LEVELS, 3)


def thin(values: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of `values`, evenly spread."""
    if len(values) <= count:
        return values
    return values[np.arange(count) * len(values) // max(count, 1)]


def _refit(codes: np.ndarray, components: int, start: Gmm | None) -> Gmm:
    iterations = 8 if start is None else 2
    colours = COORDINATES[codes]
    return fit_gmm(
        colours, components, start=start, iterations=iterations, min_variance=MIN_VARIANCE
    )


def _within_reach(gmm: Gmm) -> tuple[slice, ...]:
    """The block of colour bins beyond which no component has any weight to speak of."""
    reach = _DEVIATIONS * np.sqrt(gmm.covariances.diagonal(axis1=1, axis2=2))
    low, high = (gmm.means - reach).min(axis=0), (gmm.means + reach).max(axis=0)
    return tuple(slice(max(int(a), 0), int(b) + 1) for a, b in zip(low, high, strict=True))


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
            table = np.full(BINS, STRANGERS * ANY_COLOUR, np.float32)
            if self.gmm is not None:
                near = _within_reach(self.gmm)
                colours = _CUBE[near]
                densities = component_densities(self.gmm, colours.reshape(-1, 3))
                mixed = np.einsum("k,kn", self.gmm.weights.astype(np.float32), densities)
                table.reshape(_CUBE.shape[:3])[near] += mixed.reshape(colours.shape[:3])
            self._table = table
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
        shares = component_densities(self.gmm, COORDINATES[samples.ravel()])
        shares = shares.reshape(-1, *samples.shape) * self.gmm.weights[:, None, None]
        shares *= (samples != _EMPTY) / (shares.sum(axis=0) + 1e-12)
        # A band that was hardly seen leans on the whole target, and expects surprises.
        unseen = 10 / (10 + (samples != _EMPTY).sum(axis=1))
        borrowed = np.maximum(unseen, SHARING)
        own = shares.sum(axis=2)
        weights = (1 - borrowed) * own / (own.sum(axis=0) + 1e-12)
        weights += borrowed * self.gmm.weights[:, None]
        surprise = np.maximum(unseen / 2, SURPRISE)
        floor = (surprise * ANY_COLOUR).astype(np.float32)
        table = np.tile(floor, (LEVELS**2, 1))[None].repeat(LEVELS, axis=0)
        near = _within_reach(self.gmm)
        block = table.reshape(LEVELS, LEVELS, LEVELS, BANDS)[near]
        densities = component_densities(self.gmm, _CUBE[near].reshape(-1, 3))
        block += (densities.T @ (weights * (1 - surprise)).astype(np.float32)).reshape(block.shape)
        return table.reshape(BINS, BANDS)

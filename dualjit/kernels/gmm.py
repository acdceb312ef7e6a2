"""Gaussian mixtures of three-channel colours, with full covariances: EM and scoring."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dualjit.errors import InputError
from dualjit.kernels import gmm_loops as loops
from dualjit.kernels.arguments import as_array, as_count, as_positive

_DEAD = 0.01  # of an equal share of the weight
_NEWBORN = 0.1  # likewise: small, so that a revived component hardly disturbs the others


class Gmm(NamedTuple):
    weights: np.ndarray  # (K,), summing to 1
    means: np.ndarray  # (K, 3)
    covariances: np.ndarray  # (K, 3, 3)


def fit_gmm(
    colours: ArrayLike,
    components: int,
    *,
    weights: ArrayLike | None = None,
    start: Gmm | None = None,
    iterations: int = 20,
    min_variance: float = 1.0,
    seed: int = 0,
) -> Gmm:
    """Fit a mixture to `colours` (N, 3), each of which counts as much as its `weights` (N,).

    EM runs from `start`, or from k-means++ seeds, and never lowers the likelihood. No variance,
    in any direction, is below `min_variance`, which `start` should respect too. Components that
    `start` has no use for are seeded again, if that explains the colours better.
    """
    colours = as_array(colours, "colours", np.float32, ("N", 3))
    components, iterations = as_count(components, "components"), as_count(iterations, "iterations")
    min_variance = as_positive(min_variance, "min_variance")
    if weights is None:
        weights = np.ones(len(colours), np.float32)
    weights = as_array(weights, "weights", np.float32, (len(colours),))
    total = weights.sum()
    if not (0 < total < np.inf and weights.min() >= 0 and np.isfinite(colours).all()):
        raise InputError("fit_gmm needs finite colours, and weights of 0 or more, not all 0")
    shares = weights / total

    def refine(gmm: Gmm) -> Gmm:
        gmm = Gmm(*(part.copy() for part in gmm))
        scratch, axes = loops.new_scratch(components), np.empty((3, 3))
        for _ in range(iterations):
            moments = np.zeros((components, 4, 4))
            loops.expect(colours, shares, _factors(gmm), gmm.weights, scratch, moments)
            loops.maximise(moments, min_variance, axes, *gmm)
        return gmm

    if start is None:
        blank = Gmm(np.zeros(components), np.zeros((components, 3)), np.zeros((components, 3, 3)))
        return refine(_seed_dead(blank, colours, shares, min_variance, seed))
    fitted = refine(_checked(start, components))
    if fitted.weights.min() >= _DEAD / components:
        return fitted
    revived = refine(_seed_dead(fitted, colours, shares, min_variance, seed))
    return max(fitted, revived, key=lambda gmm: (log_density(gmm, colours) * shares).sum())


def log_density(gmm: Gmm, colours: ArrayLike) -> np.ndarray:
    """The log of the mixture's density at `colours` (N, 3): float32 (N,), finite however far."""
    gmm, colours = _checked(gmm), as_array(colours, "colours", np.float32, ("N", 3))
    peaks, totals = np.empty((2, len(colours)), np.float32)
    loops.score(
        colours, _factors(gmm), gmm.weights, loops.new_scratch(len(gmm.weights)), peaks, totals
    )
    return peaks + np.log(totals)


def component_densities(gmm: Gmm, colours: ArrayLike) -> np.ndarray:
    """Each Gaussian's density, without its weight: float32 (K, N). Below 1e-26 it is 0."""
    gmm, colours = _checked(gmm), as_array(colours, "colours", np.float32, ("N", 3))
    densities = np.empty((len(gmm.weights), len(colours)), np.float32)
    loops.evaluate(colours, _factors(gmm), loops.new_scratch(0), densities)
    return densities


def _checked(gmm: Gmm, components: int | str = "K") -> Gmm:
    weights = as_array(gmm.weights, "the mixture's weights", np.float64, (components,))
    return Gmm(
        weights,
        as_array(gmm.means, "the mixture's means", np.float64, (len(weights), 3)),
        as_array(gmm.covariances, "the mixture's covariances", np.float64, (len(weights), 3, 3)),
    )


def _factors(gmm: Gmm) -> np.ndarray:
    factors = np.empty((len(gmm.weights), 10), np.float32)
    if not loops.factorise(*gmm, factors):
        raise InputError(
            "the mixture needs finite means, positive definite covariances, "
            "and weights of 0 or more, not all 0"
        )
    return factors


def _seed_dead(
    gmm: Gmm, colours: np.ndarray, shares: np.ndarray, min_variance: float, seed: int
) -> Gmm:
    """Move dead components to colours far from the living ones, by k-means++."""
    weights, means, covariances = (part.copy() for part in gmm)
    dead = weights < _DEAD / len(weights)
    distances = np.full(len(colours), np.inf, np.float32)
    for k in np.flatnonzero(~dead):
        loops.approach(colours, means[k], distances)
    odds = shares if dead.all() else shares * distances
    for k, draw in zip(
        np.flatnonzero(dead), np.random.default_rng(seed).random(dead.sum()), strict=True
    ):
        running = np.cumsum(odds if odds.any() else shares, dtype=np.float64)
        means[k] = colours[running.searchsorted((1 - draw) * running[-1])]
        loops.approach(colours, means[k], distances)
        odds = shares * distances
    weights[dead] = _NEWBORN / len(weights)
    covariances[dead] = np.eye(3) * max(odds.sum() / 3, min_variance)
    return Gmm(weights / weights.sum(), means, covariances)

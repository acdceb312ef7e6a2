"""GrabCut (Rother, Kolmogorov and Blake, 2004): a target's first mask from its box (Sec. 3.2)."""

import numpy as np
from numpy.typing import NDArray

from dualjit.errors import InputError
from dualjit.kernels.gmm import Gmm, fit_gmm, log_density
from dualjit.kernels.graph import Graph, build_graph
from dualjit.kernels.maxflow import saturate

# Gamma: the cost in nats of a cut between two pixels of one colour. The usual 50 suits
# photographs, but shrinks the small targets of a video to nothing.
SMOOTHNESS = 6.0
UNITS_PER_NAT = 64  # capacities are integers
SAMPLES = 2000  # pixels that a colour model learns from
EM_ROUNDS = 4  # per iteration; each continues from the last one's model

_ALL, _HEAD, _TAIL = slice(None), slice(None, -1), slice(1, None)
# Two views of an image that put each pixel over one of its neighbours, and their distance.
_NEIGHBOURS = (
    ((_ALL, _HEAD), (_ALL, _TAIL), 1.0),
    ((_HEAD, _ALL), (_TAIL, _ALL), 1.0),
    ((_HEAD, _HEAD), (_TAIL, _TAIL), 2**0.5),
    ((_HEAD, _TAIL), (_TAIL, _HEAD), 2**0.5),
)


def grabcut(
    lab: NDArray[np.uint8], prior: NDArray[np.float32], *, iterations: int = 3, components: int = 5
) -> NDArray[np.bool_]:
    """The (H, W) foreground of an (H, W, 3) image, from each pixel's `prior` probability of it.

    A prior of exactly 0 or 1 is binding. Any other adds its log-odds to those of the colours, and
    the upper half of the prior's range seeds the foreground's colours. Classic GrabCut is 0.5
    inside a box and 0 outside.
    """
    _check(lab, prior)
    undecided = (prior > 0) & (prior < 1)
    if not undecided.any() or prior.min() == prior.max():
        return prior >= 0.5
    mask = prior >= (prior.min() + prior.max()) / 2
    graph, pull = _pixel_graph(lab, prior, undecided)
    odds = np.log(prior[undecided]) - np.log1p(-prior[undecided])
    colours = lab[undecided]

    residual, excess = graph.capacities.copy(), pull
    foreground = background = None
    evidence = np.zeros_like(excess)
    for _ in range(iterations):
        if mask.all() or not mask.any():
            break
        foreground = _learn(lab, mask, components, foreground)
        background = _learn(lab, ~mask, components, background)
        nats = odds + log_density(foreground, colours) - log_density(background, colours)
        # The flow so far stays valid, so only the change in evidence has to be pushed.
        excess -= evidence
        evidence = np.rint(nats * UNITS_PER_NAT).astype(np.int64)
        excess += evidence
        mask = prior == 1
        mask[undecided] = saturate(graph.offsets, graph.heads, graph.opposites, residual, excess)
    return mask


def _check(lab: NDArray[np.uint8], prior: NDArray[np.float32]) -> None:
    if lab.dtype != np.uint8 or lab.ndim != 3 or lab.shape[2] != 3:
        raise InputError(f"lab must be uint8 of shape (H, W, 3), not {lab.dtype} {lab.shape}")
    if prior.shape != lab.shape[:2]:
        raise InputError(f"prior must have the image's shape {lab.shape[:2]}, not {prior.shape}")
    invalid = prior[~((prior >= 0) & (prior <= 1))]
    if invalid.size:
        raise InputError(f"prior must hold probabilities from 0 to 1, but one is {invalid[0]}")


def _learn(
    lab: NDArray[np.uint8], region: NDArray[np.bool_], components: int, start: Gmm | None
) -> Gmm:
    pixels = np.flatnonzero(region)
    if len(pixels) > SAMPLES:
        pixels = np.random.default_rng(0).choice(pixels, SAMPLES, replace=False)
    return fit_gmm(lab.reshape(-1, 3)[pixels], components, start=start, iterations=EM_ROUNDS)


def _pixel_graph(
    lab: NDArray[np.uint8], prior: NDArray[np.float32], undecided: NDArray[np.bool_]
) -> tuple[Graph, NDArray[np.int64]]:
    """The graph of the undecided pixels, and the pull of their bound neighbours to foreground."""
    planes = np.moveaxis(lab, 2, 0).astype(np.float32, order="C")
    contrasts = [np.square(planes[:, *a] - planes[:, *b]).sum(axis=0) for a, b, _ in _NEIGHBOURS]
    total = sum(float(contrast.sum()) for contrast in contrasts)
    beta = sum(contrast.size for contrast in contrasts) / (2 * max(total, 1.0))

    numbers = np.cumsum(undecided, dtype=np.int32).reshape(prior.shape) - 1
    bound = (prior == 1).astype(np.int8) - (prior == 0)
    pull = np.zeros(prior.shape, np.int32)
    edges, weights = [], []
    for (a, b, distance), contrast in zip(_NEIGHBOURS, contrasts, strict=True):
        weight = (SMOOTHNESS * UNITS_PER_NAT / distance * np.exp(-beta * contrast)).astype(np.int32)
        pull[a] += weight * bound[b]
        pull[b] += weight * bound[a]
        inner = undecided[a] & undecided[b]
        edges.append(np.column_stack([numbers[a][inner], numbers[b][inner]]))
        weights.append(weight[inner])
    graph = build_graph(int(undecided.sum()), np.concatenate(edges), np.concatenate(weights))
    return graph, pull[undecided].astype(np.int64)

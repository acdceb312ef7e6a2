import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from dualjit import InputError
from dualjit.kernels import Gmm, component_densities, fit_gmm, log_density

COMPONENTS, SEEDS = st.integers(1, 6), st.integers(0, 999)
COUNTS = st.sampled_from([1, 2, 5, 40, 512, 1100])


def random_gmm(components, seed):
    rng = np.random.default_rng(seed)
    axes = rng.normal(0, 5, (components, 3, 3))
    return Gmm(
        rng.dirichlet(np.full(components, 5)),
        rng.uniform(0, 255, (components, 3)),
        axes @ axes.mT + np.eye(3),
    )


def sample(gmm, count):
    rng = np.random.default_rng(count)
    k = rng.choice(len(gmm.weights), count, p=gmm.weights)
    offsets = np.linalg.cholesky(gmm.covariances)[k] @ rng.normal(size=(count, 3, 1))
    return (gmm.means[k] + offsets[..., 0]).astype(np.float32)


def slow_logs(gmm, colours):
    gaussians = map(multivariate_normal, gmm.means, gmm.covariances)
    return np.array([np.atleast_1d(gaussian.logpdf(colours)) for gaussian in gaussians])


def slow_log_density(gmm, colours):
    return logsumexp(slow_logs(gmm, colours), axis=0, b=gmm.weights[:, None])


@given(COMPONENTS, COUNTS, SEEDS)
def test_densities_equal_scipy(components, count, seed):
    gmm = random_gmm(components, seed)
    colours = np.vstack([sample(gmm, count), [[0, 0, 0], [-3000, 255, 9000]]])
    np.testing.assert_allclose(log_density(gmm, colours), slow_log_density(gmm, colours), 1e-4)
    expected = np.exp(slow_logs(gmm, colours))
    np.testing.assert_allclose(component_densities(gmm, colours), expected, 1e-3, atol=1e-26)


def test_densities_fall_to_zero_without_denormals():
    line = np.linspace(0, 30, 5000)[:, None] * [1, 0, 0]
    densities = component_densities(Gmm([1], [[0, 0, 0]], [np.eye(3)]), line)[0]
    assert densities[-1] == 0
    assert 1e-27 < densities[densities != 0].min() < 1e-25


@given(COMPONENTS, SEEDS, st.sampled_from([0.01, 1, 30]))
def test_one_iteration_equals_the_textbook(components, seed, min_variance):
    truth = random_gmm(components, seed)
    colours, weights = sample(truth, 1100), np.random.default_rng(seed).random(1100)
    start = truth._replace(means=truth.means + 2, covariances=truth.covariances * 9)
    fitted = fit_gmm(
        colours, components, weights=weights, start=start, iterations=1, min_variance=min_variance
    )
    shares = softmax(slow_logs(start, colours) + np.log(start.weights)[:, None], axis=0) * weights
    np.testing.assert_allclose(fitted.weights, shares.sum(axis=1) / shares.sum(), atol=1e-5)
    for share, mean, covariance in zip(shares, fitted.means, fitted.covariances, strict=True):
        variances, axes = np.linalg.eigh(np.cov(colours.T, aweights=share, ddof=0))
        np.testing.assert_allclose(mean, np.average(colours, 0, share), atol=1e-3)
        expected = axes * np.maximum(variances, min_variance) @ axes.T
        np.testing.assert_allclose(covariance, expected, atol=1e-2)


@given(COMPONENTS, COUNTS, SEEDS, st.sampled_from(["colour", "grey", "coarse"]), st.booleans())
def test_the_likelihood_never_falls(components, count, seed, kind, foreign_start):
    colours = sample(random_gmm(3, seed), count)
    colours = {"colour": colours, "grey": colours[:, [0, 0, 0]], "coarse": colours // 64 * 64}[kind]
    gmm = (
        random_gmm(components, seed + 1)
        if foreign_start
        else fit_gmm(colours, components, iterations=1)
    )
    for _ in range(6):
        before = slow_log_density(gmm, colours).mean()
        gmm = fit_gmm(colours, components, start=gmm, iterations=1)
        assert slow_log_density(gmm, colours).mean() >= before - 1e-4
        assert gmm.weights.sum() == pytest.approx(1)
        assert np.linalg.eigvalsh(gmm.covariances).min() >= 1 - 1e-6


def test_recovers_a_mixture_the_same_way_each_time():
    truth = random_gmm(4, 0)
    colours = sample(truth, 20_000)
    fitted = fit_gmm(colours, 4)
    order, true_order = fitted.means[:, 0].argsort(), truth.means[:, 0].argsort()
    for found, true, tolerance in zip(fitted, truth, (0.01, 0.5, 8), strict=True):
        np.testing.assert_allclose(found[order], true[true_order], atol=tolerance)
    np.testing.assert_equal(fit_gmm(colours, 4), fitted)


@pytest.mark.parametrize("count", [1, 3, 1000])
def test_a_constant_colour_gets_the_least_variance(count):
    gmm = fit_gmm(np.full((count, 3), 200, np.uint8), 5, min_variance=4)
    assert gmm.weights.shape == (5,)
    assert log_density(gmm, [[200, 200, 200]])[0] == pytest.approx(-1.5 * np.log(8 * np.pi))


def test_colours_without_weight_are_ignored():
    gmm = fit_gmm([[0, 0, 0], [9, 9, 9], [255, 0, 0]], 3, weights=[0, 1, 0])
    np.testing.assert_allclose(gmm.means, 9)


@pytest.mark.parametrize("weights", [[1, 0], [0.5, 0.5]])
def test_a_warm_start_revives_a_dead_component(weights):
    truth = Gmm([0.5, 0.5], np.array([[20.0] * 3, [90.0] * 3]), np.array([4 * np.eye(3)] * 2))
    start = Gmm(np.array(weights), np.array([[50.0] * 3, [255.0] * 3]), truth.covariances)
    fitted = fit_gmm(sample(truth, 1000), 2, start=start, iterations=10)
    np.testing.assert_allclose(np.sort(fitted.means, axis=0), truth.means, atol=0.5)
    assert start.means[1, 0] == 255


@pytest.mark.parametrize(
    ("colours", "weights"),
    [
        (np.empty((0, 3)), None),
        ([[0, np.nan, 0]], None),
        ([[0, 0, 0]], [0]),
        ([[0, 0, 0], [1, 1, 1]], [2, -1]),
    ],
)
def test_refuses_colours_that_cannot_be_fitted(colours, weights):
    with pytest.raises(InputError, match="finite colours"):
        fit_gmm(colours, 2, weights=weights)


def test_refuses_a_broken_mixture():
    gmm = random_gmm(2, 0)
    with pytest.raises(InputError, match="positive definite"):
        log_density(gmm._replace(covariances=np.ones((2, 3, 3))), [[0, 0, 0]])
    with pytest.raises(InputError, match=r"weights must have shape \(3\)"):
        fit_gmm([[0, 0, 0]], 3, start=gmm)

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from sklearn.metrics import adjusted_rand_score, mean_tweedie_deviance

from omicweft.errors import InputError
from omicweft.graphs.block_model import block_model
from omicweft.graphs.block_model._fit import refine
from omicweft.graphs.block_model._select import _model_length

LAWS = {
    "exponential": lambda rng, mean: rng.exponential(mean),
    "gamma": lambda rng, mean: rng.gamma(8, mean),
    "counts": lambda rng, mean: rng.poisson(mean),
    "lognormal": lambda rng, mean: mean * rng.lognormal(0, 0.7, mean.shape),
    "thinned": lambda rng, mean: rng.exponential(mean) * (rng.random(mean.shape) < 0.6),
}
PATTERNS = {
    "assortative": 1 + 3 * np.eye(3),
    "disassortative": 1 - 0.85 * np.eye(3),
    "bipartite": 2 - 2 * np.eye(2),
    "mixed": np.array([[5, 1, 1, 1], [1, 5, 1, 1], [1, 1, 0.5, 4], [1, 1, 4, 0.5]]),
    "seven": 0.5 + 5 * np.eye(7),
}


def planted(omega, law="exponential", seed=0, n=150, spread=0.7):
    rng = np.random.default_rng(seed)
    labels, theta = rng.integers(len(omega), size=n), rng.lognormal(0, spread, n)
    upper = np.triu(LAWS[law](rng, np.outer(theta, theta) * omega[labels][:, labels]), 1)
    return (upper + upper.T).astype(float), labels


def correlation_graph(values, power):
    return ((1 + np.corrcoef(values)) / 2) ** power


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("pattern", PATTERNS)
def test_recovers_planted_blocks_with_unequal_degrees(pattern, law):
    weights, labels = planted(PATTERNS[pattern], law)
    found = block_model(weights)
    assert found.n_blocks == len(PATTERNS[pattern])
    assert found.n_blocks == found.candidates[found.description_lengths.argmin()]
    assert adjusted_rand_score(labels, found.labels) > 0.95


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("spread", [0, 1])
@pytest.mark.parametrize("n", [30, 150])
def test_noise_is_one_block(law, spread, n):
    assert block_model(planted(np.ones((1, 1)), law, n=n, spread=spread)[0]).n_blocks == 1


@pytest.mark.parametrize("power", [2, 12])
@pytest.mark.parametrize("features", [60, 150, 1000])
def test_correlations_of_noise_are_one_block(features, power):
    values = np.random.default_rng(0).normal(size=(150, features))
    assert block_model(correlation_graph(values, power)).n_blocks == 1


@pytest.mark.parametrize("power", [2, 12])
def test_correlations_of_clusters_give_the_clusters(power):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=150)
    values = rng.normal(size=(150, 60)) + 0.8 * rng.normal(size=(3, 60))[labels]
    assert adjusted_rand_score(labels, block_model(correlation_graph(values, power)).labels) == 1


@pytest.mark.parametrize(("law", "power"), [("counts", 1), ("exponential", 2)])
def test_variance_power_follows_the_law(law, power):
    found = block_model(planted(PATTERNS["assortative"], law)[0])
    assert found.variance_power == pytest.approx(power, abs=0.15)


@pytest.mark.parametrize("scale", [1e-12, 1e9])
def test_scale_storage_and_diagonal_change_nothing(scale):
    weights, _ = planted(PATTERNS["mixed"])
    expected = block_model(weights)
    found = block_model(sparse.csr_array(weights * scale + np.eye(150)))
    assert_array_equal(found.labels, expected.labels)
    assert_allclose(found.description_lengths, expected.description_lengths, rtol=1e-6)


def test_a_seed_repeats():
    weights, _ = planted(np.ones((1, 1)))
    first, again, other = (block_model(weights, random_state=seed) for seed in (1, 1, 2))
    assert_array_equal(first.description_lengths, again.description_lengths)
    assert not np.array_equal(first.description_lengths, other.description_lengths)


def test_loss_is_the_tweedie_likelihood():
    weights, labels = planted(PATTERNS["assortative"], "thinned", n=40)
    fits = [refine(weights, start, np.ones(40), 1.3, 0.0) for start in (labels * 0, labels)]
    pairs = np.triu_indices(40, 1)
    deviance = [
        mean_tweedie_deviance(weights[pairs], fit.means(np.arange(40))[pairs], power=1.3) * 780
        for fit in fits
    ]
    assert fits[0].loss - fits[1].loss == pytest.approx((deviance[0] - deviance[1]) / 2)


def test_model_length_by_hand():
    weights = linalg.block_diag(np.ones((3, 3)), np.ones((2, 2))) - np.eye(5)
    fit = refine(weights, np.array([0, 0, 0, 1, 1]), np.ones(5), 1.5, 0.0)
    # 4 pairs of sizes, 10 ways to fill them, and 3 values of ω from 10 pairs of nodes.
    assert _model_length(fit) == pytest.approx(math.log(4 * 10) + 3 / 2 * math.log(10))


def test_cliques_without_noise_and_isolated_nodes():
    weights = linalg.block_diag(np.ones((8, 8)), np.ones((12, 12)), np.zeros((2, 2)))
    assert_array_equal(block_model(weights).labels, [1] * 8 + [0] * 14)


@pytest.mark.parametrize(
    "graph",
    [
        *(np.ones((n, n)) for n in (1, 2, 3, 6, 40)),
        np.zeros((9, 9)),
        np.outer(np.arange(1, 41), np.arange(1, 41)),
    ],
)
def test_structureless_graphs_are_one_block(graph):
    assert_array_equal(block_model(graph).labels, np.zeros(len(graph)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_extreme_graphs_give_finite_lengths(seed):
    rng = np.random.default_rng(seed)
    n = 6 + seed
    scales = rng.choice([1e-140, 1e-30, 1e-12, 1], size=(n, n)) * (rng.random((n, n)) < 3 / n)
    found = block_model(np.triu(scales, 1) + np.triu(scales, 1).T)
    assert np.isfinite(found.description_lengths).all()
    assert set(found.labels) == set(range(found.n_blocks))


def test_max_blocks_is_a_bound():
    weights, _ = planted(PATTERNS["seven"])
    assert block_model(weights, max_blocks=4).candidates.max() <= 4
    with pytest.raises(InputError, match="max_blocks"):
        block_model(weights, max_blocks=0)

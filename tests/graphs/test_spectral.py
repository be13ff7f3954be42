from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import linalg, sparse
from sklearn.metrics import adjusted_rand_score, silhouette_score

from omicweft.errors import InputError
from omicweft.graphs import weights as graph_weights
from omicweft.graphs.spectral import _silhouette, spectral_modules

GOLDEN = Path(__file__).parents[1] / "data" / "snftool"


def planted(k, n=150):
    rng = np.random.default_rng(k)
    labels = rng.integers(k, size=n)
    upper = np.triu(rng.random((n, n)) * np.where(labels == labels[:, None], 1, 0.05), 1)
    return upper + upper.T, labels


def test_agrees_with_snftool():
    fused = np.loadtxt(GOLDEN / "fused_abc_k20_t20.csv", delimiter=",")
    expected = np.loadtxt(GOLDEN / "spectral_abc_3.csv")
    assert adjusted_rand_score(expected, spectral_modules(fused, 3).labels) == 1


@pytest.mark.parametrize("k", [2, 3, 5, 9])
def test_silhouette_finds_the_planted_number(k):
    weights, labels = planted(k)
    found = spectral_modules(weights)
    assert found.n_modules == k == found.candidates[found.silhouettes.argmax()]
    assert_array_equal(found.candidates, np.arange(2, 15))
    assert adjusted_rand_score(labels, found.labels) == 1
    assert (np.diff(np.bincount(found.labels)) <= 0).all()


def test_scale_storage_and_eigensolver_change_nothing(monkeypatch):
    weights, _ = planted(4)
    expected = spectral_modules(weights).labels
    assert_array_equal(spectral_modules(sparse.csr_array(weights * 1e-12)).labels, expected)
    monkeypatch.setattr(graph_weights, "_DENSE_EIGEN_UP_TO", 0)
    monkeypatch.delattr(graph_weights.linalg, "eigh")
    assert_array_equal(spectral_modules(weights).labels, expected)


@pytest.mark.parametrize("sizes", [(12, 9), (12, 9, 7), (12, 9, 7, 6, 5)])
def test_components_become_modules(sizes):
    weights = linalg.block_diag(*(np.ones((size, size)) for size in sizes))
    assert_array_equal(spectral_modules(weights).labels, np.repeat(range(len(sizes)), sizes))


def test_isolated_nodes_do_not_disturb_the_rest():
    weights, labels = planted(3)
    found = spectral_modules(linalg.block_diag(weights, np.zeros((2, 2))))
    assert adjusted_rand_score(labels, found.labels[:-2]) == 1


@pytest.mark.parametrize("graph", [np.ones((1, 1)), np.ones((2, 2)), np.zeros((6, 6))])
def test_nothing_to_divide_is_one_module(graph):
    assert_array_equal(spectral_modules(graph).labels, np.zeros(len(graph)))


@pytest.mark.parametrize("k", [1, 2, 5])
def test_a_given_number_is_kept(k):
    assert spectral_modules(planted(2, n=5)[0], k).n_modules == k


@pytest.mark.parametrize("settings", [{"n_modules": 0}, {"n_modules": 5}, {"max_modules": 1}])
def test_impossible_numbers_are_refused(settings):
    with pytest.raises(InputError, match="whole number"):
        spectral_modules(np.ones((4, 4)), **settings)


def test_the_silhouette_is_scikit_learns():
    points, labels = np.random.default_rng(0).normal(size=(40, 3)), np.r_[7, np.arange(39) % 3]
    assert _silhouette(points, labels) == pytest.approx(silhouette_score(points, labels))

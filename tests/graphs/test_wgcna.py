import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from omicweft.errors import InputError
from omicweft.graphs import rbridge, wgcna_python, wgcna_r
from omicweft.graphs.scale_free import COLUMNS, choose_power, fit_row
from omicweft.graphs.wgcna import POWERS, coexpression, fit_table

NETWORKS = ["signed", "unsigned", "signed hybrid"]
SETTINGS = list(itertools.product(NETWORKS, ["pearson", "bicor"]))
BACKENDS = ["python", pytest.param("r", marks=pytest.mark.needs_wgcna)]

# WGCNA as its users call it, without the package's own wrappers.
PLAIN_TABLE = """function(w, x, type, f) data.matrix(
    w$pickSoftThreshold(x, networkType = type, corFnc = w[[f]], blockSize = ncol(x))$fitIndices
)"""
PLAIN_ADJACENCY = "function(w, x, type, f) w$adjacency(x, type = type, power = 3, corFnc = w[[f]])"
PLAIN_OVERLAP = "function(w, a) w$TOMsimilarity(a)"


def modules(patients=40, features=50, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(patients, 3)) @ rng.normal(size=(3, features))
    return shared + rng.standard_t(3, size=(patients, features))


def hollow(matrix):
    return matrix - np.diag(np.diag(matrix))


def dense(values, **settings):
    return coexpression(values, threshold=0, **settings).graph.toarray()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(wgcna_python, "_TILE", 7)
    monkeypatch.setattr(wgcna_python, "_OVERLAP_CELLS", 400)
    monkeypatch.setattr(wgcna_r, "_BLOCK_CELLS", 350)


@pytest.mark.needs_wgcna
@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("network", "correlation"), SETTINGS)
def test_both_backends_equal_wgcna(network, correlation):
    values = modules()
    values[:30, 4] = 0  # its MAD is zero
    arguments = values, network, {"pearson": "cor"}.get(correlation, correlation)
    table = rbridge.call("WGCNA", PLAIN_TABLE, *arguments)
    adjacency = rbridge.call("WGCNA", PLAIN_ADJACENCY, *arguments)
    overlap = rbridge.call("WGCNA", PLAIN_OVERLAP, adjacency)
    for backend in ("python", "r"):
        own = {"network": network, "correlation": correlation, "backend": backend}
        np.testing.assert_allclose(fit_table(values, **own), table, rtol=0, atol=1e-8)
        np.testing.assert_allclose(dense(values, power=3, **own), hollow(adjacency), atol=1e-10)
        found = dense(values, power=3, overlap=True, **own)
        np.testing.assert_allclose(found, hollow(overlap), atol=1e-10)


@pytest.mark.needs_wgcna
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("shape", [(40, 50), (500, 4), (3, 8), (6, 3)])
def test_backends_choose_the_same_graph_silently(shape, network, capfd):
    # Weak correlations at high powers leave every connectivity at zero, where WGCNA itself stops.
    values = np.random.default_rng(1).normal(size=shape)
    r, python = (coexpression(values, network=network, backend=b) for b in ("r", "auto"))
    assert (r.backend, python.backend) == ("r", "python")
    assert (r.power, r.rule) == (python.power, python.rule)
    np.testing.assert_allclose(r.fit_table, python.fit_table, rtol=1e-8, atol=1e-8)
    np.testing.assert_array_equal(r.graph.indices, python.graph.indices)
    np.testing.assert_allclose(r.graph.data, python.graph.data, atol=1e-12)
    assert capfd.readouterr() == ("", "")


@pytest.mark.needs_wgcna
def test_truncated_index_drops_a_collinear_regressor_as_r_does():
    k = 1e4 + np.random.default_rng(0).normal(size=500)
    expected = rbridge.call("WGCNA", "function(w, k) unlist(w$scaleFreeFitIndex(k))", k)
    np.testing.assert_allclose(fit_row(1, k)[1:4], expected, rtol=1e-8)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("network", NETWORKS)
def test_python_follows_the_formulas(network):
    values = modules()
    r = np.corrcoef(values.T)
    base = hollow({"signed": (1 + r) / 2, "unsigned": abs(r)}.get(network, r.clip(0)))
    own = {"network": network, "backend": "python"}
    a = base**2.5
    k = a.sum(axis=0)
    np.testing.assert_allclose(dense(values, power=2.5, **own), a, atol=1e-12)
    overlap = hollow((a @ a + a) / (np.minimum.outer(k, k) + 1 - a))
    np.testing.assert_allclose(dense(values, power=2.5, overlap=True, **own), overlap, atol=1e-12)

    for row in fit_table(values, **own).itertuples():
        k = (base**row.power).sum(axis=0)
        means, edges, _ = stats.binned_statistic(k, k, bins=10)
        means = np.where(np.isnan(means), (edges[1:] + edges[:-1]) / 2, means)
        line = stats.linregress(np.log10(means), np.log10(np.histogram(k)[0] / len(k) + 1e-9))
        expected = line.rvalue**2, line.slope, k.mean(), k.max()
        assert (row.r_squared, row.slope, row.mean_k, row.max_k) == pytest.approx(expected, 1e-5)


def test_bicor_ignores_an_outlier():
    x = np.linspace(-1, 1, 41)
    values = np.column_stack([x, np.where(x == 0, 1e6, x)])
    own = {"power": 1, "network": "unsigned", "backend": "python"}
    assert dense(values, correlation="bicor", **own)[0, 1] > 0.99
    assert dense(values, correlation="pearson", **own)[0, 1] < 0.01


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(5))
def test_graph_is_canonical_and_follows_its_features(seed):
    rng = np.random.default_rng(seed)
    values = modules(rng.integers(10, 40), rng.integers(10, 40), seed)
    values[:, 2] = 0.1
    graph = coexpression(values, power=4, backend="python").graph
    assert graph.has_canonical_format
    assert (graph != graph.T).nnz == graph[2].nnz == graph.diagonal().sum() == 0
    assert graph.data.min() > 0.08

    order = rng.permutation(values.shape[1])
    moved = coexpression(values[::-1, order] * 3 + 100, power=4, backend="python").graph
    np.testing.assert_allclose(moved.toarray(), graph[order][:, order].toarray(), atol=1e-10)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("shape", [(9, 1), (9, 2), (9, 3), (2, 5), (1, 4)])
def test_tiny_input(shape, overlap, backend):
    values = np.outer(np.arange(shape[0]), np.arange(1, shape[1] + 1))
    result = coexpression(values, overlap=overlap, backend=backend)
    expected = hollow(np.ones((shape[1],) * 2)) * (shape[0] > 1)
    np.testing.assert_allclose(result.graph.toarray(), expected)
    assert (result.fit_table is None) == (min(shape) < 3)


@pytest.mark.parametrize(
    ("r_squared", "slope", "thin_from", "expected"),
    [(0.9, -1, 1, 1), (0.9, -1, 7, 7), (0.9, 1, 1, 12), (0.5, -1, 16, 16), (0.9, -1, 99, 20)],
)
def test_power_needs_a_falling_fit_and_a_thin_network(r_squared, slope, thin_from, expected):
    rows = [[p, r_squared, slope, 0, 5 if p >= thin_from else 80, 0, 0] for p in POWERS]
    assert choose_power(pd.DataFrame(rows, columns=COLUMNS), 200, 12)[0] == expected


@pytest.mark.parametrize(
    "setting",
    [{"power": 0}, {"power": "6"}, {"threshold": 1}, {"network": "x"}, {"correlation": "x"}],
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        coexpression(modules(), backend="python", **setting)


def test_gaps_are_refused():
    with pytest.raises(InputError, match="finite"):
        coexpression(np.array([[1, np.nan], [2, 3]]), backend="python")

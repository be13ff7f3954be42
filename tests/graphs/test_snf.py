"""Patient networks and their fusion, against SNFtool's stored results and dense formulas."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from omicweft import storage
from omicweft.errors import InputError
from omicweft.graphs import diffusion, rbridge
from omicweft.graphs.neighbours import umap_graph
from omicweft.graphs.patient_network import patient_network
from omicweft.graphs.snf import snf

GOLDEN = Path(__file__).parents[1] / "data" / "snftool"
BACKENDS = ["python", pytest.param("r", marks=pytest.mark.needs_snftool)]

STAND_INS = """function(folder) {
    golden <- function(name) {
        unname(as.matrix(utils::read.csv(file.path(folder, paste0(name, ".csv")), header = FALSE)))
    }
    same <- function(x, y) {
        is.matrix(x) && is.double(x) && max(abs(x - y)[row(x) != col(x)]) < 1e-10
    }
    list2env(list(
        affinityMatrix = function(diff, K = 20, sigma = 0.5) {
            distances <- as.matrix(stats::dist(scale(golden("layer_a"))))
            stopifnot(same(diff, distances), diag(diff) == 0, K == 5, sigma == 0.3)
            golden("affinity_a_k5_sigma0.3")
        },
        SNF = function(Wall, K = 20, t = 20) {
            stopifnot(is.list(Wall), length(Wall) == 2, K == 5, t == 10)
            stopifnot(same(Wall[[1]], golden("affinity_a_k20_sigma0.5")))
            stopifnot(same(Wall[[2]], golden("affinity_b_k20_sigma0.5")))
            golden("fused_ab_k5_t10")
        }
    ))
}"""


def golden(name):
    return np.loadtxt(GOLDEN / f"{name}.csv", delimiter=",")


def hollow(matrix):
    return matrix - np.diag(np.diag(matrix))


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)


def network(values, kernel="affinity", backend="python", **settings):
    return patient_network(values, kernel=kernel, backend=backend, **settings)


def dense_snf(networks, k, steps):
    def normal(w):
        w = hollow(w) / (2 * hollow(w).sum(axis=1, keepdims=True)) + np.eye(len(w)) / 2
        return (w + w.T) / 2

    ps = [normal(w) for w in networks]
    kept = [p * (p >= np.sort(p)[:, [-k]]) for p in ps]
    local = [s / s.sum(axis=1, keepdims=True) for s in kept]
    for _ in range(steps):
        ps = [normal(s @ (sum(ps) - p) @ s.T) for s, p in zip(local, ps, strict=True)]
    return normal(sum(ps))


def cohort_with_gaps(seed):
    """Three groups in three layers; a third of the patients have only one layer."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(90) % 3
    present = np.ones((90, 3), dtype=bool)
    present[:30] = np.eye(3, dtype=bool)[np.arange(30) % 3]
    layers = [rng.normal(size=(3, 30))[groups] + rng.normal(size=(90, 30)) for _ in range(3)]
    return (
        groups,
        present,
        [network(x[has]).weights for x, has in zip(layers, present.T, strict=True)],
    )


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("layer", "k", "sigma"), [("a", 20, 0.5), ("b", 20, 0.5), ("c", 20, 0.5), ("a", 5, 0.3)]
)
def test_affinity_equals_snftool(layer, k, sigma, backend):
    found = network(golden(f"layer_{layer}"), n_neighbors=k, sigma=sigma, backend=backend)
    assert_same(found.weights, hollow(golden(f"affinity_{layer}_k{k}_sigma{sigma}")))
    assert found.backend == backend


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("name", "kernel", "k", "steps"),
    [
        ("abc_k20_t20", "affinity", 20, 20),
        ("ab_k5_t10", "affinity", 5, 10),
        ("abc_correlation_power6_k20_t20", "correlation", 20, 20),
    ],
)
def test_fusion_equals_snftool(name, kernel, k, steps, backend):
    layers = [golden(f"layer_{layer}") for layer in name.split("_")[0]]
    networks = [network(values, kernel, power=6).weights for values in layers]
    found = snf(networks, n_neighbors=k, n_iterations=steps, backend=backend)
    assert_same(found.weights, golden(f"fused_{name}"))
    assert found.backend == backend


@pytest.mark.needs_wgcna
def test_bridge_calls_snftool_with_the_right_arguments(monkeypatch):
    stand_ins = rbridge._run(STAND_INS, str(GOLDEN))
    monkeypatch.setattr(rbridge, "_problem", lambda package: None)
    monkeypatch.setattr(rbridge, "_namespace", {"SNFtool": stand_ins}.get)
    found = network(golden("layer_a"), n_neighbors=5, sigma=0.3, backend="r")
    assert_same(found.weights, hollow(golden("affinity_a_k5_sigma0.3")))

    networks = [network(golden(f"layer_{layer}")).weights for layer in "ab"]
    fused = snf(networks, n_neighbors=5, n_iterations=10, backend="r")
    np.testing.assert_array_equal(fused.weights, golden("fused_ab_k5_t10"))
    with pytest.raises(rbridge.RError, match="K == 5"):
        snf(networks, n_neighbors=6, n_iterations=10, backend="r")


@pytest.mark.needs_snftool
@pytest.mark.parametrize("kernel", ["affinity", "correlation"])
def test_snftool_agrees_on_identical_patients(kernel):
    rng = np.random.default_rng(0)
    layers = rng.random((70, 4)) < 0.15, rng.random((70, 5)) < 0.4, rng.normal(size=(70, 9))
    networks = [network(values, kernel, power=6).weights for values in layers]
    in_r = network(layers[0], kernel, power=6, backend="r").weights
    np.testing.assert_allclose(networks[0], in_r, rtol=1e-10)
    assert_same(snf(networks, backend="python").weights, snf(networks, backend="r").weights)


@pytest.mark.needs_snftool
def test_snftool_agrees_when_layers_are_missing():
    _, present, networks = cohort_with_gaps(0)
    assert_same(*(snf(networks, present=present, backend=b).weights for b in ("python", "r")))


@pytest.mark.parametrize("n", [2, 3, 15, 16, 17, 53])
def test_fusion_equals_dense_products(n):
    rng = np.random.default_rng(n)
    networks = [w + w.T for w in rng.random((2 + n % 3, n, n))]
    found = snf(networks, n_neighbors=7, n_iterations=3, backend="python").weights
    assert_same(found, dense_snf(networks, min(7, n - 1), 3))
    np.testing.assert_array_equal(found, found.T)


def test_threads_do_not_change_the_result(monkeypatch):
    networks = [w + w.T for w in np.random.default_rng(0).random((3, 100, 100))]
    alone = snf(networks, backend="python").weights
    monkeypatch.setattr(diffusion, "_PANELS_A_THREAD", 1)
    monkeypatch.setattr(diffusion.threads, "count", lambda: 3)
    np.testing.assert_array_equal(snf(networks, backend="python").weights, alone)


@pytest.mark.parametrize("seed", range(3))
def test_patients_with_one_layer_join_their_group(seed):
    groups, present, networks = cohort_with_gaps(seed)
    fused = hollow(snf(networks, present=present, backend="python").weights)
    nearest = np.argsort(fused[:30])[:, -10:]
    assert (groups[nearest] == groups[:30, None]).mean() > 0.95
    assert fused[:30].sum(axis=1) == pytest.approx(0.5, abs=0.1)
    # Even those who share no layer are closer within a group than between groups.
    apart, alike = ~(present @ present.T), groups == groups[:, None]
    assert fused[apart & alike].mean() > 3 * fused[apart & ~alike].mean()


def test_patient_without_layers_changes_nothing():
    networks = [golden(f"affinity_{layer}_k20_sigma0.5") for layer in "abc"]
    present = np.arange(49)[:, None].repeat(3, axis=1) > 0
    fused = snf(networks, present=present, backend="python").weights
    assert_same(fused, np.pad(golden("fused_abc_k20_t20"), (1, 0)))


@pytest.mark.parametrize(
    ("second", "message"),
    [(np.ones((4, 4)), "shapes"), (-np.ones((3, 3)), "negative"), (np.tri(3), "symmetric")],
)
def test_bad_networks_are_refused(second, message):
    with pytest.raises(InputError, match=message):
        snf([np.ones((3, 3)), second], backend="python")


@pytest.mark.needs_wgcna
@pytest.mark.parametrize("layer", "abc")
def test_power_is_the_first_that_fits_in_wgcna(layer):
    values = golden(f"layer_{layer}")
    r, python = (network(values, "correlation", backend) for backend in ("r", "python"))
    fits = r.fit_table.query("truncated_r_squared >= 0.9")["power"].tolist()
    assert r.reference.power == python.reference.power == [*fits, 12][0]
    assert r.fit_table["power"].tolist() == list(range(2, 21, 2))
    np.testing.assert_allclose(r.fit_table, python.fit_table, atol=1e-8)
    assert r.fit_table["mean_k"][r.reference.power // 2 - 1] == pytest.approx(r.weights.sum() / 48)


@pytest.mark.parametrize("kernel", ["affinity", "correlation"])
def test_new_patients_are_placed_alone_against_the_reference(kernel):
    old, new = np.split(golden("layer_a"), [40])
    reference = network(old, kernel, power=4, n_neighbors=5).reference
    reference = storage.decode(storage.encode(reference))
    z_old, z_new = ((x - old.mean(axis=0)) / old.std(axis=0, ddof=1) for x in (old, new))
    if kernel == "correlation":
        expected = (1 - cdist(z_new, z_old, "correlation") / 2) ** 4
    else:
        d = cdist(z_new, z_old)
        reach = np.sort(cdist(z_old, z_old))[:, 1:6].mean(axis=1)
        width = 0.5 * (np.sort(d)[:, :5].mean(axis=1, keepdims=True) + reach + d) / 3
        expected = stats.norm.pdf(d, scale=width)
    assert_same(reference.similarity(new), expected)
    assert_same(reference.similarity(new[3:4]), expected[3:4])


def test_umap_graph_keeps_the_nearest():
    weights = hollow(golden("fused_abc_k20_t20"))
    distances, connectivities = (graph.toarray() for graph in umap_graph(weights, 6))
    nearest = weights >= np.sort(weights)[:, [-6]]
    np.testing.assert_array_equal(distances > 0, nearest)
    np.testing.assert_allclose(np.exp(-distances[nearest]), weights[nearest])
    np.testing.assert_array_equal(connectivities > 0, nearest | nearest.T)
    np.testing.assert_allclose(connectivities[np.arange(48), weights.argmax(axis=1)], 1)

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from omicweft.errors import InputError
from omicweft.graphs import weights as graph_weights
from omicweft.graphs.centrality import COLUMNS, _paths, centralities


def random_graph(n, seed, density=1.0, draw=lambda rng, shape: rng.random(shape)):
    rng = np.random.default_rng(seed)
    present = (rng.random((n, n)) < density) | np.eye(n, k=1, dtype=bool)
    upper = np.triu(draw(rng, (n, n)) * present, 1).astype(float)
    return upper + upper.T


def patient_graph(n, seed=0, power=12):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 30)) + 0.7 * rng.normal(size=(3, 30))[rng.integers(3, size=n)]
    return ((1 + np.corrcoef(values)) / 2) ** power * (1 - np.eye(n))


def peeled(graph, score):
    graph, scores = graph.copy(), {}
    while graph:
        current = score(graph)
        best = max(current.values())
        top = next(node for node in graph if current[node] >= best * (1 - 1e-12))
        scores[top] = current[top]
        graph.remove_node(top)
    return scores


def degree(graph):
    return dict(graph.degree(weight="weight"))


def clustering(graph):
    return nx.clustering(graph, weight="weight")


def katz(graph):
    radius = np.linalg.eigvalsh(nx.to_numpy_array(graph))[-1]
    return nx.katz_centrality_numpy(graph, 0.9 / radius, weight="weight")


ORACLES = {
    "degree": degree,
    "closeness": lambda g: nx.closeness_centrality(g, distance="length"),
    "current_flow_closeness": lambda g: nx.current_flow_closeness_centrality(g, "weight"),
    "current_flow_betweenness": lambda g: nx.current_flow_betweenness_centrality(g, True, "weight"),
    "eigenvector": lambda g: nx.eigenvector_centrality(g, 10**5, 1e-14, weight="weight"),
    "katz": katz,
    "hub": lambda g: nx.hits(g, 10**5, 1e-14)[0],
    "authority": lambda g: nx.hits(g, 10**5, 1e-14)[1],
    "pagerank": lambda g: nx.pagerank(g, tol=1e-15, max_iter=1000),
    "load": lambda g: nx.load_centrality(g, weight="length"),
    "clustering": clustering,
    "iterative_degree": lambda g: peeled(g, degree),
    "iterative_clustering": lambda g: peeled(g, clustering),
}


def by_networkx(weights, column):
    graph = nx.from_numpy_array(weights)
    for *_, edge in graph.edges(data=True):
        edge["length"] = 1 / edge["weight"]
    scores = ORACLES[column](graph)
    return np.array([scores[node] for node in graph])


CONNECTED = {
    "complete": random_graph(25, 0),
    "sparse": random_graph(40, 1, density=0.15),
    "tied paths": random_graph(30, 2, 0.25, lambda rng, shape: 2.0 ** rng.integers(3, size=shape)),
    "unweighted": random_graph(30, 3, 0.2, lambda rng, shape: np.ones(shape)),
    "twelve decades": random_graph(24, 4, 1, lambda rng, shape: 10 ** rng.uniform(-12, 0, shape)),
    "patients": patient_graph(36),
    "triangle": random_graph(3, 5),
}


@pytest.mark.parametrize("name", CONNECTED)
def test_every_column_equals_networkx(name):
    table = centralities(CONNECTED[name])
    assert table.columns == tuple(ORACLES)
    assert table.approximate == ()
    for column in COLUMNS:
        floor = 0 if column.startswith("iterative") else 1e-11
        expected = by_networkx(CONNECTED[name], column)
        assert_allclose(table[column], expected, rtol=1e-8, atol=floor, err_msg=column)


def test_disconnected_graph_equals_networkx_where_that_is_defined():
    parts = [random_graph(9, 0), random_graph(6, 1, 0.4), random_graph(2, 2), np.zeros((1, 1))]
    weights = linalg.block_diag(*parts)
    table = centralities(weights)
    for column in COLUMNS:
        if not column.startswith("current_flow"):
            assert_allclose(table[column], by_networkx(weights, column), atol=1e-9, err_msg=column)
    alone = centralities(parts[0])
    for column, share in [
        ("current_flow_closeness", (8 / 17) ** 2),
        ("current_flow_betweenness", 8 * 7 / (17 * 16)),
    ]:
        assert_allclose(table[column][:9], alone[column] * share)
        assert table[column][-1] == 0


def test_path_of_three_by_hand():
    table = centralities(np.array([[0, 2, 0], [2, 0, 4], [0, 4, 0]]))
    assert_allclose(table["closeness"], [2 / 1.25, 2 / 0.75, 2 / 1])
    assert_allclose(table["current_flow_closeness"], [1 / 1.25, 1 / 0.75, 1])
    assert_allclose(table["current_flow_betweenness"], [0, 1, 0], atol=1e-14)
    assert_allclose(table["load"], [0, 1, 0])
    assert_allclose(table["eigenvector"], np.sqrt([0.1, 0.5, 0.4]))
    assert_allclose(table["iterative_degree"], [0, 6, 0])


def test_equal_components_share_the_eigenvector():
    part = random_graph(5, 0)
    expected = np.tile(centralities(part)["eigenvector"], 2) / np.sqrt(2)
    assert_allclose(centralities(linalg.block_diag(part, part))["eigenvector"], expected)


@pytest.mark.parametrize("exact_up_to", [None, 0])
@pytest.mark.parametrize("seed", range(40))
def test_small_and_extreme_graphs_are_finite(seed, exact_up_to):
    rng = np.random.default_rng(seed)
    n = seed % 10 + 1
    scales = rng.choice([0, 0, 0, 1e-320, 1e-140, 1e-30, 1e-12, 1, 1e9], size=(n, n))
    upper = np.triu(scales * rng.random((n, n)), 1)
    values = centralities(upper + upper.T, exact_up_to=exact_up_to).values
    assert values.shape == (n, 13)
    assert np.isfinite(values).all()
    assert (values >= 0).all()


@pytest.mark.parametrize("bridge", [1e-9, 1e-12, 1e-15, 1e-18, 1e-100])
def test_barely_joined_clusters_are_finite(bridge):
    weights = linalg.block_diag(random_graph(20, 0), random_graph(20, 1))
    weights[0, 20] = weights[20, 0] = bridge
    table = centralities(weights)
    assert np.isfinite(table.values).all()
    if bridge >= 1e-12:
        assert set(np.argsort(table["current_flow_betweenness"])[-2:]) == {0, 20}


def test_barely_attached_node_costs_the_others_no_accuracy():
    def with_leaf(weight):
        weights = linalg.block_diag(0.0, random_graph(12, 0))
        weights[0, 1] = weights[1, 0] = weight
        return weights

    # All of a leaf's current passes its one edge, whatever that weighs.
    expected = by_networkx(with_leaf(1.0), "current_flow_betweenness")
    assert_allclose(
        centralities(with_leaf(1e-40))["current_flow_betweenness"], expected, atol=1e-12
    )


def test_sparse_input_and_the_diagonal_change_nothing():
    weights = CONNECTED["sparse"]
    looped = weights + np.eye(40)
    assert_array_equal(centralities(sparse.csr_matrix(looped)).values, centralities(weights).values)
    centralities(looped)
    assert_array_equal(looped, weights + np.eye(40))


@pytest.mark.parametrize("column", COLUMNS)
def test_a_column_is_the_same_alone(column):
    weights = CONNECTED["patients"]
    alone = centralities(weights, column, exact_up_to=10)
    assert alone.columns == (column,)
    assert_array_equal(alone[column], centralities(weights, exact_up_to=10)[column])


def test_thread_count_changes_nothing():
    weights = patient_graph(200)
    tables = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            tables.append(centralities(weights).values)
    assert_array_equal(*tables)


def test_iterative_eigensolver_agrees_with_the_dense_one(monkeypatch):
    weights = patient_graph(120)
    dense = centralities(weights, "eigenvector").values
    monkeypatch.setattr(graph_weights, "_DENSE_EIGEN_UP_TO", 0)
    monkeypatch.delattr(graph_weights.linalg, "eigh")
    assert_allclose(centralities(weights, "eigenvector").values, dense, atol=1e-10)


@pytest.mark.parametrize("remote", [False, True])
def test_estimates_are_close_seeded_and_recorded(monkeypatch, remote):
    monkeypatch.setattr(_paths, "_EDGE_VISITS", 0)
    monkeypatch.setattr(_paths, "_FEWEST_SOURCES", 100)
    weights = patient_graph(301)
    if remote:
        weights[7] *= 1e-10
        weights[:, 7] *= 1e-10
    exact = centralities(weights)
    first, again, other = (
        centralities(weights, exact_up_to=300, random_state=s) for s in (0, 0, 1)
    )
    assert_array_equal(first.values, again.values)
    assert first.approximate == ("closeness", "current_flow_betweenness", "load")
    for column in COLUMNS:
        assert np.array_equal(first[column], other[column]) == (column not in first.approximate)
    for table in (first, other):
        for column, bound in [
            ("closeness", 0.06),
            ("current_flow_betweenness", 0.03),
            ("load", 0.3),
        ]:
            error = np.linalg.norm(table[column] - exact[column]) / np.linalg.norm(exact[column])
            assert error < bound, column


@pytest.mark.parametrize(
    ("graph", "columns", "message"),
    [
        (np.ones((2, 3)), None, "square"),
        (np.ones((0, 0)), None, "non-empty"),
        (-np.ones((2, 2)), None, "negative"),
        (np.full((2, 2), np.nan), None, "missing"),
        (np.array([[0, 1], [2, 0]]), None, "not symmetric"),
        (np.ones((2, 2)), ["betweenness"], "one of 'degree'"),
        (np.ones((2, 2)), [], "empty"),
    ],
)
def test_bad_input_is_refused(graph, columns, message):
    with pytest.raises(InputError, match=message):
        centralities(graph, columns)

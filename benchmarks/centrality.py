"""Centralities against NetworkX, the error of their estimates, and the cost of a large graph.

python benchmarks/centrality.py [--patients 250] [--error 2000] [--large 4000]
"""

import argparse
from functools import partial

import networkx as nx
import numpy as np
from _timing import peak_gib, seconds, show
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

from omicweft.graphs.block_model import block_model
from omicweft.graphs.centrality import centralities
from omicweft.graphs.spectral import spectral_modules


def patient_graph(n, power=12):
    """A complete correlation graph of four overlapping groups of patients."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n, 50)) + 0.7 * rng.normal(size=(4, 50))[rng.integers(4, size=n)]
    return ((1 + np.corrcoef(values)) / 2) ** power * (1 - np.eye(n))


def against_networkx(n):
    weights = patient_graph(n)
    graph = nx.from_numpy_array(weights)
    for *_, edge in graph.edges(data=True):
        edge["length"] = 1 / edge["weight"]
    alpha = 0.9 / np.linalg.eigvalsh(weights)[-1]
    weighted = {"G": graph, "weight": "weight"}
    calls = {
        "degree": lambda: dict(graph.degree(weight="weight")),
        "closeness": partial(nx.closeness_centrality, graph, distance="length"),
        "current_flow_closeness": partial(nx.current_flow_closeness_centrality, **weighted),
        "current_flow_betweenness": partial(nx.current_flow_betweenness_centrality, **weighted),
        "eigenvector": partial(nx.eigenvector_centrality_numpy, **weighted),
        "katz": partial(nx.katz_centrality_numpy, alpha=alpha, **weighted),
        "hub": lambda: nx.hits(graph, 10**4)[0],  # the same call gives the authorities
        "pagerank": partial(nx.pagerank, tol=1e-12, max_iter=1000, **weighted),
        "load": partial(nx.load_centrality, graph, weight="length"),
        "clustering": partial(nx.clustering, **weighted),
    }
    rows = []
    for column, call in calls.items():
        scores = {}
        theirs = seconds(lambda call=call, scores=scores: scores.update(call()), 1, warm_up=False)
        ours = partial(centralities, weights, column)
        expected = np.array([scores[node] for node in graph])
        difference = np.abs(ours()[column] - expected).max() / (expected.max() or 1)
        rows.append((column, theirs, seconds(ours), difference))
    _, times, _, differences = zip(*rows, strict=True)
    rows.append(("all", sum(times), seconds(partial(centralities, weights)), max(differences)))
    print(f"{n} patients; 'all' is 13 columns for omicweft and 11 for NetworkX")
    show(
        [
            {"column": name, "networkx_s": a, "omicweft_s": b, "ratio": a / b, "difference": gap}
            for name, a, b, gap in rows
        ]
    )


def estimate_errors(n):
    rows = []
    for power in (6, 12):
        weights = patient_graph(n, power)
        estimated = centralities(weights, exact_up_to=0)
        exact = centralities(weights, estimated.approximate, exact_up_to=None)
        for column in estimated.approximate:
            ours, truth = estimated[column], exact[column]
            rows.append(
                {
                    "power": power,
                    "column": column,
                    "relative_error": np.linalg.norm(ours - truth) / np.linalg.norm(truth),
                    "spearman": spearmanr(ours, truth).statistic,
                }
            )
    print(f"{n} patients; estimates against exact values")
    show(rows)


def run_step(step, n):
    step(patient_graph(n))


def large_graph(n):
    weights = patient_graph(n)
    print(f"{n} patients")
    show(
        [
            {
                "step": step.__name__,
                "seconds": seconds(partial(step, weights), 1, warm_up=False),
                "peak_gib": peak_gib(run_step, step, n),
            }
            for step in (centralities, spectral_modules, block_model)
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Each option is a number of patients; 0 skips.")
    parser.add_argument("--patients", type=int, default=250, help="compare with NetworkX")
    parser.add_argument("--error", type=int, default=0, help="measure the estimates' error")
    parser.add_argument("--large", type=int, default=0, help="time one large graph")
    args = parser.parse_args()
    with threadpool_limits(1):
        if args.patients:
            against_networkx(args.patients)
        if args.error:
            estimate_errors(args.error)
        if args.large:
            large_graph(args.large)

"""Assemble the table of centralities, sharing work between related columns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...errors import InputError, check_choice
from ...seeds import Seed, as_seed
from ..weights import Graph, as_weights, components, one_thread, subgraph
from . import _current_flow, _paths, _peeling, _walks

COLUMNS = (
    "degree",
    "closeness",
    "current_flow_closeness",
    "current_flow_betweenness",
    "eigenvector",
    "katz",
    "hub",
    "authority",
    "pagerank",
    "load",
    "clustering",
    "iterative_degree",
    "iterative_clustering",
)
EXACT_UP_TO = 1000


@dataclass(frozen=True)
class Centralities:
    """A table of centralities.

    Attributes
    ----------
    values
        A row for each node and a column for each of `columns`.
    columns
        The names of the centralities.
    approximate
        The columns that were estimated from a sample.
    """

    values: np.ndarray
    columns: tuple[str, ...]
    approximate: tuple[str, ...]

    def __getitem__(self, column: str) -> np.ndarray:
        check_choice("column", column, self.columns)
        return self.values[:, self.columns.index(column)]


def centralities(
    graph: Graph,
    columns: str | Iterable[str] | None = None,
    *,
    exact_up_to: int | None = EXACT_UP_TO,
    random_state: Seed = 0,
) -> Centralities:
    """Compute centralities by NetworkX's weighted definitions.

    Parameters
    ----------
    graph
        Symmetric, non-negative weights, dense or sparse. The diagonal is ignored.
    columns
        Which of `COLUMNS` to compute, in the order wanted; all 13 by default.
    exact_up_to
        In a connected component with more nodes than this, ``current_flow_betweenness``,
        ``closeness`` and ``load`` are estimated from a sample. `None` never samples.
    random_state
        Seeds those samples.

    Returns
    -------
    The values, which are always finite, and the names of the columns that are estimates.
    """
    wanted = checked_columns(columns)
    weights = as_weights(graph)
    limit = len(weights) if exact_up_to is None else exact_up_to
    # A stream for each sampler, so that a column does not depend on which others are asked for.
    path_rng, flow_rng = np.random.default_rng(as_seed(random_state)).spawn(2)
    parts = components(weights)
    found = {"degree": weights.sum(axis=1)}
    sampled: set[str] = set()

    def asked(*names: str) -> bool:
        return any(name in wanted for name in names)

    n = len(weights)
    for name in ("closeness", "load", "current_flow_closeness", "current_flow_betweenness"):
        found[name] = np.zeros(n)
    with one_thread():
        for nodes in parts:
            part, size = subgraph(weights, nodes), len(nodes)
            exact = size <= limit
            # Wasserman and Faust's factor keeps a small component from looking central.
            reach = (size - 1) / (n - 1)
            pair_share = reach * (size - 2) / max(n - 2, 1)
            if asked("closeness", "load"):
                sources = np.arange(size) if exact else _paths.sample_sources(size, path_rng)
                closeness, load = _paths.closeness_and_load(part, sources)
                found["closeness"][nodes] = closeness * reach
                found["load"][nodes] = load * pair_share
                if len(sources) < size:
                    sampled |= {"closeness", "load"}
            if asked("current_flow_closeness", "current_flow_betweenness"):
                potentials = _current_flow.potentials(part)
                closeness = _current_flow.closeness(potentials)
                found["current_flow_closeness"][nodes] = closeness * reach**2
            if asked("current_flow_betweenness") and size > 2:
                if exact:
                    between = _current_flow.betweenness(part, potentials)
                else:
                    between = _current_flow.sampled_betweenness(part, potentials, flow_rng)
                    sampled.add("current_flow_betweenness")
                found["current_flow_betweenness"][nodes] = between * pair_share
        if asked("eigenvector", "hub", "authority", "katz"):
            radius, found["eigenvector"] = _walks.perron(weights, parts)
            # On a symmetric graph, both HITS scores are the leading eigenvector.
            found["hub"] = found["authority"] = found["eigenvector"] / found["eigenvector"].sum()
        if asked("katz"):
            found["katz"] = _walks.katz(weights, radius)
        if asked("pagerank"):
            found["pagerank"] = _walks.pagerank(weights)
        if asked("iterative_degree"):
            found["iterative_degree"] = _peeling.iterative_degree(weights)
        if asked("clustering", "iterative_clustering"):
            found |= _peeling.clustering(weights, iterative=asked("iterative_clustering"))
    values = np.column_stack([found[name] for name in wanted])
    return Centralities(values, wanted, tuple(name for name in wanted if name in sampled))


def checked_columns(columns: str | Iterable[str] | None) -> tuple[str, ...]:
    """The requested names, each once; all of them for `None`."""
    if columns is None:
        return COLUMNS
    wanted = (columns,) if isinstance(columns, str) else tuple(dict.fromkeys(columns))
    if not wanted:
        raise InputError("columns is empty; name a centrality, or pass None for all of them.")
    for name in wanted:
        check_choice("A centrality", name, COLUMNS)
    return wanted

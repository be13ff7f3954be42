"""Drawing a table of edges."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from scipy.sparse.csgraph import shortest_path
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale

from ._canvas import GREY, INK, label

_MOST_REFINED = 600
"""Kamada and Kawai's layout takes long beyond this many nodes."""
# A character's width and a line's height, as shares of the axes of a new figure.
_CHARACTER, _LINE = 0.0155, 0.04


def draw_edges(ax: Axes, edges: pd.DataFrame) -> pd.DataFrame:
    """Draw the edges, heavier ones thicker; return each node's ``x``, ``y`` and ``strength``."""
    graph = nx.from_pandas_edgelist(edges, edge_attr="weight")
    nodes = pd.DataFrame(_layout(graph), pd.Index(list(graph), dtype=object), ["x", "y"])
    ends = np.stack([nodes.loc[edges[end]].to_numpy() for end in ("source", "target")], axis=1)
    widths = (0.4 + 1.6 * edges["weight"] / edges["weight"].max()) * min(1, 12 / len(edges) ** 0.5)
    ax.add_collection(LineCollection(list(ends), linewidths=widths, colors=GREY, alpha=0.5))
    ax.set(xlim=(-0.1, 1.1), ylim=(-0.04, 1.07))
    ax.set_axis_off()
    return nodes.assign(strength=[weight for _, weight in graph.degree(weight="weight")])


def _layout(graph: nx.Graph) -> np.ndarray:
    """Places in the unit square, whose distances follow the steps between the nodes."""
    linked = nx.to_scipy_sparse_array(graph, weight=None, dtype=float)
    steps = shortest_path(linked.toarray(), unweighted=True)
    # Parts that no edge joins lie just beyond the farthest pair that is joined.
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 1
    places = PCA(2, random_state=0).fit_transform(steps)
    if len(graph) <= _MOST_REFINED:
        places += np.random.default_rng(0).normal(0, 0.05, places.shape)
        lengths = {i: dict(enumerate(row)) for i, row in enumerate(steps)}
        found = nx.kamada_kawai_layout(nx.empty_graph(len(graph)), lengths, dict(enumerate(places)))
        places = np.array(list(found.values()))
    return minmax_scale(places)


def name_nodes(ax: Axes, nodes: pd.DataFrame, most: int) -> None:
    """Name up to `most` nodes, the strongest first, skipping a name that would cover another."""
    taken: list[tuple[float, float, float]] = []
    halo = [withStroke(linewidth=2.2, foreground="white")]
    for name, x, y, _ in nodes.sort_values("strength", ascending=False).itertuples():
        text = label(name, 16)
        reach = len(text) * _CHARACTER * 0.6
        clear = all(abs(x - a) > reach + r or abs(y - b) > _LINE for a, b, r in taken)
        if clear and len(taken) < most:
            taken.append((x, y, reach))
            ax.annotate(
                text, (x, y), (0, 5), textcoords="offset points", ha="center",
                fontsize="x-small", color=INK, path_effects=halo,
            )  # fmt: skip

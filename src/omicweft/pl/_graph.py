"""Drawing a table of edges."""

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale

from .canvas import GREY, INK, hide_axes, label

_MOST_REFINED = 400
"""Kamada and Kawai's layout takes long beyond this many nodes."""
_GAP = (2.2, 1.4)
# A character's width and a line's height, as shares of the axes of a new figure.
_CHARACTER, _LINE = 0.016, 0.032


def draw_edges(ax: Axes, edges: pd.DataFrame) -> pd.DataFrame:
    """Draw the edges, heavier ones thicker; return each node's ``x``, ``y`` and ``strength``."""
    graph = nx.from_pandas_edgelist(edges, edge_attr="weight")
    nodes = pd.DataFrame(_layout(graph), pd.Index(list(graph), dtype=object), ["x", "y"])
    ends = np.stack([nodes.loc[edges[end]].to_numpy() for end in ("source", "target")], axis=1)
    widths = (0.4 + 1.6 * edges["weight"] / edges["weight"].max()) * min(1, 12 / len(edges) ** 0.5)
    ax.add_collection(LineCollection(list(ends), linewidths=widths, colors=GREY, alpha=0.5))
    ax.set(xlim=(-0.1, 1.1), ylim=(-0.04, 1.07))
    hide_axes(ax)
    return nodes.assign(strength=[weight for _, weight in graph.degree(weight="weight")])


def _layout(graph: nx.Graph) -> np.ndarray:
    """Places in the unit square, with the connected parts in rows, the tallest first."""
    linked = sparse.csr_matrix(nx.to_scipy_sparse_array(graph, weight=None, dtype=float))
    count, part_of = connected_components(linked)
    members = [part_of == part for part in range(count)]
    parts = [_spread(linked[part][:, part]) for part in members]
    boxes = np.array([part.max(axis=0) for part in parts]) + _GAP
    width = 1.2 * np.sqrt(boxes.prod(axis=1).sum())
    places, left, top, bottom = np.zeros((len(graph), 2)), 0.0, 0.0, 0.0
    for part in np.argsort(-boxes[:, 1], kind="stable"):
        if left + boxes[part, 0] > width:
            left, top = 0.0, bottom
        places[members[part]] = parts[part] + [left, top - boxes[part, 1]]
        left, bottom = left + boxes[part, 0], min(bottom, top - boxes[part, 1])
    return minmax_scale(places)


def _spread(linked: sparse.csr_matrix) -> np.ndarray:
    """Places for a connected graph, whose distances follow the steps between the nodes."""
    size = linked.shape[0]
    landmarks = np.arange(0, size, -(-size // _MOST_REFINED))
    steps = shortest_path(linked, unweighted=True, indices=landmarks).T
    places = PCA(2, random_state=0).fit_transform(steps)
    # Nodes with the same neighbours would otherwise stay on one spot.
    places += np.random.default_rng(0).normal(0, 0.05, places.shape)
    if size <= _MOST_REFINED:
        lengths = {node: dict(enumerate(row)) for node, row in enumerate(steps)}
        found = nx.kamada_kawai_layout(nx.empty_graph(size), lengths, dict(enumerate(places)))
        places = np.array(list(found.values()))
    # Upright, since names are wide; and at least a unit for each step, and of area for each node.
    places = (places - places.min(axis=0))[:, ::-1]
    return places * max(steps.max(), 1.5 * np.sqrt(size - 1)) / places.max()


def name_nodes(ax: Axes, nodes: pd.DataFrame, most: int) -> None:
    """Name up to `most` nodes, the strongest first, on a side where no name or node is covered."""
    line, letter = _LINE * np.ptp(ax.get_ylim()), _CHARACTER * np.ptp(ax.get_xlim())
    # Each box is its middle, and half of its width and height.
    taken = [(x, y, 0.4 * letter, 0.2 * line) for x, y in zip(nodes["x"], nodes["y"], strict=True)]
    halo = {"boxstyle": "square,pad=0.05", "color": "white", "alpha": 0.6, "linewidth": 0}
    for name, x, y, _ in nodes.sort_values("strength", ascending=False).itertuples():
        text = label(name, 20)
        reach, boxes = len(text) * letter / 2, np.array(taken)
        aside = reach + letter
        for place in ((x, y + 0.9 * line), (x, y - line), (x + aside, y), (x - aside, y)):
            apart = np.abs(boxes[:, :2] - place) > boxes[:, 2:] + (reach, line / 2)
            if apart.any(axis=1).all() and len(taken) < len(nodes) + most:
                taken.append((*place, reach, line / 2))
                ax.text(
                    *place, text, ha="center", va="center", fontsize="x-small", color=INK,
                    bbox=halo, zorder=4,
                )  # fmt: skip
                break

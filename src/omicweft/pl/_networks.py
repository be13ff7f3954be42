"""Networks of features and of patients, and the fit that chose their power."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from .. import get
from ..data.columns import column
from ..errors import InputError, check_choice, check_number
from ..get.records import Data
from ..tasks import Labels
from ._colors import CLASSES, UNKNOWN, class_colors, series_styles
from ._graph import draw_edges, name_nodes
from .canvas import GREY, PALE, documented, finish, label, legend, start, swatches

_FITS = {
    "r_squared": "Scale-free fit (signed R²)",
    "truncated_r_squared": "Truncated scale-free fit (R²)",
    "mean_k": "Mean connectivity",
}


@documented
def scale_free_fit(
    data: Data,
    key: str = "coexpression",
    *,
    y: str = "r_squared",
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw each layer's scale-free fit against the power, with a dot at the power chosen.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.pp.coexpression`, or ``"psn"`` for the patient networks.
    y
        ``"r_squared"``, negative as in WGCNA where the slope rises; ``"truncated_r_squared"``,
        which chooses a patient network's power; or ``"mean_k"``, the mean connectivity.
    """
    check_choice("y", y, _FITS)
    table = get.scale_free_fit(data, key)
    table["r_squared"] *= -np.sign(table["slope"])
    ax, show = start(ax, show, 3.2)
    lines = []
    for layer, style in series_styles(table["layer"].unique()).items():
        fit = table[table["layer"] == layer]
        chosen = fit[fit["chosen"]]
        name = label(layer, 16) + "".join(f" (β = {power:g})" for power in chosen["power"])
        lines += ax.plot(fit["power"], fit[y], label=name, **style)
        ax.scatter(chosen["power"], chosen[y], 55, style["color"], edgecolors="white", zorder=3)
    ax.set(xlabel="Power β", ylabel=_FITS[y], yscale="log" if y == "mean_k" else "linear")
    ax.locator_params(axis="x", integer=True, steps=[1, 2, 5])
    ax.grid(axis="y", color=PALE)
    legend(ax, lines)
    return finish(ax, show, table)


@documented
def feature_network(
    data: Data,
    layer: str,
    key: str = "coexpression",
    *,
    n_edges: int = 60,
    n_labels: int = 60,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the heaviest edges among one layer's features. A node grows with their weight.

    Parameters
    ----------
    data
        A MuData, or an AnnData, whose layer is ``"X"``.
    layer
        The layer's name.
    key
        The key of :func:`omicweft.pp.coexpression`, or that of a model for its attention.
    n_edges
        How many edges to draw, at most.
    n_labels
        How many features to name, at most.
    """
    check_number("n_edges", n_edges, 1, whole=True)
    # An AnnData keeps its co-expression in the same `uns` as its models.
    attention = "classes" in data.uns.get(key, {})
    edges = get.attention(data, key, layer) if attention else get.coexpression(data, layer, key)
    if edges.empty:
        raise InputError(f"The network of layer {layer!r} has no edge: lower its threshold.")
    ax, show = start(ax, show, 4.2)
    nodes = draw_edges(ax, edges.head(n_edges))
    sizes = 16 + 70 * nodes["strength"] / nodes["strength"].max()
    ax.scatter(nodes["x"], nodes["y"], sizes, "#57606a", edgecolors="white", zorder=3)
    name_nodes(ax, nodes, n_labels)
    kind = "attention" if attention else "co-expression"
    counted = f"{min(n_edges, len(edges)):,} heaviest of {len(edges):,} edges"
    ax.set_title(f"{label(layer, 16)} {kind}: {counted}", fontsize="small", loc="left")
    return finish(ax, show, edges.head(n_edges))


@documented
def patient_network(
    data: Data,
    color: str | None = None,
    *,
    layer: str | None = None,
    key: str | None = None,
    n_neighbors: int = 5,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the patients as a network, each linked to the most similar others.

    Parameters
    ----------
    data
        A MuData after :func:`omicweft.pp.snf`, or after ``pp.patient_network`` for one layer.
    color
        A column of ``obs`` with classes or numbers: the target, a model's key (its classes,
        values or risk groups), ``key + "_risk"``, or modules.
    layer, key, n_neighbors
        As in :func:`omicweft.get.patient_network`.
    """
    edges = get.patient_network(data, layer, key=key, n_neighbors=n_neighbors)
    if edges.empty:
        raise InputError("The patient network has no edge: build it with a lower power.")
    values = None if color is None else column(data, color, "colour")
    graded = values is not None and _is_measurement(values)
    colors = {} if color is None or graded else class_colors(data, color)
    ax, show = start(ax, show, 4.2)
    nodes = draw_edges(ax, edges)
    fills = np.full(len(nodes), GREY, dtype=object)
    if values is not None:
        rows = data.obs_names.get_indexer(nodes.index)
        if graded:
            fills = _graded(ax, values.to_numpy(float, na_value=np.nan)[rows], label(color))
        else:
            labels = Labels.of(values)
            entries = {str(name): colors[str(name)] for name in labels.classes}
            fills = np.array([*entries.values(), UNKNOWN])[labels.codes[rows]]
            entries |= {"no value": UNKNOWN} if (labels.codes[rows] < 0).any() else {}
            legend(ax, swatches(entries, "o"), label(color))
    size = np.clip(4000 / len(nodes), 4, 44)
    ax.scatter(
        nodes["x"],
        nodes["y"],
        size,
        list(fills),
        edgecolors="white",
        linewidths=size / 60,
        zorder=3,
    )
    return finish(ax, show, edges)


def _is_measurement(values: pd.Series) -> bool:
    """Numbers, unless they are a few whole ones, which name classes."""
    if not pd.api.types.is_any_real_numeric_dtype(values):
        return False
    return bool(values.nunique() > len(CLASSES) or (values.dropna() % 1 != 0).any())


def _graded(ax: Axes, values: np.ndarray, name: str) -> np.ndarray:
    """A colour for each value, explained by a bar above the axes."""
    scale = ScalarMappable(cmap=colormaps["viridis"].with_extremes(bad=UNKNOWN))
    fills = scale.to_rgba(np.ma.masked_invalid(values))
    bar = ax.figure.colorbar(scale, ax.inset_axes((0, 1.02, 0.5, 0.03)), location="top")
    bar.set_label(f"{name} (grey: no value)" if np.isnan(values).any() else name, loc="left")
    bar.ax.xaxis.label.set_fontsize("small")
    bar.ax.tick_params(labelsize="small")
    return fills

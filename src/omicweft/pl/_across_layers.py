"""The correlations between the markers of different layers."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from .. import get
from ..errors import InputError, Option, check_number
from ..get.records import Data
from ._colors import layer_colors
from ._graph import draw_edges, name_nodes
from .canvas import DASHED, GREY, documented, finish, hide_axes, label, legend, start, swatches
from .marker_names import CUTOFF, by_marker, clear_links, named, shown_names

_SIGNS = {"rise together": "#c4392f", "go opposite ways": "#2f6eb0"}
_ENDS = ("source", "target")


@documented
def marker_circos(
    data: Data,
    key: str = "ensemble",
    *,
    n_features: int = 30,
    cutoff: float = CUTOFF,
    n_links: int = 40,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the leading markers in a circle by layer, with chords between those that correlate.

    Parameters
    ----------
    data, key, n_features
        As in :func:`omicweft.get.marker_correlations`.
    cutoff
        The weakest correlation to draw. A link must also have a q below 0.05.
    n_links
        How many of the strongest links to draw, at most.
    """
    links, markers = _links(data, key, n_features, cutoff, n_links)
    colors, layers = layer_colors(data), markers.index.get_level_values("layer")
    # A place is left empty between two layers.
    steps = np.arange(len(markers)) + pd.factorize(layers)[0]
    step = 2 * np.pi / (steps[-1] + 2)
    angles = np.pi / 2 - step * (steps + 1)
    places = pd.Series(np.exp(1j * angles), markers.index)
    ax, show = start(ax, show, 4.3)

    t = np.linspace(0, 1, 25)
    ends = [0.93 * places[_end(links, end)].to_numpy()[:, None] for end in _ENDS]
    chords = (1 - t) ** 2 * ends[0] + t**2 * ends[1]
    ax.add_collection(LineCollection(list(_points(chords)), alpha=0.6, **_strokes(links)))
    for layer in layers.unique():
        around = angles[layers == layer]
        arc = 0.98 * np.exp(1j * np.linspace(around[0] + step / 2, around[-1] - step / 2, 40))
        ax.plot(arc.real, arc.imag, color=colors[layer], linewidth=6, solid_capstyle="butt")
    for name, place in zip(markers["name"], 1.06 * places, strict=True):
        right = place.real > 0
        ax.text(
            place.real, place.imag, label(name, 14), ha="left" if right else "right", va="center",
            rotation=np.angle(place if right else -place, deg=True), rotation_mode="anchor",
            fontsize="x-small",
        )  # fmt: skip
    reach = 1.12 + 0.055 * max(len(label(name, 14)) for name in markers["name"])
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    hide_axes(ax)
    legend(ax, _key(links, {layer: colors[layer] for layer in layers}), _title(links))
    return finish(ax, show, links)


@documented
def marker_network(
    data: Data,
    key: str = "ensemble",
    *,
    n_features: int = 30,
    cutoff: float = CUTOFF,
    n_links: int = 40,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the leading markers that correlate across layers as a network, coloured by layer.

    Parameters
    ----------
    data, key, n_features, cutoff, n_links
        As in :func:`marker_circos`.
    """
    links, markers = _links(data, key, n_features, cutoff, n_links)
    edges = pd.DataFrame({end: markers.index.get_indexer(_end(links, end)) for end in _ENDS})
    ax, show = start(ax, show, 4.3)
    nodes = draw_edges(ax, edges.assign(weight=links["correlation"].abs().to_numpy()))
    ax.collections[-1].set(**_strokes(links))
    markers, colors = markers.iloc[nodes.index.to_numpy(int)], layer_colors(data)
    layers = markers.index.get_level_values("layer")
    fills = [colors[layer] for layer in layers]
    ax.scatter(nodes["x"], nodes["y"], 70, fills, edgecolors="white", zorder=3)
    name_nodes(ax, nodes.set_axis(markers["name"]), len(nodes))
    legend(ax, _key(links, {layer: colors[layer] for layer in sorted(layers)}), _title(links))
    return finish(ax, show, links)


@documented
def correlation_circle(
    data: Data,
    key: str = "ensemble",
    *,
    n_features: int = 30,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the leading markers of all layers in a correlation circle, coloured by layer.

    A name that would cover another is left out.

    Parameters
    ----------
    data, key, n_features
        As in :func:`omicweft.get.correlation_circle`.
    """
    table, colors = get.correlation_circle(data, key, n_features=n_features), layer_colors(data)
    names = named(data, key, table)["name"]
    x, y = table["axis_1"].to_numpy(), table["axis_2"].to_numpy()
    ax, show = start(ax, show, 4.3)
    for radius in (0.5, 1):
        ax.add_artist(Circle((0, 0), radius, fill=False, color=GREY, linewidth=0.8 * radius))
    ax.plot([-1, 1, np.nan, 0, 0], [0, 0, np.nan, -1, 1], **DASHED)
    ax.scatter(x, y, 34, [colors[layer] for layer in table["layer"]], edgecolors="white", zorder=3)
    ax.set(xlim=(-1.2, 1.2), ylim=(-1.08, 1.12), xticks=[-1, 0, 1], yticks=[-1, 0, 1], aspect=1)
    ax.set_xlabel(f"Correlation with the first component ({np.mean(x**2):.0%})")
    ax.set_ylabel(f"With the second ({np.mean(y**2):.0%})")
    nodes = pd.DataFrame({"x": x, "y": y, "strength": np.hypot(x, y)}, names)
    name_nodes(ax, nodes, len(nodes))
    legend(ax, swatches({layer: colors[layer] for layer in table["layer"]}, "o"))
    return finish(ax, show, table)


def _links(
    data: Data, key: str, n_features: int, cutoff: float, n_links: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The links to draw, and every marker that was compared, by layer."""
    check_number("cutoff", cutoff, 0, 1)
    check_number("n_links", n_links, 1, whole=True)
    pairs = get.marker_correlations(data, key, n_features=n_features)
    if pairs.empty:
        raise InputError("That needs markers of two layers that the same patients have.")
    if (links := clear_links(pairs, cutoff).head(n_links)).empty:
        raise InputError(
            t"No markers of two layers clearly correlate by {cutoff:g} or more: lower "
            t"{Option('cutoff')}, or raise {Option('n_features')}."
        )
    markers = by_marker(data, key)
    markers = markers[markers.index.isin(_end(pairs, "source").union(_end(pairs, "target")))]
    markers = markers.assign(name=shown_names(markers.reset_index()).to_numpy())
    order = ["layer", "higher_in"]
    return links, markers.sort_values(order, key=lambda c: c.map(str), kind="stable")


def _end(links: pd.DataFrame, end: str) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([links[f"{end}_layer"], links[end]])


def _points(places: np.ndarray) -> np.ndarray:
    return np.stack([places.real, places.imag], axis=-1)


def _strokes(links: pd.DataFrame) -> dict[str, Any]:
    together, opposite = _SIGNS.values()
    return {
        "color": [together if r > 0 else opposite for r in links["correlation"]],
        "linewidth": list(0.3 + 2.2 * links["correlation"] ** 2),
    }


def _key(links: pd.DataFrame, layers: dict[str, str]) -> list[Artist]:
    used = set(_strokes(links)["color"])
    return swatches(layers) + swatches({n: c for n, c in _SIGNS.items() if c in used}, "_")


def _title(links: pd.DataFrame) -> str:
    sizes = links["correlation"].abs()
    return f"The strongest links between layers: |r| from {sizes.min():.2f} to {sizes.max():.2f}"

"""The patients on each layer's supervised axes."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.patches import Rectangle

from .. import get
from ..errors import check_choice
from ..get.records import Data
from ._colors import outcome_colors
from .canvas import GREY, INK, WIDTH, documented, finish, label, leave_room, legend, start, swatches
from .formats import number, three_digits
from .outcome_kinds import scale_ends

_MOST_DOTS = 600
_GAP = 0.16
"""Between the panels, as a share of one."""
_QUARTERS = 4
_ELLIPSE = np.sqrt(-2 * np.log(0.05)) * np.exp(2j * np.pi * np.linspace(0, 1, 49))
"""Holds 95% of a standard normal distribution in the plane."""


@documented
def layer_axes(
    data: Data,
    key: str = "ensemble",
    *,
    layer: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the held-out patients on each layer's supervised axes, coloured by their outcome.

    Each layer has a panel with its own scale, and at most 600 dots. A class has its 95% ellipse.
    A number is cut into quarters. See :func:`omicweft.get.layer_axes` for the axes.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.attribute`.
    key
        The model's key.
    layer
        Draw only this layer.
    """
    table = get.layer_axes(data, key)
    if layer is not None:
        check_choice("layer", layer, list(table["layer"].unique()))
        table = table[table["layer"] == layer]
    groups, colors = outcome_groups(data, key, table["outcome"])
    panels = table.assign(outcome=groups).groupby("layer", sort=False)
    columns = 1 if len(panels) == 1 else 2 if len(panels) <= 4 else 3
    rows = -(-len(panels) // columns)
    ax, show = start(ax, show, min(0.8 * WIDTH * rows / columns, 3 * rows) + 0.7)
    for at, (name, patients) in enumerate(panels):
        corner = np.array([at % columns * (1 + _GAP / 2), -(at // columns) * (1 + _GAP)])
        _panel(ax, corner, patients, colors, 1 / columns)
        title = label(name, 44 // columns)
        ax.annotate(
            title, (corner[0], corner[1] + 1), (0, 3), textcoords="offset points", fontweight="bold"
        )
    ax.set(xticks=[], yticks=[], xlim=(-0.01, columns * (1 + _GAP / 2) - _GAP / 2 + 0.01))
    ax.set_ylim(-(rows - 1) * (1 + _GAP) - 0.01, 1 + _GAP * columns / 2)
    leave_room(ax, "left", ["y"])
    ax.spines[:].set_visible(False)
    if table["supervised_axes"].iloc[0] == 2:
        ax.set(xlabel="The layer's scores: first axis", ylabel="Second axis")
    else:
        last = str(data.uns[key]["classes"][1])
        towards = label(scale_ends(data, key).get(last, last), 22)
        ax.set(xlabel=f"The layer's score, towards {towards} →", ylabel="Its other main variation")
    legend(ax, swatches(colors, "o"), "Held-out patients, by true outcome")
    return finish(ax, show, table)


def outcome_groups(data: Data, key: str, outcomes: pd.Series) -> tuple[pd.Series, dict[str, str]]:
    """The outcomes as named groups, and the colour of each."""
    if data.uns[key]["task"] != "regression":
        return outcomes, outcome_colors(data, key, outcomes)
    values = outcomes.astype(float)
    form = three_digits(values.std())
    quarters = values.groupby((values.rank(method="min") - 1) * _QUARTERS // len(values))
    ends = quarters.transform("min"), quarters.transform("max")
    names = {
        low: " to ".join(dict.fromkeys([number(low, form), number(high, form)]))
        for low, high in sorted(set(zip(*ends, strict=True)))
    }
    shades = colormaps["viridis"](np.linspace(0, 0.9, len(names)))
    return ends[0].map(names), dict(zip(names.values(), map(to_hex, shades), strict=True))


def _panel(
    ax: Axes, corner: np.ndarray, patients: pd.DataFrame, colors: dict[str, str], scale: float
) -> None:
    """Panels share one axes, which is much quicker to draw than one each."""
    places, outcomes = patients[["axis_1", "axis_2"]].to_numpy(), patients["outcome"].to_numpy()
    members = {name: outcomes == name for name in colors}
    ellipses = {name: _ellipse(places[among]) for name, among in members.items() if among.sum() > 3}
    extent = np.vstack([places, *ellipses.values()])
    low, span = extent.min(axis=0), np.ptp(extent, axis=0)

    def placed(points: np.ndarray) -> np.ndarray:
        return corner + 0.04 + 0.92 * (points - low) / np.where(span > 0, span, 1)

    ax.add_artist(Rectangle(tuple(corner), 1, 1, fill=False, edgecolor=GREY, linewidth=0.7))
    drawn = np.random.default_rng(0).permutation(len(places)) < _MOST_DOTS
    size = np.clip(55 * np.sqrt(scale / drawn.sum()), 2, 5)
    for name, among in members.items():
        x, y = placed(places[among & drawn]).T
        ax.plot(x, y, "o", color=colors.get(name, INK), markersize=size, mew=0, alpha=0.75)
    outlines, shades = [*map(placed, ellipses.values())], [colors[name] for name in ellipses]
    ax.add_collection(LineCollection(outlines, colors=shades, linewidths=0.8), autolim=False)


def _ellipse(places: np.ndarray) -> np.ndarray:
    variances, directions = np.linalg.eigh(np.cov(places.T))
    circle = np.column_stack([_ELLIPSE.real, _ELLIPSE.imag])
    return places.mean(axis=0) + (circle * np.sqrt(variances.clip(0))) @ directions.T

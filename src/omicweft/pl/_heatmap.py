"""The leading markers of all layers, clustered."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array

from .. import get
from ..data.cohort import modalities
from ..get.records import Data
from ._colors import UNKNOWN, layer_colors
from ._layer_axes import outcome_groups
from .canvas import GREY, documented, finish, hide_axes, leave_room, legend, start, swatches
from .marker_names import marker_labels, named

_LARGEST_Z = 2.5
_SHADES = colormaps["RdBu_r"].with_extremes(bad="#b9bec5")


@documented
def marker_heatmap(
    data: Data,
    key: str = "ensemble",
    *,
    n_features: int = 30,
    n_patients: int = 500,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw a clustered heatmap of the leading markers of all layers, under the patients' outcomes.

    The markers were chosen on these patients, and the figure says so.

    Parameters
    ----------
    data, key, n_features, n_patients
        As in :func:`omicweft.get.marker_heatmap`.
    """
    table = get.marker_heatmap(data, key, n_features=n_features, n_patients=n_patients)
    patients, markers = table[table["marker_order"] == 0], table[table["patient_order"] == 0]
    values, rows = table["value"].to_numpy().reshape(len(patients), -1).T, len(markers)
    groups, colors = outcome_groups(data, key, patients["outcome"])
    names = marker_labels(named(data, key, markers), 28, layers=len(modalities(data)) > 1)
    ax, show = start(ax, show, 1.35 + 0.115 * rows)

    def paint(pixels: np.ndarray, left: float, right: float, top: float, bottom: float) -> None:
        ax.imshow(pixels, extent=(left, right, bottom, top), aspect="auto", interpolation="none")

    paint(_SHADES(0.5 + values / (2 * _LARGEST_Z)), 0, 1, 0, rows)
    paint(to_rgba_array([colors.get(name, UNKNOWN) for name in groups])[None], 0, 1, -1.3, -0.3)
    layers = layer_colors(data)
    paint(to_rgba_array([layers[name] for name in markers["layer"]])[:, None], 1.01, 1.04, 0, rows)
    paint(_SHADES(np.linspace(0, 1, 64))[None], 0.2, 0.5, rows + 0.8, rows + 1.5)
    above = [
        np.column_stack([x / len(patients), -1.5 - 3 * y])
        for x, y in _branches(patients["patient_height"].to_numpy())
    ]
    beside = [
        np.column_stack([-0.01 - 0.12 * y, x])
        for x, y in _branches(markers["marker_height"].to_numpy())
    ]
    # One path with gaps makes a much smaller file than a path for each branch.
    gaps = np.vstack([np.vstack([branch, [np.nan, np.nan]]) for branch in above + beside])
    ax.add_collection(LineCollection([gaps], colors=GREY, linewidths=0.6), autolim=False)

    notes = {(1.055, row + 0.5, "left"): name for row, name in enumerate(names)}
    notes[1.055, -0.8, "left"] = "Outcome"
    notes[0.19, rows + 1.15, "right"] = f"z-score −{_LARGEST_Z}"
    notes[0.51, rows + 1.15, "left"] = f"+{_LARGEST_Z}" + (
        "   (grey: not measured)" if np.isnan(values).any() else ""
    )
    for (x, y, side), note in notes.items():
        ax.text(x, y, note, ha=side, va="center", fontsize="x-small")
    leave_room(ax, "right", [note for (x, *_), note in notes.items() if x > 1], 0.052)
    ax.set(xlim=(-0.14, 1.05), ylim=(rows + 1.9, -4.7))
    hide_axes(ax)
    title = f"{len(patients):,} patients, not held out: they chose the markers"
    legend(ax, swatches(colors), title)
    return finish(ax, show, table)


def _branches(heights: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A dendrogram's forks, from where each leaf joins the next. The root is at height 1."""
    heights = heights[:-1] / (heights[:-1].max() or 1)
    # Each run of joined leaves is known by its two ends: where it stands, and its other end.
    tips = {leaf: (leaf + 0.5, 0.0, leaf) for leaf in range(len(heights) + 1)}
    for gap in np.argsort(heights, kind="stable"):
        (left, low, first), (right, other_low, last) = tips[gap], tips[gap + 1]
        height, middle = heights[gap], (left + right) / 2
        tips[first], tips[last] = (middle, height, last), (middle, height, first)
        yield np.array([left, left, right, right]), np.array([low, height, height, other_low])

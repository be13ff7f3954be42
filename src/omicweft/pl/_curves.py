"""ROC, precision–recall and calibration curves of held-out predictions."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import get
from ..get.records import Data
from ._colors import class_colors, series_styles
from .canvas import DASHED, documented, finish, label, legend, start, swatches
from .outcome_kinds import check_task, one_model

type Curve = tuple[str, pd.DataFrame, dict[str, Any]]
_MOST_JOINED = 5
"""With more classes, the lines of a calibration plot are a tangle."""


@documented
def roc(
    data: Data,
    key: str = "evaluation",
    *,
    model: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the ROC curves of the held-out patients.

    One model gets a curve for each class against the rest. Several get a curve each, which is
    the mean over the classes. Of two classes, only the positive one counts.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of an evaluation or of a model.
    model
        Draw only this one of an evaluation's models.
    """
    check_task(data, key, "roc", "classification")
    table = _chosen(get.roc_curve(data, key), data, key, model)
    ax, show = start(ax, show)
    lines = []
    for name, points, style in _curves(table, data, key):
        x, y = _mean_curve(points, "false_positive_rate", "sensitivity")
        area = points.groupby("class")["auc"].first().mean()
        lines += ax.plot(x, y, label=f"{label(name, 20)} (AUC {area:.2f})", **style)
    ax.plot([0, 1], [0, 1], **DASHED)
    _unit_square(ax, "1 − specificity", f"Sensitivity{_of_class(table)}")
    legend(ax, lines)
    return finish(ax, show, table)


@documented
def precision_recall(
    data: Data,
    key: str = "evaluation",
    *,
    model: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the held-out patients' precision–recall curves, with their average precision (AP).

    Parameters
    ----------
    data, key, model
        As in :func:`roc`.
    """
    check_task(data, key, "precision_recall", "classification")
    table = _chosen(get.precision_recall_curve(data, key), data, key, model)
    ax, show = start(ax, show)
    lines = []
    for name, points, style in _curves(table, data, key):
        x, y = _mean_curve(points, "recall", "precision", steps=True)
        area = points.groupby("class")["average_precision"].first().mean()
        lines += ax.step(x, y, where="pre", label=f"{label(name, 20)} (AP {area:.2f})", **style)
    if table["class"].nunique() == 1:
        ax.axhline(table["share"].iloc[0], **DASHED)
    _unit_square(ax, f"Recall{_of_class(table)}", "Precision")
    legend(ax, lines)
    return finish(ax, show, table)


@documented
def calibration(
    data: Data,
    key: str = "evaluation",
    *,
    model: str | None = None,
    n_bins: int = 5,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw how often a class is true, against the probability that one model gave it.

    A point's area grows with its patients. With two classes, bars give 95% intervals. For
    survival, each of the model's times has a line: the Kaplan–Meier share without the event
    against the predicted one.

    Parameters
    ----------
    data, key
        As in :func:`roc`.
    model
        One of an evaluation's models; by default the first.
    n_bins
        The number of equally wide bins of probability; for survival, of equally large groups.
    """
    task = check_task(data, key, "calibration", "classification", "survival")
    table = _chosen(get.calibration(data, key, n_bins), data, key, one_model(data, key, model))
    ax, show = start(ax, show)
    if task == "survival":
        _survival_calibration(ax, table, data.uns[key]["time"])
        return finish(ax, show, table)
    alone, colors = table["class"].nunique() == 1, {}
    for name, bins, style in _curves(table, data, key):
        x, y, color = bins["predicted"], bins["observed"], style["color"]
        ax.plot(x, y, color=color, linewidth=1.2, visible=table["class"].nunique() <= _MOST_JOINED)
        colors[name] = color
        sizes = 14 + 90 * bins["patients"] / table["patients"].max()
        ax.scatter(x, y, sizes, color=color, edgecolors="white", zorder=3, clip_on=False)
        if alone:
            ax.vlines(x, bins["low"], bins["high"], color=color, linewidth=1, alpha=0.45)
    ax.plot([0, 1], [0, 1], **DASHED)
    _unit_square(ax, f"Predicted probability{_of_class(table)}", "Observed share of patients")
    legend(ax, [] if alone else swatches(colors, "o"))
    return finish(ax, show, table)


def _survival_calibration(ax: Axes, table: pd.DataFrame, time_name: str) -> None:
    times, lines = table["time"].unique(), []
    styles = series_styles([f"{time:g}" for time in times])
    for time, (name, style), marker in zip(times, styles.items(), cycle("osD^v")):
        bins = table[table["time"] == time]
        x, y = bins["predicted"], bins["observed"]
        lines += ax.plot(x, y, marker=marker, markersize=5, label=name, clip_on=False, **style)
        ax.vlines(x, bins["low"], bins["high"], color=style["color"], linewidth=1, alpha=0.45)
    ax.plot([0, 1], [0, 1], **DASHED)
    _unit_square(ax, "Predicted probability of no event", "Observed share without the event")
    legend(ax, lines, f"By {label(time_name)}")


def _chosen(table: pd.DataFrame, data: Data, key: str, model: str | None) -> pd.DataFrame:
    if model is not None:
        table = table[table["model"] == one_model(data, key, model)]
    if "class" not in table:
        return table
    positive = table["class"] == data.uns[key].get("positive")
    return table[positive] if positive.any() else table


def _curves(table: pd.DataFrame, data: Data, key: str) -> Iterator[Curve]:
    """A name, rows and a line style for each model or, if there is one model, for each class."""
    if table["model"].nunique() == 1:
        colors = class_colors(data, key)
        for name, rows in table.groupby("class", sort=False):
            yield name, rows, {"color": colors[name], "linewidth": 1.8}
        return
    for index, (name, style) in enumerate(series_styles(table["model"].unique()).items()):
        emphasis = {"linewidth": 1.3} if index else {"linewidth": 2, "zorder": 3}
        yield name, table[table["model"] == name], style | emphasis


def _mean_curve(
    points: pd.DataFrame, x: str, y: str, steps: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The mean height of the classes' curves, which has the mean of their areas."""
    curves = [(curve[x].to_numpy(), curve[y].to_numpy()) for _, curve in points.groupby("class")]
    if len(curves) == 1:
        return curves[0]
    grid = np.unique(points[x])
    if steps:
        return grid, np.mean([ys[np.searchsorted(xs, grid)] for xs, ys in curves], axis=0)
    # A ROC curve rises vertically, so each place has a height just before it and one just after.
    sides = np.column_stack([grid - 1e-12, grid + 1e-12]).ravel()
    return grid.repeat(2), np.mean([np.interp(sides, xs, ys) for xs, ys in curves], axis=0)


def _of_class(table: pd.DataFrame) -> str:
    classes = table["class"].unique()
    if len(classes) == 1:
        return f" for {label(classes[0], 20)}"
    return ", mean of the classes" if table["model"].nunique() > 1 else ""


def _unit_square(ax: Axes, x: str, y: str) -> None:
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=x, ylabel=y)
    ax.spines[["left", "bottom"]].set_bounds(0, 1)

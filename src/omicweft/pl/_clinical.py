"""Scores by subgroup, and the worth of acting on a model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import get
from ..errors import check_choice
from ..evaluation.metrics import KEY_METRICS
from ..get.records import Data
from ._colors import CLASSES, series_styles
from .canvas import (
    DASHED,
    GREY,
    INK,
    documented,
    finish,
    height_of,
    label,
    legend,
    name_rows,
    start,
)
from .formats import form_of, number, rows_of
from .outcome_kinds import one_model

_IDEALS = {"calibration_slope": 1, "calibration_intercept": 0}


@documented
def forest(
    data: Data,
    key: str = "evaluation",
    *,
    by: str | None = None,
    metric: str | None = None,
    model: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Each subgroup's score with its 95% interval, above the pooled score.

    The diamond spans the pooled score's interval. The line through it is the range in which
    another subgroup's true score would lie.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.
    by
        One of the columns that were given as ``by`` or ``batch``; by default the first.
    metric
        One of those in :func:`omicweft.get.subgroups`; by default the AUC, R² or concordance.
    model
        By default the first.
    """
    table, model = get.subgroups(data, key), one_model(data, key, model)
    check_choice("model", model, list(table["model"].unique()))
    by = table["column"].iloc[0] if by is None else by
    check_choice("by", by, list(table["column"].unique()))
    chosen = "model == @model and column == @by"
    levels, metric, name = rows_of(table.query(chosen), data, key, metric)
    pooled = get.pooled(data, key) if "pooled" in data.uns[key] else table[:0]
    pooled = pooled.query(f"{chosen} and metric == @metric").assign(level="Pooled")
    drawn = pd.concat([levels, pooled], ignore_index=True)

    ax, show = start(ax, show, height_of(len(drawn), 0.3))
    rows, sizes = np.arange(len(levels)), 15 + 55 * levels["patients"] / levels["patients"].max()
    ax.hlines(rows, levels["low"], levels["high"], colors=INK, linewidth=1.2)
    ax.scatter(levels["value"], rows, sizes, color=INK, marker="s", zorder=3, clip_on=False)
    for whole in pooled.itertuples():
        at = len(levels)
        corners = [whole.low, whole.value, whole.high, whole.value]
        ax.fill(corners, [at, at - 0.3, at, at + 0.3], color=CLASSES[0], zorder=3)
        ax.hlines(at, whole.next_low, whole.next_high, colors=CLASSES[0], linewidth=1.2)
    key_metrics = KEY_METRICS[data.uns[key]["task"]]
    if (line := (_IDEALS | {key_metrics.headline: key_metrics.chance}).get(metric)) is not None:
        ax.axvline(line, **DASHED)
    form = form_of(metric, levels["value"].abs().max())
    notes = [
        "–"
        if np.isnan(value)
        else "{} ({} to {})".format(*(number(x, form) for x in (value, *ends)))
        for value, *ends in drawn[["value", "low", "high"]].to_numpy(float)
    ]
    names = [f"{label(row.level, 16)} ({row.patients:,})" for row in levels.itertuples()]
    name_rows(ax, names + ["Pooled"] * len(pooled), notes, "95% interval")
    ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel(name)
    return finish(ax, show, drawn)


@documented
def decision_curve(
    data: Data,
    key: str = "evaluation",
    *,
    outcome: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """The net benefit of treating by the model, beside that of treating everyone or nobody.

    The model is worth using at the thresholds where its curve is above both.

    Parameters
    ----------
    data, key
        As in :func:`forest`.
    outcome
        A class, or ``"event by <time>"``; by default the positive class, or else the last.
    """
    table = get.decision_curve(data, key)
    outcomes = list(table.dropna(subset="treat_all")["outcome"].unique())
    if outcome is None:
        outcome = data.uns[key].get("positive") or next(reversed(outcomes), "")
    check_choice("outcome", str(outcome), outcomes)
    table = table[table["outcome"] == str(outcome)]
    ax, show = start(ax, show)
    lines, styles = [], series_styles(list(table["model"].unique()))
    for model, curve in table.groupby("model", sort=False):
        lines += ax.plot(
            curve["threshold"], curve["net_benefit"], label=label(model), **styles[model]
        )
    lines += ax.plot(curve["threshold"], curve["treat_all"], color=GREY, label="treat all")
    lines.append(ax.axhline(0, label="treat none", **DASHED))
    top = max(table[["net_benefit", "treat_all"]].max().max(), 0.01)
    ax.set(xlim=(0, 1), ylim=(-0.2 * top, 1.08 * top), ylabel="Net benefit")
    ax.set_xlabel(f"Threshold probability of {label(outcome, 24)}")
    legend(ax, lines)
    return finish(ax, show, table)

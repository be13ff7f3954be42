"""Scores side by side: of models, of classes, and of a study's variants."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .. import get
from ..errors import InputError, check_choice
from ..evaluation.metrics import KEY_METRICS
from ..get.records import Data
from ._colors import CLASSES, class_colors, series_styles
from .canvas import (
    DASHED,
    GREY,
    INK,
    PALE,
    documented,
    finish,
    height_of,
    label,
    leave_room,
    legend,
    name_rows,
    start,
)
from .formats import form_of, number, rows_of
from .outcome_kinds import check_task, one_model

_MOST_COUNTED = 14
"""With more classes than this, the counts no longer fit in their cells."""
_INPUTS = {
    "gain from omics": "Gain from\nthe omics",
    "both": "Both",
    "omics": "Omics alone",
    "clinical": "Clinical alone",
}


@documented
def comparison(
    data: Data,
    key: str = "evaluation",
    *,
    metric: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw each model's held-out score with its 95% interval; the first model stands out.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of an evaluation or of a model.
    metric
        One of those in :func:`omicweft.get.metrics`; by default the AUC, R² or concordance.
    """
    table, metric, name = rows_of(get.metrics(data, key), data, key, metric)
    ax, show = start(ax, show, height_of(len(table), 0.36))
    notes = _notes(table, form_of(metric, table["value"].max()))
    _intervals(ax, table["value"], table["low"], table["high"], [INK] + [GREY] * (len(table) - 1))
    name_rows(ax, [label(model, 20) for model in table["model"]], notes, "95% interval")
    key_metrics = KEY_METRICS[data.uns[key]["task"]]
    if metric == key_metrics.headline:
        ax.axvline(key_metrics.chance, **DASHED)
        ax.annotate(
            "chance", (key_metrics.chance, 1), (0, 2), ("data", "axes fraction"), "offset points",
            ha="center", fontsize="small", color=INK,
        )  # fmt: skip
        ax.set_xlim(right=1.01)
    else:
        ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel(name)
    return finish(ax, show, table)


@documented
def added_value(
    data: Data,
    key: str = "evaluation",
    *,
    metric: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the score of the covariates alone, the omics alone and both, and the omics' gain.

    The gain has the upper axis, whose zero is the score of the covariates alone. Its interval is
    of the paired difference, and so may be clear of zero although the others overlap.

    Parameters
    ----------
    data, key
        As in :func:`comparison`, after a run with ``covariates``.
    metric
        One of those in :func:`omicweft.get.added_value`; by default as in :func:`comparison`.
    """
    if "added_value" not in data.uns.get(key, {}) or get.added_value(data, key).empty:
        raise InputError(f"{key!r} has no clinical model to add to: run it with covariates.")
    drawn, metric, name = rows_of(get.added_value(data, key), data, key, metric)
    table = drawn.set_index("inputs").loc[list(_INPUTS), ["value", "low", "high"]]
    if table["value"].isna().any():
        raise InputError(f"The held-out patients are too few for {metric}: score more patients.")
    base, form = table.loc["clinical", "value"], form_of(metric, table["value"].max())
    gain_form = "+" + form_of(metric, table["value"].max(), ".3f")
    notes = [_notes(table[:1], gain_form)[0].replace(" ", "\n", 1), *_notes(table[1:], form)]
    table.iloc[0] += base
    ax, show = start(ax, show, 2.9)
    _intervals(ax, table["value"], table["low"], table["high"], [CLASSES[2], INK, GREY, GREY])
    ax.axvline(base, **DASHED)
    ax.axhline(0.5, color=PALE, linewidth=1)
    name_rows(ax, list(_INPUTS.values()), notes)
    ax.grid(False, axis="x")
    ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel(name)
    gain = ax.secondary_xaxis("top", functions=(lambda x: x - base, lambda x: x + base))
    gain.xaxis.set_major_locator(MaxNLocator(4))
    gain.set_xlabel("Change from clinical alone")
    return finish(ax, show, drawn)


@documented
def confusion(
    data: Data,
    key: str = "evaluation",
    *,
    model: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the held-out patients by true and predicted class, averaged over the repeats.

    Each row has its true class's colour, which deepens with the share of that class in the cell.

    Parameters
    ----------
    data, key
        As in :func:`comparison`.
    model
        One of an evaluation's models; by default the first.
    """
    check_task(data, key, "confusion", "classification")
    table = get.confusion(data, key)
    table = table[table["model"] == one_model(data, key, model)]
    truths, calls = table["truth"].unique(), table["prediction"].unique()
    counts = table["patients"].to_numpy().reshape(len(truths), len(calls))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    colors = class_colors(data, key)
    hues = np.array([to_rgb(colors.get(name, GREY)) for name in truths])
    cells = 1 - (0.06 + 0.94 * shares[..., None]) * (1 - hues[:, None])

    names = [label(name, 18) for name in calls]
    slanted = max(map(len, names)) * len(names) > 34
    ax, show = start(ax, show, min(2.4 + 0.25 * len(truths), 4) + 0.6 * slanted)
    edges = [np.arange(count + 1) - 0.5 for count in (len(calls), len(truths))]
    ax.pcolormesh(*edges, cells, edgecolors="white", linewidth=min(2, 12 / len(calls)))
    if len(calls) <= _MOST_COUNTED:
        for (row, column), count in np.ndenumerate(counts):
            dark = cells[row, column] @ [0.3, 0.59, 0.11] < 0.55
            text = f"{round(count, 1):g}"
            if len(calls) <= 5:
                text += f"\n{shares[row, column]:.0%}"
            ax.text(
                column, row, text, ha="center", va="center", color="white" if dark else INK,
                fontsize="medium" if len(calls) <= 8 else "x-small",
            )  # fmt: skip
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    ax.set_xticks(range(len(calls)), names, minor=False, **slant)
    ax.set_yticks(range(len(truths)), [label(name, 18) for name in truths])
    leave_room(ax, "left", [f"    {name}" for name in names])
    ax.tick_params(length=0)
    if len(calls) > _MOST_COUNTED:
        ax.tick_params(labelsize=min(8, 150 / len(calls)))
    ax.spines[:].set_visible(False)
    ax.set(xlabel="Predicted class", ylabel="True class", ylim=(len(truths) - 0.5, -0.5))
    return finish(ax, show, table)


@documented
def study(
    data: Data,
    key: str,
    *,
    metric: str | None = None,
    layer: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw a study's mean score ± its standard deviation: by variant, or as each layer is masked.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The study's key, such as ``"study_components"`` or ``"study_masking"``.
    metric
        One of those in :func:`omicweft.get.study`; by default as in :func:`comparison`.
    layer
        For masking: compare the models as this layer is masked. By default, the layers are
        compared for the first model.
    """
    table, metric, name = rows_of(get.study(data, key), data, key, metric)
    table = table.assign(low=table["mean"] - table["sd"], high=table["mean"] + table["sd"])
    if "masked" in table:
        check_choice("layer", layer, [None, *table["layer"].unique()])
        ax, show = start(ax, show, 3.2)
        _masking(ax, table, layer)
        ax.set_ylabel(name)
    else:
        ax, show = start(ax, show, height_of(len(table), 0.3))
        _intervals(ax, table["mean"], table["low"], table["high"], [INK] * len(table))
        form = form_of(metric, table["mean"].max())
        notes = [
            f"{number(row.mean, form)} ± {number(row.sd, form)}".removesuffix(" ± –")
            for row in table.itertuples()
        ]
        name_rows(ax, [*map(label, table["variant"])], notes, "Mean ± SD")
        ax.set_xlabel(name)
    return finish(ax, show, table)


def _masking(ax: Axes, table: pd.DataFrame, layer: str | None) -> None:
    varied, fixed = ("layer", "variant") if layer is None else ("variant", "layer")
    held = table["variant"].iloc[0] if layer is None else layer
    table, lines = table[table[fixed] == held], []
    for name, style in series_styles(table[varied].unique()).items():
        line = table[table[varied] == name].sort_values("masked")
        lines += ax.plot(line["masked"], line["mean"], marker=".", label=label(name, 20), **style)
        ax.fill_between(
            line["masked"], line["low"], line["high"], color=style["color"], alpha=0.1, linewidth=0
        )
    ax.grid(axis="y", color=PALE)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_xlabel("Share of the layer's values masked")
    legend(ax, lines, f"{'Model' if layer is None else 'Layer'}: {label(held)}")


def _notes(table: pd.DataFrame, form: str) -> list[str]:
    # A dash beside a sign would be misread.
    to = " to " if "+" in form or (table["low"] < 0).any() else "–"
    return [
        f"{number(row.value, form)} ({number(row.low, form)}{to}{number(row.high, form)})"
        if np.isfinite(row.low)
        else number(row.value, form)
        for row in table.itertuples()
    ]


def _intervals(
    ax: Axes, values: pd.Series, low: pd.Series, high: pd.Series, colors: list[str]
) -> None:
    rows = np.arange(len(values))
    ax.hlines(rows, low, high, colors=colors, linewidth=1.8)
    ax.scatter(values, rows, 42, color=colors, edgecolors="white", zorder=3, clip_on=False)

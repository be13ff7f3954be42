"""Held-out predictions of survival and of numbers, against what happened."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .. import get
from ..get.records import Data
from ._colors import CLASSES, class_colors
from .canvas import DASHED, GREY, INK, documented, finish, label, leave_room, legend, start
from .formats import number, p_value
from .outcome_kinds import check_task, one_model

_LINE = 13
"""Between the rows of the numbers at risk, in points."""
_MOST_INTERVALS = 400
_MOST_DOTS, _MOST_TICKS = 1500, 200
"""More would only overlap, and make the file slow to open."""


@documented
def kaplan_meier(
    data: Data,
    key: str = "evaluation",
    *,
    model: str | None = None,
    at_risk: bool = True,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the survival of the held-out risk groups, with 95% bands and the log-rank test.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of an evaluation or of a model, of survival.
    model
        One of an evaluation's models; by default the first.
    at_risk
        Write the numbers at risk below the axis.
    """
    check_task(data, key, "kaplan_meier", "survival")
    table = get.kaplan_meier(data, key)
    table = table[table["model"] == one_model(data, key, model)]
    colors, groups = class_colors(data, key), dict(iter(table.groupby("group", sort=False)))
    ax, show = start(ax, show, 3.2 + 0.6 * at_risk)
    lines = []
    for name, group in groups.items():
        color, censored = colors[name], group[group["censored"] > 0]
        censored = censored.iloc[:: 1 + len(censored) // _MOST_TICKS]
        # An event at time 0 is a drop from 1, too.
        time, survival = np.append(0, group["time"]), np.append(1, group["survival"])
        counted = f"{name} (n = {group['patients'].iloc[0]:,})"
        lines += ax.step(time, survival, where="post", color=color, linewidth=1.8, label=counted)
        ax.fill_between(
            group["time"],
            group["low"],
            group["high"],
            step="post",
            color=color,
            alpha=0.14,
            linewidth=0,
        )
        ax.scatter(censored["time"], censored["survival"], 28, color, marker="|", linewidths=0.9)
    last = table["time"].max() or 1
    ticks = [t for t in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, last) if t <= last]
    ax.set(xticks=ticks, xlim=(-0.04 * last, 1.03 * last), ylim=(-0.02, 1.02))
    ax.set(xlabel=label(data.uns[key]["time"]), ylabel="Share without the event")
    ax.spines["left"].set_bounds(0, 1)
    if at_risk:
        _numbers_at_risk(ax, groups, ticks, colors)
    p, test = (
        table["p"].iloc[0],
        "Log-rank (Gray's risk sets)" if "competing" in data.uns[key] else "Log-rank",
    )
    legend(ax, lines, None if np.isnan(p) else f"{test} {p_value(p)}")
    return finish(ax, show, table)


def _numbers_at_risk(
    ax: Axes, groups: dict[str, pd.DataFrame], ticks: list[float], colors: dict[str, str]
) -> None:
    def write(text: str, row: int, time: float | None, color: str, weight: str = "normal") -> None:
        # Hung from the axis's label, whatever the size of the fonts.
        ax.annotate(
            text, (time or 0, 0), (-8 * (time is None), -_LINE * row - 3),
            ("axes fraction" if time is None else "data", ax.xaxis.label), "offset points",
            ha="right" if time is None else "center", va="bottom", color=color,
            fontsize="small", fontweight=weight, annotation_clip=False,
        )  # fmt: skip

    leave_room(ax, "left", groups, 0.07)
    write("At risk", 0, None, INK, "bold")
    for row, (name, group) in enumerate(groups.items(), 1):
        write(name, row, None, colors[name])
        counts = np.append(group["at_risk"], 0)[group["time"].searchsorted(ticks)]
        for time, count in zip(ticks, counts, strict=True):
            write(f"{count:,}", row, time, INK)


@documented
def predicted(
    data: Data,
    key: str = "evaluation",
    *,
    model: str | None = None,
    intervals: bool = True,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw each held-out patient's predicted value against the true one, in the first repeat.

    Patients whose prediction interval misses the true value stand out. Of 1,500 patients or more,
    an even share is drawn.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of an evaluation or of a model, of regression.
    model
        One of an evaluation's models; by default the first.
    intervals
        Draw the prediction intervals, of at most 400 patients.
    """
    check_task(data, key, "predicted", "regression")
    model, table = one_model(data, key, model), get.held_out(data, key).dropna(subset="prediction")
    table = table[(table["model"] == model) & (table["repeat"] == 0)]
    scores = get.metrics(data, key).set_index(["model", "metric"])["value"]
    ax, show = start(ax, show, 3.8)
    bounded = table[np.isfinite(table["high"])]
    if intervals and len(bounded):
        bars = bounded.sample(min(len(bounded), _MOST_INTERVALS), random_state=0)
        ax.vlines(bars["truth"], bars["low"], bars["high"], GREY, linewidth=0.7, alpha=0.45)
    held = table["truth"].between(table["low"], table["high"])
    size, dots = np.clip(2400 / len(table), 5, 22), []
    for name, group, color, marker in (
        ("interval holds the truth", table[held], INK, "o"),
        ("misses it", table[~held], CLASSES[1], "D"),
    ):
        if len(group):
            drawn = group.iloc[:: 1 + len(table) // _MOST_DOTS]
            x, y, counted = drawn["truth"], drawn["prediction"], f"{name} ({len(group):,})"
            dots.append(ax.scatter(x, y, size, color, marker=marker, lw=0, zorder=3, label=counted))
    ends = [table["truth"].min(), table["truth"].max()]
    ax.plot(ends, ends, **DASHED)[0].set_color(INK)
    target = label(data.uns[key]["target"])
    ax.set(xlabel=f"True {target}", ylabel=f"Predicted {target}")
    r2, rho = (number(scores[model, metric]) for metric in ("r2", "spearman"))
    legend(ax, dots if len(bounded) else [], f"R² {r2}, Spearman's ρ {rho}")
    return finish(ax, show, table)

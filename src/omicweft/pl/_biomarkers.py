"""What a model rests on: its features, its layers, and how few features would do."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from .. import get
from ..data.cohort import modalities
from ..errors import InputError, check_choice, check_number
from ..get.records import Data, class_names
from ._colors import UNKNOWN, class_colors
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
    swatches,
)
from .formats import number, rows_of, three_digits
from .marker_names import marker_labels, named
from .outcome_kinds import scale_ends, score_name


@documented
def biomarkers(
    data: Data,
    key: str = "ensemble",
    *,
    n_features: int = 20,
    layer: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the most important features, coloured by what their high values point to.

    Each feature's stability stands beside it, once :func:`omicweft.tl.stability` has run.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.attribute`.
    key
        The model's key.
    n_features
        How many features to draw, at most.
    layer
        Draw only this layer's features.
    """
    check_number("n_features", n_features, 1, whole=True)
    table = get.biomarkers(data, key)
    if layer is not None:
        check_choice("layer", layer, list(table["layer"].unique()))
        table = table[table["layer"] == layer]
    table = table[table["higher_in"].notna()].head(n_features)
    classes, colors = table["higher_in"].map(str), class_colors(data, key)

    ax, show = start(ax, show, height_of(len(table), 0.21))
    ax.barh(range(len(table)), table["importance"], 0.72, color=[colors[c] for c in classes])
    notes = [f"{value:.0%}" for value in table["stability"].dropna()]
    _name_features(ax, data, table, notes)
    ax.set_xlabel("Importance")
    ends = scale_ends(data, key)
    entries = {ends.get(c, c): colors[c] for c in colors if c in set(classes)}
    legend(ax, swatches(entries), "High values predict" if ends else "Higher in")
    return finish(ax, show, table)


@documented
def explanation(
    data: Data,
    key: str,
    sample: str,
    *,
    towards: object = None,
    n_features: int = 12,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the features that push one patient hardest towards a class, or away from it.

    For numbers the push is on the value, and for survival on the log hazard. Covariates are not
    among the bars.

    Parameters
    ----------
    data, key, n_features
        As in :func:`biomarkers`.
    sample
        The patient's ID.
    towards
        The class; by default the predicted one. Only for classes.
    """
    check_number("n_features", n_features, 1, whole=True)
    table = get.explanation(data, key, sample)
    patient = get.predictions(data, key).set_index("sample").loc[sample]
    if pd.isna(patient["prediction"]):
        raise InputError(f"Patient {sample!r} has no prediction to explain: choose another.")
    classes, ends = class_names(data, key), scale_ends(data, key)
    if ends and towards is not None:
        raise InputError(f"{key!r} predicts on one scale, not classes: leave out towards.")
    name = classes[1] if ends else str(patient["prediction"] if towards is None else towards)
    check_choice("towards", name, classes)
    table = table[table["class"].map(str) == name]
    top, rest = table.head(n_features), table["attribution"].iloc[n_features:]

    colors, others = class_colors(data, key), [other for other in classes if other != name]
    pro, contra = colors[name], colors[others[0]] if len(others) == 1 else GREY
    opposite = f"towards {others[0]}" if len(others) == 1 else "away from it"
    sides = {ends.get(name, f"towards {name}"): pro, ends.get(others[0], opposite): contra}
    called, form = label(patient["prediction"], 14), ".2f"
    if data.uns[key]["task"] == "regression":
        form = three_digits(data.obs[key].std())
        called = number(patient["prediction"], form)
    ax, show = start(ax, show, height_of(len(top), 0.21) + 0.3)
    pushes = top["attribution"]
    ax.barh(range(len(top)), pushes, 0.72, color=np.where(pushes > 0, pro, contra))
    ax.axvline(0, color=INK, linewidth=0.8)
    _name_features(ax, data, named(data, key, top), [])
    remainder = f"\n({len(rest):,} others add {number(rest.sum(), '+' + form)})"
    ax.set_xlabel(f"Push on {score_name(data, key)}" + (remainder if len(rest) else ""))
    legend(ax, swatches(sides), f"{label(sample, 16)}, predicted {called}")
    return finish(ax, show, table)


@documented
def layer_shares(
    data: Data, key: str = "ensemble", *, ax: Axes | None = None, show: bool | None = None
) -> Axes | None:
    """Draw each layer's share of what moves the predictions.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`.
    """
    table = get.layer_shares(data, key).sort_values("share", ascending=False)
    ax, show = start(ax, show, height_of(len(table), 0.28))
    ax.barh(range(len(table)), table["share"], 0.66, color=GREY)
    name_rows(ax, [*map(label, table["layer"])], [f"{share:.0%}" for share in table["share"]])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_xlabel("Share of the attribution")
    return finish(ax, show, table)


@documented
def panel_curve(
    data: Data,
    key: str = "ensemble",
    *,
    metric: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the held-out score against the number of features in a panel, with its 95% band.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`, after :func:`omicweft.tl.panel`.
    metric
        One of those in :func:`omicweft.get.panel_curve`; by default the AUC, R² or concordance.
    """
    table, _, name = rows_of(get.panel_curve(data, key), data, key, metric)
    table = table.sort_values("size")
    sizes, chosen = table["size"], table[table["chosen"]]
    ax, show = start(ax, show, 3.1)
    ax.plot(sizes, table["value"], color=INK, marker="o", markersize=4)
    band = ax.fill_between(sizes, table["low"], table["high"], color=PALE, label="95% interval")
    rings = [
        ax.scatter(size, value, 150, "none", edgecolors=INK, label=f"chosen: {size:,}", zorder=3)
        for size, value in zip(chosen["size"], chosen["value"], strict=True)
    ]
    ax.set(xscale="log", xlabel="Features in the panel", ylabel=name)
    ticks = sizes.iloc[:: -(-len(sizes) // 9)]
    ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    legend(ax, [*rings, band])
    return finish(ax, show, table)


@documented
def enrichment(
    data: Data,
    key: str = "ensemble",
    *,
    n_sets: int = 12,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the gene sets that are most enriched among the markers; dark where q is below 0.05.

    Parameters
    ----------
    data, key
        As in :func:`biomarkers`, after :func:`omicweft.tl.enrich`.
    n_sets
        How many sets to draw, at most.
    """
    check_number("n_sets", n_sets, 1, whole=True)
    table = get.enrichment(data, key).nsmallest(n_sets, "q")
    names = table["gene_set"].str.replace(r"^HALLMARK_| \(R-HSA-\d+\)$", "", regex=True)
    pairs = zip(names, table["layer"], strict=True)
    labels = [f"{label(name.replace('_', ' '), 28)} · {label(layer, 8)}" for name, layer in pairs]
    ax, show = start(ax, show, height_of(len(table), 0.24))
    colors = np.where(table["q"] < 0.05, INK, UNKNOWN)
    ax.barh(range(len(table)), -np.log10(table["q"].clip(lower=1e-300)), 0.66, color=colors)
    ax.axvline(-np.log10(0.05), **DASHED)
    counts = [f"{row.overlap}/{row.size}" for row in table.itertuples()]
    name_rows(ax, labels, counts, "Genes")
    leave_room(ax, "left", labels, 0.06)
    ax.tick_params(axis="y", labelsize="small")
    ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel("−log₁₀ q")
    return finish(ax, show, table)


def _name_features(ax: Axes, data: Data, table: pd.DataFrame, stability: list[str]) -> None:
    labels = marker_labels(table, 34, layers=len(modalities(data)) > 1)
    name_rows(ax, labels, stability, "Stability" if stability else "")
    leave_room(ax, "left", labels, 0.064)
    ax.tick_params(axis="y", labelsize="small")
    ax.locator_params(axis="x", nbins=4)

"""The layers, patient by patient: who has them, and how sure each one is."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import get
from ..get.records import Data
from ._colors import class_colors
from .canvas import (
    GREY,
    INK,
    PALE,
    documented,
    finish,
    height_of,
    label,
    legend,
    name_rows,
    start,
    swatches,
)

_MOST_DOTS = 250


@documented
def layer_presence(data: Data, *, ax: Axes | None = None, show: bool | None = None) -> Axes | None:
    """Draw which patient has which layer. Patients with the same layers stand together.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    """
    present = get.layer_presence(data)
    present = present[present.sum().sort_values(ascending=False, kind="stable").index]
    ordered = present.to_numpy()[np.lexsort(~present.to_numpy().T[::-1])]
    ax, show = start(ax, show, height_of(present.shape[1], 0.28))
    for row, has in enumerate(ordered.T):
        runs = np.flatnonzero(np.diff(has, prepend=False, append=False)).reshape(-1, 2)
        ax.barh(row, len(has), 0.72, color=PALE)
        ax.broken_barh([(a, b - a) for a, b in runs], (row - 0.36, 0.72), facecolor="#57606a")
    name_rows(ax, [*map(label, present)], [f"{count:,}" for count in present.sum()], "Patients")
    ax.grid(False, axis="x")
    ax.locator_params(axis="x", integer=True, nbins=6)
    complete = present.all(axis=1).sum()
    ax.set(
        xlim=(0, len(present)), xlabel=f"{len(present):,} patients, {complete:,} with every layer"
    )
    return finish(ax, show, present.reset_index())


@documented
def uncertainty(
    data: Data, key: str = "teminet", *, ax: Axes | None = None, show: bool | None = None
) -> Axes | None:
    """Draw how unsure TEMINET is from each layer alone, and from all together.

    Boxes give the quartiles of all patients. Dots, at most 250 a row, are coloured by prediction.
    For numbers and survival a layer is as sure of one patient as of another, so a bar gives the
    share of the variance that it leaves unexplained, beside its mean weight in the fusion.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.teminet`.
    key
        The model's key.
    """
    opinions = get.opinions(data, key)
    patients = get.predictions(data, key).dropna(subset="prediction").set_index("sample")
    opinions = opinions[opinions["uncertainty"] < 1].set_index("sample")
    if "weight" in opinions:
        ax, show = start(ax, show, height_of(opinions["layer"].nunique() + 1, 0.32))
        whole = "With covariates" if "covariate_effects" in data.uns[key] else "All layers"
        _unexplained(ax, opinions, whole, patients["uncertainty"].mean())
        return finish(ax, show, opinions.reset_index())
    rows = [(label(name), layer["uncertainty"]) for name, layer in opinions.groupby("layer")]
    rows.append(("All layers", patients["uncertainty"]))
    colors, classes = class_colors(data, key), patients["prediction"].map(str)

    ax, show = start(ax, show, height_of(len(rows), 0.42))
    rng = np.random.default_rng(0)
    for row, (_, values) in enumerate(rows):
        dots = values.sample(min(len(values), _MOST_DOTS), random_state=rng)
        heights = row + rng.uniform(-0.24, 0.24, len(dots))
        fills = [colors[name] for name in classes[dots.index]]
        ax.scatter(dots, heights, 9, color=fills, alpha=0.7, linewidths=0)
    line = {"color": INK, "linewidth": 0.9}
    ax.boxplot(
        [values for _, values in rows],
        positions=range(len(rows)),
        orientation="horizontal",
        widths=0.62,
        showfliers=False,
        showcaps=False,
        boxprops=line,
        whiskerprops=line,
        medianprops=line | {"linewidth": 1.8},
    )
    name_rows(ax, [name for name, _ in rows])
    ax.set(xlim=(0, 1), xlabel="Uncertainty (1 is no evidence)")
    legend(ax, swatches({c: colors[c] for c in colors if c in set(classes)}, "o"), "Predicted")
    return finish(ax, show, opinions.reset_index())


def _unexplained(ax: Axes, opinions: pd.DataFrame, whole: str, fused: float) -> None:
    layers = opinions.groupby("layer").agg({"uncertainty": "mean", "weight": "sum"})
    layers = layers.sort_values("uncertainty")
    colors = [GREY] * len(layers) + [INK]
    ax.barh(range(len(colors)), [*layers["uncertainty"], fused], 0.66, color=colors)
    weights = [f"{weight:.0%}" for weight in layers["weight"] / layers["weight"].sum()]
    name_rows(ax, [*map(label, layers.index), whole], weights, "Weight")
    ax.set(xlim=(0, 1), xlabel="Share of the variance left unexplained")

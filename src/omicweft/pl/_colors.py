"""One colour for each class, and other colours for whatever is not a class."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ..data.cohort import modalities
from ..data.columns import column
from ..get.measurements import survival_groups
from ..get.records import Data, class_names
from ..tasks import Labels
from .canvas import INK

# Okabe and Ito's palette, then some of Paul Tol's "muted": both are made for colour-blind readers.
CLASSES = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442"),
    *("#332288", "#882255", "#999933", "#117733", "#aa4499"),
)
_SERIES = (INK, "#aa4499", "#44aa99", "#999933", "#8a9099", "#332288", "#cc6677", "#88ccee")
_LAYERS = ("#44aa99", "#aa4499", "#ddaa33", "#332288", "#88ccee", "#117733", "#57606a", "#cc6677")
UNKNOWN = "#c4c8cd"
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)), (0, (2, 2)))


def class_colors(data: Data, key: str = "ensemble") -> dict[str, str]:
    """Look up the colour that every plot gives each class.

    Colours come from ``uns[name + "_colors"]``, where `name` is `key`, another model of the same
    target, or the target, in that order. Those of the three that are categorical columns without
    colours get them, so that scanpy's plots agree. For numbers and survival the classes are the
    two ends of the scale, and the target's colours play no part.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of a model or an evaluation, or a column of ``obs``.

    Returns
    -------
    A colour such as ``"#0072b2"`` for each class, as text.

    Examples
    --------
    >>> ow.pl.class_colors(mdata, "ensemble")  # doctest: +SKIP
    """
    if (outcome := _outcome(data, key)) is None:
        outcome = key, Labels.task
        classes = [str(c) for c in Labels.of(column(data, key, "colour")).classes]
    else:
        classes = class_names(data, key)
    relatives = [key, *(name for name in data.uns if _outcome(data, name) == outcome)]
    # The values of an event are not the risk groups.
    if outcome[1] == Labels.task:
        relatives.append(outcome[0])
    columns = {
        name: [str(label) for label in data.obs[name].cat.categories]
        for name in relatives
        if name in data.obs and isinstance(data.obs[name].dtype, pd.CategoricalDtype)
    }
    classes = list(dict.fromkeys([*classes, *(c for levels in columns.values() for c in levels)]))
    colors = dict(zip(classes, _palette(len(classes)), strict=True))
    coloured = {n for n in columns if len(data.uns.get(f"{n}_colors", ())) >= len(columns[n])}
    for name in reversed([name for name in columns if name in coloured]):
        colors.update(zip(columns[name], map(to_hex, data.uns[f"{name}_colors"]), strict=False))
    if not data.is_view:
        for name in columns.keys() - coloured:
            data.uns[f"{name}_colors"] = [colors[label] for label in columns[name]]
    return colors


def _outcome(data: Data, key: str) -> tuple[str, str] | None:
    """The target and the task of the results under `key`."""
    result = data.uns.get(key)
    if isinstance(result, Mapping) and "classes" in result and "task" in result:
        return result["target"], result["task"]
    return None


def _palette(count: int) -> list[str]:
    if count <= len(CLASSES):
        return list(CLASSES[:count])
    return [to_hex(color) for color in colormaps["viridis"](np.linspace(0, 1, count))]


def layer_colors(data: Data) -> dict[str, str]:
    """A colour for each layer, unlike those of the first classes."""
    return dict(zip(modalities(data), cycle(_LAYERS)))


def outcome_colors(data: Data, key: str, outcomes: pd.Series) -> dict[str, str]:
    """The colours of the classes among `outcomes`; an event has that of high risk."""
    colors = class_colors(data, key)
    if data.uns[key]["task"] != Labels.task:
        colors = dict(zip(survival_groups(data, key), colors.values(), strict=False))
    present = set(outcomes)
    return {name: color for name, color in colors.items() if name in present}


def series_styles(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A line for each model or layer, which dashes tell apart in grey print too."""
    return {
        name: {"color": color, "linestyle": dashes}
        for name, color, dashes in zip(names, cycle(_SERIES), cycle(_DASHES))
    }

"""The plots of each section, as pictures that the page holds."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from .. import get, pl
from ..data.cohort import modalities
from ..errors import InputError
from ..evaluation.metrics import title
from ..pl.canvas import INK, SizedAxes
from ._analysis import STUDIES, Analysis
from ._tasks import Plot, Task
from ._words import listed

_STYLE: dict[str, Any] = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    # Text stays text: the file is smaller, and the browser finds glyphs for any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "omicweft",
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK
    ),
}


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    source: str


def figures(analysis: Analysis, task: Task) -> dict[str, list[Picture]]:
    """The pictures by section. A plot whose results are absent refuses, and is left out."""
    sections = {
        "performance": _performance(analysis, task),
        "covariates": _covariates(analysis),
        "markers": _markers(analysis, task),
        "studies": _studies(analysis),
        "data": _data(analysis, task),
    }
    pictures: dict[str, list[Picture]] = {name: [] for name in sections}
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for name, plots in sections.items():
            for plot, heading, caption in plots:
                with suppress(InputError):
                    pictures[name].append(Picture(heading, caption, _drawn(plot, analysis)))
    return pictures


def _drawn(plot: Callable[..., object], analysis: Analysis) -> str:
    figure, file = Figure(), io.BytesIO()
    plot(analysis.data, ax=SizedAxes.on(figure))
    figure.savefig(file, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def _performance(analysis: Analysis, task: Task) -> Iterator[Plot]:
    if analysis.others:
        ranking, errors, of_errors = task.comparisons
        scored = f"Scored on {analysis.evaluation['design']}."
        compare = partial(pl.comparison, key=analysis.evaluation_key)
        yield compare, ranking, f"Each model's {title(analysis.key_metrics.headline)}. {scored}"
        yield partial(compare, metric=analysis.key_metrics.loss), errors, of_errors
    yield from task.plots()


def _covariates(analysis: Analysis) -> Iterator[Plot]:
    draw = partial(pl.added_value, key=analysis.key)
    for metric, better in (
        (analysis.key_metrics.headline, "right"),
        (analysis.key_metrics.loss, "left"),
    ):
        yield (
            partial(draw, metric=metric),
            f"What the omics add: {title(metric)}",
            f"They add clearly if the gain's 95% interval lies {better} of the dashed line.",
        )


def _markers(analysis: Analysis, task: Task) -> Iterator[Plot]:
    data, key, markers = analysis.data, analysis.key, analysis.markers
    if markers is None:
        return
    stability = " Stability is how often it ranks high in refits on half of the patients."
    yield (
        partial(pl.biomarkers, key=key, n_features=15),
        "The leading features",
        "Importance is how much a feature moves held-out predictions."
        + stability * ("stability" in analysis.result),
    )
    yield (
        partial(pl.explanation, key=key, sample=task.typical()),
        "One patient's reasons",
        f"{task.example}, and the features that weigh most for them."
        + " The covariates' part is not shown." * bool(analysis.covariates),
    )
    if len(modalities(data)) > 1:
        yield (
            partial(pl.layer_shares, key=key),
            "What each layer contributes",
            "Its share of what moves the predictions of the patients who have it.",
        )
    if "panel_curve" in analysis.result:
        yield (
            partial(pl.panel_curve, key=key),
            "How few features would do",
            "Each panel was chosen without the patients that score it. The chosen one holds "
            f"{listed(get.panel(data, key)['feature'], 15)}."
            + " Panels use no covariate."
            * bool(analysis.covariates),
        )
    if "attention" in analysis.result:
        yield (
            partial(pl.feature_network, layer=markers["layer"].iloc[0], key=key),
            "Features that the model reads together",
            "The attention between the features of the leading marker's layer.",
        )


def _studies(analysis: Analysis) -> Iterator[Plot]:
    caption = f"Mean and standard deviation of the {title(analysis.key_metrics.headline)}."
    for key, heading in STUDIES.items():
        if analysis.shares_target(key):
            yield partial(pl.study, key=key), heading, caption


def _data(analysis: Analysis, task: Task) -> Iterator[Plot]:
    data = analysis.data
    if (analysis.overview["patients"] < data.n_obs).any():
        yield pl.layer_presence, "Who has which layer", "Dark where a patient has the layer."
    separate = "It was built apart from the model, and takes no part in the scores."
    networks = [mod.uns.get("psn", {}).get("params", {}) for mod in modalities(data).values()]
    # Marked features may have been chosen by the outcome, which then shows even in noise.
    coloured = task.network_color in data.obs and not any("mask_var" in own for own in networks)
    yield (
        partial(pl.patient_network, color=task.network_color if coloured else None),
        "Patients who resemble each other",
        f"The patient network. {separate}" + task.network_note * coloured,
    )
    yield (
        pl.scale_free_fit,
        "Scale-free fit",
        f"The choice of power for each layer's co-expression network. {separate}",
    )

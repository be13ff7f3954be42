"""What a job prints."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from .. import get
from ..evaluation.design import Design
from ..evaluation.metrics import KEY_METRICS, title
from ..get.records import Data
from ..io import reading_notes
from ..preprocessing.settings import Preprocessing
from ..tasks.covariates import Covariate
from ..tasks.study import Study
from ..words import counted
from .text import headcount, indented

_MARKERS = 10


def target_summary(training: Study) -> str:
    outcome, covariates = training.outcome, training.cohort.covariates
    lines = [f"Target {outcome.name} ({outcome.task}): {outcome.summary()}"]
    if covariates is not None:
        each = (Covariate.fit(values) for _, values in covariates.items())
        kinds = (
            f"{own.name} ({len(own.levels)} levels)" if own.levels else f"{own.name} (a number)"
            for own in each
        )
        lines.append(f"Covariates: {', '.join(kinds)}")
    return "\n".join(lines)


def reading_summary(data: MuData | AnnData) -> str:
    """What each file was taken for, and what was left out without a warning."""
    notes = reading_notes(data)
    quiet = notes[~notes["warned"]]
    lines = quiet["note"][quiet["step"].isin(["read", "matched", "passed over", "chosen"])].tolist()
    if others := len(quiet) - len(lines):
        lines.append(f"The report has {counted(others, 'more note')} on the files.")
    return "".join(f"{line}\n" for line in lines)


def cohort_summary(design: Design, preprocessing: Preprocessing | None) -> str:
    """What was understood of the data."""
    cohort = design.cohort
    layers = (preprocessing or Preprocessing()).overview(cohort, design.training.cohort)
    return "\n".join(
        [
            headcount(cohort),
            indented(layers),
            target_summary(design.training),
            f"Scoring {design}",
        ]
    )


def run_summary(data: Data, key: str) -> str:
    """What a run found, with `key` its first model's."""
    result = data.uns[key]
    parts = [
        _scores(data, "evaluation", "\nHeld-out scores", float(result["params"]["coverage"])),
        *_subgroups(data, "evaluation"),
        marker_summary(
            get.biomarkers(data, key), bool(data.uns["evaluation"]["omics_beat_chance"])
        ),
    ]
    if "panel_equation" in result:
        parts.append(f"\nPanel\n{textwrap.indent(get.panel_equation(data, key), '  ')}")
    if "permutation_test" in data.uns["evaluation"]:
        table = get.permutation_test(data).round(3).to_string(index=False)
        parts.append(f"\nPermutation test\n{table}")
    return "\n".join(parts)


def validation_summary(data: Data, key: str) -> str:
    result = data.uns[key]
    scores = _scores(data, key, f"Scores in {result['design']}", result["validated"]["coverage"])
    return "\n".join([scores, *_subgroups(data, key)])


def written(names: Iterable[str], out: object) -> str:
    folders = dict.fromkeys("".join(name.partition("/")[:2]) for name in names)
    return "\n\n" + textwrap.fill(
        f"Wrote {', '.join(folders)} to {out}", 96, break_long_words=False, break_on_hyphens=False
    )


def _scores(data: Data, key: str, heading: str, coverage: float) -> str:
    result, rows = data.uns[key], get.metrics(data, key)
    table = _wide(rows, "model", KEY_METRICS[result["task"]].shown)
    notes = [result["verdict"]]
    for model in result["models"] if "validated" in result else result["models"][:1]:
        values = rows[rows["model"] == model].set_index("metric")["value"]
        notes += _remarks(
            f"For {model}," if "validated" in result else "", values, coverage, result
        )
    if unanswered := np.isnan(result["held_out"]["decision"][0, 0]).sum():
        notes.append(f"{unanswered} patients had no usable layer, and are not in these scores.")
    return f"{heading} (95% intervals)\n{indented(table)}\n\n{textwrap.fill(' '.join(notes), 96)}"


def _remarks(opening: str, values: pd.Series, coverage: float, result: Mapping) -> Iterator[str]:
    level = f"{f'{opening} the' if opening else 'Its'} {100 * coverage:g}% prediction"
    if "set_size" in values:
        yield (
            f"{level} sets held the true class for {values['coverage']:.0%} of these patients, "
            f"with {values['set_size']:.2f} classes on average."
        )
    if "interval_width" in values:
        yield (
            f"{level} intervals held the true value for {values['coverage']:.0%} of these "
            f"patients, and were {values['interval_width']:.3g} wide on average."
        )
    if "f1" in values:
        yield f"Its F1 for {result['positive']!r} is {values['f1']:.3f}."
    if {"calibration_slope", "calibration_intercept"} <= set(values.index):
        yield (
            f"{f'{opening} the' if opening else 'Its'} calibration slope is "
            f"{values['calibration_slope']:.2f} and the intercept "
            f"{values['calibration_intercept']:.2g}, where 1 and 0 are ideal."
        )


def _subgroups(data: Data, key: str) -> Iterator[str]:
    if "subgroups" not in (result := data.uns[key]):
        return
    metric = KEY_METRICS[result["task"]].headline
    rows = get.subgroups(data, key).query("metric == @metric")
    rows = rows.assign(level=rows["level"] + " (" + rows["patients"].astype(str) + ")")
    if "pooled" in result:
        pooled = get.pooled(data, key).query("metric == @metric")
        rows = pd.concat([rows, pooled.assign(level="pooled")])
    for column, levels in rows.groupby("column", sort=False):
        table = _wide(levels.assign(metric=levels["model"]), "level", levels["model"].unique())
        yield f"\n{title(metric)} by {column}\n{indented(table.rename(columns={'level': ''}))}"


def _wide(rows: pd.DataFrame, index: str, metrics: Iterable[str]) -> pd.DataFrame:
    cells = {
        (row[index], row["metric"]): _with_interval(row["value"], row["low"], row["high"])
        for row in rows.to_dict("records")
    }
    return pd.DataFrame(
        {index: name, **{title(metric): cells.get((name, metric), "") for metric in metrics}}
        for name in rows[index].unique()
    )


def _with_interval(value: float, low: float, high: float) -> str:
    if np.isnan(value):
        return "none"
    form, ends = (".3f", ".2f") if 0.01 <= abs(value) < 10 or not value else (".4g", ".3g")
    return f"{value:{form}} ({low:{ends}}{' to ' if low < 0 else '–'}{high:{ends}})"


def marker_summary(markers: pd.DataFrame, beat_chance: bool) -> str:
    if not beat_chance:
        return "\nThe omics do not clearly beat chance here, so their ranking is no finding."
    top = markers.head(_MARKERS)
    top = top[top["importance"] > 0]
    if top.empty:
        return "\nThe model uses no feature, so there are no markers."
    columns = ["layer", "feature", "importance", "stability", "higher_in", "q"]
    shown = top.filter(columns).dropna(axis=1)
    if "q" in shown:
        shown["q"] = shown["q"].map("{:.1g}".format)
    notes = []
    if "stability" in shown:
        notes.append(
            "Stability is the share of halves of the patients in which a feature ranks "
            f"high. An estimated {top['false_discoveries'].iloc[-1]:.1f} of these {len(top)} are "
            "false discoveries."
        )
    lines = ["\nTop markers", indented(shown.round({"importance": 3, "stability": 2}))]
    return "\n".join([*lines, "", textwrap.fill(" ".join(notes), 96)]).rstrip()

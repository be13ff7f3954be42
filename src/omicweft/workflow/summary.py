"""What a job prints."""

import textwrap

import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..evaluation.design import Design
from ..evaluation.evaluate import Evaluation
from ..evaluation.metrics import title
from ..io import reading_notes
from ..models import Model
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
    lines = quiet["note"][quiet["step"].isin(["read", "matched", "chosen"])].tolist()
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


def result_summary(evaluation: Evaluation, model: Model) -> str:
    metrics = evaluation.metrics.set_index(["model", "metric"])
    cells = metrics.apply(lambda row: _with_interval(*row), axis=1)
    shown = evaluation.bootstrap.key_metrics.shown
    table = pd.DataFrame(
        {"model": name, **{title(metric): cells[name, metric] for metric in shown}}
        for name in evaluation.held_out
    )
    name = next(iter(evaluation.held_out))
    first = metrics.loc[name, "value"]
    notes, level = [str(evaluation.verdict)], f"Its {100 * model.coverage:g}% prediction"
    if "set_size" in first:
        notes.append(
            f"{level} sets held the true class for {first['coverage']:.0%} of these patients, "
            f"with {first['set_size']:.2f} classes on average."
        )
    if "interval_width" in first:
        notes.append(
            f"{level} intervals held the true value for {first['coverage']:.0%} of these patients, "
            f"and were {first['interval_width']:.3g} wide on average."
        )
    if evaluation.positive is not None:
        notes.append(
            f"Its F1 for {str(model.classes_[evaluation.positive])!r} is {first['f1']:.3f}."
        )
    if unanswered := (evaluation.held_out[name][0].codes < 0).sum():
        notes.append(f"{unanswered} patients had no usable layer, and are not in these scores.")
    return "\n".join(
        [
            "",
            "Held-out scores (95% intervals)",
            indented(table),
            "",
            textwrap.fill(" ".join(notes), 96),
        ]
    )


def _with_interval(value: float, low: float, high: float) -> str:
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

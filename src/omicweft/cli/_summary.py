"""What the commands print."""

import textwrap

import pandas as pd

from ..data.preprocessing import Preprocessing
from ..errors import examples
from ..evaluation.design import Design
from ..evaluation.evaluate import Evaluation
from ..models import Model
from ._text import headcount, indented

_MARKERS = 10
_SHOWN = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "log_loss": "log loss",
}


def cohort_summary(design: Design, preprocessing: Preprocessing | None) -> str:
    """What was understood of the data."""
    cohort, outcome = design.cohort, design.training.outcome
    layers = (preprocessing or Preprocessing()).overview(cohort, design.training.cohort)
    return "\n".join(
        [
            headcount(cohort),
            indented(layers),
            f"Target {outcome.name}: {outcome.tally()}",
            f"Scoring {design}",
        ]
    )


def result_summary(evaluation: Evaluation, model: Model) -> str:
    metrics = evaluation.metrics.set_index(["model", "metric"])
    cells = metrics.apply(lambda row: "{:.3f} ({:.2f}–{:.2f})".format(*row), axis=1)
    table = pd.DataFrame(
        {"model": name, **{title: cells[name, metric] for metric, title in _SHOWN.items()}}
        for name in evaluation.held_out
    )
    name = next(iter(evaluation.held_out))
    first = metrics.loc[name, "value"]
    notes = [
        str(evaluation.verdict),
        f"Its {100 * model.coverage:g}% prediction sets held the true class for "
        f"{first['coverage']:.0%} of these patients, with {first['set_size']:.2f} classes "
        "on average.",
    ]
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


def marker_summary(markers: pd.DataFrame, separators: pd.DataFrame | None) -> str:
    top = markers.head(_MARKERS)
    top = top[top["importance"] > 0]
    if top.empty:
        return "\nThe model uses no feature, so there are no markers."
    shown = top.drop(columns="false_discoveries").dropna(axis=1)
    notes = []
    if "stability" in shown:
        notes.append(
            "Stability is the share of refits on half of the patients in which a feature ranks "
            f"high. An estimated {top['false_discoveries'].iloc[-1]:.1f} of these {len(top)} are "
            "false discoveries."
        )
    if separators is not None:
        notes.append(
            f"The training classes are perfectly separated by {examples(separators['feature'])}: "
            "check that the outcome has not leaked into the data."
        )
    lines = ["\nTop markers", indented(shown.round({"importance": 4, "stability": 2}))]
    return "\n".join([*lines, "", textwrap.fill(" ".join(notes), 96)]).rstrip()


def reasons_in_words(reasons: pd.DataFrame) -> pd.Series:
    """For each patient: ``high rna:TP53 (+0.41); low protein:AKT (+0.2)``."""
    words = ["{3} {1}:{2} ({4:+.2g})".format(*row) for row in reasons.itertuples(index=False)]
    return pd.Series(words, reasons["sample"], object).groupby(level=0).agg("; ".join)

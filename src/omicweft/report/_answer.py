"""The top of the page: the result in plain words."""

from dataclasses import dataclass

import pandas as pd

from .. import get
from ..pl import class_colors
from ._analysis import Analysis
from ._words import counted, listed, number, span

_NAMED_MARKERS = 6
_FEW_PATIENTS = 100


@dataclass(frozen=True)
class Answer:
    headline: str
    lead: str
    numbers: list[tuple[str, str, str]]
    """A value, what it is, and its interval."""
    points: dict[str, str]
    markers: list[dict[str, str]]
    warnings: list[str]


def answer(analysis: Analysis) -> Answer:
    headline, lead = _verdict(analysis)
    return Answer(
        headline,
        lead,
        _numbers(analysis),
        {
            "How well": _how_well(analysis),
            "Against what": _against_what(analysis),
            "How sure": _how_sure(analysis),
            **({"Which markers": text} if (text := _which_markers(analysis)) else {}),
        },
        _markers(analysis),
        _warnings(analysis),
    )


def _verdict(analysis: Analysis) -> tuple[str, str]:
    counts = analysis.counts.sort_index().rename(analysis.spoken)
    tally = listed((f"{count:,} {name}" for name, count in counts.items()), 6)
    scored = (
        f"It was scored on {counted(analysis.counts.sum(), 'patient')} ({tally}), each hidden "
        "from it during training."
    )
    if analysis.beats_chance:
        return f"The model predicts {analysis.target} better than chance", scored
    caution = "Do not use its predictions, or any ranking of the features."
    if analysis.scores.loc["auc", ["value", "low"]].isna().any():
        reason = "The held-out patients are too few, or all of one class."
        return f"Nothing can be concluded about {analysis.target}", f"{reason} {caution}"
    return f"The model does not clearly beat chance on {analysis.target}", f"{caution} {scored}"


def _numbers(analysis: Analysis) -> list[tuple[str, str, str]]:
    shown = {
        "accuracy": ("of patients classed correctly", ".0%"),
        "balanced_accuracy": ("if each class counts equally", ".0%"),
        "auc": ("AUC: 0.5 is chance, 1 is perfect", ".2f"),
    }
    scores = analysis.scores.dropna()
    return [
        (number(scores.loc[m, "value"], form), what, f"95% interval {span(scores.loc[m], form)}")
        for m, (what, form) in shown.items()
        if m in scores.index
    ]


def _how_well(analysis: Analysis) -> str:
    scored = analysis.held_out
    recall = (scored["prediction"] == scored["truth"]).groupby(scored["truth"]).mean()
    recall = recall.rename(analysis.spoken)
    if len(recall) > 4:
        recall = recall.sort_values(kind="stable").iloc[[-1, 0]]
        best, worst = (f"{name} ({number(share, '.0%')} found)" for name, share in recall.items())
        return f"It does best on {best} and worst on {worst}."
    found = listed(
        f"{number(share, '.0%')} of the {name} patients" for name, share in recall.items()
    )
    return f"It recognised {found}."


def _against_what(analysis: Analysis) -> str:
    counts, evaluation = analysis.counts.rename(analysis.spoken), analysis.evaluation
    sentences = [
        f"Always answering {counts.idxmax()} would be right for "
        f"{number(counts.max() / counts.sum(), '.0%')} of these patients."
    ]
    table = get.metrics(analysis.data, analysis.evaluation_key)
    rivals = table[(table["metric"] == "auc") & table["model"].isin(analysis.others)].dropna()
    if len(rivals):
        best = rivals.loc[rivals["value"].idxmax()]
        which = f"The best of {len(rivals)} other models" if len(rivals) > 1 else "Another model"
        apart = evaluation["design"] != analysis.result["design"]
        where = f", on {evaluation['design']}" * apart
        sentences.append(f"{which}, {best['model']}, had an AUC of {best['value']:.2f}{where}.")
    beating = evaluation["models"][evaluation["beats_chance"]]
    if analysis.beats_chance and evaluation["models"][0] == analysis.name:
        comparison = str(evaluation["verdict_on_rivals"])
        sentences.append(
            comparison.replace("log loss", "log loss (the error of the probabilities)")
        )
    elif len(rivals) and not len(beating):
        sentences.append("None of the models is clearly better than chance.")
    elif len(rivals) and analysis.name not in beating:
        sentences.append(f"This model does not clearly beat chance, but {listed(beating)} can.")
    return " ".join(filter(None, sentences))


def _how_sure(analysis: Analysis) -> str:
    scored, aim = analysis.held_out, float(analysis.result["params"]["coverage"])
    single = scored["prediction_set"].isin(analysis.classes).mean()
    few = analysis.counts.sum() < _FEW_PATIENTS
    return (
        f"Each patient gets a list of plausible classes, meant to hold the true one {100 * aim:g}% "
        f"of the time. It did for {number(analysis.scores.loc['coverage', 'value'], '.0%')}, and "
        f"named a single class for {number(single, '.0%')}. "
        + "With so few patients the intervals matter more than the scores. " * bool(few)
        + "Patients from another hospital or laboratory may be predicted less well."
    )


def _which_markers(analysis: Analysis) -> str:
    if analysis.markers is None:
        withheld = not analysis.beats_chance
        return "None is reported: a model ranks features even when they are noise." * withheld
    top = analysis.markers.head(_NAMED_MARKERS)
    opening = f"The model leans most on {'these' if len(top) > 1 else 'this'}"
    if pd.isna(false := top["false_discoveries"].iloc[-1]):
        return f"{opening}. Whether other patients would give the same list has not been tested."
    expected = "fewer than one" if false < 1 else f"about {false:.0f}"
    return f"{opening}. Luck alone is expected to account for {expected} of them."


def _markers(analysis: Analysis) -> list[dict[str, str]]:
    if analysis.markers is None:
        return []
    colors = class_colors(analysis.data, analysis.key)
    return [
        {
            "feature": row.feature,
            "layer": row.layer,
            "higher_in": analysis.spoken(str(row.higher_in)),
            "color": colors[str(row.higher_in)],
            "stability": "" if pd.isna(row.stability) else number(row.stability, ".0%"),
        }
        for row in analysis.markers.head(_NAMED_MARKERS).itertuples()
    ]


def _warnings(analysis: Analysis) -> list[str]:
    warnings = []
    if separators := analysis.separators:
        each = "separates" if len(separators) == 1 else "each separate"
        warnings.append(
            f"{listed(separators, 5)} {each} the classes perfectly. That may be real, or the "
            "outcome may have been defined from it or leaked into it: check before trusting the "
            "scores."
        )
    if unanswered := len(analysis.result["samples"]) - analysis.counts.sum():
        warnings.append(
            f"The scores leave out {counted(unanswered, 'patient')} without a usable layer."
        )
    return warnings

"""The top of the page: the result in plain words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .. import get
from ..evaluation.metrics import title
from ..pl import class_colors
from ..pl.formats import number, p_value
from ..pl.marker_names import shown_names
from ..words import counted, listed
from ._analysis import Analysis
from ._tasks import Task
from ._words import span, with_article, with_interval

_NAMED_MARKERS = 6


@dataclass(frozen=True)
class Answer:
    headline: str
    lead: str
    numbers: list[tuple[str, str, str]]
    """A value, what it is, and its interval."""
    points: dict[str, str]
    markers: list[dict[str, str]]
    warnings: list[str]


def answer(analysis: Analysis, task: Task, doubtful: bool) -> Answer:
    """It is `doubtful` if a check has a serious finding."""
    headline, lead = _verdict(analysis, task)
    if doubtful and analysis.beats_chance:
        headline += ", but see the warning"
    points = {
        "How well": f"{task.how_well()} {analysis.result.get('verdict_within', '')}".strip(),
        "Once adapted" if analysis.is_validation else "In the test cohort": _elsewhere(analysis),
        "Against what": _against_what(analysis, task),
        "What the omics add": _what_the_omics_add(analysis),
        "How sure": _how_sure(analysis, task),
        "Which markers": _which_markers(analysis),
    }
    return Answer(
        headline,
        lead,
        _numbers(analysis, task),
        {question: text for question, text in points.items() if text},
        _markers(analysis, task),
        _warnings(analysis),
    )


def _verdict(analysis: Analysis, task: Task) -> tuple[str, str]:
    patients = f"{counted(len(analysis.scored), 'patient')} ({task.summary()})"
    scored = f"It was scored on {patients}, each hidden from it during training."
    if analysis.is_validation:
        how = "after it was adapted to their values" if analysis.name == "adapted" else "unchanged"
        scored = f"It was trained on another cohort, and applied to {patients}, {how}."
    if analysis.covariates:
        scored += f" Beside the omics it uses {listed(analysis.covariates)}."
    if analysis.beats_chance:
        return f"The model predicts {task.subject} better than chance", scored
    caution = "Do not use its predictions, or any ranking of the features."
    if analysis.scores.loc[analysis.key_metrics.headline, ["value", "low"]].isna().any():
        reason = f"The held-out patients are too few, or {task.alike}."
        return f"Nothing can be concluded about {task.subject}", f"{reason} {caution}"
    return f"The model does not clearly beat chance on {task.subject}", f"{caution} {scored}"


def _numbers(analysis: Analysis, task: Task) -> list[tuple[str, str, str]]:
    scores = analysis.scores.dropna()
    return [
        (number(scores.loc[m, "value"], form), what, f"95% interval {span(scores.loc[m], form)}")
        for m, (what, form) in task.numbers().items()
        if m in scores.index
    ]


def _elsewhere(analysis: Analysis) -> str:
    """The headline score in the test cohort of a run, or that of a validation's adapted model."""
    key = analysis.key if analysis.is_validation else analysis.result.get("tested_under", "")
    if key not in analysis.data.uns:
        return ""
    metric, scores = analysis.key_metrics.headline, get.metrics(analysis.data, key)
    scores = scores[(scores["metric"] == metric) & (scores["model"] != analysis.name)].dropna()
    how = {"frozen": "as it is", "adapted": "after it is adapted to these patients' values"}
    parts = [f"{with_interval(row)} {how[row['model']]}" for row in scores.to_dict("records")]
    return f"The model's {title(metric)} is {', and '.join(parts)}." if parts else ""


def _against_what(analysis: Analysis, task: Task) -> str:
    evaluation, metric = analysis.evaluation, analysis.key_metrics.headline
    sentences = [task.baseline()]
    table = get.metrics(analysis.data, analysis.evaluation_key)
    rivals = table[(table["metric"] == metric) & table["model"].isin(analysis.rivals)].dropna()
    if len(rivals):
        best = rivals.loc[rivals["value"].idxmax()]
        which = f"The best of {len(rivals)} other models" if len(rivals) > 1 else "Another model"
        apart = evaluation["design"] != analysis.result["design"]
        where = f", on {evaluation['design']}" if apart else ""
        score = f"{with_article(title(metric))} of {number(best['value'])}"
        sentences.append(f"{which}, {best['model']}, had {score}{where}.")
    beating = evaluation["models"][evaluation["beats_chance"]]
    if analysis.beats_chance:
        if evaluation["models"][0] == analysis.name:
            loss, comparison = title(analysis.key_metrics.loss), evaluation["verdict_on_rivals"]
            sentences.append(comparison.replace(loss, f"{loss} ({task.gloss})", 1))
    elif len(rivals) and not len(beating):
        sentences.append("None of the models is clearly better than chance.")
    elif len(rivals) and analysis.name not in beating:
        sentences.append(f"This model does not clearly beat chance, but {listed(beating)} can.")
    return " ".join(filter(None, sentences))


def _what_the_omics_add(analysis: Analysis) -> str:
    if analysis.added_value is None:
        return ""
    metric = analysis.key_metrics.headline
    rows = analysis.added_value.loc[metric]
    gain = rows.loc["gain from omics"]
    if gain[["value", "low"]].isna().any():
        return ""
    clinical, omics, both = rows.loc[["clinical", "omics", "both"], "value"].map(number)
    finding = "The omics do not clearly add to the covariates."
    if gain["low"] > 0:
        finding = "The omics add to the covariates."
    elif gain["high"] < 0:
        finding = "The model does worse with the omics than with the covariates alone."
    return (
        f"{finding} The {title(metric)} is {clinical} from the covariates alone, {omics} from the "
        f"omics alone and {both} from both: a change of {number(gain['value'], '+.3f')} over the "
        f"covariates (95% interval {span(gain, '+.3f')})."
    )


def _how_sure(analysis: Analysis, task: Task) -> str:
    sentences = [task.how_sure()]
    if task.few:
        sentences.append(f"With so few {task.few} the intervals matter more than the scores.")
    if not analysis.is_validation:
        sentences.append("Patients from another hospital or laboratory may be predicted less well.")
    return " ".join(sentences)


def _which_markers(analysis: Analysis) -> str:
    if analysis.markers is None:
        if analysis.omics_beat_chance or analysis.is_validation:
            return ""
        alone = "the omics alone do not clearly beat chance, and " if analysis.beats_chance else ""
        return f"None is reported: {alone}a model ranks features even when they are noise."
    top = _leading(analysis.markers)
    sentences = ["The model leans most on these."]
    if analysis.result["attribution"]["method"] == "shared":
        sentences = ["These go most closely with the outcome and with the model's predictions."]
    if pd.isna(false := top["false"].sum(min_count=1)):
        sentences.append("Whether other patients would give the same list has not been tested.")
    else:
        expected = "fewer than one" if false < 1 else f"about {false:.0f}"
        sentences.append(f"Luck alone is expected to account for {expected} of them.")
    if analysis.covariates:
        sentences.append("The ranking is not adjusted for the covariates, and may reflect them.")
    return " ".join(sentences)


def _leading(markers: pd.DataFrame) -> pd.DataFrame:
    """The best markers, with one standing for each module."""
    module = markers.get("module", pd.Series("", markers.index))
    top = markers.assign(
        false=np.diff(markers["false_discoveries"], prepend=0),
        alike=(module.map(module.value_counts()) - 1).where(module != "", 0),
    )
    return top[(module == "") | ~module.duplicated()].head(_NAMED_MARKERS)


def _markers(analysis: Analysis, task: Task) -> list[dict[str, str]]:
    if analysis.markers is None:
        return []
    colors, top = class_colors(analysis.data, analysis.key), _leading(analysis.markers)
    return [
        {
            "feature": name,
            "layer": row["layer"],
            "color": colors[str(row["higher_in"])],
            "pointing": (
                f"matters together with {row['partner']}"
                if row.get("partner")
                else task.pointing(str(row["higher_in"]))
            ),
            "q": p_value(row["q"], "q") if "q" in row and not row.get("partner") else "",
            "alike": f"in a module with {row['alike']:,} more" if row["alike"] else "",
        }
        for name, row in zip(shown_names(top), top.to_dict("records"), strict=True)
    ]


def _warnings(analysis: Analysis) -> list[str]:
    warnings = []
    if unanswered := len(analysis.result["samples"]) - len(analysis.scored):
        warnings.append(
            f"The scores leave out {counted(unanswered, 'patient')} without a usable layer."
        )
    return warnings

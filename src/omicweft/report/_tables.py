"""The page's tables, with every cell as text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, f1_score

from .. import get
from ..pl.formats import axis_name, form_of, metric_name, number
from ._analysis import Analysis
from ._tasks import Classes, Task
from ._words import with_interval

MOST_FEATURES = 500
MOST_PATIENTS = 1000


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    text: int
    """How many of the first columns hold words, not numbers."""
    note: str = ""


def tables(analysis: Analysis, task: Task) -> dict[str, Table | None]:
    unequal = isinstance(task, Classes) and task.unequal
    return {
        "metrics": _metrics(analysis),
        "decisions": _decisions(analysis) if unequal else None,
        "permutations": _permutations(analysis),
        "added_value": _added_value(analysis),
        "covariates": _covariates(analysis, task) if analysis.covariates else None,
        "markers": None if analysis.markers is None else _markers(analysis.markers, task),
        "sets": _gene_sets(analysis) if "enrichment" in analysis.result else None,
        "patients": _patients(analysis, task),
        "layers": _layers(analysis),
    }


def _metrics(analysis: Analysis) -> Table:
    others = get.metrics(analysis.data, analysis.evaluation_key)
    rows = pd.concat([analysis.scores.reset_index(), others[others["model"].isin(analysis.others)]])
    cells = {
        "Model": rows["model"],
        "Metric": [metric_name(metric, analysis.task) for metric in rows["metric"]],
        "Value (95% interval)": [
            with_interval(row, form_of(row["metric"], row["value"], ".3f"))
            for _, row in rows.iterrows()
        ],
    }
    return Table(pd.DataFrame(cells), 2)


def _decisions(analysis: Analysis) -> Table:
    scores, positive = analysis.scores, analysis.result.get("positive")
    metrics = {"balanced_accuracy": "Balanced accuracy"}
    metrics |= {"f1": f"F1 for {positive}"} if "f1" in scores.index else {}
    balanced = analysis.result["params"]["decision"] == "balanced"
    probable = _most_probable(analysis) if balanced else scores
    rules = {
        "Most probable class" + " (used here)" * (not balanced): probable.loc[list(metrics)],
        "Balanced" + " (used here)" * balanced: scores.loc[[f"{m}_if_balanced" for m in metrics]],
    }
    rows = [
        [rule, *(with_interval(row) for _, row in own.iterrows())] for rule, own in rules.items()
    ]
    return Table(pd.DataFrame(rows, columns=["Decision", *metrics.values()]), 1)


def _most_probable(analysis: Analysis) -> pd.DataFrame:
    """What the metrics would be under the other rule, which a balanced model does not record."""
    classes, each = np.array(analysis.classes, dtype=object), []
    positive = [analysis.result.get("positive", classes[0])]
    for _, own in analysis.held_out.groupby("repeat"):
        called = classes[own[[f"p_{name}" for name in classes]].to_numpy().argmax(axis=1)]
        f1 = f1_score(own["truth"], called, labels=positive, average="macro", zero_division=0)
        each.append({"balanced_accuracy": balanced_accuracy_score(own["truth"], called), "f1": f1})
    return pd.DataFrame({"value": pd.DataFrame(each).mean(), "low": np.nan, "high": np.nan})


def _permutations(analysis: Analysis) -> Table | None:
    if "permutation_test" not in analysis.evaluation:
        return None
    rows = get.permutation_test(analysis.data, analysis.evaluation_key)
    metric = analysis.key_metrics.headline
    shuffled = f"With shuffled {'labels' if analysis.task == 'classification' else 'outcomes'}"
    titles = {metric: metric_name(metric, analysis.task), f"shuffled_{metric}": shuffled, "p": "p"}
    cells = {title: rows[name].map(lambda v: number(v, ".3f")) for name, title in titles.items()}
    return Table(pd.DataFrame({"Model": rows["model"], **cells}), 1)


def _added_value(analysis: Analysis) -> Table | None:
    if (table := analysis.added_value) is None:
        return None
    inputs = {"clinical": "Clinical alone", "omics": "Omics alone", "both": "Both"}
    rows = []
    for metric in table.index.unique("metric"):
        own = table.loc[metric]
        gain, form = own.loc["gain from omics"], form_of(metric, own["value"].max(), ".3f")
        rows.append(
            {
                "Metric": axis_name(metric, analysis.task),
                **{head: number(own.loc[name, "value"], form) for name, head in inputs.items()},
                "Both less clinical (95% interval)": with_interval(gain, f"+{form}"),
                "p": "<0.001" if gain["p"] < 0.001 else number(gain["p"], ".3f"),
            }
        )
    return Table(pd.DataFrame(rows), 1)


def _covariates(analysis: Analysis, task: Task) -> Table:
    rows, classes = get.covariates(analysis.data, analysis.key), isinstance(task, Classes)
    cells = {"Covariate": rows["covariate"], "Level": rows["level"].replace("", "each unit")}
    cells |= {"Towards": rows["towards"]} if classes else {}
    words = len(cells)
    cells[f"Effect on {task.score}"] = rows["effect"].map(lambda value: number(value, "+.3g"))
    if analysis.task != "regression" and len(analysis.classes) == 2:
        ratios = np.exp(rows["effect"]).map(lambda value: number(value, ".3f"))
        cells["Odds ratio" if classes else "Hazard ratio"] = ratios
    return Table(pd.DataFrame(cells), words)


def _markers(markers: pd.DataFrame, task: Task) -> Table:
    rows = markers.head(MOST_FEATURES)
    cells = {
        "Rank": rows.index + 1,
        "Feature": rows["feature"],
        "Layer": rows["layer"],
        task.direction: [task.end(str(name)) for name in rows["higher_in"]],
        "Importance": rows["importance"].map(lambda value: number(value, "#.3g")),
    }
    if rows["stability"].notna().any():
        cells["Stability"] = rows["stability"].map(lambda value: number(value, ".0%"))
        cells["False so far"] = rows["false_discoveries"].map(lambda value: number(value, ".1f"))
    note = f"The first {len(rows):,} of the {len(markers):,} features that the model uses."
    return Table(pd.DataFrame(cells), 4, note * (len(rows) < len(markers)))


def _gene_sets(analysis: Analysis) -> Table:
    every = get.enrichment(analysis.data, analysis.key)
    rows = every.head(MOST_FEATURES)
    cells = {
        "Gene set": rows["gene_set"],
        "Layer": rows["layer"],
        "Measured": rows["size"],
        "In the top": rows["overlap"],
        "Expected": rows["expected"].map(lambda value: number(value, ".1f")),
        "q": rows["q"].map(lambda value: number(value, ".2g")),
    }
    note = f"The first {len(rows):,} of {len(every):,} sets."
    return Table(pd.DataFrame(cells), 2, note * (len(rows) < len(every)))


def _patients(analysis: Analysis, task: Task) -> Table:
    everyone, note = analysis.predictions, ""
    rows = everyone
    if len(everyone) > MOST_PATIENTS:
        rows = everyone.sort_values("uncertainty", ascending=False).head(MOST_PATIENTS)
        note = f"The {MOST_PATIENTS:,} least certain of {len(everyone):,} patients."
    cells = [
        {"Patient": row["sample"], **task.patient(row), "Uncertainty": number(row["uncertainty"])}
        for row in rows.to_dict("records")
    ]
    return Table(pd.DataFrame(cells, dtype=object), 1 + task.words, note)


def _layers(analysis: Analysis) -> Table:
    rows = analysis.overview.set_index(["layer", "taken as"]).map("{:,}".format).reset_index()
    return Table(rows.rename(columns=str.capitalize), 2)

"""The page's tables, with every cell as text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, f1_score

from .. import get
from ..pl._metrics import metric_name
from ._analysis import Analysis
from ._words import number, with_interval

MOST_FEATURES = 500
MOST_PATIENTS = 1000


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    text: int
    """How many of the first columns hold words, not numbers."""
    note: str = ""


def tables(analysis: Analysis) -> dict[str, Table | None]:
    return {
        "metrics": _metrics(analysis),
        "decisions": _decisions(analysis) if analysis.unequal else None,
        "permutations": _permutations(analysis),
        "markers": None if analysis.markers is None else _markers(analysis.markers),
        "sets": _gene_sets(analysis) if "enrichment" in analysis.result else None,
        "patients": _patients(analysis),
        "layers": _layers(analysis),
    }


def _metrics(analysis: Analysis) -> Table:
    others = get.metrics(analysis.data, analysis.evaluation_key)
    rows = pd.concat([analysis.scores.reset_index(), others[others["model"].isin(analysis.others)]])
    cells = {
        "Model": rows["model"],
        "Metric": rows["metric"].map(metric_name),
        "Value (95% interval)": [with_interval(row, ".3f") for _, row in rows.iterrows()],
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
    titles = {"auc": "AUC", "shuffled_auc": "With shuffled labels", "p": "p"}
    cells = {title: rows[name].map(lambda v: number(v, ".3f")) for name, title in titles.items()}
    return Table(pd.DataFrame({"Model": rows["model"], **cells}), 1)


def _markers(markers: pd.DataFrame) -> Table:
    rows = markers.head(MOST_FEATURES)
    cells = {
        "Rank": rows.index + 1,
        "Feature": rows["feature"],
        "Layer": rows["layer"],
        "Higher in": rows["higher_in"],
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


def _patients(analysis: Analysis) -> Table:
    everyone, note = analysis.predictions, ""
    rows = everyone
    if len(everyone) > MOST_PATIENTS:
        rows = everyone.sort_values("uncertainty", ascending=False).head(MOST_PATIENTS)
        note = f"The {MOST_PATIENTS:,} least certain of {len(everyone):,} patients."
    truth = dict(zip(analysis.result["samples"], analysis.result["truth"], strict=True))
    if analysis.target in analysis.data.obs:
        truth = analysis.data.obs[analysis.target].dropna().to_dict() | truth
    cells = [
        {
            "Patient": row["sample"],
            "Prediction": "–" if pd.isna(row["prediction"]) else row["prediction"],
            "True class": truth.get(row["sample"], "–"),
            "Role": row["role"],
            "Plausible classes": _plausible(row["prediction_set"], analysis.classes),
            "Probability": number(row.get(f"p_{row['prediction']}", np.nan), ".0%"),
            "Uncertainty": number(row["uncertainty"]),
        }
        for row in rows.to_dict("records")
    ]
    return Table(pd.DataFrame(cells, dtype=object), 5, note)


def _plausible(joined: str, classes: list[str]) -> str:
    if any("|" in name for name in classes):
        return joined or "none"
    return joined.replace("|", ", ") or "none"


def _layers(analysis: Analysis) -> Table:
    rows = analysis.overview.set_index(["layer", "taken as"]).map("{:,}".format).reset_index()
    return Table(rows.rename(columns=str.capitalize), 2)

"""The page's words for classes."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, f1_score

from ... import pl
from ...pl.formats import number
from ...words import listed
from .._blocks import Block, Plot, Table
from .._words import with_interval
from ._base import Cells, Task, Wording

_UNEQUAL = 1.1
"""Classes count as unequal when the largest is over this many times the smallest."""


class Classes(Task):
    has_classes = True
    score = "the log-odds"
    comparisons = (
        "Ranking the patients",
        "Quality of the probabilities",
        "Log loss punishes confident mistakes.",
    )
    gloss = "the error of the probabilities"
    alike = "all of one class"
    direction = "Higher in"
    guide = (
        "The probability is that of the predicted class. Several plausible classes mean that the "
        "patient is hard to call."
    )
    words = 3

    @cached_property
    def counts(self) -> pd.Series:
        return self.analysis.scored["truth"].value_counts()

    @property
    def ratio(self) -> str:
        return "Odds ratio"

    def described(self) -> str:
        return f"{self.subject} ({listed(self.analysis.classes)})"

    def summary(self) -> str:
        counts = self.counts.sort_index(key=pd.Index(self.analysis.classes).get_indexer)
        counts = counts.rename(_spoken)
        return listed((f"{count:,} {name}" for name, count in counts.items()), 6)

    def numbers(self) -> dict[str, tuple[str, str]]:
        return {
            "accuracy": ("of patients classed correctly", ".0%"),
            "balanced_accuracy": ("if each class counts equally", ".0%"),
            "auc": ("AUC: 0.5 is chance, 1 is perfect", ".2f"),
        }

    def how_well(self) -> str:
        scored = self.analysis.held_out
        recall = (scored["prediction"] == scored["truth"]).groupby(scored["truth"]).mean()
        recall = recall.rename(_spoken)
        if len(recall) > 4:
            recall = recall.sort_values(kind="stable").iloc[[-1, 0]]
            best, worst = (
                f"{name} ({number(share, '.0%')} found)" for name, share in recall.items()
            )
            return f"It does best on {best} and worst on {worst}."
        found = listed(
            f"{number(share, '.0%')} of the {name} patients" for name, share in recall.items()
        )
        return f"It recognised {found}."

    def baseline(self) -> str:
        return (
            f"Always answering {_spoken(self.counts.idxmax())} would be right for "
            f"{number(self.counts.max() / self.counts.sum(), '.0%')} of these patients."
        )

    def how_sure(self) -> str:
        analysis = self.analysis
        each = " for the patients of each class" if analysis.params.get("per_class") else ""
        single = analysis.held_out["prediction_set"].isin(analysis.classes).mean()
        return (
            f"Each patient gets a list of plausible classes, meant to hold the true one {self.aim} "
            f"of the time{each}. "
            f"It did for {number(analysis.scores.loc['coverage', 'value'], '.0%')}, "
            f"and named a single class for {number(single, '.0%')}."
        )

    def end(self, name: str) -> str:
        return name

    def pointing(self, name: str) -> str:
        return f"higher in {_spoken(name)}"

    def performance(self) -> Iterator[Block]:
        key = self.analysis.key
        yield Plot(
            "confusion",
            "Right and wrong answers",
            "Patients by their true and their predicted class. The diagonal is right.",
            partial(pl.confusion, key=key),
        )
        yield Plot(
            "calibration",
            "Can the probabilities be believed?",
            "They can where the points lie on the dashed line. Larger points hold more patients.",
            partial(pl.calibration, key=key),
        )
        yield Plot(
            "roc",
            "Cases found against false alarms",
            "The ROC curve, over every cut-off. The dashed line is chance.",
            partial(pl.roc, key=key),
        )
        yield Plot(
            "precision_recall",
            "Precision and recall",
            "The share of the calls that are right, against the share of the cases found.",
            partial(pl.precision_recall, key=key),
        )
        if self.analysis.has_opinions:
            yield Plot(
                "layer_uncertainty",
                "How sure each layer is",
                "A dot for each patient who has the layer; boxes give the quartiles.",
                partial(pl.uncertainty, key=key),
            )
        if not self.analysis.is_validation and self.counts.max() > _UNEQUAL * self.counts.min():
            yield self._decisions()

    def _decisions(self) -> Table:
        result, scores = self.analysis.result, self.analysis.scores
        heads = {"balanced_accuracy": "Balanced accuracy"}
        if "f1" in scores.index:
            heads["f1"] = f"F1 for {result.get('positive')}"
        if_balanced = scores.loc[[f"{metric}_if_balanced" for metric in heads]]
        if self.analysis.params["decision"] == "balanced":
            probable = self._most_probable().loc[list(heads)]
            rules = {"Most probable class": probable, "Balanced (used here)": if_balanced}
        else:
            probable = scores.loc[list(heads)]
            rules = {"Most probable class (used here)": probable, "Balanced": if_balanced}
        rows = [[rule, *map(with_interval, its.to_dict("records"))] for rule, its in rules.items()]
        return Table(
            "decisions",
            "Two ways to decide, as the classes are unequal",
            "The most probable class makes the fewest mistakes overall, but favours the common "
            "class. A balanced decision counts each class equally, and tends to find more of the "
            "rare one at the cost of more false alarms. The probabilities are the same.",
            pd.DataFrame(rows, columns=["Decision", *heads.values()]),
            1,
            shown=0,
        )

    def _most_probable(self) -> pd.DataFrame:
        """The metrics under the other rule, which a balanced model does not record."""
        classes, each = np.array(self.analysis.classes, dtype=object), []
        positive = [self.analysis.result.get("positive", classes[0])]
        for _, repeat in self.analysis.held_out.groupby("repeat"):
            truth = repeat["truth"]
            called = classes[repeat[[f"p_{name}" for name in classes]].to_numpy().argmax(axis=1)]
            f1 = f1_score(truth, called, labels=positive, average="macro", zero_division=0)
            each.append({"balanced_accuracy": balanced_accuracy_score(truth, called), "f1": f1})
        return pd.DataFrame({"value": pd.DataFrame(each).mean(), "low": np.nan, "high": np.nan})

    def truth_cells(self, truths: pd.DataFrame) -> Cells:
        return {"True class": list(truths["truth"].fillna("–"))}

    @staticmethod
    def prediction_cells(predictions: pd.DataFrame, wording: Wording) -> Cells:
        called = predictions["prediction"].astype(object).map(str, na_action="ignore")
        classes = pd.Index([name[2:] for name in predictions if name.startswith("p_")])
        proba = predictions[list("p_" + classes)].to_numpy(float)
        separator = "|" if any("|" in name for name in classes) else ", "
        return {
            "Prediction": list(called.fillna("–")),
            "Plausible classes": [
                names.replace("|", separator) or "none" for names in predictions["prediction_set"]
            ],
            "Probability": [
                number(p, ".0%") for p in proba[np.arange(len(proba)), classes.get_indexer(called)]
            ],
        }

    @staticmethod
    def sides(predictions: pd.DataFrame, wording: Wording) -> list[str]:
        return [f"right is towards {name}, in log-odds" for name in predictions["prediction"]]

    def calibration(self) -> Iterator[str]:
        params = self.analysis.params
        within = " within each class" if params["per_class"] else ""
        yield (
            f"The held-out scores calibrated the probabilities and {self.aim} conformal prediction "
            f"sets{within}."
        )
        if params["decision"] == "balanced":
            yield "Probabilities were divided by the training class shares before choosing a class."


def _spoken(name: str) -> str:
    """A class in a sentence, where a bare number would read as a count."""
    return f"class {name}" if name[:1].isdigit() or name in ("True", "False") else name

"""The suite's tasks, and how predictions of them are scored."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import omicweft as ow

TEST_SET_COLUMN = {"within": "fold", "across": "cohort"}
SMALLEST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Task:
    """A row of tasks.csv."""

    name: str
    folder: Path
    design: str
    kind: str
    target: str
    time: str | None
    group: str | None

    @classmethod
    def all_in(cls, suite):
        table = pd.read_csv(suite / "tasks.csv", keep_default_na=False)
        return [
            cls(
                f"{row.cohort}/{row.task}",
                suite / row.cohort,
                row.design,
                row.kind,
                row.target,
                row.time or None,
                row.group or None,
            )
            for row in table.itertuples()
        ]

    def splits(self):
        """For each test set: its name, the training patients and the test patients."""
        data = ow.read(self.folder)
        known = data.obs[[self.target, self.time or self.target]].notna().all(axis=1)
        measured = data.obs_names.isin(np.concatenate([m.obs_names for m in data.mod.values()]))
        data = data[(known & measured).to_numpy()].copy()
        test_sets = data.obs[TEST_SET_COLUMN[self.design]].astype(str).to_numpy()
        for name in np.unique(test_sets):
            yield name, data[test_sets != name].copy(), data[test_sets == name].copy()

    def fit(self, model, training, **options):
        if self.kind == "number":
            options["task"] = "regression"
        return model.fit(training, self.target, self.group, time=self.time, **options)

    def predictions(self, model, training, test):
        """A row for each test patient: the truth, and what the model said.

        A patient who is refused or not scored gets the training class shares, or no score.
        """
        table = pd.DataFrame({"truth": test.obs[self.target]})
        try:
            said = model.predict_proba(test) if self.kind == "classes" else model.predict(test)
        except ow.InputError:
            said = np.nan
        if self.kind != "classes":
            return table.assign(score=said, time=test.obs[self.time] if self.time else np.nan)
        shares = training.obs[self.target].astype(str).value_counts(normalize=True)
        proba = pd.DataFrame(said, table.index, [str(label) for label in model.classes_])
        return table.astype(str).join(proba.fillna(shares).add_prefix("p_"))

    def score(self, predictions):
        """Score each test set alone, and average by its size."""
        test_sets = [table for _, table in predictions.groupby("test_set")]
        scores = pd.DataFrame(map(SCORERS[self.kind], test_sets))
        sizes = scores.notna().mul([len(table) for table in test_sets], axis=0)
        return ((scores * sizes).sum() / sizes.sum()).to_dict()


def concordance(ordered, score):
    """The share of the `ordered` pairs in which the first scores higher. No score is a tie."""
    ahead = (1 + np.nan_to_num(np.sign(score[:, None] - score))) / 2
    return ahead[ordered].mean() if ordered.any() else np.nan


def _score_classes(table):
    truth, classes = "p_" + table["truth"].astype(str), table.columns.str.startswith("p_")
    proba = table.reindex(columns=table.columns[classes].union(truth.unique())).fillna(0)
    is_true = truth.to_numpy()[:, None] == proba.columns.to_numpy()
    proba = proba.to_numpy()
    aucs = [roc_auc_score(y, p) for y, p in zip(is_true.T, proba.T, strict=True) if y.std()]
    return {
        "rank_score": np.mean(aucs) if aucs else np.nan,
        "accuracy": (proba.argmax(axis=1) == is_true.argmax(axis=1)).mean(),
        "log_loss": -np.log(proba[is_true].clip(SMALLEST_PROBABILITY)).mean(),
    }


def _score_numbers(table):
    truth = table["truth"].to_numpy(float)
    return {"rank_score": concordance(truth[:, None] > truth, table["score"].to_numpy(float))}


def _score_survival(table):
    time, event = table["time"].to_numpy(float), table["truth"].to_numpy(float) == 1
    outlived = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    return {"rank_score": concordance(event[:, None] & outlived, table["score"].to_numpy(float))}


SCORERS = {"classes": _score_classes, "number": _score_numbers, "survival": _score_survival}

"""Classes to predict."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from ..data.blocks import Block, products
from ..data.columns import as_words
from ..errors import InputError, Option, examples, warn
from ..storage import stored
from .base import KeyMetrics, Outcome, Terms
from .calibrators import ClassCalibrator
from .class_metrics import of_classes, of_ranking
from .ordinal import natural_order
from .predictions import Predictions, labels_at

MAX_CLASSES = 100
_CONTROLS = ("control", "controls", "ctrl", "healthy", "normal")


@stored("labels")
@dataclass(frozen=True, eq=False)
class Labels(Outcome):
    """A class for each patient, as a position in `classes`; -1 where unknown."""

    task = "classification"
    has_classes = True
    calibrator = ClassCalibrator
    key_metrics = KeyMetrics(
        "auc",
        0.5,
        "log_loss",
        ("accuracy", "balanced_accuracy", "auc", "log_loss"),
        # Plain balanced accuracy turns so much on the training patients that equal models differ.
        ("log_loss", "auc", "accuracy", "balanced_accuracy_if_balanced", "brier"),
    )
    rank_metric = "auc"
    terms = Terms("ANOVA", "rank-sum", "ridge logistic regression")
    name: str
    classes: np.ndarray
    codes: np.ndarray
    order: str = ""

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        name = "target" if values.name is None else str(values.name)
        given = values.astype(object)
        if len({isinstance(value, str) for value in given.dropna()}) > 1:
            given = given.map(str, na_action="ignore")
        codes, found = pd.factorize(given, sort=True)
        classes = np.array(found.tolist())
        if classes.dtype.kind not in "biuf":
            classes = np.array([str(label) for label in found], dtype=object)
        labels = cls(name, classes, codes.astype(np.int64))
        if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
            levels = pd.Index(values.cat.categories.astype(str))
            return labels._sorted(levels.get_indexer(found.astype(str)).argsort(), "given")
        return labels

    def _sorted(self, positions: np.ndarray, order: str) -> Self:
        codes = np.append(positions.argsort(), -1)[self.codes]
        return replace(self, classes=self.classes[positions], codes=codes, order=order)

    def for_training(self) -> Self:
        labels = super().for_training()
        if len(labels.classes) < 3:
            return replace(labels, order="")
        positions = None if labels.order else natural_order(labels.classes.tolist())
        return labels if positions is None else labels._sorted(positions, "likely")

    @classmethod
    def restored(cls, name: str, classes: np.ndarray, array: np.ndarray, calibrator: Any) -> Self:
        return cls(name, classes, array)

    @property
    def known(self) -> np.ndarray:
        return self.codes >= 0

    informative = known

    @property
    def kinds(self) -> list[np.ndarray]:
        return [self.codes == code for code in range(len(self.classes))]

    @property
    def labels(self) -> np.ndarray:
        """Each patient's class, or None."""
        return labels_at(self.classes, self.codes)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.known], minlength=len(self.classes))

    @property
    def shares(self) -> np.ndarray:
        """Class shares; a class that this subset lacks counts as half a patient."""
        counts = np.maximum(self.counts, 0.5)
        return counts / counts.sum()

    @property
    def seen(self) -> np.ndarray:
        return self.counts > 0

    @property
    def varies(self) -> bool:
        return self.seen.sum() > 1

    @property
    def freedom(self) -> int:
        return max(int(self.seen.sum()) - 1, 1)

    @property
    def prior(self) -> np.ndarray:
        return np.log(self.shares)

    @property
    def strata(self) -> np.ndarray:
        return self.codes

    @property
    def array(self) -> np.ndarray:
        return self.codes

    @property
    def indicators(self) -> np.ndarray:
        return np.eye(len(self.classes))[self.codes]

    def loss(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        # Smoothed by one patient in all: no finite cohort proves certainty.
        targets = (self.indicators * len(logits) + self.shares) / (len(logits) + 1)
        log_proba = log_softmax(logits, axis=1)
        return -(targets * log_proba).sum(), np.exp(log_proba) - targets

    def xgboost_objective(self) -> tuple[np.ndarray, dict[str, Any]]:
        classes = len(self.classes)
        return self.codes, {"objective": "multi:softprob", "num_class": classes, "base_score": 0}

    def metrics(
        self, predictions: Predictions, weights: np.ndarray, positive: int | None
    ) -> dict[str, np.ndarray]:
        return of_classes(predictions, self.codes, weights, positive)

    def rank_score(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        proba = predictions["proba"]
        proba = np.pad(proba, ((0, 0), (0, len(self.classes) - proba.shape[1])))
        each = (of_ranking(proba[:, k], self.codes == k, weights) for k in np.unique(self.codes))
        return np.mean([auc for auc, _ in each], axis=0)

    def uninformed(self, predictions: Predictions) -> Predictions:
        return predictions.constant(proba=self.shares[: len(predictions.classes)])

    def record(self) -> dict[str, Any]:
        return {"truth": np.array([str(label) for label in self.labels], dtype=object)}

    def positive_class(self, positive: object) -> int | None:
        names = [str(label) for label in self.classes]
        if positive is None:
            cases = [at for at, name in enumerate(names) if name.casefold() not in _CONTROLS]
            if len(names) == 2 and len(cases) == 1:
                return cases[0]
            return int(1 - self.counts[::-1].argmin()) if len(names) == 2 else None
        if len(names) != 2 or str(positive) not in names:
            raise InputError(
                f"The positive class must be one of exactly two classes, but {positive!r} was "
                f"given and the classes are {examples(names, 8)}."
            )
        return names.index(str(positive))

    def take(self, positions: np.ndarray) -> Self:
        return replace(self, codes=self.codes[positions])

    def observed(self) -> Self:
        kept = self.counts > 0
        codes = np.where(self.known, np.append(np.cumsum(kept) - 1, -1)[self.codes], -1)
        return replace(self, classes=self.classes[kept], codes=codes)

    def against(self, classes: np.ndarray) -> Self:
        """The same labels as positions in a model's `classes`, with any others after them."""
        observed = self.observed()
        # Another sheet may hold "1" for 1, or Control for control.
        names = [
            pd.Index(as_words(pd.Series(c, dtype=object))) for c in (classes, observed.classes)
        ]
        if all(side.str.casefold().is_unique for side in names):
            names = [side.str.casefold() for side in names]
        positions = names[0].get_indexer(names[1])
        if (unseen := positions < 0).any():
            warn(
                f"The model never saw the class {observed.summary(unseen)}; those patients count "
                "as wrongly predicted."
            )
            positions[unseen] = len(classes) + np.arange(unseen.sum())
            classes = np.array([*classes, *observed.classes[unseen]], dtype=object)
        return replace(self, classes=classes, codes=np.append(positions, -1)[observed.codes])

    def association(self, values: Block) -> np.ndarray:
        """Each column's share of variance between the classes, which ranks as ANOVA's F does."""
        sums, total = products(values, self.indicators)
        between = (sums**2 / np.maximum(self.counts, 1)[:, None]).sum(axis=0)
        return np.divide(between, total, out=np.zeros_like(total), where=total > 0)

    def summary(self, which: np.ndarray | slice = slice(None)) -> str:
        """The counts for a message, smallest first: ``'AD' (3), 'Control' (40)``."""
        pairs = sorted(zip(self.counts[which], map(str, self.classes[which]), strict=True))
        rest = f" and {len(pairs) - 8} more" if len(pairs) > 8 else ""
        return ", ".join(f"{label!r} ({count})" for count, label in pairs[:8]) + rest

    def check_learnable(self, least: int, why: str) -> None:
        """Refuse labels with one class, too many, or a class of fewer than `least` patients."""
        patients, classes = int(self.known.sum()), len(self.classes)
        if classes < 2:
            raise InputError(
                f"The target {self.name!r} needs two classes among the training patients, "
                f"but has {self.summary() or 'no label'}."
            )
        if classes > MAX_CLASSES or (classes > 3 and 2 * classes > patients):
            raise InputError(
                t"The target {self.name!r} has {classes} different values in {patients} patients "
                t"({examples(self.classes)}), like an ID or a measurement: choose a column with "
                t"a few classes (at most {MAX_CLASSES}) or, for numbers, "
                t"{Option('task', 'regression')}."
            )
        if self.counts.min() < least:
            raise InputError(
                f"Each class of {self.name!r} needs {least} patients {why}, but the counts are "
                f"{self.summary()}: merge or drop the small classes"
                + (", or use fewer folds." if self.counts.min() > 2 else ".")
            )

"""A measurement to predict."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.blocks import Block, products
from ..data.columns import numbers
from ..errors import InputError
from ..storage import stored
from .base import KeyMetrics, Terms
from .calibrators import NumberCalibrator
from .cox import concordance
from .predictions import Predictions
from .regression_metrics import of_numbers
from .scale import Scale
from .survival import Times

_STRATUM = 10


@stored("numbers")
@dataclass(frozen=True, eq=False)
class Numbers(Scale):
    """A number for each patient; NaN where unknown. Scores are in standard deviations of it."""

    task = "regression"
    calibrator = NumberCalibrator
    key_metrics = KeyMetrics(
        "r2", 0, "rmse", ("r2", "rmse", "spearman"), ("rmse", "r2", "spearman", "mae")
    )
    terms = Terms(
        "their squared Pearson correlation with the outcome",
        "Spearman correlation",
        "ridge regression",
        ", squared error",
        " on the squared error of the standardised outcome",
    )
    classes = np.array(["low", "high"], dtype=object)
    name: str
    values: np.ndarray

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        name = "target" if values.name is None else str(values.name)
        return cls(name, numbers(values, f"The target {name!r}"))

    @classmethod
    def restored(cls, name: str, classes: np.ndarray, array: np.ndarray, calibrator: Any) -> Self:
        return cls(name, array)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    informative = known

    @property
    def varies(self) -> bool:
        return len(np.unique(self.values)) > 1

    @property
    def spread(self) -> float:
        return float(self.values.std()) if self.varies else 1.0

    @property
    def standard(self) -> np.ndarray:
        return (self.values - self.values.mean()) / self.spread

    @property
    def strata(self) -> np.ndarray:
        """Up to ten equal bands, from the lowest values to the highest."""
        patients = len(self.values)
        ranks = self.values.argsort(kind="stable").argsort()
        return ranks * int(np.clip(patients // _STRATUM, 1, 10)) // patients

    @property
    def array(self) -> np.ndarray:
        return self.values

    def take(self, positions: np.ndarray) -> Self:
        return replace(self, values=self.values[positions])

    def association(self, values: Block) -> np.ndarray:
        """Each column's squared correlation with the outcome."""
        [shared], total = products(values, self.standard[:, None])
        shared = shared**2 / len(self.values)
        return np.divide(shared, total, out=np.zeros_like(total), where=total > 0)

    def error(
        self, scores: np.ndarray, counted: np.ndarray | bool = True, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        truth = self.standard if rows is None else self.standard[rows]
        residuals = (scores - truth[:, None]) * counted
        return np.square(residuals).sum(axis=0) / 2, residuals

    def loss(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        # The noise's variance is fitted too, with one patient's worth of doubt.
        squares, gradient = super().loss(logits)
        variance = (2 * squares + 1) / (len(logits) + 1)
        return (len(logits) + 1) / 2 * np.log(variance), gradient / variance

    def explained(self, spread: np.ndarray) -> np.ndarray:
        return np.minimum(spread**2, 1 - 1 / (len(self.values) + 1))

    def xgboost_objective(self) -> tuple[np.ndarray, dict[str, Any]]:
        return self.standard, {"objective": "reg:squarederror", "base_score": 0}

    def metrics(
        self, predictions: Predictions, weights: np.ndarray, positive: int | None
    ) -> dict[str, np.ndarray]:
        return of_numbers(predictions, self.values, weights)

    def rank_score(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        # A larger value is an earlier event, and nobody is censored.
        as_times = Times(self.name, -self.values, self.known)
        return concordance(as_times, predictions["value"], weights)

    def uninformed(self, predictions: Predictions) -> Predictions:
        return predictions.constant(value=self.values.mean())

    def record(self) -> dict[str, Any]:
        return {"truth": self.values}

    def summary(self) -> str:
        known = self.values[self.known]
        return f"{len(known)} values from {known.min():g} to {known.max():g}"

    def check_learnable(self, least: int, why: str) -> None:
        """Refuse too few values, or values that are all alike."""
        known = self.take(self.known)
        if len(known.values) < 2 * least:
            raise InputError(
                f"The target {self.name!r} needs {2 * least} patients with a value {why}, but has "
                f"{len(known.values)}: add patients"
                + (", or use fewer folds." if least > 2 else ".")
            )
        if not known.varies:
            raise InputError(
                f"The target {self.name!r} is {known.values[0]:g} in every training patient: "
                "choose a column that varies."
            )

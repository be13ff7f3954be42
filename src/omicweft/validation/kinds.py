"""Held-out predictions beside the truth, for each kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from ..errors import InputError, Option
from ..models.state import ModelState
from ..tasks.predictions import Predictions
from .estimates import UNKNOWN, Estimate, Interval
from .regressions import cox, linear, logistic, with_intercept
from .risks import Risk

_SUREST = 1e-9


@dataclass(frozen=True, eq=False)
class Scored(ABC):
    """One model's predictions of patients whose outcome is known."""

    gives_probabilities: ClassVar[bool] = True
    predictions: Predictions
    truth: Any
    groups: np.ndarray | None
    usual: np.ndarray
    """A row for each patient: the class shares or mean value of those whom its model trained on."""
    positive: int | None

    @classmethod
    def check_threshold(cls, threshold: float) -> None:
        if cls.gives_probabilities and not 0 < threshold < 1:
            raise InputError(
                t"{Option('threshold')} is a probability between 0 and 1, not {threshold:g}."
            )

    @staticmethod
    def usual_in(training: Any) -> np.ndarray:
        """A row of `usual`, from a training outcome."""
        return np.zeros(1)

    @staticmethod
    def usual_of(calibrator: Any) -> np.ndarray:
        """The same, as a fitted model remembers it."""
        return np.zeros(1)

    @staticmethod
    def positive_of(fit: ModelState, outcome: Any, positive: object) -> int | None:
        """The position of the positive class, for a model whose training patients are gone."""
        return outcome.positive_class(positive)

    @staticmethod  # noqa: B027
    def check_unit(calibrator: Any, outcome: Any) -> None:
        """Warn if another cohort's outcome seems to be in another unit."""

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            predictions=self.predictions.take(rows),
            truth=self.truth.take(rows),
            groups=None if self.groups is None else self.groups[rows],
            usual=self.usual[rows],
        )

    @abstractmethod
    def calibration(self) -> tuple[Interval, Interval]:
        """The slope, which should be 1, and the intercept at that slope, which should be 0."""

    @abstractmethod
    def risks(self, threshold: float | None) -> Iterator[Risk]:
        """The yes-or-no questions that the model answers."""

    def risk_groups(self) -> pd.DataFrame:
        return pd.DataFrame()

    @staticmethod
    @abstractmethod
    def described(outcome: Any) -> dict[str, pd.Series]:
        """The outcome as columns for a table of patient characteristics."""

    @staticmethod
    def follow_up(outcome: Any) -> float | None:
        """The median, if there is such a thing."""
        return None


class Classes(Scored):
    @staticmethod
    def usual_in(training: Any) -> np.ndarray:
        return training.shares

    @staticmethod
    def usual_of(calibrator: Any) -> np.ndarray:
        return calibrator.shares

    @staticmethod
    def positive_of(fit: ModelState, outcome: Any, positive: object) -> int | None:
        calibrator: Any = fit.calibrator
        counts = np.ceil(calibrator.shares * 100_000).astype(int)
        return fit.outcome(np.arange(len(counts)).repeat(counts)).positive_class(positive)

    def calibration(self) -> tuple[Interval, Interval]:
        """Of several classes, each against the rest: the mean slope, and the largest intercept."""
        slopes, intercepts = [], []
        for k in range(len(self.predictions.classes)) if self.positive is None else [self.positive]:
            odds = logit(self.predictions["proba"][:, k].clip(_SUREST, 1 - _SUREST))
            happened = self.truth.array == k
            slopes.append(logistic(with_intercept(odds), happened, 0, self.groups))
            intercepts.append(logistic(np.ones((len(odds), 1)), happened, odds, self.groups))
        slopes, intercepts = ([x for x in xs if x is not UNKNOWN] for xs in (slopes, intercepts))
        value, low, high = np.mean(slopes or [UNKNOWN], axis=0)
        return (value, low, high), max(intercepts, key=lambda x: abs(x[0]), default=UNKNOWN)

    def risks(self, threshold: float | None) -> Iterator[Risk]:
        # For true probabilities, the class's share is the threshold with the best Youden index.
        cuts = self.usual if threshold is None else np.full_like(self.usual, threshold)
        for k, name in enumerate(self.predictions.classes):
            chance, happened = self.predictions["proba"][:, k], (self.truth.array == k) * 1.0
            observed = partial(Estimate.mean, happened)
            yield Risk(str(name), chance, observed, chance >= cuts[:, k], cuts[:, k].mean())

    @staticmethod
    def described(outcome: Any) -> dict[str, pd.Series]:
        classes = pd.Categorical.from_codes(outcome.codes, [str(c) for c in outcome.classes])
        return {outcome.name: pd.Series(classes)}


class Numbers(Scored):
    gives_probabilities = False

    @staticmethod
    def usual_in(training: Any) -> np.ndarray:
        return training.values.mean(keepdims=True)

    @staticmethod
    def usual_of(calibrator: Any) -> np.ndarray:
        return np.array([calibrator.mean])

    def calibration(self) -> tuple[Interval, Interval]:
        predicted, values = self.predictions["value"], self.truth.values
        unit = values.std() or 1
        return (
            linear(with_intercept(predicted / unit), values / unit, self.groups),
            linear(np.ones((len(values), 1)), values - predicted, self.groups),
        )

    def risks(self, threshold: float | None) -> Iterator[Risk]:
        cuts = self.usual[:, 0] if threshold is None else np.full(len(self.usual), threshold)
        predicted, cut = self.predictions["value"], cuts.mean()
        observed = partial(Estimate.mean, (self.truth.values >= cuts) * 1.0)
        yield Risk(f"{self.truth.name} ≥ {cut:.4g}", predicted, observed, predicted >= cuts, cut)

    @staticmethod
    def described(outcome: Any) -> dict[str, pd.Series]:
        return {outcome.name: pd.Series(outcome.values)}


class Times(Scored):
    @staticmethod
    def check_unit(calibrator: Any, outcome: Any) -> None:
        replace(outcome, time=np.array([calibrator.last])).check_comparable(outcome)

    def calibration(self) -> tuple[Interval, Interval]:
        """Cox's coefficient of the risk, and the log of observed over expected events.

        The latter is by the last of the model's times that these patients were followed to.
        """
        intercept = UNKNOWN
        for risk in self.risks(None):
            observed = risk.observed(np.ones(len(risk.predicted), bool))
            if observed.value > 0 and (expected := risk.predicted.mean()) > 0:
                ratio = np.log(observed.value / expected)
                intercept = Estimate(ratio, observed.influence / observed.value).interval(
                    self.groups
                )
        return cox(self.predictions["risk"], self.truth, self.groups), intercept

    def risks(self, threshold: float | None) -> Iterator[Risk]:
        high = self.predictions.codes == 1
        for time, free in zip(
            self.predictions.horizons, self.predictions["survival"].T, strict=True
        ):
            flagged = high if threshold is None else 1 - free >= threshold
            observed = partial(incidence, self.truth, time)
            yield Risk(f"event by {time:g}", 1 - free, observed, flagged, threshold or np.nan)

    def risk_groups(self) -> pd.DataFrame:
        high = self.predictions.codes == 1
        ratios = [(1, np.nan, np.nan), np.exp(cox(high * 1.0, self.truth, self.groups))]
        table = pd.DataFrame(ratios, columns=["hazard_ratio", "low", "high"])
        table.insert(0, "events", [self.truth.event[among].sum() for among in (~high, high)])
        table.insert(0, "patients", [(~high).sum(), high.sum()])
        table.insert(0, "group", self.predictions.classes)
        for time, risk in zip(self.predictions.horizons, self.risks(None), strict=True):
            each = [~high, high]
            table[f"predicted_{time:g}"] = [Estimate.mean(risk.predicted, m).value for m in each]
            table[f"observed_{time:g}"] = [risk.observed(among).value for among in each]
        return table

    @staticmethod
    def described(outcome: Any) -> dict[str, pd.Series]:
        status = np.select([outcome.event, outcome.ended], ["event", "competing event"], "censored")
        return {
            outcome.name: pd.Series(status, dtype="category"),
            outcome.time_name: pd.Series(outcome.time),
        }

    @staticmethod
    def follow_up(outcome: Any) -> float | None:
        """By the reverse Kaplan–Meier method; NaN if most patients were followed to an event."""
        table = replace(outcome, event=~outcome.ended, competing=None).life_table
        past_half = table.times[table.curve(table.times)[0] <= 0.5]
        return float(past_half[0]) if len(past_half) else np.nan


def incidence(outcome: Any, by: float, among: np.ndarray) -> Estimate:
    """The share with the event by some time, among the patients in a mask."""
    influence = np.zeros(len(among))
    if not among.any():
        return Estimate(np.nan, influence)
    value, influence[among] = outcome.take(among).life_table.incidence(by)
    return Estimate(value, influence)


KINDS: dict[str, type[Scored]] = {
    "classification": Classes,
    "regression": Numbers,
    "survival": Times,
}

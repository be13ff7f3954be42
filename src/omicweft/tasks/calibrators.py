"""For each kind of outcome, what turns held-out scores into answers that can be trusted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.special import entr

from ..storage import stored
from . import Labels, Numbers, Outcome, Times
from .conformal import Conformal, floor, needed
from .stacking import Stacking
from .study import Study

type Scores = Sequence[np.ndarray]
CURVE_POINTS = 21
"""The survival curve is scored at this many even times, from 0 to the last horizon."""
_ERROR_FOLDS = 5


@stored("judge.classes")
@dataclass(frozen=True, eq=False)
class ClassCalibrator:
    """Probabilities, decisions and prediction sets."""

    task: ClassVar[str] = Labels.task
    unit: ClassVar[float] = 1.0
    horizons: ClassVar[tuple[float, ...]] = ()
    calibration: Stacking
    shares: np.ndarray
    conformal: Conformal

    @property
    def note(self) -> str:
        return self.conformal.note

    def apply(self, scores: Scores, decision: str) -> dict[str, np.ndarray]:
        proba = self.calibration.apply(scores)
        balanced = (proba / self.shares).argmax(axis=1)
        return {
            "proba": proba,
            "decision": balanced if decision == "balanced" else proba.argmax(axis=1),
            "balanced_decision": balanced,
            "set": self.conformal.sets(proba),
            "uncertainty": entr(proba).sum(axis=1) / np.log(proba.shape[1]),
        }


@dataclass(frozen=True, eq=False)
class ScaleCalibrator:
    calibration: Stacking
    explained: float
    """The share of the outcome's variance, in a patient who has every part."""

    def score(self, scores: Scores) -> np.ndarray:
        return np.diff(self.calibration.logits(scores))[:, 0]

    def uncertainty(self, scores: Scores) -> np.ndarray:
        """The share of the variance left unexplained; it grows with each lacking part."""
        had = self.calibration.influence(scores).sum(axis=1).clip(0, 1)
        return 1 - self.explained * had ** max(1 - self.calibration.redundancy, 0.1)


@stored("judge.numbers")
@dataclass(frozen=True, eq=False)
class NumberCalibrator(ScaleCalibrator):
    """Values, and conformal intervals that are wider for a patient who lacks a layer."""

    task: ClassVar[str] = Numbers.task
    horizons: ClassVar[tuple[float, ...]] = ()
    mean: float
    unit: float
    reach: float
    note: str

    @classmethod
    def fit(
        cls,
        base: ScaleCalibrator,
        score: np.ndarray,
        doubt: np.ndarray,
        outcome: Numbers,
        coverage: float,
    ) -> Self:
        reach = -floor(-np.abs(outcome.standard - score) / np.sqrt(doubt), coverage, -np.inf)
        note = (
            f"{100 * coverage:g}% prediction intervals need {needed(coverage)} training patients, "
            "so these have no bounds."
        )
        mean = float(outcome.values.mean())
        return cls(
            base.calibration, base.explained, mean, outcome.spread, reach, note * (reach == np.inf)
        )

    def apply(self, scores: Scores, decision: str) -> dict[str, np.ndarray]:
        score, uncertainty = self.score(scores), self.uncertainty(scores)
        interval = score[:, None] + np.outer(self.reach * np.sqrt(uncertainty), [-1, 1])
        return {
            "value": self.mean + self.unit * score,
            "interval": self.mean + self.unit * interval,
            "decision": score > 0,
            "uncertainty": uncertainty,
        }


@stored("judge.times")
@dataclass(frozen=True, eq=False)
class SurvivalCalibrator(ScaleCalibrator):
    """Log hazard ratios, risk groups, and survival by Breslow's baseline."""

    task: ClassVar[str] = Times.task
    unit: ClassVar[float] = 1.0
    note: ClassVar[str] = ""
    cutoff: float
    """The median held-out risk of the training patients."""
    times: np.ndarray
    hazard: np.ndarray
    """The baseline's cumulative hazard, which steps up at each of the `times`."""
    last: float
    """The end of follow-up."""
    horizons: tuple[float, ...]
    time_name: str
    event_names: tuple[str, ...]

    @classmethod
    def fit(cls, base: ScaleCalibrator, held_out: Scores, outcome: Times) -> Self:
        risk = base.score(held_out)
        return cls(
            base.calibration,
            base.explained,
            float(np.median(risk)),
            *outcome.baseline(risk),
            float(outcome.time.max()),
            outcome.horizons,
            outcome.time_name,
            outcome.event_names,
        )

    def survival(self, risk: np.ndarray, times: Sequence[float] | np.ndarray) -> np.ndarray:
        baseline = np.append(0, self.hazard)[self.times.searchsorted(times, "right")]
        return np.exp(-np.outer(np.exp(risk), baseline))

    def apply(self, scores: Scores, decision: str) -> dict[str, np.ndarray]:
        risk = self.score(scores)
        return {
            "risk": risk,
            "decision": risk > self.cutoff,
            "survival": self.survival(risk, self.horizons),
            "curve": self.survival(risk, np.linspace(0, self.horizons[-1], CURVE_POINTS)),
            "uncertainty": self.uncertainty(scores),
        }


type Calibrator = ClassCalibrator | NumberCalibrator | SurvivalCalibrator


def fit_calibrator(
    calibrate: Callable[[Scores, Outcome], Stacking],
    held_out: Scores,
    training: Study,
    coverage: float,
    per_class: bool,
) -> Calibrator:
    outcome = training.outcome
    calibration = calibrate(held_out, outcome)
    if isinstance(outcome, Labels):
        conformal = Conformal.fit(calibration.apply(held_out), outcome, coverage, per_class)
        return ClassCalibrator(calibration, outcome.shares, conformal)
    complete = ScaleCalibrator(calibration, 1.0)
    usual = 1 - complete.uncertainty(held_out).mean()
    spread = complete.score(held_out).std() / np.sqrt(usual or 1)
    base = ScaleCalibrator(calibration, float(outcome.explained(spread)))
    if isinstance(outcome, Times):
        return SurvivalCalibrator.fit(base, held_out, outcome)
    # The parts' weights fit their own patients too well, so the errors come from other weights.
    score = base.score(held_out)
    for rest, fold in training.folds(_ERROR_FOLDS, 0) if training.units > 1 else ():
        others = outcome.take(rest)
        logits = calibrate([own[rest] for own in held_out], others).logits(
            [o[fold] for o in held_out]
        )
        value = others.values.mean() + others.spread * np.diff(logits)[:, 0]
        score[fold] = (value - outcome.values.mean()) / outcome.spread
    return NumberCalibrator.fit(base, score, base.uncertainty(held_out), outcome, coverage)

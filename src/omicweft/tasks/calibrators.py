"""For each kind of outcome, what turns held-out scores into answers that can be trusted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy.special import entr

from ..storage import stored
from .base import Outcome
from .conformal import Conformal, floor, needed
from .ordinal import as_ranges
from .stacking import Stacking

if TYPE_CHECKING:
    from .study import Study

type Scores = Sequence[np.ndarray]
CURVE_POINTS = 21
"""The survival curve is scored at this many even times, from 0 to the last horizon."""
_ERROR_FOLDS = 5


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What a calibrator learns from: the training patients' scores from fits that left them out."""

    scores: Scores
    training: Study
    stack: Callable[[Scores, Outcome], Stacking]
    coverage: float
    per_class: bool

    def stacking(self) -> Stacking:
        outcome = self.training.outcome
        return self.stack(self.scores, outcome).by_subset(self.scores, outcome)


@dataclass(frozen=True, eq=False)
class Calibrator:
    """Turns the learners' scores into all that a model says of a patient."""

    task: ClassVar[str]
    score_metric: ClassVar[str]
    """What scikit-learn's ``score`` gives."""
    stacking: Stacking

    @property
    def notice(self) -> str:
        """Why the sets or intervals say nothing; empty if they do."""
        return ""

    @property
    def score_unit(self) -> float:
        """How much of the outcome one unit of score is."""
        return 1.0

    @property
    def time_points(self) -> tuple[float, ...]:
        """The times at which survival is given."""
        return ()

    @classmethod
    def fit(cls, held_out: HeldOut) -> Self:
        raise NotImplementedError

    def apply(self, scores: Scores, decision: str) -> dict[str, np.ndarray]:
        """The arrays of `Predictions`."""
        raise NotImplementedError

    @property
    def target_settings(self) -> dict[str, Any]:
        """The arguments of `Target` that read an outcome as the training one was read."""
        return {"task": self.task}


@stored("calibrator.classes")
@dataclass(frozen=True, eq=False)
class ClassCalibrator(Calibrator):
    """Probabilities, decisions and prediction sets."""

    task = "classification"
    score_metric = "accuracy"
    shares: np.ndarray
    conformal: Conformal

    @classmethod
    def fit(cls, held_out: HeldOut) -> Self:
        outcome: Any = held_out.training.outcome
        stacking, scores = held_out.stacking(), held_out.scores
        conformal = Conformal.fit(stacking, scores, outcome, held_out.coverage, held_out.per_class)
        return cls(stacking, outcome.shares, conformal)

    @property
    def notice(self) -> str:
        return self.conformal.note

    def apply(self, scores: Scores, decision: str) -> dict[str, np.ndarray]:
        proba = self.stacking.apply(scores)
        sets = self.conformal.sets(proba, self.stacking.subset_of(scores))
        balanced = (proba / self.shares).argmax(axis=1)
        return {
            "proba": proba,
            "decision": balanced if decision == "balanced" else proba.argmax(axis=1),
            "balanced_decision": balanced,
            "set": sets if self.stacking.mixing is None else as_ranges(sets),
            "uncertainty": entr(proba).sum(axis=1) / np.log(proba.shape[1]),
        }


@dataclass(frozen=True, eq=False)
class ScaleCalibrator(Calibrator):
    explained: float
    """The share of the outcome's variance, in a patient who has every part."""

    @staticmethod
    def pooled(held_out: HeldOut) -> ScaleCalibrator:
        outcome, scores = held_out.training.outcome, held_out.scores
        complete = ScaleCalibrator(held_out.stacking(), 1.0)
        usual = 1 - complete.uncertainty(scores).mean()
        spread = complete.score(scores).std() / np.sqrt(usual or 1)
        return ScaleCalibrator(complete.stacking, float(outcome.explained(spread)))

    def score(self, scores: Scores) -> np.ndarray:
        return np.diff(self.stacking.logits(scores))[:, 0]

    def uncertainty(self, scores: Scores) -> np.ndarray:
        """The share of the variance left unexplained; it grows with each lacking part."""
        had = self.stacking.influence(scores).sum(axis=1).clip(0, 1)
        return 1 - self.explained * had ** max(1 - self.stacking.redundancy, 0.1)


@stored("calibrator.numbers")
@dataclass(frozen=True, eq=False)
class NumberCalibrator(ScaleCalibrator):
    """Values, and conformal intervals that are wider for a patient who lacks a layer."""

    task = "regression"
    score_metric = "r2"
    mean: float
    unit: float
    reach: float
    note: str
    subset_widths: np.ndarray | None = None
    """The factor on `reach` for each subset of the layers."""

    @classmethod
    def fit(cls, held_out: HeldOut) -> Self:
        base, training, scores = cls.pooled(held_out), held_out.training, held_out.scores
        outcome: Any = training.outcome
        mean, score = float(outcome.values.mean()), base.score(scores)
        # The weights fit their own patients too well, so the errors come from other weights.
        for rest, fold in training.folds(_ERROR_FOLDS, 0) if training.units > 1 else ():
            others = outcome.take(rest)
            stacking = held_out.stack([learner[rest] for learner in scores], others)
            logits = stacking.logits([learner[fold] for learner in scores])
            value = others.values.mean() + others.spread * np.diff(logits)[:, 0]
            score[fold] = (value - mean) / outcome.spread
        errors = np.abs(outcome.standard - score) / np.sqrt(base.uncertainty(scores))
        reach, note = -floor(-errors, held_out.coverage, -np.inf), ""
        if reach == np.inf:
            note = (
                f"{100 * held_out.coverage:g}% prediction intervals need "
                f"{needed(held_out.coverage)} training patients, so these have no bounds."
            )
        widths = cls._subset_widths(base, held_out)
        return cls(base.stacking, base.explained, mean, outcome.spread, reach, note, widths)

    @staticmethod
    def _subset_widths(base: ScaleCalibrator, held_out: HeldOut) -> np.ndarray | None:
        outcome: Any = held_out.training.outcome
        if (subsets := base.stacking.subsets) is None:
            return None

        def reach(scores: Scores, patients: np.ndarray) -> float:
            errors = np.abs(outcome.standard - base.score(scores)) / base.uncertainty(scores) ** 0.5
            return -floor(-errors[patients], held_out.coverage, np.nan)

        usual = reach(held_out.scores, outcome.known)
        each = np.array(
            [reach(scores, full) for scores, full, _ in subsets.masked(held_out.scores)]
        )
        return np.nan_to_num(each / (usual or np.nan), nan=1)

    @property
    def notice(self) -> str:
        return self.note

    @property
    def score_unit(self) -> float:
        return self.unit

    def apply(self, scores: Scores, decision: str) -> dict[str, np.ndarray]:
        score, uncertainty = self.score(scores), self.uncertainty(scores)
        reach = self.reach * np.sqrt(uncertainty)
        if self.subset_widths is not None:
            reach *= self.subset_widths[self.stacking.subset_of(scores)]
        interval = score[:, None] + np.outer(reach, [-1, 1])
        return {
            "value": self.mean + self.unit * score,
            "interval": self.mean + self.unit * interval,
            "decision": score > 0,
            "uncertainty": uncertainty,
        }


@stored("calibrator.times")
@dataclass(frozen=True, eq=False)
class SurvivalCalibrator(ScaleCalibrator):
    """Log hazard ratios, risk groups, and survival by Breslow's baseline."""

    task = "survival"
    score_metric = "concordance"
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
    entry_name: str
    competing_names: tuple[str, ...]

    @classmethod
    def fit(cls, held_out: HeldOut) -> Self:
        outcome: Any = held_out.training.outcome
        base = cls.pooled(held_out)
        risk = base.score(held_out.scores)
        times, hazard = outcome.baseline(risk)
        return cls(
            base.stacking,
            base.explained,
            float(np.median(risk)),
            times,
            hazard,
            float(outcome.time.max()),
            outcome.horizons,
            outcome.time_name,
            outcome.event_names,
            outcome.entry_name,
            outcome.competing_names,
        )

    @property
    def time_points(self) -> tuple[float, ...]:
        return self.horizons

    @property
    def target_settings(self) -> dict[str, Any]:
        return {
            "time": self.time_name,
            "event": self.event_names,
            "times": self.horizons,
            "entry": self.entry_name or None,
            "competing": self.competing_names,
        }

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

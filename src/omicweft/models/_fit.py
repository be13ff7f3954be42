"""All that a model has learned, put together from its learners' cross-fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..data.cohort import Cohort
from ..data.expectations import Expectation
from ..data.outcome import Labels
from ..storage import stored
from ._calibration import Calibration
from ._conformal import Conformal
from ._learner import Member, stack


@stored("committee")
@dataclass(frozen=True, eq=False)
class Committee:
    """One learner's members. New patients get the mean of their scores."""

    parts: list[str]
    members: list[Member]

    def scores(self, cohort: Cohort, classes: int) -> np.ndarray:
        each = np.ma.masked_invalid([stack(m, cohort, self.parts, classes) for m in self.members])
        return each.mean(axis=0).filled(np.nan)


@stored("judge")
@dataclass(frozen=True, eq=False)
class Judge:
    """Turns scores into probabilities, decisions and prediction sets."""

    shares: np.ndarray
    calibration: Calibration
    conformal: Conformal

    @classmethod
    def fit(
        cls,
        held_out: Sequence[np.ndarray],
        outcome: Labels,
        weigh_layers: bool,
        coverage: float,
        per_class: bool,
    ) -> Self:
        calibration = Calibration.fit(held_out, outcome, weigh_layers)
        conformal = Conformal.fit(calibration.apply(held_out), outcome, coverage, per_class)
        return cls(outcome.shares, calibration, conformal)

    def apply(self, scores: Sequence[np.ndarray], decision: str) -> dict[str, np.ndarray]:
        proba = self.calibration.apply(scores)
        balanced = (proba / self.shares).argmax(axis=1)
        return {
            "proba": proba,
            "decision": balanced if decision == "balanced" else proba.argmax(axis=1),
            "balanced_decision": balanced,
            "set": self.conformal.sets(proba),
        }


@stored("fit")
@dataclass(frozen=True, eq=False)
class Fit:
    target: str
    classes: list[Any]
    expectations: dict[str, Expectation]
    committees: list[Committee]
    judge: Judge


def expectations_of(members: Sequence[Member], training: Cohort) -> dict[str, Expectation]:
    """What the members need of each layer that some training patient has."""
    expectations = {}
    for name, layer in training.layers.items():
        if layer.present.any():
            used = [m.preprocessors[name] for m in members if name in m.preprocessors]
            features = {
                key for own in used for key in (*own.features, *own.transform.depth_features)
            }
            logged = any(preprocessor.transform.logged for preprocessor in used)
            expectations[name] = Expectation.fit(layer, features, logged)
    return expectations

"""A learner from any method that takes a plain matrix: for each layer, or for all joined."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..data.cohort import Cohort
from ..preprocessing.selection import Anova
from ..preprocessing.settings import Inputs, NothingToLearnError, Preprocessing, Preprocessor
from ..storage import stored
from ..tasks import Outcome
from ..tasks.study import Study
from .base import JOINT

ABSENT_CLASS_GAP = 5.0
"""A class that a fit never saw scores this far below the patient's least likely other one."""


class Scorer(Protocol):
    def scores(self, values: np.ndarray) -> np.ndarray:
        """Patients × classes, on a log scale."""


class Method(Protocol):
    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> Scorer:
        """Learn from scaled values, and an outcome that varies and has no empty class."""


@stored("part")
@dataclass(frozen=True, eq=False)
class Part:
    """A scorer of the classes that its training patients had."""

    scorer: Scorer
    seen: np.ndarray

    @classmethod
    def fit(cls, method: Method, values: np.ndarray, outcome: Outcome, seed: int) -> Part | None:
        if not outcome.varies:
            return None
        return cls(method.fit(values, outcome.observed(), seed), outcome.seen)

    def scores(self, values: np.ndarray) -> np.ndarray:
        own = self.scorer.scores(values)
        scores = np.repeat(own.min(axis=1, keepdims=True) - ABSENT_CLASS_GAP, len(self.seen), 1)
        scores[:, self.seen] = own
        return scores


@stored("tabular.member")
@dataclass(frozen=True, eq=False)
class TabularMember:
    preprocessors: dict[str, Preprocessor]
    parts: dict[str, Part]
    per_layer: bool

    def scores(self, cohort: Cohort) -> dict[str, np.ndarray]:
        tables = _tables(cohort, self.preprocessors, self.per_layer)
        return {
            name: np.where(has[:, None], self.parts[name].scores(values), np.nan)
            for name, (values, has) in tables.items()
            if name in self.parts
        }


@dataclass(frozen=True)
class TabularLearner:
    method: Method
    preprocessing: Preprocessing
    selection: Anova
    per_layer: bool

    def fit(self, training: Study, seed: int) -> TabularMember:
        preprocessors = self.preprocessing.fit(training, self.selection)
        parts = {
            name: part
            for name, (values, has) in _tables(
                training.cohort, preprocessors, self.per_layer
            ).items()
            if (part := Part.fit(self.method, values[has], training.outcome.take(has), seed))
        }
        if not parts:
            raise NothingToLearnError
        return TabularMember(preprocessors, parts, self.per_layer)


def _tables(
    cohort: Cohort, preprocessors: dict[str, Preprocessor], per_layer: bool
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each part's matrix, and who has it. Joined, an absent layer stands at its training means."""
    inputs = Inputs.of(cohort, preprocessors)
    if per_layer:
        return dict(
            zip(preprocessors, zip(inputs.values, inputs.present.T, strict=True), strict=True)
        )
    return {JOINT: (np.hstack(inputs.values), inputs.measured)}

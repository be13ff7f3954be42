"""Conformal prediction sets, from out-of-fold probabilities."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ..errors import examples
from ..storage import stored

if TYPE_CHECKING:
    from .classification import Labels


@stored("conformal")
@dataclass(frozen=True, eq=False)
class Conformal:
    """A set holds each class whose probability reaches that class's floor."""

    floors: np.ndarray
    note: str
    """Why some class is in every set; empty if none is."""

    @classmethod
    def fit(cls, proba: np.ndarray, outcome: Labels, coverage: float, per_class: bool) -> Self:
        of_truth = proba[np.arange(len(proba)), outcome.codes]
        classes = range(len(outcome.classes))
        floors = np.array(
            [
                floor(of_truth[outcome.codes == k] if per_class else of_truth, coverage)
                for k in classes
            ]
        )
        note = ""
        if (always := floors < 0).any():
            note = (
                f"{100 * coverage:g}% prediction sets need {needed(coverage)} training patients"
                f"{' of a class' * per_class}, so every set holds "
                f"{examples(outcome.classes[always], 10)}."
            )
        return cls(floors, note)

    def sets(self, proba: np.ndarray) -> np.ndarray:
        return proba >= self.floors


def needed(coverage: float) -> int:
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def floor(merits: np.ndarray, coverage: float, too_few: float = -1.0) -> float:
    """What a new patient's merit reaches that often: a quantile, corrected for the sample size."""
    may_miss = math.floor((len(merits) + 1) * (1 - coverage) + 1e-9)
    return float(np.sort(merits)[may_miss - 1]) if may_miss else too_few

"""Conformal prediction sets, from out-of-fold probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ..errors import examples
from ..storage import stored
from .stacking import Stacking

if TYPE_CHECKING:
    from .classification import Labels


@stored("conformal")
@dataclass(frozen=True, eq=False)
class Conformal:
    """A set holds the most probable class, and each whose probability reaches its floor."""

    floors: np.ndarray
    """Of each class; or subsets of layers × classes."""
    note: str
    """Why some class is in every set; empty if none is."""
    holds_top: bool = True

    @classmethod
    def fit(
        cls,
        stacking: Stacking,
        scores: Sequence[np.ndarray],
        outcome: Labels,
        coverage: float,
        per_class: bool,
    ) -> Self:
        def floors_of(scores: Sequence[np.ndarray], *choices: np.ndarray) -> np.ndarray:
            """Each class's floor, from the first of the `choices` of patients that has enough."""
            of_truth = stacking.apply(scores)[np.arange(len(outcome.codes)), outcome.codes]
            floors = np.full(len(outcome.classes), -1.0)
            for k, kind in enumerate(outcome.kinds):
                for patients in choices:
                    if floors[k] < 0:
                        floors[k] = floor(of_truth[patients & (kind | (not per_class))], coverage)
            return floors

        floors, note = floors_of(scores, outcome.known), ""
        if (always := floors < 0).any():
            note = (
                f"{100 * coverage:g}% prediction sets need {needed(coverage)} training patients"
                f"{' of a class' if per_class else ''}, so every set holds "
                f"{examples(outcome.classes[always], 10)}."
            )
        if stacking.subsets is not None:
            floors = np.array([floors_of(*each) for each in stacking.subsets.masked(scores)])
        return cls(floors, note)

    def sets(self, proba: np.ndarray, subsets: np.ndarray | None = None) -> np.ndarray:
        """`subsets` says which layers each patient has, if the floors depend on that."""
        sets = proba >= (self.floors if subsets is None else self.floors[subsets])
        if self.holds_top:
            sets[np.arange(len(proba)), proba.argmax(axis=1)] = True
        return sets


def needed(coverage: float) -> int:
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def floor(merits: np.ndarray, coverage: float, too_few: float = -1.0) -> float:
    """What a new patient's merit reaches that often: a quantile, corrected for the sample size."""
    may_miss = math.floor((len(merits) + 1) * (1 - coverage) + 1e-9)
    return float(np.sort(merits)[may_miss - 1]) if may_miss else too_few

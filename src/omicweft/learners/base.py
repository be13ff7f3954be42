"""What a method has to supply to become a model."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from ..data.cohort import Cohort
from ..preprocessing.settings import Preprocessor
from ..tasks.study import Study

JOINT = ""
"""The name of the single part of a learner that looks at all layers at once."""


class Member(Protocol):
    """One fit of a learner, on the training patients of one inner fold."""

    @property
    def preprocessors(self) -> Mapping[str, Preprocessor]: ...

    def scores(self, cohort: Cohort) -> Mapping[str, np.ndarray]:
        """For each part, patients × classes on a log scale; NaN where it has nothing to go on.

        A patient's row depends on that patient alone.
        """


class Learner(Protocol):
    """A method with its settings. Equal learners are trained once, and shared between models."""

    @property
    def per_layer(self) -> bool:
        """Whether the parts are the layers, or just `JOINT`."""

    def fit(self, training: Study, seed: int) -> Member:
        """Learn from `training` alone, in which some classes or layers may have no patient."""


def stack(member: Member, cohort: Cohort, parts: Sequence[str], classes: int) -> np.ndarray:
    """A member's scores as patients × parts × classes."""
    stacked = np.full((len(cohort), len(parts), classes), np.nan)
    for part, scores in member.scores(cohort).items():
        stacked[:, parts.index(part)] = scores
    return stacked

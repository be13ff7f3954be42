"""All that a model has learned, put together from its learners' cross-fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.cohort import Cohort
from ..learners.base import Member, stack
from ..preprocessing.expectations import Expectation
from ..storage import stored
from ..tasks.calibrators import Calibrator
from ..tasks.covariates import Covariate


@stored("committee")
@dataclass(frozen=True, eq=False)
class FittedLearner:
    """One learner's members. New patients get the mean of their scores."""

    parts: list[str]
    members: list[Member]

    def scores(self, cohort: Cohort, classes: int) -> np.ndarray:
        each = np.ma.masked_invalid([stack(m, cohort, self.parts, classes) for m in self.members])
        return each.mean(axis=0).filled(np.nan)


@stored("fit")
@dataclass(frozen=True, eq=False)
class ModelState:
    target: str
    classes: list[Any]
    expectations: dict[str, Expectation]
    covariates: list[Covariate]
    committees: list[FittedLearner]
    """With `covariates`, the last is theirs."""
    judge: Calibrator

    @property
    def of_layers(self) -> list[FittedLearner]:
        """The committees that look at the omics."""
        return self.committees[:-1] if self.covariates else self.committees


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

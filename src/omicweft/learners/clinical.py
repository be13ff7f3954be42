"""The learner of the clinical covariates, which any model pools with its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..data.cohort import Cohort
from ..preprocessing.pipeline import Pipeline
from ..preprocessing.scaling import Scaler
from ..storage import stored
from ..tasks.covariates import Covariate, fences
from ..tasks.study import Study
from .base import JOINT, BaseLearner, Member
from .ridge import LinearScorer, Ridge
from .tabular import Part

_TERM = ["covariate", "level"]


@stored("clinical.member")
@dataclass(frozen=True, eq=False)
class ClinicalMember(Member):
    covariates: list[Covariate]
    scaler: Scaler
    part: Part
    pipelines: dict[str, Pipeline] = field(default_factory=dict)

    def decision_function(self, cohort: Cohort) -> dict[str, np.ndarray]:
        values = _encoded(self.covariates, cohort)
        scores = self.part.decision_function(self.scaler.apply(values))
        return {JOINT: np.where(np.isnan(values).all(axis=1, keepdims=True), np.nan, scores)}

    def steps(self) -> pd.DataFrame:
        """Terms × classes: what one unit of each term adds; and last, a level's share."""
        terms = [(c.name, level) for c in self.covariates for level in c.terms]
        steps = self.part.decision_function(np.diag(1 / self.scaler.unit))
        steps = steps - self.part.decision_function(np.zeros((1, len(terms))))
        table = pd.DataFrame(steps, pd.MultiIndex.from_tuples(terms, names=_TERM))
        return table.assign(
            share=np.where([bool(level) for _, level in terms], self.scaler.mean, 0)
        )


def effects(
    members: Sequence[ClinicalMember], weights: np.ndarray, classes: Sequence[object]
) -> pd.DataFrame:
    """A level against the average patient, or one unit of a number: on each class's log-odds.

    `weights` (classes × classes) takes the members' scores to calibrated ones.
    """
    steps = pd.concat(member.steps() for member in members).groupby(_TERM).sum() / len(members)
    shares, count = steps.pop("share"), len(classes)
    steps -= steps.mul(shares, axis=0).groupby("covariate").transform("sum")
    steps = steps.sub(steps.mean(axis=1), axis=0) @ weights * count / (count - 1)
    steps.columns = pd.Index(map(str, classes), dtype=object, name="towards")
    return steps.iloc[:, int(count == 2) :].stack().reset_index(name="effect")


@stored("clinical.learner")
@dataclass(eq=False)
class ClinicalLearner(BaseLearner):
    """Ridge regression. A missing value stands at the training mean."""

    role = "covariates"

    def fit_cohort(self, training: Study, seed: int) -> ClinicalMember:
        assert training.cohort.covariates is not None
        covariates = [Covariate.fit(values) for _, values in training.cohort.covariates.items()]
        values = _encoded(covariates, training.cohort)
        # A mistyped value would otherwise set the scale, and flatten all the others.
        scaler = Scaler.fit(
            np.clip(values, *np.reshape([fences(x, 3) for x in values.T], (-1, 2)).T)
        )
        # Standardising an indicator would let a rare level escape the penalty.
        level = np.array([term != "" for c in covariates for term in c.terms], bool)
        scaler = replace(
            scaler,
            low=np.where(level, 0, scaler.low),
            high=np.where(level, 1, scaler.high),
            unit=np.where(level, 0.5, scaler.unit),
        )
        has, classes = ~np.isnan(values).all(axis=1), len(training.outcome.classes)
        part = Part.fit(Ridge(), scaler.apply(values)[has], training.outcome.take(has), seed)
        blank = LinearScorer(np.zeros((len(level), classes)), np.zeros(classes))
        return ClinicalMember(covariates, scaler, part or Part(blank, np.ones(classes, bool)))


def _encoded(covariates: list[Covariate], cohort: Cohort) -> np.ndarray:
    sheet = pd.DataFrame(cohort.covariates, cohort.patients, [c.name for c in covariates])
    return np.hstack([c.encode(sheet[c.name]) for c in covariates])

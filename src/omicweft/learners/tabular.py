"""The base of a method that takes a plain matrix: each layer's, or all of them joined."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..preprocessing.pipeline import Inputs, Pipeline
from ..preprocessing.selection import N_FEATURES, Anova
from ..preprocessing.settings import NothingToLearnError, Preprocessing
from ..storage import stored
from ..tasks import POLES, Outcome
from ..tasks.study import Study
from ..words import ranged
from .base import JOINT, BaseLearner, Forward, Member
from .blanks import unfilled

ABSENT_CLASS_GAP = 5.0
"""A class that a fit never saw scores this far below the patient's least likely other one."""


class Scorer:
    """What :meth:`Learner.fit` returns: a fitted method that scores patients.

    Only :meth:`decision_function` is needed. See :class:`Learner` for an example.
    """

    takes_blanks: Any = False
    """Whether a missing value should come as NaN, and not as the training mean."""

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        """Scores on any log scale, from patients × features; calibration sets their size.

        Return patients × classes. For two classes, numbers or survival, one score for each
        patient will do: higher for the second class, the larger value or the greater hazard.
        """
        raise NotImplementedError

    def attribute(self, values: np.ndarray, baseline: np.ndarray) -> np.ndarray | None:
        """Each feature's share of the scores, as patients × features × classes.

        `baseline` is the average training patient. With None, the default, omicweft finds the
        shares by setting one feature at a time to it.
        """
        return None

    def differentiable(self) -> Forward | None:
        """The same scores in torch's operations, for Integrated Gradients; None by default."""
        return None


@dataclass(eq=False, kw_only=True)
class Learner(BaseLearner):
    """The base of a method for an :class:`~omicweft.models.Ensemble`: write its :meth:`fit`.

    omicweft supplies the preprocessing, feature selection, inner folds, calibration and
    attribution. Override ``describe`` to name the method in the report.

    Parameters
    ----------
    n_features
        Each layer keeps this many, by ANOVA; or a dict by layer.
    per_layer
        Fit each layer alone. False joins them, with an absent layer at its training means.
    preprocessing
        None for that of the model.

    Examples
    --------
    >>> import omicweft as ow
    >>> class Centroids(ow.learners.Learner):
    ...     def fit(self, values, outcome, seed):
    ...         weights = values.T @ outcome.indicators / len(values)
    ...         return ow.learners.LinearScorer(weights, 0 * weights[0])
    >>> cohort = ow.datasets.simulate(n_patients=60, n_features=30)
    >>> model = ow.models.Ensemble(learners=[("centroids", Centroids())])
    >>> model.fit(cohort[:50], "outcome").predict_proba(cohort[50:]).shape
    (10, 2)
    """

    takes_blanks: ClassVar[bool] = False
    """Whether a missing value should come to `fit` as NaN, and not as the training mean."""
    n_features: int | Mapping[str, int] = N_FEATURES
    per_layer: bool = True
    preprocessing: Preprocessing | None = None

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> Scorer:
        """Learn from patients × features, which are scaled and have no missing value.

        ``outcome.task`` is the kind of outcome. ``outcome.array`` holds each patient's class code,
        value, or time and event, and ``outcome.indicators`` (patients × classes) is what a good
        score rises and falls with. The outcome varies, and no class is empty.
        """
        raise NotImplementedError

    def given(self, pipelines: Mapping[str, Pipeline]) -> Self:
        """The learner to fit to the output of these pipelines, if it needs to know of them."""
        return self

    def fit_cohort(self, training: Study, seed: int) -> TabularMember:
        preprocessing = self.preprocessing or Preprocessing()
        member = TabularMember(preprocessing.fit(training, Anova.top(self.n_features)), {})
        for name in member.pipelines if self.per_layer else [JOINT]:
            inputs = Inputs.of(training.cohort, member.pipelines_of(name))
            values, outcome = inputs.joined[inputs.measured], training.outcome.take(inputs.measured)
            if self.takes_blanks:
                values = unfilled(values, member.baseline(name))
            if part := Part.fit(self.given(member.pipelines_of(name)), values, outcome, seed):
                member.parts[name] = part
        if not member.parts:
            raise NothingToLearnError
        return member

    def check(self, training: Study) -> None:
        Anova.top(self.n_features).check(training.cohort.layers)

    @property
    def scope(self) -> str:
        return f" on up to {ranged(self.n_features)} features of each layer"


@stored("part")
@dataclass(frozen=True, eq=False)
class Part(Scorer):
    """A scorer of the classes that its training patients had."""

    scorer: Scorer
    seen: np.ndarray

    @classmethod
    def fit(cls, learner: Learner, values: np.ndarray, outcome: Outcome, seed: int) -> Part | None:
        if not outcome.varies:
            return None
        return cls(learner.fit(values, outcome.observed(), seed), outcome.seen)

    def _of_seen(self, values: np.ndarray) -> np.ndarray:
        scores = np.asarray(self.scorer.decision_function(values))
        return np.outer(scores, POLES) if scores.ndim == 1 else scores

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        seen = self._of_seen(values)
        scores = np.repeat(seen.min(axis=1, keepdims=True) - ABSENT_CLASS_GAP, len(self.seen), 1)
        scores[:, self.seen] = seen
        return scores

    def attribute(self, values: np.ndarray, baseline: np.ndarray) -> np.ndarray | None:
        shares = self.scorer.attribute(values, baseline)
        if shares is None or self.seen.all():
            return shares
        # A class that the part never saw follows the patient's least likely other one.
        least = shares[np.arange(len(shares)), :, self._of_seen(values).argmin(axis=1)]
        every = np.repeat(least[..., None], len(self.seen), axis=2)
        every[..., self.seen] = shares
        return every

    def differentiable(self) -> Forward | None:
        return self.scorer.differentiable() if self.seen.all() else None


@stored("tabular.member")
@dataclass(frozen=True, eq=False)
class TabularMember(Member):
    pipelines: dict[str, Pipeline]
    parts: dict[str, Part]

    @property
    def part_names(self) -> list[str]:
        return list(self.parts)

    def score_part(self, part: str, inputs: Inputs) -> np.ndarray:
        return self.parts[part].decision_function(self._values(part, inputs))

    def differentiable(self, part: str) -> Forward | None:
        return self.parts[part].differentiable()

    def attribute(self, part: str, inputs: Inputs) -> np.ndarray | None:
        return self.parts[part].attribute(self._values(part, inputs), self.baseline(part))

    def baseline(self, part: str) -> np.ndarray:
        return np.hstack([pipeline.baseline for pipeline in self.pipelines_of(part).values()])

    def _values(self, part: str, inputs: Inputs) -> np.ndarray:
        if self.parts[part].scorer.takes_blanks:
            return unfilled(inputs.joined, self.baseline(part))
        return inputs.joined

"""Refits on disjoint halves, for the rankings by attribution.

A refit is explained on the half that it never saw. There the attribution of a feature that is
unrelated to the outcome is as likely to point away from the true class as towards it. So among
features that point about equally hard, twice the share that point away estimates the share that
are unrelated: a local false discovery rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from joblib import delayed
from sklearn.isotonic import IsotonicRegression
from threadpoolctl import threadpool_limits

from ..learners.base import BaseLearner
from ..models import Model
from ..models.state import expectations_of
from ..parallel import run_all
from ..preprocessing.settings import NothingToLearnError
from ..tasks.study import Study
from .attribution import attribute
from .fitted import with_members
from .ranking import summarise
from .stability import halves

_STEPS = 2
"""A ranking needs less of the integral than one patient's explanation does."""
_DOUBT = 0.5
"""Features that each refit is taken to have got wrong at the very top, so that none is certain."""
_AWAY_IF_UNRELATED = 0.4
"""A half, less a margin: the estimate errs both ways, and its cap at 1 cuts off only one."""


@dataclass(frozen=True, eq=False)
class Halves:
    """Features (by layer and key) × refits. Refits 2i and 2i + 1 share no patient or group."""

    importance: pd.DataFrame
    support: pd.DataFrame
    """The covariance of the attribution with the class, in the other half."""

    def false_discovery(self) -> pd.Series:
        """The estimated chance that each feature is unrelated to the outcome."""
        support = self.support.to_numpy()
        away, used = np.full(support.shape, 0.5), support != 0
        if used.any():
            size = np.abs(support[used])
            away[used] = IsotonicRegression(increasing=False).fit_transform(
                np.append(size, size.max()),
                np.append(support[used] < 0, True).astype(float),
                sample_weight=np.append(np.ones(len(size)), _DOUBT * support.shape[1]),
            )[:-1]
        return pd.Series(np.minimum(away.mean(axis=1) / _AWAY_IF_UNRELATED, 1), self.support.index)


def refit_halves(
    model: Model, training: Study, pairs: int, seed: int, n_jobs: int | None, progress: bool
) -> Halves:
    """Refit one member of each of the model's learners on each half of `pairs` splits."""
    learners = [learner.for_half(len(training)) for learner in model.learners_.values()]
    # The refits need the calibration's weights, and none of the fitted members.
    shell = with_members(model, [None] * len(learners))  # type: ignore[list-item]
    tasks = [
        delayed(_refit)(shell, learners, training.take(half), training.take(other), split_seed)
        for half, other, split_seed in halves(training, pairs, seed)
    ]
    results = list(run_all(tasks, n_jobs, "Stability", progress))
    layers = training.cohort.layers
    index = pd.concat({n: pd.Series(0, layer.features) for n, layer in layers.items()}).index
    importance, support = (
        pd.DataFrame(
            {at: 0.0 if own is None else own[field] for at, own in enumerate(results)}, index
        ).fillna(0.0)
        for field in ("importance", "support")
    )
    return Halves(importance, support)


def _refit(
    shell: Model, learners: Sequence[BaseLearner], half: Study, other: Study, seed: int
) -> pd.DataFrame | None:
    with threadpool_limits(1, "blas"):
        try:
            members = [learner.fit_cohort(half, seed) for learner in learners]
        except NothingToLearnError:
            return None
        model = with_members(shell, members)
        model.fit_ = replace(model.fit_, expectations=expectations_of(members, half.cohort))
        found = attribute(model, other.cohort, steps=_STEPS)
    table = summarise(found, found.present)
    truth = other.outcome.indicators
    table["support"] = np.concatenate(
        [_covariance(found.values[name][has], truth[has]) for name, has in found.present.items()]
    )
    return table


def _covariance(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    patients = max(len(truth), 1)
    return np.einsum("ijk,ik->j", values, truth - truth.sum(axis=0) / patients) / patients

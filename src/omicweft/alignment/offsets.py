"""Giving back the signal that centring takes from batches with unequal shares of cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..data.cohort import Cohort
from ..storage import stored
from ..tasks.study import Study
from .batches import labels_of

_CHANCE = 3
"""The F statistic up to which a slope counts as none."""


@stored("offsets")
@dataclass(frozen=True, eq=False)
class Offsets:
    """What is added to the scores of each batch's patients.

    Within batches, held-out scores rise with the outcome by some slope. The offset puts a batch's
    mean score where that slope and its mean outcome say it belongs. If the scores tell nothing
    within batches, all batches get the same mean: the batch itself never predicts.
    """

    batches: list[str]
    values: list[np.ndarray]
    """For each learner, batches × parts × classes."""

    @classmethod
    def fit(cls, held_out: Sequence[np.ndarray], training: Study, roles: Sequence[str]) -> Self:
        """From each learner's held-out scores. Covariates were not centred, and get none."""
        batches, codes = np.unique(labels_of(training.cohort), return_inverse=True)
        members, truth = np.eye(len(batches))[codes], training.outcome.indicators
        values = [np.zeros((len(batches), *scores.shape[1:])) for scores in held_out]
        for scores, offsets, role in zip(held_out, values, roles, strict=True):
            for part in range(scores.shape[1]) if role == "omics" else ():
                has = ~np.isnan(scores[:, part, 0])
                offsets[:, part] = _offsets(scores[has, part], truth[has], members[has])
        return cls(batches.tolist(), values)

    def apply(self, scores: Sequence[np.ndarray], cohort: Cohort) -> list[np.ndarray]:
        """The scores with their offsets; those of other batches stay as they are."""
        members = labels_of(cohort)[:, None] == np.array(self.batches, object)
        pairs = zip(scores, self.values, strict=True)
        return [each + np.tensordot(members, offsets, 1) for each, offsets in pairs]


def _offsets(scores: np.ndarray, truth: np.ndarray, members: np.ndarray) -> np.ndarray:
    sizes = members.sum(axis=0)
    offsets, seen = np.zeros((len(sizes), scores.shape[1])), sizes > 0
    members, sizes = members[:, seen], sizes[seen, None]
    if len(sizes) < 2 or (freedom := len(scores) - len(sizes) - 1) < 1:
        return offsets
    scores, truth = scores - scores.mean(axis=0), truth - truth.mean(axis=0)
    mean_scores, mean_truth = members.T @ scores / sizes, members.T @ truth / sizes
    scores, truth = scores - members @ mean_scores, truth - members @ mean_truth
    slope, _, rank, _ = np.linalg.lstsq(truth, scores, rcond=1e-8)
    noise = np.square(scores - truth @ slope).sum() / freedom
    # A slope that chance could give would order the batches by their outcomes, or against them.
    slope *= max(1 - _CHANCE * rank * noise / (np.square(truth @ slope).sum() + 1e-300), 0)
    gaps = mean_truth @ slope - mean_scores
    # A small batch's gap is mostly chance, and holds its own patients' outcomes.
    between = max((sizes * np.square(gaps)).sum() - (len(sizes) - 1) * noise, 0) / sizes.sum()
    offsets[seen] = gaps * between / (between + noise / sizes + 1e-300)
    return offsets

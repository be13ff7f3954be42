"""From learners' scores to probabilities: a logistic model with few, shrunken parameters.

    logits = bias + (all weight / the patient's weight) ** redundancy · Σ weight · (score − centre)

The sum runs over the parts (a learner's view of a layer) that the patient has. A part's weight is
one common scale, times its learner's factor, times its layer's. Each factor has a log-normal
prior around 1, so a small cohort gets a plain average and a large one can prefer a layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from ..data.outcome import Labels
from ..storage import stored

# Standard deviations of the priors: of the log factors, and of the bias around the class shares.
SCALE_SD = 1.5
LEARNER_SD = 0.3
LAYER_SD = 0.5
BIAS_SD = 0.5


@stored("calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """Takes, for each learner, scores of patients × parts × classes with NaN for absent parts."""

    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    redundancy: float
    """How far the remaining layers make up for an absent one, from 0 (not at all) to 1."""

    @classmethod
    def fit(
        cls, held_out: Sequence[np.ndarray], outcome: Labels, weigh_layers: bool = False
    ) -> Self:
        scores, present = _contrasts(held_out)
        centre = scores.sum(axis=0) / np.maximum(present.sum(axis=0), 1)[:, None]
        scores = (scores - centre) * present[..., None]
        sizes = [own.shape[1] for own in held_out]
        learner = np.repeat(np.arange(len(sizes)), sizes)
        layer = np.concatenate([np.arange(n) if n > 1 else [-1] for n in sizes])
        of_learner = learner[:, None] == np.arange(len(sizes))
        of_layer = layer[:, None] == np.arange(max(sizes))

        # Learners score on scales of their own, so each starts with the same spread.
        spread = np.sqrt((np.einsum("ipk,pl->ilk", scores, of_learner) ** 2).mean(axis=(0, 2)))
        start = present.any(axis=0) / np.where(spread > 1e-9, spread, np.inf)[learner] / len(sizes)
        factors = np.column_stack(
            [
                np.full(len(learner), SCALE_SD),
                of_learner * LEARNER_SD * (len(sizes) > 1),
                of_layer * LAYER_SD * weigh_layers,
            ]
        )
        targets = _targets(outcome)
        prior = np.log(outcome.shares)

        def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            logs, shift = np.split(point, [factors.shape[1]])
            return start * np.exp(factors @ logs), prior + BIAS_SD * shift

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            weights, bias = unpack(point)
            log_proba = log_softmax(np.einsum("ipk,p->ik", scores, weights) + bias, axis=1)
            residual = np.exp(log_proba) - targets
            by_part = np.einsum("ipk,ik->p", scores, residual) * weights
            gradient = np.concatenate([by_part @ factors, BIAS_SD * residual.sum(axis=0)])
            return point @ point / 2 - (targets * log_proba).sum(), gradient + point

        size = factors.shape[1] + len(prior)
        options = {"ftol": 1e-14, "gtol": 1e-8}
        best = minimize(
            objective, np.zeros(size), jac=True, bounds=[(-9, 9)] * size, options=options
        )
        fitted = cls(centre, *unpack(best.x), 0.0)
        # Leaving out each layer in turn shows how much the others repeat it.
        masks = [present & ~own for own in of_layer.T if own.any()]
        return fitted._with_redundancy(scores, masks, targets) if masks else fitted

    def _with_redundancy(
        self, scores: np.ndarray, masks: list[np.ndarray], targets: np.ndarray
    ) -> Self:
        def loss(redundancy: float) -> float:
            trial = replace(self, redundancy=redundancy)
            return -sum(
                (targets * log_softmax(trial._logits(scores, m), axis=1)).sum() for m in masks
            )

        best = minimize_scalar(loss, bounds=(0, 1), options={"xatol": 1e-8})
        return replace(self, redundancy=float(best.x))

    def part_weights(self, present: np.ndarray) -> np.ndarray:
        """What each part counts for in each patient's logits, given who has which."""
        weights = present * self.weights
        own = weights.sum(axis=1, keepdims=True)
        boost = np.divide(self.weights.sum(), own, out=np.ones_like(own), where=own > 0)
        return boost**self.redundancy * weights

    def _logits(self, centred: np.ndarray, present: np.ndarray) -> np.ndarray:
        return self.bias + np.einsum("ipk,ip->ik", centred, self.part_weights(present))

    def apply(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        contrasts, present = _contrasts(scores)
        return softmax(self._logits(contrasts - self.centre, present), axis=1)


def _contrasts(scores: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All parts' scores with zero mean over the classes, and which patient has which part."""
    joined = np.concatenate(scores, axis=1)
    joined = joined - joined.mean(axis=2, keepdims=True)
    return np.nan_to_num(joined), ~np.isnan(joined[..., 0])


def _targets(outcome: Labels) -> np.ndarray:
    """One-hot labels, smoothed by one patient in all: no finite cohort proves certainty."""
    patients = len(outcome.codes)
    return (np.eye(len(outcome.classes))[outcome.codes] * patients + outcome.shares) / (
        patients + 1
    )

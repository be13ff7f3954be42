"""From learners' scores to calibrated logits: a linear model with few, shrunken parameters.

    logits = bias + (all weight / the patient's weight) ** redundancy · Σ weight · (score − centre)

The sum runs over the parts (a learner's view of a layer) that the patient has. A part's weight is
one common scale, times its learner's factor, times its layer's. Each factor has a log-normal
prior around 1, so a small cohort gets a plain average and a large one can prefer a layer.
For numbers and survival times, the weights start from each part's precision instead. Last, each
subset of the layers gets a slope on the sum, which held-out patients with those layers bear out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import softmax

from ..storage import stored
from .base import Outcome
from .scale import POLES
from .subsets import LayerSubsets, layers_of_parts

# Standard deviations of the priors: of the log factors, and of the bias around the class shares.
SCALE_SD = 1.5
LEARNER_SD = 0.6
LAYER_SD = 0.5
BIAS_SD = 0.5
CLINICAL_SD = 1.0
"""Of the covariates' factor: unlike one more method, they may be worth everything or nothing."""
SUBSET_SD = 0.5
"""Of a subset's slope, around 1."""
_FEWEST_BEARING = 20
_SUBSET_SLOPES = (0.02, 2.0)
_SLOPES = np.linspace(0.05, 1.6, 32) ** 2


@stored("stacking")
@dataclass(frozen=True, eq=False)
class Stacking:
    """Takes, for each learner, scores of patients × parts × classes with NaN for absent parts."""

    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    redundancy: float
    """How far the remaining layers make up for an absent one, from 0 (not at all) to 1."""
    spread: np.ndarray
    """Of each part's held-out score, if the outcome is on one scale."""
    unexplained: np.ndarray
    """Likewise, the share of the outcome's variance that each part alone leaves."""
    omics: Stacking | None = None
    """For a patient without the covariates, which may hold most of the weight."""
    subsets: LayerSubsets | None = None
    subset_slopes: np.ndarray | None = None
    subset_doubts: np.ndarray | None = None
    """The share of each subset's probability that is spread evenly over the classes."""
    mixing: np.ndarray | None = None
    """For ordered classes, classes × classes: what each score gives to each class."""

    @classmethod
    def fit(
        cls,
        held_out: Sequence[np.ndarray],
        outcome: Outcome,
        weigh_layers: bool = False,
        clinical: bool = False,
        prior_weights: Sequence[float] = (),
    ) -> Self:
        """With `clinical`, the last learner is that of the covariates."""
        scores, present = _contrasts(held_out)
        centre = scores.sum(axis=0) / np.maximum(present.sum(axis=0), 1)[:, None]
        scores = (scores - centre) * present[..., None]
        sizes = [learner.shape[1] for learner in held_out]
        learner = np.repeat(np.arange(len(sizes)), sizes)
        of_learner = learner[:, None] == np.arange(len(sizes))
        of_layer = layers_of_parts(sizes)

        part_spread = unexplained = np.empty(0)
        if not outcome.has_classes:
            start, part_spread, unexplained = _by_precision(
                np.diff(scores)[..., 0], present, outcome
            )
        else:
            # Learners score on scales of their own, so each starts with the same spread.
            spread = np.sqrt((np.einsum("ipk,pl->ilk", scores, of_learner) ** 2).mean(axis=(0, 2)))
            start = present.any(axis=0) / np.where(spread > 1e-9, spread, np.inf)[learner]
            start = start / len(sizes)
        start = start * np.append(prior_weights, np.ones(len(sizes)))[learner]
        learner_sd = np.full(len(sizes), LEARNER_SD * (len(sizes) > 1))
        learner_sd[-1] = CLINICAL_SD if clinical else learner_sd[-1]
        factors = np.column_stack(
            [
                np.full(len(learner), SCALE_SD),
                of_learner * learner_sd,
                of_layer * LAYER_SD * weigh_layers,
            ]
        )
        prior = outcome.prior

        def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            logs, shift = np.split(point, [factors.shape[1]])
            return start * np.exp(factors @ logs), prior + BIAS_SD * shift

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            weights, bias = unpack(point)
            loss, residual = outcome.loss(np.einsum("ipk,p->ik", scores, weights) + bias)
            by_part = np.einsum("ipk,ik->p", scores, residual) * weights
            gradient = np.concatenate([by_part @ factors, BIAS_SD * residual.sum(axis=0)])
            return point @ point / 2 + loss, gradient + point

        size = factors.shape[1] + len(prior)
        options = {"ftol": 1e-14, "gtol": 1e-8}
        best = minimize(
            objective, np.zeros(size), jac=True, bounds=[(-9, 9)] * size, options=options
        )
        omics = (
            cls.fit(held_out[:-1], outcome, weigh_layers, False, prior_weights)
            if clinical and sizes[1:]
            else None
        )
        fitted = cls(centre, *unpack(best.x), 0.0, part_spread, unexplained, omics)
        # Leaving out each layer in turn shows how much the others repeat it.
        masks = [present & ~parts for parts in of_layer.T if parts.any()]
        return fitted._with_redundancy(scores, masks, outcome) if masks else fitted

    def _with_redundancy(
        self, scores: np.ndarray, masks: list[np.ndarray], outcome: Outcome
    ) -> Self:
        def loss(redundancy: float) -> float:
            trial = replace(self, redundancy=redundancy)
            return sum(outcome.loss(trial._logits(scores, mask))[0] for mask in masks)

        best = minimize_scalar(loss, bounds=(0, 1), options={"xatol": 1e-8})
        return replace(self, redundancy=float(best.x))

    def by_subset(self, held_out: Sequence[np.ndarray], outcome: Outcome) -> Self:
        """With a slope for each subset of the layers, on top of any that it has."""
        omics = self.omics and self.omics.by_subset(held_out[:-1], outcome)
        if (subsets := self.subsets or LayerSubsets.of(held_out, self.weights)) is None:
            return self
        slopes = np.ones(len(subsets)) if self.subset_slopes is None else self.subset_slopes.copy()
        doubts = np.zeros(len(subsets))
        for at, (scores, patients, _) in enumerate(subsets.masked(held_out)):
            # Laplace's rule: so many patients cannot bear out more. All layers need no such bound.
            doubts[at] = 2 / (max(patients.sum(), _FEWEST_BEARING) + 2) if at else 0
            if at == 0 and patients.all():
                continue  # the weights were fitted to just these scores
            if self.omics:
                patients = patients & ~np.isnan(scores[-1][:, 0, 0])
            if patients.sum() > 2:
                evidence = self.logits(scores)[patients] - self.bias
                slopes[at] *= _slope(evidence, self.bias, outcome.take(patients))
        doubts = doubts if self.subset_doubts is None else self.subset_doubts
        return replace(
            self, omics=omics, subsets=subsets, subset_slopes=slopes, subset_doubts=doubts
        )

    def subset_of(self, scores: Sequence[np.ndarray]) -> np.ndarray | None:
        """Each patient's position among the `subsets`, if there are any."""
        return None if self.subsets is None else self.subsets.positions(scores)

    @property
    def covariate_weight(self) -> float:
        return float(self.weights[-1])

    def rescaled(self, slope: float, shift: np.ndarray) -> Self:
        """The stacking whose logits are `slope` times these, plus `shift`."""
        omics = self.omics and self.omics.rescaled(slope, shift)
        return replace(
            self, weights=slope * self.weights, bias=slope * self.bias + shift, omics=omics
        )

    def part_weights(self, present: np.ndarray) -> np.ndarray:
        """What each part counts for in each patient's logits, given who has which."""
        weights = present * self.weights
        had = weights.sum(axis=1, keepdims=True)
        boost = np.divide(self.weights.sum(), had, out=np.ones_like(had), where=had > 0)
        weights *= boost**self.redundancy
        if self.subsets is not None and self.subset_slopes is not None:
            weights *= self.subset_slopes[self.subsets.find(present), None]
        if self.omics and (bare := ~present[:, -1]).any():
            weights[bare, :-1] = self.omics.part_weights(present[bare, :-1])
        return weights

    def _logits(self, centred: np.ndarray, present: np.ndarray) -> np.ndarray:
        bias = np.where(present[:, -1:], self.bias, (self.omics or self).bias)
        return bias + np.einsum("ipk,ip->ik", centred, self.part_weights(present))

    def mixed(self, by_class: np.ndarray) -> np.ndarray:
        """Scores, or shares of them, as they count once the classes' order is used."""
        return by_class if self.mixing is None else by_class @ self.mixing

    def logits(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        contrasts, present = _contrasts(scores)
        contrasts = self.mixed(contrasts)
        return self._logits(contrasts - self.centre, present)

    def apply(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """The probabilities of classes."""
        proba = softmax(self.logits(scores), axis=1)
        if self.subset_doubts is None:
            return proba
        doubt = self.subset_doubts[self.subset_of(scores)][:, None]
        return (1 - doubt) * proba + doubt / proba.shape[1]

    def influence(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """On one scale: each part's share of all weight, and 0 for a patient who lacks it."""
        influence = self.weights * self.spread
        return _contrasts(scores)[1] * influence / (influence.sum() or 1)


def _slope(evidence: np.ndarray, bias: np.ndarray, outcome: Outcome) -> float:
    """The factor on `evidence` that fits the outcome best, under its prior."""

    def gradient(slope: float) -> float:
        residual = outcome.loss(bias + slope * evidence)[1]
        return (residual * evidence).sum() + (slope - 1) / SUBSET_SD**2

    here = gradient(1)
    end = _SUBSET_SLOPES[0] if here > 0 else _SUBSET_SLOPES[1]
    return end if gradient(end) * here > 0 else brentq(gradient, 1, end, xtol=1e-7)


def _by_precision(
    scores: np.ndarray, present: np.ndarray, outcome: Outcome
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, spreads and unexplained shares. Each part is calibrated alone, on its own patients.

    Its estimate then counts by its precision, as when independent measurements are pooled.
    """
    spread = np.sqrt(np.square(scores).sum(axis=0) / np.maximum(present.sum(axis=0), 1))
    slopes, standard = np.zeros(len(spread)), scores / np.where(spread > 1e-9, spread, np.inf)
    for part in np.flatnonzero(spread > 1e-9):
        truth, score = outcome.take(present[:, part]), standard[present[:, part], part, None]
        losses = np.array([truth.loss(slope * score * POLES)[0] for slope in _SLOPES])
        # The posterior mean under a half-normal prior: a part that seems useless keeps a little.
        slopes[part] = softmax(np.log(_SLOPES) / 2 - losses - _SLOPES**2 / 2) @ _SLOPES
    unexplained = 1 - outcome.explained(slopes)
    weights = slopes / unexplained
    weights *= slopes.max() / ((standard @ weights).std() or 1)
    return weights / np.where(spread > 1e-9, spread, np.inf), spread, unexplained


def _contrasts(scores: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """All parts' scores with zero mean over the classes, and which patient has which part."""
    joined = np.concatenate(scores, axis=1)
    joined = joined - joined.mean(axis=2, keepdims=True)
    return np.nan_to_num(joined), ~np.isnan(joined[..., 0])

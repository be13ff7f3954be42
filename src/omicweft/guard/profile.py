"""What the training patients of a layer looked like, and how far others are from that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc

from ..data.cohort import Layer
from ..preprocessing.normal_scores import NormalScores
from ..preprocessing.scaling import column_means
from ..preprocessing.transforms import Transform
from ..storage import stored
from ..tasks import Outcome
from ..tasks.study import Study
from .structure import Factors, common_shift, orthonormal

SMALLEST_SET = 10
"""Fewer patients are judged one by one only."""
MOST_WATCHED = 5000
_MOST_PATIENTS = 400
_FOLDS = 3
_NARROWEST = np.array([0.2, 0.12, 0.15, 0.1])
"""For each distance, the least that its usual range counts as: a trifle misleads no model."""
_REACH = np.array([2.1, 2.1, 2.4, 2.4])
"""The limits, in steps from the median patient to the 95th percentile."""
_TWO_SIDED = np.array([False, False, True, True])
_MISLEADING, _NOTICEABLE = (0.35, 0.09), (0.04, 0.015)
"""Bounds on `Shift.whole` and `Shift.odd`."""
_SAME_VARIANCE = 0.7
_SHUFFLES, _PATIENTS_TO_SHUFFLE, _CLEAR_STRUCTURE = 8, 60, 0.2
_SHALLOW, _FEWEST_READS = 0.5, 10
_USUAL_RANGE = np.log(8)
_LEAST_VARIANCE = 0.2
_LIFT = 0.2
_ERRORS = 2
_FDR, _DIFFUSE, _MOST_MARKERS = 0.1, 10, 100


@stored("limits")
@dataclass(frozen=True, eq=False)
class Limits:
    """For each of `Factors.distances`, what sound patients stay within."""

    low: np.ndarray
    high: np.ndarray
    median: np.ndarray
    edges: np.ndarray
    """Below and above: what few patients pass, and the median patient of no class does."""

    @classmethod
    def of(cls, distances: np.ndarray, kinds: list[np.ndarray]) -> Self:
        bottom, median, top = np.quantile(distances, [0.05, 0.5, 0.95], axis=0)
        down, up = np.maximum(median - bottom, _NARROWEST), np.maximum(top - median, _NARROWEST)
        down, up = (np.where(_TWO_SIDED, np.maximum(down, up), side) for side in (down, up))
        medians = [median, *(np.median(distances[kind], axis=0) for kind in kinds if kind.any())]
        least, most = np.min(medians, axis=0), np.max(medians, axis=0)
        # Few patients show little of the tails.
        reach = _REACH + 15 / len(distances)
        low = np.where(_TWO_SIDED, np.minimum(median - reach * down, least - down), -np.inf)
        high = np.maximum(median + reach * up, most + up)
        down, up = (side * (1 + 8 / len(distances)) for side in (down, up))
        edges = np.minimum(median - down, least - down / 2), np.maximum(median + up, most + up / 2)
        return cls(low, high, median, np.array(edges))

    def widened(self, other: Limits) -> Self:
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        edges = np.minimum(self.edges, other.edges)[0], np.maximum(self.edges, other.edges)[1]
        return replace(self, low=low, high=high, edges=np.array(edges))


@dataclass(frozen=True)
class Shift:
    """How far a set of patients is from the training ones, beyond what its outcomes explain."""

    whole: float
    """The mean square of the features' shifts, in training variances."""
    whole_error: float
    odd: float
    """The same, in directions in which the training patients hardly vary."""
    odd_error: float
    variance: float
    """Among the patients themselves and beside their outcomes, as a share of that in training."""
    class_variance: float
    """The same, as a share of the least in any training class."""
    scrambled: bool
    """Whether the features no longer go together as they did."""
    lifted: bool
    """Whether the median patient's features are all higher, or all lower, than nearly anyone's."""

    @property
    def size(self) -> float:
        """The typical feature's shift, in standard deviations."""
        return float(np.sqrt(max(self.whole, 0)))

    def exceeds(self, bounds: tuple[float, float], allowance: float) -> bool:
        # Patients who are much alike, and off centre, are a kind of their own.
        alike = min(max(2 * self.class_variance, 0.05), 1)
        return (
            self.whole - _ERRORS * self.whole_error - allowance > bounds[0] * alike
            or self.odd - _ERRORS * self.odd_error - allowance > bounds[1]
        )


@stored("profile")
@dataclass(frozen=True, eq=False)
class Profile:
    """The features' quantiles and joint structure. It holds no patient's row."""

    scores: NormalScores
    centre: np.ndarray
    """Each feature's mean score, which ties move from 0."""
    weights: np.ndarray
    """Each feature's share of what the layer tells of the outcome."""
    watched: np.ndarray
    """The positions of the features that the rest describes."""
    emphasis: np.ndarray
    """What their scores are multiplied by."""
    variance: float
    unexplained: tuple[float, float]
    """The variance that is left beside the outcome's axes: in all, and the least of any class."""
    factors: Factors
    limits: Limits
    outcome_axes: np.ndarray
    """Watched features × the directions along which patients differ by their outcome."""
    outcome_range: np.ndarray
    allowance: float
    """The shift that the training patients' own sampling error can account for."""

    @classmethod
    def fit(cls, training: Study, name: str, features: list[str], transform: Transform) -> Self:
        """From patients who all have the layer."""
        scores = NormalScores.fit(training.cohort.layers[name], features, transform)
        # Each stratum, however rare, keeps its share of the patients.
        order = np.argsort(training.outcome.strata, kind="stable")
        some = training.take(order[evenly(len(order), _MOST_PATIENTS)])
        values = scores.apply(some.cohort.layers[name])
        values -= (centre := column_means(values).astype(np.float32))
        weights, watched = _weights(np.nan_to_num(values), some.outcome), np.arange(len(features))
        if len(features) > MOST_WATCHED:
            heaviest = np.argsort(-weights, kind="stable")[: MOST_WATCHED // 2]
            watched = np.union1d(heaviest, evenly(len(features), MOST_WATCHED // 2))
            values = values[:, watched]
        values *= (emphasis := _emphasis(scores.take(watched)))
        filled, indicators = np.nan_to_num(values), some.outcome.indicators
        axes = orthonormal(filled.T @ (indicators - indicators.mean(axis=0)))
        along = filled @ axes
        classes = [kind for kind in some.outcome.kinds if kind.any() and some.outcome.has_classes]
        rest = filled - along @ axes.T
        variances = [float(rest[rows].var(axis=0).mean()) + 1e-9 for rows in (..., *classes)]
        markers = _markers(weights)[watched]
        rarest = min([0.5, *(kind.mean() for kind in classes)])
        labels = some.batches
        batches = [] if labels is None else [labels == label for label in np.unique(labels)]
        batches = [rows for rows in batches if rows.sum() >= SMALLEST_SET]
        profile = cls(
            scores,
            centre,
            weights,
            watched,
            emphasis,
            max(float(np.square(filled).mean()), _LEAST_VARIANCE),
            (variances[0], min(variances)),
            Factors.fit(values, indicators, markers),
            Limits.of(
                _held_out_distances(values, indicators, markers, some.groups), classes + batches
            ),
            axes,
            np.array([along.min(axis=0), along.max(axis=0)]),
            float(1 / (rarest * training.units)),
        )
        left = max((profile._left_by_alignment(values[rows]) for rows in batches), default=0)
        return replace(profile, allowance=profile.allowance + left)

    @property
    def has_structure(self) -> bool:
        """False for a model from before 0.2, which knows each feature's mean and spread only."""
        return self.outcome_axes.shape[1] > 0

    def read(self, layer: Layer) -> np.ndarray:
        """The centred scores of the watched features, for the patients who have the layer."""
        watched = self.scores.take(self.watched)
        scores = (watched.apply(layer) - self.centre[self.watched]) * self.emphasis
        if np.any(shallow := (depth := watched.transform.depth(layer)) < _SHALLOW):
            # Small counts in a shallow library are noisy and often zero, which is no fault.
            usual = watched.inverse(np.zeros((1, len(self.watched))))
            scores[shallow & (usual * depth < _FEWEST_READS)] = np.nan
        return scores

    def unfamiliar(self, scores: np.ndarray) -> np.ndarray:
        """Mask the patients who are unlike any in training, judging each alone."""
        distances = self.factors.distances(scores)
        return ((distances < self.limits.low) | (distances > self.limits.high)).any(axis=1)

    def shift(self, scores: np.ndarray) -> Shift:
        """How the patients differ, as a set, from the training ones."""
        if not (measured := ~np.isnan(scores).all(axis=0)).any():
            return Shift(0, 0, 0, 0, 1, 1, scrambled=False, lifted=False)
        filled = np.nan_to_num(scores)
        along = (filled @ self.outcome_axes).clip(*self.outcome_range)
        rest = (scores - along @ self.outcome_axes.T)[:, measured]
        whole, odd = common_shift(rest), common_shift(self.factors.residuals(scores)[:, measured])
        median = np.median(self.factors.distances(scores), axis=0)
        variance = float(np.nanvar(rest, axis=0).mean())
        (below, above), lift = self.limits.edges, _LIFT + 1 / np.sqrt(len(scores))
        return Shift(
            whole=whole[0] / self.variance,
            whole_error=whole[1] / self.variance,
            odd=odd[0] / self.variance,
            odd_error=odd[1] / self.variance,
            variance=variance / self.unexplained[0],
            class_variance=(variance + 1e-9) / self.unexplained[1],
            scrambled=bool(median[1] > above[1] and median[0] > self.limits.median[0]),
            lifted=bool(abs(median[2]) > lift and not below[2] < median[2] < above[2]),
        )

    def misleads(self, shift: Shift) -> bool:
        """Whether the set has moved so far that its predictions cannot be trusted."""
        return shift.scrambled or shift.lifted or shift.exceeds(_MISLEADING, self.allowance)

    def shows(self, shift: Shift) -> bool:
        """Whether the set has moved at all, as far as one can tell."""
        spread = _SAME_VARIANCE < shift.variance < 1 / _SAME_VARIANCE
        return self.misleads(shift) or not spread or shift.exceeds(_NOTICEABLE, self.allowance)

    def recovered(self, given: np.ndarray) -> float:
        """The share of the weight that the features in this mask have, or let be inferred."""
        seen, effects = given[self.watched], self.outcome_axes
        to_factors, loadings = self.factors.regression(seen)
        # The other features' effects in training are mostly chance, which no new patient shares.
        clear = effects * (self.weights > self.weights.min())[self.watched, None]
        inferred = (clear[seen].T @ to_factors @ loadings).T
        kept = np.zeros(len(given))
        kept[self.watched] = (inferred * effects).sum(axis=1) / ((effects**2).sum(axis=1) + 1e-12)
        return float(np.where(given, 1, kept.clip(0, 1)) @ self.weights)

    def has_stray_feature(self, scores: np.ndarray) -> bool:
        """Whether some single feature has clearly moved, where the others do not explain it."""
        error = np.sqrt(1 / np.maximum((~np.isnan(scores)).sum(axis=0), 1) + self.allowance)
        chance = np.sqrt(2 * np.log(scores.shape[1])) + 1
        return bool((np.abs(column_means(self.factors.residuals(scores))) > chance * error).any())

    def structure_kept(self, scores: np.ndarray) -> float:
        """How much of the training structure aligned scores of all features show, from 0 to 1.

        It is 0 if shuffled features fit the factors as well, and 1 if there is too little to tell.
        """
        scores = (
            scores[np.ix_(evenly(len(scores), _PATIENTS_TO_SHUFFLE), self.watched)] * self.emphasis
        )
        measured, rng = np.flatnonzero(~np.isnan(scores).all(axis=0)), np.random.default_rng(0)
        shuffled, fits = scores.copy(), []
        for _ in range(1 + _SHUFFLES):
            fits.append(np.median(self.factors.distances(shuffled)[:, 1]))
            shuffled[:, measured] = scores[:, rng.permutation(measured)]
        chance, luck = np.mean(fits[1:]), 4 * np.std(fits[1:], ddof=1)
        expected, gain = chance - self.limits.median[1], chance - fits[0]
        if not self.has_structure or expected < max(_CLEAR_STRUCTURE, 3 * luck):
            return 1.0
        return float(min(gain / expected, 1)) if gain > luck else 0.0

    def at_site(self, layer: Layer) -> Self:
        """With limits that also hold for patients like these, on whom an alignment was fitted."""
        distances = self.factors.distances(scores := self.read(layer))
        # New patients will fit the alignment less well than these do.
        unseen = np.array([8 / len(distances), 0, 0, 0]) + np.array([0, 2, 2, 1]) / len(distances)
        limits = self.limits.widened(Limits.of(np.vstack([distances, distances + unseen]), []))
        allowance = self.allowance + self._left_by_alignment(scores) + 3 / len(distances)
        return replace(self, limits=limits, allowance=allowance)

    def _left_by_alignment(self, scores: np.ndarray) -> float:
        """Ties, as among zeros, leave each site a shift of its own, which is no sign of a move."""
        shift = self.shift(scores)
        return max(shift.whole, shift.odd, 0)


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` of `count` positions, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _weights(scores: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Clear markers count by their test statistic, and all other features share a fixed amount."""
    weights = np.full(scores.shape[1], _DIFFUSE / scores.shape[1])
    if outcome.varies and (outcome := outcome.observed()).freedom < len(scores) - 1:
        statistic = outcome.association(scores.astype(float)) * (len(scores) - 1)
        # Benjamini and Hochberg's rule; importing SciPy's would slow every prediction.
        ordered = np.sort(p := chdtrc(outcome.freedom, statistic))
        found = p <= ordered[ordered <= _FDR * np.arange(1, len(p) + 1) / len(p)].max(initial=-1)
        weights += found * (statistic - outcome.freedom)
    return (weights / weights.sum()).astype(np.float32)


def _emphasis(scores: NormalScores) -> np.ndarray:
    """A taxon varies many-fold between people, so one that hardly did in training tells little."""
    if not (scores.transform.lists_found_only and scores.transform.logged):
        return np.ones(len(scores.features), np.float32)
    spread = np.nan_to_num(scores.knots[-1] - scores.knots[0])
    return np.square(spread / _USUAL_RANGE).clip(0.01, 1).astype(np.float32)


def _markers(weights: np.ndarray) -> np.ndarray:
    """Mask the clearest markers."""
    return weights > np.sort(weights)[max(len(weights) - _MOST_MARKERS, 1) - 1]


def _held_out_distances(
    scores: np.ndarray, indicators: np.ndarray, markers: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """Each patient's distances from factors, means and spreads that were found without it."""
    units = np.arange(len(scores)) if groups is None else np.unique(groups, return_inverse=True)[1]
    distances, spread = np.zeros((len(scores), 4)), np.nan_to_num(scores).std(axis=0)
    for fold in range(min(_FOLDS, int(units.max()) + 1)):
        out = units % _FOLDS == fold
        others = out if out.all() else ~out
        rest = np.nan_to_num(scores[others])
        # A feature that only the held-out patients carry would have no spread.
        unit = np.maximum(rest.std(axis=0), spread / 2) + 1e-6
        mean, ratio = rest.mean(axis=0), spread / unit
        factors = Factors.fit((rest - mean) * ratio, indicators[others], markers)
        distances[out] = factors.distances((scores[out] - mean) * ratio)
    return distances

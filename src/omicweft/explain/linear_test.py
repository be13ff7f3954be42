"""Each feature against the outcome, by a linear model that honours the study's design.

Only the patients in whom a feature was measured take part, so missingness alone shows nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from ..tasks.covariates import Covariate
from ..tasks.study import Study

_WITHIN_SHARE = 0.25
"""With this much of the outcome's variance inside the groups, samples are compared there."""
_FEWEST_CLUSTERS = 10
_SITE = 20
"""Fewer groups than `_FEWEST_CLUSTERS`, of this many patients each, are sites and not donors."""
_BY_CHANCE = 4.0
"""Few unrelated features reach this z."""
_NOTHING = 1e-10


def indicator(codes: np.ndarray) -> sparse.csr_array:
    """Levels × rows, with a 1 where a row has that level."""
    levels = np.unique(codes, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(levels)), (levels, np.arange(len(levels)))))


@dataclass(frozen=True, eq=False)
class Layout:
    """How samples enter a test. Its rows are the samples, or the means of replicates."""

    first: np.ndarray
    """The first sample of each row."""
    replicates: sparse.csr_array | None
    strata: np.ndarray
    """Rows are compared only within a stratum: a batch, a site or a donor."""
    covariates: np.ndarray
    """Rows × terms; a row with a NaN is left out."""
    clusters: np.ndarray | None
    """Rows of one cluster may err together."""
    within_groups: bool

    @classmethod
    def of(
        cls, study: Study, batches: np.ndarray | None = None, covariates: pd.DataFrame | None = None
    ) -> Self:
        everyone = np.arange(len(study))
        strata = np.zeros(len(study), int) if batches is None else batches
        terms = _encoded(covariates, len(study))
        if study.groups is None or study.units == len(study):
            return cls(everyone, None, strata, terms, None, False)
        _, first, groups = np.unique(study.groups, return_index=True, return_inverse=True)
        truth = study.outcome.array.reshape(len(study), -1)
        replicates, indicators = indicator(groups), study.outcome.indicators
        if np.array_equal(truth, truth[first[groups]], equal_nan=True):
            spanned = pd.Series(strata).groupby(groups).agg(frozenset)
            terms = _means(replicates, terms)
            return cls(first, replicates, pd.factorize(spanned)[0], terms, None, False)
        within = indicators - _means(replicates, indicators)[groups]
        if within.var(axis=0).sum() < _WITHIN_SHARE * indicators.var(axis=0).sum():
            return cls(everyone, None, strata, terms, groups, False)
        sites = len(first) < _FEWEST_CLUSTERS and len(study) >= _SITE * len(first)
        terms = np.hstack([terms, indicator(strata).toarray().T[:, 1:]])
        return cls(everyone, None, groups, terms, None if sites else groups, True)

    @cached_property
    def _strata(self) -> tuple[sparse.csr_array, np.ndarray]:
        return indicator(self.strata), np.unique(self.strata, return_inverse=True)[1]

    def rows(self, values: np.ndarray) -> np.ndarray:
        """From a row a sample to the layout's rows."""
        return values if self.replicates is None else _means(self.replicates, values)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """The rows' values less what the design explains; 0 where they are missing."""
        return self.fit(values, np.empty((len(values), 0))).values

    def fit(self, values: np.ndarray, targets: np.ndarray) -> LinearFit:
        """Test each column of `values`, which may hold NaN, against each column of `targets`."""
        values, targets = self.rows(values), self.rows(targets)
        known = ~np.isnan(self.covariates).any(axis=1, keepdims=True)
        # Without gaps the mask has one column, and so has all that does not hold the values.
        if (missing := np.isnan(values)).any():
            known, values = known & ~missing, np.where(missing, 0, values)
        counted, (strata, levels) = known.astype(float), self._strata
        counts, complete = strata @ counted, known.all()
        basis: list[np.ndarray] = []

        def residual(columns: np.ndarray) -> np.ndarray:
            columns = columns if complete else columns * counted
            before = _sums(columns, columns)
            means = strata @ columns / np.maximum(counts, 1)
            columns = columns - (means[levels] if len(means) > 1 else means)
            if not complete:
                columns *= counted
            for term in basis:
                columns -= term * _sums(columns, term)
            # What rounding leaves of a column that the design explains must not be tested.
            columns[:, _sums(columns, columns) <= _NOTHING**2 * before] = 0
            return columns

        for term in np.nan_to_num(self.covariates.T):
            left = residual(term[:, None])
            basis.append(_ratio(left, np.sqrt(_sums(left, left))))
        freedom = (counts - (counts > 0)).sum(axis=0) - sum(term.any(axis=0) for term in basis) - 1
        against = [residual(target[:, None]) for target in targets.T]
        left = residual(values)
        return LinearFit(self, left, _moments(left, counted), against, counted, freedom)


@dataclass(frozen=True, eq=False)
class LinearFit:
    """Values and targets less what the design explains. Results are targets × features."""

    layout: Layout
    values: np.ndarray
    moments: np.ndarray
    targets: list[np.ndarray]
    counted: np.ndarray
    residual_freedom: np.ndarray

    @cached_property
    def products(self) -> np.ndarray:
        return np.array([_sums(self.values, target) for target in self.targets])

    @property
    def squares(self) -> np.ndarray:
        return self.moments[0]

    @cached_property
    def target_squares(self) -> np.ndarray:
        return np.array([_sums(target, target) for target in self.targets])

    @cached_property
    def independent_t(self) -> np.ndarray:
        """The t statistic of least squares; NaN where there is nothing to compare."""
        spread = np.sqrt(self.squares * self.target_squares)
        t = _as_t(_ratio(self.products, spread), self.residual_freedom)
        return np.where((spread > 0) & (self.residual_freedom > 0), t, np.nan)

    @cached_property
    def statistic(self) -> tuple[np.ndarray, np.ndarray]:
        """t, and its degrees of freedom. With clusters it tests the mean of their products."""
        t, freedom = self.independent_t, self.residual_freedom
        if self.layout.clusters is None:
            return t, np.broadcast_to(freedom, t.shape)
        clusters = indicator(self.layout.clusters)
        count = np.array([(clusters @ np.abs(x) > _NOTHING).sum(axis=0) for x in self.targets])
        each = (clusters @ (self.values * target) for target in self.targets)
        spread = np.sqrt(count * [_sums(sums, sums) for sums in each])
        clustered = _as_t(_ratio(self.products, spread), count - 1)
        if not self.layout.within_groups:
            clustered = np.where(np.abs(clustered) < np.abs(t), clustered, t)
        testable = ~np.isnan(t) & (count > 1)
        return np.where(testable, clustered, np.nan), np.broadcast_to(count - 1, t.shape)

    @cached_property
    def z(self) -> np.ndarray:
        """The normal deviate of each test, signed as the association is."""
        t, freedom = self.statistic
        z = -special.ndtri(special.stdtr(freedom, -np.abs(t)))
        z = np.where(np.isinf(z), _large_z(t, freedom), z)
        return _for_long_tails(np.copysign(z, t), *self._shape)

    @property
    def ranking_z(self) -> np.ndarray:
        """Like `z`, but to rank by: neither clusters nor a strong marker's own tails blur it."""
        return _to_rank_by(self.independent_t, self.residual_freedom, *self._shape)

    def z_within(self, subsets: np.ndarray) -> np.ndarray:
        """Subsets × targets × features: `ranking_z` within masks of the rows."""
        squares, count = subsets @ self.values**2, subsets @ self.counted
        share = subsets.mean(axis=1)[:, None, None]
        r = [
            _ratio(_sums(self.values, target, subsets), np.sqrt(squares * (subsets @ target**2)))
            for target in self.targets
        ]
        t = _as_t(np.stack(r, axis=1), count[:, None])
        skew, kurtosis = self._shape
        return _to_rank_by(t, count[:, None], skew / np.sqrt(share), kurtosis / share)

    def agreement(self, batches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In how many batches each feature can be tested, and points the way it does overall."""
        each = indicator(batches[self.layout.first])
        products = np.array([each @ (self.values * target) for target in self.targets])
        tested = np.abs(products) > _NOTHING * np.sqrt(self.squares * self.target_squares)[:, None]
        return tested.sum(axis=1), (tested & (products * self.products[:, None] > 0)).sum(axis=1)

    @cached_property
    def _shape(self) -> tuple[np.ndarray, np.ndarray]:
        """The skewness and excess kurtosis that `products` would have in shuffled patients."""
        count = np.maximum(self.counted.sum(axis=0), 1)
        _, skew, kurtosis = np.swapaxes([_moments(x, self.counted) for x in self.targets], 0, 1)
        return self.moments[1] * skew / np.sqrt(count), self.moments[2] * kurtosis / count


def _moments(x: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Of centred columns: the sum of squares, the skewness, and any excess of kurtosis."""
    count, squared = np.maximum(counted.sum(axis=0), 1), x * x
    variance = squared.sum(axis=0) / count
    third, fourth = _sums(squared, x) / count, _sums(squared, squared) / count
    excess = np.maximum(_ratio(fourth, variance**2) - 3, 0)
    return np.array([variance * count, _ratio(third, variance**1.5), excess])


def _for_long_tails(z: np.ndarray, skew: np.ndarray, kurtosis: np.ndarray) -> np.ndarray:
    """Shrink z by as much as long tails inflate it, as for a rare mutation in a rare class.

    For skewness this is Wilson and Hilferty's cube root. For kurtosis it agrees with Cornish and
    Fisher's expansion, and keeps rising where that turns back.
    """
    size, skew = np.abs(z), np.maximum(skew * np.sign(z), 1e-6)
    skewed = 6 / skew * (np.cbrt(1 + skew * size / 2) - 1) + skew / 6
    kurtosis = np.maximum(kurtosis, 1e-12)
    peaked = np.sqrt(6 / kurtosis * np.log1p(kurtosis * z * z / 6))
    return np.copysign(np.minimum(size, np.minimum(skewed, peaked)), z)


def _to_rank_by(
    t: np.ndarray, freedom: np.ndarray, skew: np.ndarray, kurtosis: np.ndarray
) -> np.ndarray:
    z = np.copysign(_large_z(t, freedom), t)
    by_chance = z.clip(-_BY_CHANCE, _BY_CHANCE)
    return z - by_chance + _for_long_tails(by_chance, skew, kurtosis)


def _as_t(r: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    return r * np.sqrt(np.maximum(freedom, 0) / np.maximum(1 - r * r, _NOTHING))


def _large_z(t: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Wallace's approximation, which needs no p-value."""
    freedom = np.maximum(freedom, 1)
    return np.sqrt((freedom - 0.5) * np.log1p(t * t / freedom))


def _sums(a: np.ndarray, b: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The sums of `a * b` down the columns, for each row of any `weights`."""
    if weights is not None:
        return (weights * b.T) @ a if b.shape[1] == 1 else weights @ (a * b)
    return b[:, 0] @ a if b.shape[1] == 1 else np.einsum("ij,ij->j", a, b)


def _ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a / np.where(b > 0, b, np.inf)


def _means(groups: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    counts = groups @ (~np.isnan(values)).astype(float)
    return groups @ np.nan_to_num(values) / np.where(counts > 0, counts, np.nan)


def _encoded(covariates: pd.DataFrame | None, patients: int) -> np.ndarray:
    """Numbers as they are, and an indicator of each level but the first."""
    terms = [np.empty((patients, 0))]
    for _, values in () if covariates is None else covariates.items():
        covariate = Covariate.fit(values)
        encoded = covariate.encode(values)
        terms.append(encoded if covariate.levels is None else encoded[:, 1:])
    return np.hstack(terms)

"""Products of two features that go with the outcome, where neither need do so alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from ..storage import stored

MOST_SEARCHED = 1500
"""Features, for one column of residuals; with more columns, fewer."""
FAMILY_ERROR = 0.01
MOST_PRODUCTS = 5
_MOST_PATIENTS = 1000
_LARGEST = 1.5
_AT_ONCE = 256


@stored("products")
@dataclass(frozen=True, eq=False)
class Products:
    pairs: np.ndarray
    """2 × products: the positions of the factors."""
    means: np.ndarray

    @classmethod
    def find(cls, scores: np.ndarray, residuals: np.ndarray, rng: np.random.Generator) -> Self:
        """Disjoint pairs that go with a column of `residuals`, allowing for all that were tried."""
        most = int(MOST_SEARCHED / np.sqrt(residuals.shape[1]))
        rows = rng.permutation(len(scores))[:_MOST_PATIENTS]
        features = rng.permutation(scores.shape[1])[:most]
        factors = np.nan_to_num(scores.T[features][:, rows], copy=False).clip(-_LARGEST, _LARGEST)
        tried = max(1, len(features) * (len(features) - 1) * residuals.shape[1])
        needed = -ndtri(FAMILY_ERROR / tried)
        found = [
            (-z[at], at, partner[at])
            for residual in residuals[rows].T.astype(np.float32)
            for partner, z in [_best_partners(factors, residual)]
            for at in np.flatnonzero(z > needed)
        ]
        chosen: list[int] = []
        for _, first, second in sorted(found):
            if first not in chosen and second not in chosen:
                chosen += [int(first), int(second)]
        pairs = features[chosen[: 2 * MOST_PRODUCTS]].reshape(-1, 2).T
        return cls(pairs, np.nanmean(_multiplied(scores, pairs), axis=0))

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """Patients × products, centred; 0 where a factor is blank."""
        return np.nan_to_num(_multiplied(scores, self.pairs) - self.means)


def _multiplied(scores: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return scores[:, pairs].clip(-_LARGEST, _LARGEST).prod(axis=1)


def _best_partners(factors: np.ndarray, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `factors`, the later one with the best product, and that product's z."""
    partner = np.empty(len(factors), int)
    for start in range(0, len(factors), _AT_ONCE):
        sums = factors[start : start + _AT_ONCE] * residual @ factors[start:].T
        np.fill_diagonal(np.abs(sums, out=sums), -1)
        partner[start : start + _AT_ONCE] = start + sums.argmax(axis=1)
    terms = factors * factors[partner]
    # Centred among those who have both, or correlated factors would tell who has blanks.
    known = terms != 0
    terms -= terms.sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(1) * known
    terms *= residual
    # A sum over the root of its own squares has tails no heavier than the normal's, or nearly.
    z = np.abs(terms.sum(axis=1)) / np.maximum(np.linalg.norm(terms, axis=1), 1e-20)
    return partner, np.where(partner == np.arange(len(factors)), 0, z)

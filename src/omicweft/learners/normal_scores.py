"""Values replaced by the normal scores of their ranks among the training patients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from ..storage import stored

_LOWER_LEVELS = ndtr(np.linspace(-2.25, 2.25, 8)[:4])
_VALUES_AT_ONCE = 2**16
"""As many as stay in the cache."""


@stored("gaussian_process.normal_scores")
@dataclass(frozen=True, eq=False)
class NormalScores:
    """For each feature, a broken line through a few of its quantiles, and flat beyond them."""

    knots: np.ndarray
    scores: np.ndarray
    """Like the `knots`, levels × features. They have mean 0 and variance 1 in training."""

    @classmethod
    def fit_apply(cls, values: np.ndarray) -> tuple[Self, np.ndarray]:
        """The fitted map, and the scores of these patients × features."""
        knots, raw = _quantiles(values)
        scores = cls(knots, raw).apply(values)
        known = ~np.isnan(scores)
        mean = scores.sum(axis=0, where=known) / known.sum(axis=0, dtype=np.float32).clip(1)
        scores -= mean
        sd = np.sqrt(np.square(scores).sum(axis=0, where=known) / np.float32(len(values)))
        sd[sd < 1e-5] = np.inf
        scores /= sd
        return cls(knots, (raw - mean) / sd), scores

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Patients × features, in single precision; NaN stays NaN."""
        gaps = np.diff(self.knots, axis=0)
        slopes = np.diff(self.scores, axis=0) / np.where(gaps > 0, gaps, np.inf)
        scores = np.tile(self.scores[0], (len(values), 1))
        step = max(1, _VALUES_AT_ONCE // values.shape[1])
        for start in range(0, len(values), step):
            block = values[start : start + step].astype(np.float32)
            total, rise = scores[start : start + step], np.empty_like(block)
            for knot, gap, slope in zip(self.knots, gaps, slopes, strict=False):
                np.subtract(block, knot, out=rise)
                np.minimum(np.maximum(rise, 0, out=rise), gap, out=rise)
                rise *= slope
                total += rise
        return scores


def _quantiles(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Levels × features: the knots, and the normal scores of their mid-ranks."""
    ordered = values.T.astype(np.float32, order="C")
    ordered.sort()
    last = np.maximum(len(values) - np.isnan(ordered).sum(axis=1), 1) - 1
    # Counted from the nearer end, so that a feature and its negative are treated alike.
    low = np.rint(np.outer(_LOWER_LEVELS, last)).astype(int)
    at = np.vstack([0 * last, low, last - low[::-1], last])
    lowest, *inner, highest = np.nan_to_num(ordered[np.arange(len(ordered)), at])
    knots = np.array(inner)
    # Where the outermost quantiles tie, as for a rare mutation, go on to the extreme.
    knots[0] = np.where(knots[0] == knots[1], lowest, knots[0])
    knots[-1] = np.where(knots[-1] == knots[-2], highest, knots[-1])
    ranks = [
        np.count_nonzero(ordered < knot, axis=1) + np.count_nonzero(ordered <= knot, axis=1)
        for knot in knots[..., None]
    ]
    return knots, ndtri((np.array(ranks) + 1) / (2 * last + 4)).astype(np.float32)

"""Each feature as a normal score among the patients of one site, kept as a few quantiles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from ..data.cohort import Layer
from ..storage import stored
from .transforms import Transform

MOST_KNOTS = 11
PATIENTS_A_KNOT = 4
OUTERMOST_KNOT = 2.3
LARGEST_SCORE = 4.0


@stored("normal_scores")
@dataclass(frozen=True, eq=False)
class NormalScores:
    """A rising, piecewise linear map for each feature, from a site's values to a standard normal.

    Only a value's rank at the site counts, so counts and log ratios end on the same scale.
    """

    features: list[str]
    transform: Transform
    knots: np.ndarray
    """Quantiles × features, of the transformed values; NaN for a feature that the site lacks."""
    reach: float
    """The score of the last knot. The others are evenly spaced down to its negative."""

    @classmethod
    def fit(cls, layer: Layer, features: Sequence[str], transform: Transform) -> Self:
        ordered = np.sort(_transformed(layer, features, transform), axis=0)
        patients, observed = len(ordered), (~np.isnan(ordered)).sum(axis=0)
        reach = min(float(ndtri(1 - 0.625 / (max(patients, 2) + 0.25))), OUTERMOST_KNOT)
        count = int(np.clip(patients // PATIENTS_A_KNOT + 1, 3, MOST_KNOTS))
        # Blom's positions, at which a normal sample's order statistics are expected.
        ranks = np.outer(ndtr(np.linspace(-reach, reach, count)), observed + 0.25) - 0.625
        ranks = ranks.clip(0, np.maximum(observed - 1, 0))
        below, above = (
            np.take_along_axis(ordered, rounded(ranks).astype(int), 0)
            for rounded in (np.floor, np.ceil)
        )
        knots = below + (above - below) * (ranks % 1)
        return cls(list(features), transform, knots.astype(np.float32), reach)

    @property
    def features_in(self) -> list[str]:
        """All that is read of a layer."""
        return list(dict.fromkeys([*self.features, *self.transform.depth_features]))

    def take(self, positions: np.ndarray) -> Self:
        features = [self.features[at] for at in positions]
        return replace(self, features=features, knots=self.knots[:, positions])

    def apply(self, layer: Layer) -> np.ndarray:
        """The scores of the patients who have the layer, with NaN for what is not measured."""
        values, knots = _transformed(layer, self.features, self.transform), self.knots
        # Values that tie with several knots get the middle of their scores. The slack lets them
        # tie after a round trip through text or single precision.
        slack = np.maximum(np.abs(knots).max(axis=0) * np.float32(1e-5), np.float32(1e-30))
        passed, part = np.zeros_like(values), np.empty_like(values)
        with np.errstate(over="ignore"):
            for low, high in pairwise(knots):
                width = np.maximum(high - low, slack)
                np.subtract(values, (low + high) / 2, out=part)
                part /= width
                passed += part.clip(-0.5, 0.5, out=part)
            span = knots[-1] - knots[0]
            beyond = (values - values.clip(knots[0], knots[-1])) / np.where(span > 0, span, np.inf)
            scores = 2 * self.reach * (passed / (len(knots) - 1) + beyond)
        return scores.clip(-LARGEST_SCORE, LARGEST_SCORE)

    def inverse(self, scores: np.ndarray) -> np.ndarray:
        """The values at this site that have these scores, at the usual depth."""
        steps, knots = len(self.knots) - 1, self.knots.astype(float)
        position = (scores / self.reach + 1) / 2 * steps
        below = np.nan_to_num(position).clip(0, steps - 1).astype(int)
        low, high = (np.take_along_axis(knots, at, 0) for at in (below, below + 1))
        inside = position.clip(0, steps)
        beyond = (position - inside) * (knots[-1] - knots[0]) / steps
        return self.transform.inverse(low + (high - low) * (inside - below) + beyond)


def _transformed(layer: Layer, features: Sequence[str], transform: Transform) -> np.ndarray:
    positions = layer.positions(features)
    values = np.full((layer.present.sum(), len(features)), np.nan, np.float32)
    values[:, positions >= 0] = transform.read(layer, positions[positions >= 0])
    return values

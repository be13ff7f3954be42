"""Choosing features by their association with the outcome."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy import linalg

from ..data.cohort import check_layer_names, for_layer
from ..errors import check_number
from ..storage import stored
from ..tasks import Outcome
from .scaling import Scaler

N_FEATURES = 1000
MAX_FEATURES = 1200
_GROWTH = 1.5
type ValuesAt = Callable[[np.ndarray], np.ndarray]
"""The transformed values of the features at some positions."""


class Selection(Protocol):
    def choose(
        self, layer: str, scores: np.ndarray, values_at: ValuesAt, outcome: Outcome
    ) -> np.ndarray:
        """The positions to keep, from each feature's association (NaN where filtered out)."""


@stored("anova")
@dataclass(frozen=True)
class Anova:
    """The top `n_features` by ANOVA, and more, up to `max_features`, by the PCA rule.

    For numbers the test is of the correlation, and for survival times Cox's score test.
    """

    n_features: int | Mapping[str, int] = N_FEATURES
    max_features: int | Mapping[str, int] = MAX_FEATURES

    @classmethod
    def top(cls, count: int | Mapping[str, int]) -> Self:
        """Exactly `count`, without the PCA rule."""
        return cls(count, 1)

    def check(self, layers: Iterable[str]) -> None:
        for name, setting in vars(self).items():
            check_layer_names(name, setting, layers)
            for layer in layers:
                check_number(name, for_layer(setting, layer, 1), 1, whole=True)

    def choose(
        self, layer: str, scores: np.ndarray, values_at: ValuesAt, outcome: Outcome
    ) -> np.ndarray:
        start = for_layer(self.n_features, layer, N_FEATURES)
        ranked = rank(scores)[: max(start, for_layer(self.max_features, layer, MAX_FEATURES))]
        if len(ranked) <= start:
            return ranked
        return ranked[: diverse_count(values_at(ranked), start)]


def rank(scores: np.ndarray) -> np.ndarray:
    """Positions of the scores that are not NaN, best first. Rounding lets ties stay in order."""
    return np.argsort(-scores.round(12), kind="stable")[: np.count_nonzero(~np.isnan(scores))]


def diverse_count(ranked: np.ndarray, count: int) -> int:
    """The PCA rule: raise `count` until PC1 explains under half of that many leading columns."""
    z = Scaler.fit(ranked).apply(ranked)
    while count < z.shape[1]:
        top = z[:, :count]
        gram = top @ top.T if len(top) < count else top.T @ top
        largest = linalg.eigvalsh(gram, subset_by_index=[len(gram) - 1] * 2)[0]
        if largest < 0.5 * np.trace(gram):
            return count
        count = int(np.ceil(count * _GROWTH))
    return z.shape[1]

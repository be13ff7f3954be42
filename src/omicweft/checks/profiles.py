"""A small, standardised view of each layer, whose cost does not grow with the layer's width."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..data.cohort import Cohort, Layer
from ..preprocessing.scaling import column_means, impute
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform

FEATURES = 600
COMPONENTS = 30
MOST_CALLS = 7
"""A feature with no more different values holds calls, such as genotypes or copy numbers."""
_LARGEST_Z = 5


@dataclass(frozen=True, eq=False)
class Profile:
    """Evenly spaced usable features, as z-scores, for the patients who have the layer."""

    layer: Layer
    transform: Transform
    positions: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    values: np.ndarray
    calls: bool

    @classmethod
    def of(cls, layer: Layer) -> Self | None:
        """None if no feature is usable."""
        transform, usable = Preprocessing().usable(layer)
        if not usable.any():
            return None
        positions = np.flatnonzero(usable)
        positions = positions[np.linspace(0, len(positions) - 1, FEATURES).astype(int)]
        return cls.at(layer, transform, np.unique(positions))

    @classmethod
    def at(cls, layer: Layer, transform: Transform, positions: np.ndarray) -> Self:
        values = transform.read(layer, positions)
        mean = column_means(values)
        sd = np.sqrt(column_means(np.square(values - mean)))
        sd[sd == 0] = 1
        steps = np.diff(np.sort(values[:, :: 1 + len(positions) // 30], axis=0), axis=0) > 0
        # Where nearly all values are zero few differ, but hardly any of the others are equal.
        calls = steps.sum(axis=0).max() < min(MOST_CALLS, len(values) / 2)
        return cls(layer, transform, positions, mean, sd, _standard(values, mean, sd), bool(calls))

    def standardise(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Other patients' transformed values of some of these features, on the same scale."""
        return _standard(values, self.mean[columns], self.sd[columns])

    @cached_property
    def components(self) -> np.ndarray:
        """The patients' leading principal components, each with variance 1."""
        count = min(COMPONENTS, self.values.shape[1], len(self.values) - 1)
        scores, sizes, _ = randomized_svd(self.values, count, n_iter=2, random_state=0)
        return scores[:, sizes > 1e-4 * sizes[0]].astype(float) * np.sqrt(len(scores))


def profiles_of(cohort: Cohort) -> dict[str, Profile]:
    """Of each layer that has a usable feature."""
    found = {n: x.once("profile", lambda x=x: Profile.of(x)) for n, x in cohort.layers.items()}
    return {name: profile for name, profile in found.items() if profile is not None}


def _standard(values: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    return ((impute(values, mean) - mean) / sd).clip(-_LARGEST_Z, _LARGEST_Z).astype(np.float32)

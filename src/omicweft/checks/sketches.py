"""A small, standardised view of each layer, whose cost does not grow with the layer's width."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..data.cohort import Cohort, Layer
from ..preprocessing.scaling import column_means, impute
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform

FEATURES = 600
COMPONENTS = 30
_LARGEST_Z = 5


@dataclass(frozen=True, eq=False)
class Sketch:
    """Evenly spaced usable features, as z-scores, for the patients who have the layer."""

    layer: Layer
    transform: Transform
    positions: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    values: np.ndarray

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
        return cls(layer, transform, positions, mean, sd, _standard(values, mean, sd))

    def standardise(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Other patients' transformed values of some of these features, on the same scale."""
        return _standard(values, self.mean[columns], self.sd[columns])

    @cached_property
    def components(self) -> np.ndarray:
        """The patients' leading principal components, each with variance 1."""
        count = min(COMPONENTS, self.values.shape[1], len(self.values) - 1)
        scores, sizes, _ = randomized_svd(self.values, count, n_iter=2, random_state=0)
        return scores[:, sizes > 1e-4 * sizes[0]].astype(float) * np.sqrt(len(scores))


def sketches_of(cohort: Cohort) -> dict[str, Sketch]:
    """Of each layer that has a usable feature."""
    found = {n: x.once("sketch", partial(Sketch.of, x)) for n, x in cohort.layers.items()}
    return {name: sketch for name, sketch in found.items() if sketch is not None}


def _standard(values: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    return ((impute(values, mean) - mean) / sd).clip(-_LARGEST_Z, _LARGEST_Z).astype(np.float32)

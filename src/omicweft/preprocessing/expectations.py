"""What a fitted model expects of new patients, and what it does when they differ."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..data.blocks import ColumnStats
from ..data.cohort import Cohort, Layer, feature_name
from ..errors import InputError, examples, warn
from ..storage import stored
from .scaling import column_means

_TENFOLD = 10


@stored("expectation")
@dataclass(frozen=True, eq=False)
class Expectation:
    """The features that a model uses in one layer, and the scale that they had in training."""

    features: list[str]
    low: np.ndarray
    high: np.ndarray
    """Values past these are far outside the training range."""
    mean: np.ndarray
    min_total: float
    """For counts and abundances: a patient whose sum is below this share of `mean`'s is too."""

    @classmethod
    def fit(cls, layer: Layer, features: Iterable[str], logged: bool) -> Self:
        features = sorted(features)
        values = layer.named(features)
        tally, mean = ColumnStats.of(values), column_means(values)
        low, high = tally.low, tally.high
        if logged:
            # Log values sit inside the range of small counts; only their sum gives them away.
            min_total = float(np.fmin.reduce(_levels(values, mean), initial=1)) / _TENFOLD
            return cls(features, low / _TENFOLD, high * _TENFOLD, mean, min_total)
        margin = (high - low) / 2
        return cls(features, low - margin, high + margin, mean, -np.inf)

    def off_scale(self, layer: Layer) -> np.ndarray:
        """Mask the cohort's patients whose values are on another scale, judging each alone."""
        values = layer.named(self.features)
        far = (values < self.low) | (values > self.high)
        # Zero is zero on every scale, and so is evidence of nothing.
        telling = (far | (np.abs(values) > 0)).sum(axis=1)
        off = (2 * far.sum(axis=1) > telling) & (far.sum(axis=1) >= min(3, len(self.features)))
        off |= _levels(values, self.mean) < self.min_total
        mask = layer.present
        mask[mask] = off
        return mask

    def prepare(self, layer: Layer, cohort: Cohort) -> Layer:
        """The layer as the model can use it."""
        if not self.features or not layer.present.any():
            return layer
        found = layer.features.get_indexer(pd.Index(self.features, dtype=object))
        lacking = [feature_name(self.features[at]) for at in np.flatnonzero(found < 0)]
        if 2 * len(lacking) > len(self.features):
            raise InputError(
                f"Layer {layer.name!r} lacks {len(lacking)} of the model's {len(self.features)} "
                f"features: the model wants names like {examples(lacking)}, and the layer has "
                f"{examples(map(feature_name, layer.features))}; rename them to match."
            )
        if lacking:
            warn(
                f"Layer {layer.name!r} lacks {len(lacking)} of the model's {len(self.features)} "
                f"features ({examples(lacking)}); they are filled from training values."
            )
        off = self.off_scale(layer)
        if off.sum() == layer.present.sum():
            raise InputError(
                f"Layer {layer.name!r} is far outside the training range in every patient (counts "
                "for log values, say): put it on the scale that the model was trained on."
            )
        if off.any():
            warn(
                f"Layer {layer.name!r} is far outside the training range for patient "
                f"{examples(cohort.patients[off])}, who is predicted without it."
            )
        return layer.without(off)


def _levels(values: np.ndarray, mean: np.ndarray) -> np.ndarray:
    expected = ~np.isnan(values) @ mean
    levels = np.full(len(values), np.nan)
    return np.divide(np.nansum(values, axis=1), expected, out=levels, where=expected > 0)


def prepare(cohort: Cohort, expectations: Mapping[str, Expectation]) -> Cohort:
    """The cohort as a model with these expectations can use it; warns of what it loses."""
    known = cohort.only(expectations)
    if not known.layers:
        raise InputError(
            f"The model knows the layers {examples(expectations, 20)}, but the data have "
            f"{examples(cohort.layers, 20)}: rename them to match."
        )
    unknown = [name for name in cohort.layers if name not in expectations]
    if unknown and len(known.layers) < len(expectations):
        absent = [name for name in expectations if name not in known.layers]
        warn(
            f"The model does not know the layer {examples(unknown)}, "
            f"and finds no {examples(absent)}."
        )
    layers = {
        name: expectations[name].prepare(layer, known) for name, layer in known.layers.items()
    }
    admitted = replace(known, layers=layers)
    if not admitted.measured.all():
        warn(
            f"Patient {examples(cohort.patients[~admitted.measured])} has none of the model's "
            "layers, and gets no prediction."
        )
    return admitted

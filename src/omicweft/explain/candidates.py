"""The features that can be tested, layer by layer, as the model's transforms leave them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..alignment.batches import Alignment
from ..data.cohort import Layer
from ..preprocessing.selection import Anova
from ..preprocessing.settings import FEWEST_PATIENTS, Preprocessing
from ..preprocessing.transforms import Transform
from ..tasks import Outcome
from ..tasks.study import Study
from .linear_test import Layout

_BLOCK_VALUES = 250_000
"""A test holds several arrays of this size, which should stay in the processor's cache."""
_SAMPLED = 300
_FEWEST_IN_BATCH = 10
_SCALES_APART = 2.0


@dataclass(frozen=True, eq=False)
class Candidates:
    """One layer's features that pass the filters."""

    layer: Layer
    study: Study
    """The patients who have the layer."""
    transform: Transform
    positions: np.ndarray

    @classmethod
    def of(cls, training: Study, preprocessing: Preprocessing | None) -> dict[str, Self]:
        found, preprocessing = {}, preprocessing or Preprocessing()
        for name, layer in training.cohort.layers.items():
            if not preprocessing.of_layer(name)["use"] or layer.present.sum() <= FEWEST_PATIENTS:
                continue
            if training.batches is not None and _scales_differ(layer, training.batches):
                cohort = training.cohort.only([name])
                layer = (
                    Alignment.fit(replace(training, cohort=cohort), preprocessing)
                    .apply(cohort)
                    .layers[name]
                )
            study = training.take(np.flatnonzero(layer.present))
            if study.outcome.varies:
                transform, scores, _ = preprocessing.select(layer, training.outcome, Anova.top(1))
                if len(positions := np.flatnonzero(~np.isnan(scores))):
                    found[name] = cls(layer, study, transform, positions)
        return found

    @property
    def features(self) -> pd.Index:
        return self.layer.features[self.positions]

    @cached_property
    def plain(self) -> Layout:
        return Layout.of(self.study)

    @cached_property
    def for_ranking(self) -> Layout:
        return ranking_layout(self.study)

    @cached_property
    def adjusted(self) -> Layout | None:
        batches, covariates = self.study.batches, self.study.cohort.covariates
        if batches is None and covariates is None:
            return None
        return Layout.of(self.study, batches, covariates)

    def read(self, at: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """Some of the `features`, and in how many patients each was measured."""
        values = self.transform.apply(self.layer.values(self.positions[at]), self._depth)
        measured = len(values) - np.isnan(values).sum(axis=0)
        return self.transform.floored(values, self.layer.features[self.positions[at]]), measured

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        width = max(_BLOCK_VALUES // len(self.study), 64)
        for start in range(0, len(self.positions), width):
            yield self.read(slice(start, start + width))

    @cached_property
    def _depth(self) -> np.ndarray | float:
        return self.transform.depth(self.layer)


def ranking_layout(study: Study) -> Layout:
    """Within batches, unless none holds two outcomes."""
    layout = Layout.of(study, study.batches)
    return layout if layout.residuals(targets_of(study.outcome)).any() else Layout.of(study)


def _scales_differ(layer: Layer, batches: np.ndarray) -> bool:
    """Whether the batches cannot be in one unit, as when one is of counts and another of logs."""
    some = slice(None, None, 1 + len(layer.features) // _SAMPLED)
    grouped = pd.DataFrame(layer.values(some)).groupby(batches[layer.present])
    spreads = grouped.std()[grouped.size() >= _FEWEST_IN_BATCH]
    spreads = spreads.where(spreads > 0)
    relative = (spreads / spreads.median()).median(axis=1)
    return bool(relative.max() > _SCALES_APART * relative.min())


def index_of(layers: Mapping[str, Candidates]) -> pd.MultiIndex:
    """All features, by layer and key."""
    return pd.concat({name: pd.Series(0, own.features) for name, own in layers.items()}).index


def gather(layers: Mapping[str, Candidates], features: pd.MultiIndex) -> np.ndarray:
    """Patients × features, given by layer and key; NaN for a patient who lacks the layer."""
    patients = len(next(iter(layers.values())).layer.present)
    values = np.full((patients, len(features)), np.nan)
    for name, candidates in layers.items():
        if len(at := np.flatnonzero(features.get_level_values(0) == name)):
            positions = candidates.features.get_indexer(features.get_level_values(1)[at])
            values[np.ix_(candidates.layer.present, at)] = candidates.read(positions)[0]
    return values


def contrasts(scores: np.ndarray) -> np.ndarray:
    """A column for each class against the rest; one column for two classes, or for a scale."""
    return scores[:, 1:] if scores.shape[1] == 2 else scores


def targets_of(outcome: Outcome) -> np.ndarray:
    """What features are tested against: class indicators, values, or martingale residuals."""
    return contrasts(outcome.indicators) if outcome.has_classes else np.diff(outcome.indicators)


def combined(z: np.ndarray, outcome: Outcome) -> np.ndarray:
    """One size from each contrast's z, along the last axis but one: the root of ANOVA's χ²."""
    weights = np.ones(1) if z.shape[-2] == 1 else 1 - outcome.indicators.mean(axis=0)
    return np.sqrt(weights @ np.nan_to_num(z) ** 2)

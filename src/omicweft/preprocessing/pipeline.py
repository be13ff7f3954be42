"""The fitted steps that turn one layer into a model's input."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..data.cohort import Cohort, Layer
from ..storage import stored
from .scaling import Scaler
from .step import Step
from .transforms import Transform


@stored("subset")
@dataclass(frozen=True, eq=False)
class Subset(Step):
    """Drops the features that only earlier steps needed."""

    positions: np.ndarray

    def feature_names_out(self, features: pd.Index) -> pd.Index:
        return features[self.positions]

    def transform(self, values: np.ndarray, features: pd.Index, sheet: pd.DataFrame) -> np.ndarray:
        return values.take(self.positions, axis=1)


@stored("pipeline")
@dataclass(frozen=True, eq=False)
class Pipeline:
    """Reads `feature_names_in` from a layer, and passes them through the `steps`."""

    feature_names_in: list[str]
    steps: list[Step]

    @classmethod
    def fit(
        cls, layer: Layer, transform: Transform, positions: np.ndarray, scale: str = "standard"
    ) -> Self:
        """Transform the features at `positions`, and fit their scaling."""
        positions = np.sort(positions)
        scaler = Scaler.fit(transform.read(layer, positions), scale)
        names = list(dict.fromkeys([*layer.features[positions], *transform.depth_features]))
        subset = [Subset(np.arange(len(positions)))] if len(names) > len(positions) else []
        return cls(names, [transform.only(names), *subset, scaler])

    @cached_property
    def _names(self) -> list[pd.Index]:
        """What goes into each step, and what comes out of the last."""
        names = [pd.Index(self.feature_names_in, dtype=object)]
        for step in self.steps:
            names.append(step.feature_names_out(names[-1]))
        return names

    @property
    def feature_names_out(self) -> pd.Index:
        return self._names[-1]

    @property
    def baseline(self) -> np.ndarray:
        """The output for the average training patient."""
        scaler = self.step(Scaler)
        return scaler.apply(scaler.mean)

    def step[S: Step](self, kind: type[S]) -> S:
        """The first step of this kind."""
        return next(step for step in self.steps if isinstance(step, kind))

    def transform(self, layer: Layer, sheet: pd.DataFrame) -> np.ndarray:
        """The output for the patients who have the layer, whose rows of the sheet are given."""
        values = layer.named(self._names[0])
        for step, features in zip(self.steps, self._names, strict=False):
            values = step.transform(values, features, sheet)
        # A feature that was not measured at all is unknown, even where a blank would count as low.
        if self.step(Transform).floor_features:
            absent = layer.features.get_indexer(self.feature_names_out) < 0
            values[:, absent] = self.baseline[absent]
        return values


@dataclass(frozen=True, eq=False)
class Inputs:
    """A model's input for each layer, with a row for each patient: zeros for those who lack it."""

    values: list[np.ndarray]
    present: np.ndarray
    """Patients × layers."""

    @classmethod
    def of(cls, cohort: Cohort, pipelines: Mapping[str, Pipeline]) -> Self:
        values = [np.zeros((len(cohort), len(p.feature_names_out))) for p in pipelines.values()]
        present = np.zeros((len(cohort), len(pipelines)), bool)
        for index, (name, pipeline) in enumerate(pipelines.items()):
            layer = cohort.layers.get(name)
            if layer is not None and layer.present.any():
                present[:, index] = layer.present
                values[index][layer.present] = pipeline.transform(
                    layer, cohort.sheet[layer.present]
                )
        return cls(values, present)

    @property
    def observed(self) -> list[np.ndarray]:
        """Each layer's rows for just the patients who have it."""
        return [values[has] for values, has in zip(self.values, self.present.T, strict=True)]

    @property
    def joined(self) -> np.ndarray:
        """The layers side by side."""
        return self.values[0] if len(self.values) == 1 else np.hstack(self.values)

    @property
    def measured(self) -> np.ndarray:
        """Which patients have any of the layers."""
        return self.present.sum(axis=1) > 0

    def where_any(self, scores: np.ndarray) -> np.ndarray:
        """`scores`, with NaN for the patients who have none of the layers."""
        return np.where(self.measured[:, None], scores, np.nan)

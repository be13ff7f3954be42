"""The whole preprocessing of a cohort, fitted on the training patients of one fit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from ..errors import InputError, check_choice, check_number
from ..storage import stored
from . import steps
from .cohort import Cohort, Layer, check_layer_names, for_layer
from .outcome import Labels
from .study import Study
from .transforms import KINDS, Transform

FEWEST_PATIENTS = 2


@stored("preprocessor")
@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Turns one layer into a model's input."""

    features: list[str]
    transform: Transform
    scaler: steps.Scaler

    @classmethod
    def fit(
        cls, layer: Layer, transform: Transform, positions: np.ndarray, scale: str = "standard"
    ) -> Self:
        """Fit the scaling of the features at `positions`."""
        positions = np.sort(positions)
        values = transform.apply(layer.values(positions), transform.depth(layer))
        return cls(list(layer.features[positions]), transform, steps.Scaler.fit(values, scale))

    def apply(self, layer: Layer) -> np.ndarray:
        """The scaled features of the patients who have the layer."""
        values = self.transform.apply(layer.named(self.features), self.transform.depth(layer))
        return self.scaler.apply(values)


@dataclass(frozen=True, eq=False)
class Inputs:
    """A model's input for each layer, with a row for each patient: zeros for those who lack it."""

    values: list[np.ndarray]
    present: np.ndarray
    """Patients × layers."""

    @classmethod
    def of(cls, cohort: Cohort, preprocessors: Mapping[str, Preprocessor]) -> Self:
        values = [np.zeros((len(cohort), len(p.features))) for p in preprocessors.values()]
        present = np.zeros((len(cohort), len(preprocessors)), bool)
        for index, (name, preprocessor) in enumerate(preprocessors.items()):
            layer = cohort.layers.get(name)
            if layer is not None and layer.present.any():
                present[:, index] = layer.present
                values[index][layer.present] = preprocessor.apply(layer)
        return cls(values, present)


@stored("preprocessing")
@dataclass(frozen=True)
class Preprocessing:
    """What is done to each layer inside each fit. Any setting may be a dict by layer name.

    Parameters
    ----------
    transform
        ``"counts"``, ``"abundances"``, ``"proportions"``, ``"binary"``, ``"normalised"``, or
        ``"auto"`` to tell from the training values.
    max_missing
        Drop features that are missing in more than this share of the patients.
    min_nonzero
        Drop features that are non-zero in less than this share of the patients.
    min_sd
        Drop features whose standard deviation, before the transform, is no larger.
    n_features, max_features
        Keep the top `n_features` by ANOVA, and more, up to `max_features`, for as long as their
        first principal component explains half of their variance.
    scale
        ``"standard"`` for z-scores, ``"unit"`` for [0, 1].
    """

    transform: str | Mapping[str, str] = "auto"
    max_missing: float | Mapping[str, float] = steps.MAX_MISSING
    min_nonzero: float | Mapping[str, float] = steps.MIN_NONZERO
    min_sd: float | Mapping[str, float] = 0.0
    n_features: int | Mapping[str, int] = steps.N_FEATURES
    max_features: int | Mapping[str, int] = steps.MAX_FEATURES
    scale: str | Mapping[str, str] = "standard"

    def check(self, layers: Mapping[str, object]) -> None:
        for field in fields(self):
            check_layer_names(field.name, getattr(self, field.name), layers)
        for name in layers:
            own = self.of_layer(name)
            check_choice("transform", own["transform"], ("auto", *KINDS))
            check_choice("scale", own["scale"], steps.SCALES)
            for share in ("max_missing", "min_nonzero"):
                check_number(share, own[share], 0, 1)
            check_number("min_sd", own["min_sd"], 0)
            for count in ("n_features", "max_features"):
                check_number(count, own[count], 1, whole=True)

    def of_layer(self, name: str) -> dict[str, Any]:
        return {f.name: for_layer(getattr(self, f.name), name, f.default) for f in fields(self)}

    def screen(
        self, layer: Layer, score: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[Transform, np.ndarray]:
        """Fit the transform, and `score` the transformed features; NaN for those filtered out."""
        own = self.of_layer(layer.name)
        transform = Transform.fit(layer, own["transform"])
        depth = transform.depth(layer)
        scores = np.full(len(layer.features), np.nan)
        for positions, values in layer.blocks():
            keep = steps.informative(values, own["max_missing"], own["min_nonzero"], own["min_sd"])
            if keep.any():
                kept = values if keep.all() else values[:, keep]
                scores[positions][keep] = score(steps.impute(transform.apply(kept, depth)))
        return transform, scores

    def select(self, layer: Layer, outcome: Labels) -> tuple[Transform, np.ndarray, np.ndarray]:
        """The transform, every feature's score, and the positions of those to keep."""
        own = self.of_layer(layer.name)
        transform, scores = self.screen(layer, outcome.take(layer.present).association)
        ranked = steps.rank(scores)[: max(own["n_features"], own["max_features"])]
        if len(ranked) > own["n_features"]:
            values = transform.apply(layer.values(ranked), transform.depth(layer))
            ranked = ranked[: steps.diverse_count(values, own["n_features"])]
        return transform, scores, ranked

    def fit(self, training: Study) -> dict[str, Preprocessor]:
        """A preprocessor for each layer that has something to learn from."""
        fitted = {}
        for name, layer in training.cohort.layers.items():
            if layer.present.sum() >= FEWEST_PATIENTS:
                transform, _, kept = self.select(layer, training.outcome)
                if len(kept):
                    scale = self.of_layer(name)["scale"]
                    fitted[name] = Preprocessor.fit(layer, transform, kept, scale)
        if not fitted:
            raise nothing_to_learn()
        return fitted


def nothing_to_learn() -> InputError:
    return InputError(
        "No feature is left to learn from, as all are constant, mostly missing or nearly always "
        "zero in the training patients: add patients or features, or loosen the filters."
    )

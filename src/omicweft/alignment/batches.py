"""The fitted stage that puts each batch's layers on the scale that the learners know."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from ..data.cohort import Cohort, Layer
from ..errors import InputError, examples, warn
from ..guard.profile import evenly
from ..preprocessing.detection import with_floors
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform
from ..storage import stored
from ..tasks.study import Study
from ..words import layers_were, listed
from .batch_map import ENOUGH_PATIENTS, FEWEST_PATIENTS, BatchMap, batch_maps

LEVEL_REMOVED = 0.75
"""Of a patient's mean score. It is mostly technical, but what is left can still be learned from."""
FEWEST_ANCHORS, MOST_ANCHORS = 100, 300
SOLE_BATCH = ""


@stored("layer_alignment")
@dataclass(frozen=True, eq=False)
class LayerAlignment:
    """One layer's maps, by batch."""

    features: list[str]
    anchors: list[str]
    """The features over which a patient's level is taken; none to leave it alone."""
    floored: list[str]
    """Features whose missing values count as low in every batch, as they do in training."""
    maps: dict[str, BatchMap]

    def fitted(self, layer: Layer, labels: np.ndarray, preprocessing: Preprocessing) -> Self:
        """With a map for each batch of these patients, in place of any others."""
        transform = partial(_transform, floored=self.floored, preprocessing=preprocessing)
        return replace(self, maps=batch_maps(layer, labels, self.features, transform))

    def narrowed(self, used: Iterable[str]) -> Self:
        """With just what is needed to give these features."""
        kept = np.flatnonzero(pd.Index(self.features).isin([*used, *self.anchors]))
        maps = {name: batch.take(kept) for name, batch in self.maps.items()}
        return replace(self, features=[self.features[at] for at in kept], maps=maps)

    def apply(self, layer: Layer, labels: np.ndarray) -> Layer:
        """The layer as normal scores. A patient whose batch has no map lacks it."""
        layer = layer.without(~np.isin(labels, list(self.maps)))
        present = labels[layer.present]
        scores = np.empty((len(present), len(self.features)), np.float32)
        for name in np.unique(present):
            scores[present == name] = self.maps[name].apply(layer.without(labels != name))
        if self.anchors:
            anchors = scores[:, pd.Index(self.features).isin(self.anchors)]
            # Few anchors, as on a narrow platform, say little of a patient's level.
            seen = np.maximum((~np.isnan(anchors)).sum(axis=1), FEWEST_ANCHORS)
            scores -= (LEVEL_REMOVED * np.nansum(anchors, axis=1, dtype=float) / seen)[:, None]
        return replace(layer.holding(scores, self.features), aligned=True)

    def misfit(self, layer: Layer, batches: list[str]) -> np.ndarray:
        """Patients × batches: the mean negative log-likelihood of a patient's values in each."""
        some = evenly(len(self.features), MOST_ANCHORS)
        maps = {name: batch.take(some) for name, batch in self.maps.items()}
        spreads = np.array([batch.spread for batch in maps.values()])
        varied = (spreads > 0).all(axis=0)
        misfit = np.full((layer.present.sum(), len(batches)), 1e6)
        for (name, batch), spread in zip(maps.items(), spreads, strict=True):
            squares = np.nan_to_num(np.square(batch.apply(layer), dtype=float), nan=1).mean(axis=1)
            misfit[:, batches.index(name)] = squares / 2 + np.log(spread[varied]).sum() / len(some)
        return misfit


@stored("alignment")
@dataclass(frozen=True, eq=False)
class Alignment:
    """Maps by layer and batch. A layer without an entry, as one of calls, is used as it is."""

    column: str | None
    """Where a patient's batch is found; None if there is just one."""
    batches: list[str]
    layers: dict[str, LayerAlignment]

    @classmethod
    def fit(cls, training: Study, preprocessing: Preprocessing) -> Self:
        """Of the features that pass the filters. The outcome only tells which blanks are low."""
        labels, layers = labels_of(training.cohort), {}
        for name, layer in training.cohort.layers.items():
            used = preprocessing.of_layer(name)["use"] and layer.present.any()
            if not used or layer.aligned or holds_calls(layer):
                continue
            outcome = training.outcome.take(layer.present)
            blanks = layer.stats.missing.any() and outcome.varies
            transform, scores = preprocessing.screen(layer, outcome if blanks else None)
            if features := list(layer.features[~np.isnan(scores)]):
                some = evenly(len(features), MOST_ANCHORS) if features[FEWEST_ANCHORS - 1 :] else ()
                floored = list(transform.only(features).floor_features)
                plan = LayerAlignment(features, [features[at] for at in some], floored, {})
                layers[name] = plan.fitted(layer, labels, preprocessing)
        return cls.of(training.cohort, layers)

    @classmethod
    def of(cls, cohort: Cohort, layers: dict[str, LayerAlignment]) -> Self:
        column = None if cohort.batch is None else str(cohort.batch.name)
        return cls(column, np.unique(labels_of(cohort)).tolist(), layers)

    def narrowed(self, used: Mapping[str, Iterable[str]]) -> Self:
        layers = {name: layer.narrowed(used.get(name, ())) for name, layer in self.layers.items()}
        return replace(self, layers=layers)

    @property
    def read(self) -> dict[str, list[str]]:
        """By layer, the features that some map reads."""
        return {
            name: sorted({key for m in layer.maps.values() for key in m.scores.features_in})
            for name, layer in self.layers.items()
        }

    def describe(self) -> Iterator[str]:
        """Sentences for a paper's Methods."""
        if not self.layers:
            return
        yield (
            f"{layers_were(list(self.layers))} put on a common scale within each level of "
            f"{self.column} ({len(self.batches)} in all): a batch's "
            "values were transformed as their kind requires, and each feature's became normal "
            f"scores. Batches of under {ENOUGH_PATIENTS} patients shared the quantiles of others "
            "on their scale, with means shrunk by empirical Bayes."
        )
        if levelled := [name for name, layer in self.layers.items() if layer.anchors]:
            yield (
                f"In {listed(levelled)}, {LEVEL_REMOVED:.0%} of each patient's mean score was "
                "subtracted."
            )

    def strangers(self, cohort: Cohort) -> np.ndarray:
        """Mask the patients who are said to be from a batch that is not among these."""
        if self.column is None or cohort.batch is None:
            return np.zeros(len(cohort), bool)
        return (cohort.batch.notna() & ~cohort.batch.isin(self.batches)).to_numpy(bool)

    def including(self, cohort: Cohort, preprocessing: Preprocessing) -> Self:
        """With maps for the cohort's new batches too, each from its own patients' values."""
        new = cohort.take(np.flatnonzero(self.strangers(cohort) & cohort.measured))
        labels, layers, aligned = labels_of(new), dict(self.layers), set[str]()
        for name, known in self.layers.items():
            if (layer := new.layers.get(name)) and layer.present.any():
                maps = known.fitted(layer, labels, preprocessing).maps
                layers[name] = replace(known, maps=known.maps | maps)
                aligned.update(maps)
        return replace(self, batches=sorted({*self.batches, *aligned}), layers=layers)

    def apply(self, cohort: Cohort) -> Cohort:
        """The cohort on the common scale, with each patient in one of the `batches`."""
        labels = self._assigned(cohort)
        layers = {
            name: self.layers[name].apply(layer, labels) if name in self.layers else layer
            for name, layer in cohort.layers.items()
        }
        batch = pd.Series(labels, cohort.patients, object, self.column)
        return replace(cohort, layers=layers, batch=batch)

    def _assigned(self, cohort: Cohort) -> np.ndarray:
        """Each patient's batch: the given one if it is known, else the one that fits best."""
        if len(self.batches) == 1:
            return np.full(len(cohort), self.batches[0], object)
        labels = labels_of(cohort)
        unknown, misfit = ~np.isin(labels, self.batches), np.zeros((len(cohort), len(self.batches)))
        for name, layer in cohort.only(self.layers).layers.items():
            if (view := layer.without(~unknown)).present.any() and self.layers[name].maps:
                misfit[view.present] += self.layers[name].misfit(view, self.batches)
                nearest = np.array(self.batches, object)[misfit.argmin(axis=1)]
                labels = np.where(view.present, nearest, labels)
        return labels


def warn_of_losses(given: Cohort, aligned: Cohort) -> None:
    for name, layer in given.layers.items():
        if (lost := layer.present & ~aligned.layers[name].present).any():
            warn(
                f"Layer {name!r} is not used for patient {examples(given.patients[lost])}: fewer "
                f"than {FEWEST_PATIENTS} patients of their batch showed its scale, and no other "
                "batch shares that."
            )


def labels_of(cohort: Cohort) -> np.ndarray:
    """Each patient's batch as text."""
    if cohort.batch is None:
        return np.full(len(cohort), SOLE_BATCH, object)
    return cohort.batch.fillna(SOLE_BATCH).to_numpy(object, copy=True)


def _transform(layer: Layer, floored: list[str], preprocessing: Preprocessing) -> Transform:
    """The transform of one batch, whose values need not be of the kind that the others' are."""
    settings = preprocessing.of_layer(layer.name)
    try:
        transform = Transform.fit(layer, settings["transform"])
    except InputError:
        transform = Transform.fit(layer)
    found = with_floors(transform, layer, settings["missing"], None)
    if set(floored) <= set(found.floor_features):
        return found
    return with_floors(transform, layer, "low", None).only([*found.floor_features, *floored])


def holds_calls(layer: Layer) -> bool:
    """Calls, such as mutations, mean the same in every lab."""
    return Transform.fit(layer).of_calls

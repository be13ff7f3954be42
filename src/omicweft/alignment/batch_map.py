"""For one layer, each batch's map to the common scale. No outcome is used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from ..data.cohort import Layer
from ..guard.profile import evenly
from ..guard.structure import common_shift
from ..preprocessing.normal_scores import NormalScores
from ..preprocessing.scaling import column_means
from ..preprocessing.transforms import Transform
from ..storage import stored

ENOUGH_PATIENTS = 20
"""A smaller batch borrows from the batches on its scale."""
FEWEST_PATIENTS = 5
"""A smaller batch with none to borrow from cannot be aligned."""
_CLEAR_SHIFT = 0.9
"""A batch that keeps this much of its means when they are shrunk gains nothing by borrowing."""
_SAMPLED_FEATURES = 300
_SKEWED = 20


@stored("batch_map")
@dataclass(frozen=True, eq=False)
class BatchMap:
    """From one batch's values to centred normal scores."""

    scores: NormalScores
    centre: np.ndarray
    unit: np.ndarray

    def take(self, positions: np.ndarray) -> Self:
        centre, unit = self.centre[positions], self.unit[positions]
        return replace(self, scores=self.scores.take(positions), centre=centre, unit=unit)

    def apply(self, layer: Layer) -> np.ndarray:
        return (self.scores.apply(layer) - self.centre) / self.unit

    @property
    def spread(self) -> np.ndarray:
        """Each feature's spread in the batch, in the unit of its file."""
        low, high = self.scores.inverse(self.centre + np.outer([-1, 1], self.unit))
        return high - low


def batch_maps(
    layer: Layer, labels: np.ndarray, features: Sequence[str], fit: Callable[[Layer], Transform]
) -> dict[str, BatchMap]:
    """A map for each batch that has the layer, and can be aligned. `fit` gives a transform."""
    names = np.unique(labels[layer.present])
    views = {name: layer.without(labels != name) for name in names}
    sampled = [features[at] for at in evenly(len(features), _SAMPLED_FEATURES)]

    def alone(view: Layer) -> BatchMap:
        scores = NormalScores.fit(view, features, fit(view))
        centre = column_means(scores.apply(view)).astype(np.float32)
        return BatchMap(scores, centre, np.ones_like(centre))

    @cache
    def outline(name: str) -> np.ndarray:
        values = views[name].named(sampled)
        values = values[np.abs(values) > 0]
        return np.quantile(values, [0.1, 0.5, 0.9]) if values.size else np.zeros(3)

    @cache
    def pooled(peers: tuple[str, ...]) -> dict[str, tuple[BatchMap, float]]:
        view = layer.without(~np.isin(labels, peers))
        return _shrunk(NormalScores.fit(view, features, fit(view)), view, labels[view.present])

    maps = {}
    for name, view in views.items():
        patients = view.present.sum()
        if patients < ENOUGH_PATIENTS:
            peers = tuple(other for other in names if _on_one_scale(outline(name), outline(other)))
            if len(peers) > 1 and np.isin(labels[layer.present], peers).sum() >= FEWEST_PATIENTS:
                maps[name], kept = pooled(peers)[name]
                if kept < _CLEAR_SHIFT or patients < 2 * FEWEST_PATIENTS:
                    continue
        if patients >= FEWEST_PATIENTS:
            maps[name] = alone(view)
    return maps


def _on_one_scale(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """From two batches' low, middle and high values."""
    if all(0 < _SKEWED * low < high for low, _, high in (ours, theirs)):
        ours, theirs = np.log(ours), np.log(theirs)
    narrower, wider = sorted([np.ptp(ours), np.ptp(theirs)])
    return bool(wider <= 2 * narrower and abs(ours[1] - theirs[1]) <= narrower)


def _shrunk(
    scores: NormalScores, layer: Layer, labels: np.ndarray
) -> dict[str, tuple[BatchMap, float]]:
    """Maps that share their quantiles, each with the share of its batch's mean that it removes.

    That share is empirical Bayes's, as in ComBat: the more the batch's features are shifted beyond
    what its few patients explain, the more of each shift is believed.
    """
    values = scores.apply(layer)
    centre = column_means(values)
    values -= centre
    whole, names = column_means(np.square(values)), np.unique(labels)
    means = {name: column_means(values[labels == name]) for name in names}
    within = values - np.array([means[name] for name in labels])
    freedom = len(labels) - len(names)
    variance = column_means(np.square(within)) * len(labels) / freedom if freedom else whole
    # Each feature's ratio is noisy, so it leans on the layer's.
    ratio = np.divide(variance, whole, out=np.ones_like(variance), where=whole > 0)
    unit = np.sqrt((freedom * ratio + ENOUGH_PATIENTS * ratio.mean()) / (freedom + ENOUGH_PATIENTS))
    unit, noise = unit.clip(0.1, 1).astype(np.float32), max(float(variance.mean()), 1e-9)
    maps = {}
    for name in names:
        rows = values[labels == name]
        shift = common_shift(rows)[0] if len(rows) > 1 else np.square(means[name]).mean() - noise
        kept = max(shift, 0) / (max(shift, 0) + noise / len(rows))
        maps[name] = BatchMap(scores, (centre + kept * means[name]).astype(np.float32), unit), kept
    return maps

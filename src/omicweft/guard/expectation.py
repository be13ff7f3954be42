"""What a fitted model expects of one layer, and how it judges new patients against that."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..data.blocks import ColumnStats
from ..data.cohort import Layer
from ..preprocessing.scaling import column_means
from ..preprocessing.transforms import Transform
from ..storage import stored
from ..tasks.study import Study
from .profile import SMALLEST_SET, Profile, Shift

_TENFOLD = 10
_FEWEST_FAR = 3
_MOST_BLANK = (0.5, 0.7)


@dataclass(frozen=True, eq=False)
class Judgement:
    """Of the patients who have a layer."""

    blank: np.ndarray
    """Masks those who lack most of the features, or of what these tell."""
    off_scale: np.ndarray
    unfamiliar: np.ndarray
    """Includes those off scale."""
    shift: Shift | None = None
    """None for a few patients."""
    moved: bool = False
    """Whether they differ, as a set, by enough to mislead."""

    @property
    def unusable(self) -> np.ndarray:
        return self.blank | self.unfamiliar


@stored("expectation")
@dataclass(frozen=True, eq=False)
class Expectation:
    """The features that a model uses in one layer, and what they were like in training."""

    features: list[str]
    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    min_total: float
    """For counts and abundances, the least share of `mean`'s sum that a patient's may be."""
    profile: Profile | None = None
    most_blank: tuple[float, float] = _MOST_BLANK
    """The share of the features, and of their weight, that a patient may lack."""
    listed: list[str] = field(default_factory=list)
    """Every name seen in training, if the layer's files name only what was found."""

    @classmethod
    def fit(cls, layer: Layer, features: Iterable[str], logged: bool) -> Self:
        features = sorted(features)
        values = layer.named(features)
        stats, mean, min_total = ColumnStats.of(values), column_means(values), -np.inf
        if logged:
            # Log values sit inside the range of small counts; only their sum gives them away.
            min_total = float(np.fmin.reduce(_levels(values, mean), initial=1)) / _TENFOLD
        return cls(features, stats.low, stats.high, mean, min_total)

    def profiled(self, training: Study, name: str, transform: Transform) -> Self:
        """With the training patients' joint structure, and how much they left blank."""
        if not self.features:
            return self
        training = training.take(np.flatnonzero(training.cohort.layers[name].present))
        layer = training.cohort.layers[name]
        profiled = replace(self, profile=Profile.fit(training, name, self.features, transform))
        usual = np.quantile(profiled._blank_shares(layer), 0.99, axis=0)
        most_blank = tuple(np.maximum(usual + 0.1, _MOST_BLANK).tolist())
        return replace(profiled, most_blank=most_blank)

    def at_site(self, layer: Layer) -> Self:
        """Expecting also patients like a site's reference ones, once they are aligned."""
        if self.profile is None or not layer.present.any():
            return self
        usual = np.quantile(self._blank_shares(layer), 0.9, axis=0)
        most_blank = tuple(np.maximum(usual + 0.1, self.most_blank).tolist())
        return replace(self, profile=self.profile.at_site(layer), most_blank=most_blank)

    @property
    def weights(self) -> np.ndarray:
        """Each feature's share of what the model would lose without the layer."""
        if self.profile is None:
            return np.full(len(self.features), 1 / len(self.features))
        return self.profile.weights

    def judge(self, layer: Layer) -> Judgement:
        """Compare each patient with the training ones alone, and then the patients as a set."""
        values, profile = self._values(layer), self.profile
        blank = (self._blank_shares(layer) > np.add(self.most_blank, 1e-6)).any(axis=1)
        off_scale = self._off_scale(values) & ~blank
        if profile is None:
            return Judgement(blank, off_scale, off_scale)
        scores = profile.read(layer)
        # Without a record of how training patients varied, only what none of them had is evidence.
        telling = ~blank
        if not profile.has_structure:
            slack = 1e-6 * np.maximum(np.abs(self.low), np.abs(self.high))
            novel = ((values < self.low - slack) | (values > self.high + slack)).any(axis=1)
            telling = telling & novel
        unfamiliar = off_scale | (profile.unfamiliar(scores) & telling)
        # Repeats of one patient are no cohort, and a few outliers must not condemn the rest.
        counted = ~blank & (~unfamiliar | (2 * unfamiliar.sum() > len(unfamiliar)))
        distinct = list(
            {row.tobytes(): at for at, row in enumerate(scores) if counted[at]}.values()
        )
        if len(distinct) < SMALLEST_SET or not telling.any():
            return Judgement(blank, off_scale, unfamiliar)
        shift = profile.shift(scores[distinct])
        return Judgement(blank, off_scale, unfamiliar, shift, profile.misleads(shift))

    def _values(self, layer: Layer) -> np.ndarray:
        values = layer.named(self.features)
        if self.profile and (codes := self.profile.scores.transform.missing_codes):
            values[np.isin(values, codes)] = np.nan
        return values

    def _blank_shares(self, layer: Layer) -> np.ndarray:
        blank = lost = np.isnan(self._values(layer))
        if self.profile and self.profile.scores.transform.of_calls:
            # A blank call gets the expectation over its values, which is a sound answer.
            lost = blank & (layer.positions(self.features) < 0)
        return np.column_stack([blank.mean(axis=1), lost @ self.weights])

    def _off_scale(self, values: np.ndarray) -> np.ndarray:
        if np.isfinite(self.min_total):
            low, high = self.low / _TENFOLD, self.high * _TENFOLD
        else:
            margin = (self.high - self.low) / 2
            low, high = self.low - margin, self.high + margin
        outside = (values < low) | (values > high)
        # Zero is zero on every scale, and so is evidence of nothing.
        far, telling = outside.sum(axis=1), (outside | (np.abs(values) > 0)).sum(axis=1)
        off = (2 * far > telling) & (far >= min(_FEWEST_FAR, len(self.features)))
        return off | (_levels(values, self.mean) < self.min_total)


def _levels(values: np.ndarray, mean: np.ndarray) -> np.ndarray:
    expected = ~np.isnan(values) @ mean
    levels = np.full(len(values), np.nan)
    return np.divide(np.nansum(values, axis=1), expected, out=levels, where=expected > 0)

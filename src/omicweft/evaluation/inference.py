"""Confidence intervals and paired comparisons, from resamples of patients or of groups.

``benchmarks/validity.py`` checks by simulation that they keep their levels.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from ..tasks.study import Study
from .design import Design
from .metrics import CALIBRATION_BINS, KeyMetrics

RESAMPLES = 400
MOST_CENTRES, SMALLEST_CENTRE = 50, 8
"""So few and so large on average, groups of mixed outcome are centres, not donors."""
LOSSES = ("log_loss", "brier", "rmse", "mae", "interval_width", "integrated_brier")
BY_CLASS = (
    "auc",
    "average_precision",
    "balanced_accuracy",
    "balanced_accuracy_if_balanced",
    "f1",
    "f1_if_balanced",
    "f1_macro",
    "concordance",
    "concordance_uno",
    "time_dependent_auc",
)
"""The metrics in which a rare class counts as much as a common one. Events are such a class."""
_OVERLAP = {
    **dict.fromkeys(("accuracy", "rmse", "mae", "integrated_brier"), 0.5),
    **dict.fromkeys(("auc", "r2", "spearman", "average_precision", "f1", "f1_if_balanced"), 1.0),
    # The final model draws a conformal threshold of its own.
    **dict.fromkeys(("coverage", "set_size", "interval_width"), 1.8),
}
"""The share of Nadeau and Bengio's correction that a metric needs, as found by simulation."""
_USUAL_OVERLAP = 0.7
_WIDTH_ERROR = 0.7

type Draws = dict[str, np.ndarray]
"""For each metric: its value, then its value in each resample."""


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """One set of resamples for all models, which makes their differences paired."""

    weights: np.ndarray
    """All patients alike, then the resamples, then each of the `centres` left out."""
    units: int
    """The independent ones among the scored: groups if given, else patients."""
    centres: int
    """The groups, if they are centres: the bootstrap underrates the spread of so few. Else 0."""
    size: int
    """The most independent patients that the sample can be worth."""
    class_sizes: np.ndarray
    """The same in each class, or among the events."""
    retraining: float
    """The variance that other training patients would add, as a multiple of the test patients'."""
    cross_validated: bool
    key_metrics: KeyMetrics

    @classmethod
    def of(cls, design: Design) -> Self:
        scored, outcome = design.scored, design.scored.outcome
        patients = np.arange(len(scored))
        group = patients if scored.groups is None else pd.factorize(scored.groups)[0]
        centres = scored.units if has_centres(scored) else 0
        unit = patients if centres else group
        # Exponential weights (the Bayesian bootstrap) never lose a rare class from a resample.
        draws = np.random.default_rng(design.seed).exponential(size=(RESAMPLES, unit.max() + 1))
        left_out = np.where(np.arange(centres)[:, None] == group, 1e-9, 1)
        # Nadeau and Bengio (Mach. Learn. 52:239, 2003): resampling fixed predictions misses a
        # variance as large as that of a test set with the size of the training set.
        trained = [len(split.training) for split in design.splits]
        return cls(
            np.vstack([np.ones(len(scored)), draws[:, unit], left_out]),
            scored.units,
            centres,
            int(unit.max() + 1),
            np.array([len(np.unique(unit[kind])) for kind in outcome.kinds]),
            len(scored) / np.mean(trained) if trained else 0.0,
            bool(design.folds),
            outcome.key_metrics,
        )

    def describe(self) -> str:
        """How the intervals come about, for a paper's Methods."""
        units = "patients" if self.size == self.weights.shape[1] else "groups"
        text = f"The 95% intervals are from {RESAMPLES} Bayesian bootstrap resamples of the {units}"
        if self.centres:
            text += f", or from a jackknife over the {self.centres} groups where that is wider"
        if self.cross_validated:
            text += ", with part of Nadeau and Bengio's correction for shared training patients"
        return f"{text}."

    def intervals(self, draws: Mapping[str, Draws]) -> pd.DataFrame:
        rows = [
            (model, metric, values[0], *self.interval(metric, values))
            for model, metrics in draws.items()
            for metric, values in metrics.items()
        ]
        return pd.DataFrame(rows, columns=["model", "metric", "value", "low", "high"])

    def interval(self, metric: str, values: np.ndarray, level: float = 0.95) -> tuple[float, float]:
        if self.units < 2 or not np.isfinite(value := values[0]):
            return np.nan, np.nan
        overlap, t = self._overlap(metric, value), stats.t.ppf((1 + level) / 2, self.units - 1)
        if metric == "r2":  # one less a loss
            least, most = _of_loss(1 - value, t * self._error(values, overlap))
            return 1 - most, 1 - least
        if metric == "spearman":  # on Fisher's scale, where its error does not depend on its size
            z = np.arctanh(np.clip(values, -0.9999, 0.9999))
            reach = t * max(self._error(z, overlap), np.sqrt(1 / max(self.size - 3, 1)))
            return min(np.tanh(z[0] - reach), value), max(np.tanh(z[0] + reach), value)
        error = self._error(values, overlap)
        if metric == "interval_width" and self.cross_validated:
            # Patients have nearly one width, which is a quantile that the final model draws anew.
            error = np.hypot(error, _WIDTH_ERROR * value / np.sqrt(self.size))
        if metric in LOSSES:
            return _of_loss(value, t * error)

        # Agresti and Coull's interval for a share, at the sample size that gives this error.
        low, high = {"mcc": (-1, 1), "set_size": (0, len(self.class_sizes))}.get(metric, (0, 1))
        share, relative = np.clip((value - low) / (high - low), 0, 1), error / (high - low)
        size = self._size(metric)
        if min(relative, share * (1 - share)) > 1e-9:
            size = min(size, share * (1 - share) / relative**2)
        centre = (share * size + t**2 / 2) / (size + t**2)
        reach = t * np.sqrt(centre * (1 - centre) / (size + t**2))
        ends = low + (high - low) * (centre + np.array([-reach, reach]))
        if metric == "calibration_error":
            # Chance leaves a gap in every bin, so the estimate is too high by up to this much.
            ends[0] -= np.sqrt(CALIBRATION_BINS) * error
        ends = np.clip(ends, low, high)
        return min(ends[0], value), max(ends[1], value)

    def comparisons(self, draws: Mapping[str, Draws]) -> pd.DataFrame:
        """The first model minus each of the others."""
        first, *others = draws
        rows = [
            (first, other, name, *self.difference(name, draws[first][name], draws[other][name]))
            for other in others
            for name in self.key_metrics.compared
        ]
        columns = ["model", "versus", "metric", "difference", "low", "high", "p"]
        return pd.DataFrame(rows, columns=columns)

    def difference(
        self, metric: str, first: np.ndarray, second: np.ndarray
    ) -> tuple[float, float, float, float]:
        """The difference of two sets of draws, the ends of its interval, and its p-value."""
        value, error = first[0] - second[0], self._error(first - second, self.retraining)
        rarest = self.class_sizes[self.class_sizes > 0].min(initial=self.units)
        freedom = (rarest if metric in BY_CLASS else self.units) - 1
        reach = stats.t.ppf(0.975, freedom) * error
        p = 2 * stats.t.sf(abs(value) / max(error, 1e-9 * abs(first[0]), 1e-300), freedom)
        return value, value - reach, value + reach, p

    def _overlap(self, metric: str, value: float) -> float:
        """The variance that folds add by sharing training patients; see `retraining`."""
        if not self.cross_validated:
            return 0.0
        # It comes from what the model learns of the noise, which counts less as the signal grows.
        skill = {"auc": 2 * value - 1, "spearman": value, "r2": np.sqrt(max(value, 0))}
        relief = max(skill.get(metric, 0), 0) ** 2 / 2
        return self.retraining * _OVERLAP.get(metric, _USUAL_OVERLAP) * (1 - relief)

    def _error(self, values: np.ndarray, added: float) -> float:
        resampled = values[1 : 1 + RESAMPLES].var() * (self.size + 1) / max(self.size - 1, 1)
        # The jackknife. Centres cannot agree better than their patients let them.
        between = (self.centres - 1) * values[1 + RESAMPLES :].var() if self.centres else 0
        return float(np.sqrt(np.fmax(between, resampled) + added * resampled))

    def _size(self, metric: str) -> float:
        """The most that the sample can be worth: a class with no errors shows no variance."""
        if metric == "set_size" and self.cross_validated:  # the rarest class's floor decides it
            return min(self.size, self.class_sizes[self.class_sizes > 0].min())
        if metric not in BY_CLASS and not metric.startswith("auc_at_"):
            return self.size
        if len(self.class_sizes) == 1:  # events: what the next lines come to for a rare class
            return min(self.size, 4 * max(self.class_sizes[0], 1))
        counts = self.class_sizes[self.class_sizes > 0]
        # Average precision rests on one side of each class's split, not on both.
        sides = 2 if metric == "average_precision" else 1
        return len(counts) ** 2 / (1 / counts).sum() / sides


def has_centres(study: Study) -> bool:
    """Whether the groups are few and large, and most hold patients of different outcomes."""
    if study.groups is None or not 2 <= study.units <= min(
        MOST_CENTRES, len(study) / SMALLEST_CENTRE
    ):
        return False
    members = pd.Series(np.arange(len(study))).groupby(study.groups).indices.values()
    return 2 * sum(len(rows) for rows in members if study.outcome.take(rows).varies) > len(study)


def _of_loss(value: float, reach: float) -> tuple[float, float]:
    """A t interval on the log scale."""
    factor = np.exp(min(reach / value, 50)) if value > 0 else 1
    return value / factor, value * factor

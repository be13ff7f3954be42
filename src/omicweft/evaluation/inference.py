"""Confidence intervals and paired comparisons, from a bootstrap of patients or of groups.

``benchmarks/validity.py`` checks by simulation that they keep their levels.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from .design import Design
from .metrics import CALIBRATION_BINS, KEY_METRICS, KeyMetrics

RESAMPLES = 400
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

Draws = dict[str, np.ndarray]
"""For each metric: its value, then its value in each resample."""


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """One set of resamples for all models, which makes their differences paired."""

    weights: np.ndarray
    units: int
    """The independent ones among the scored: groups if given, else patients."""
    class_units: np.ndarray
    """The same in each class, or among the events."""
    overlap: float
    """The factor on a variance for folds that share training patients; 1 for a split."""
    retraining: float
    """The factor on the variance of a difference, which other training patients would change."""
    key_metrics: KeyMetrics

    @classmethod
    def of(cls, design: Design) -> Self:
        scored, outcome = design.scored, design.scored.outcome
        unit = np.arange(len(scored)) if scored.groups is None else pd.factorize(scored.groups)[0]
        # Exponential weights (the Bayesian bootstrap) never lose a rare class from a resample.
        draws = np.random.default_rng(design.seed).exponential(size=(RESAMPLES, scored.units))
        weights = np.vstack([np.ones(len(scored)), draws[:, unit]])
        class_units = np.array([len(np.unique(unit[kind])) for kind in outcome.kinds])
        # Nadeau and Bengio (Mach. Learn. 52:239, 2003): resampling fixed predictions misses a
        # variance as large as that of a test set with the size of the training set.
        trained = np.mean([len(split.training) for split in design.splits])
        retraining = 1 + len(scored) / trained
        overlap = retraining if design.folds else 1
        return cls(
            weights, scored.units, class_units, overlap, retraining, KEY_METRICS[outcome.task]
        )

    def intervals(self, draws: Mapping[str, Draws]) -> pd.DataFrame:
        rows = [
            (model, metric, values[0], *self.interval(metric, values))
            for model, own in draws.items()
            for metric, values in own.items()
        ]
        return pd.DataFrame(rows, columns=["model", "metric", "value", "low", "high"])

    def interval(self, metric: str, values: np.ndarray, level: float = 0.95) -> tuple[float, float]:
        inflation = self.overlap
        if self.overlap > 1 and metric in ("coverage", "set_size", "interval_width"):
            inflation += 1  # the final model draws a conformal threshold of its own
        if self.units < 2 or not np.isfinite(values[0]):
            return np.nan, np.nan
        if metric == "r2":  # one less a loss
            least, most = self.interval("rmse", 1 - values, level)
            return 1 - most, 1 - least
        value, error = values[0], self._error(values, inflation)
        t = stats.t.ppf((1 + level) / 2, self.units - 1)
        if metric == "spearman":  # on Fisher's scale, where its error does not depend on its size
            z = np.arctanh(np.clip(values, -0.9999, 0.9999))
            reach = t * max(self._error(z, inflation), np.sqrt(inflation / max(self.units - 3, 1)))
            return min(np.tanh(z[0] - reach), value), max(np.tanh(z[0] + reach), value)
        if metric in LOSSES:
            factor = np.exp(t * error / value) if value > 0 else 1
            return value / factor, value * factor

        # Agresti and Coull's interval for a share, at the sample size that gives this error.
        low, high = {"mcc": (-1, 1), "set_size": (0, len(self.class_units))}.get(metric, (0, 1))
        share, relative = np.clip((value - low) / (high - low), 0, 1), error / (high - low)
        size = self._size(metric) / inflation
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
        rows = []
        for other in others:
            for metric in self.key_metrics.compared:
                differences = draws[first][metric] - draws[other][metric]
                value, error = differences[0], self._error(differences, self.retraining)
                rarest = self.class_units[self.class_units > 0].min(initial=self.units)
                freedom = (rarest if metric in BY_CLASS else self.units) - 1
                reach = stats.t.ppf(0.975, freedom) * error
                p = 2 * stats.t.sf(
                    abs(value) / max(error, 1e-9 * abs(draws[first][metric][0]), 1e-300), freedom
                )
                rows.append((first, other, metric, value, value - reach, value + reach, p))
        columns = ["model", "versus", "metric", "difference", "low", "high", "p"]
        return pd.DataFrame(rows, columns=columns)

    def _error(self, values: np.ndarray, inflation: float) -> float:
        unbiased = (self.units + 1) / max(self.units - 1, 1)
        return float(np.sqrt(inflation * unbiased * values[1:].var()))

    def _size(self, metric: str) -> float:
        """The most that the sample can be worth: a class with no errors shows no variance."""
        if metric not in BY_CLASS and not metric.startswith("auc_at_"):
            return self.units
        if (
            self.key_metrics.headline == "concordance"
        ):  # what the next lines come to for a rare class
            return min(self.units, 4 * max(self.class_units[0], 1))
        counts = self.class_units[self.class_units > 0]
        # Average precision rests on one side of each class's split, not on both.
        sides = 2 if metric == "average_precision" else 1
        return len(counts) ** 2 / (1 / counts).sum() / sides

"""Confidence intervals and paired comparisons, from a bootstrap of patients or of groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from .design import Design
from .metrics import RANGES, SHARES

RESAMPLES = 400
COMPARED = ("log_loss", "auc", "accuracy", "balanced_accuracy", "brier")

Draws = dict[str, np.ndarray]
"""For each metric: its value, then its value in each resample."""


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """One set of resamples for all models, which makes their differences paired."""

    weights: np.ndarray
    units: int
    inflation: float
    """Of a variance, for what resampling fixed predictions cannot see."""

    @classmethod
    def of(cls, design: Design) -> Self:
        scored = design.scored
        unit = np.arange(len(scored)) if scored.groups is None else pd.factorize(scored.groups)[0]
        # Exponential weights (the Bayesian bootstrap) never lose a rare class from a resample.
        draws = np.random.default_rng(design.seed).exponential(size=(RESAMPLES, scored.units))
        weights = np.vstack([np.ones(len(scored)), draws[:, unit]])
        inflation = (scored.units + 1) / max(scored.units - 1, 1)
        if design.folds:
            # Folds share training patients. Nadeau and Bengio's correction (Mach. Learn. 52:239,
            # 2003) turns a variance of 1/k into 1/k + 1/(k − 1).
            inflation *= 1 + design.folds / (design.folds - 1)
        return cls(weights, scored.units, inflation)

    def intervals(self, draws: Mapping[str, Draws]) -> pd.DataFrame:
        rows = [
            (model, metric, values[0], *self.interval(metric, values))
            for model, own in draws.items()
            for metric, values in own.items()
        ]
        return pd.DataFrame(rows, columns=["model", "metric", "value", "low", "high"])

    def interval(self, metric: str, values: np.ndarray, level: float = 0.95) -> tuple[float, float]:
        low, high = RANGES.get(metric, SHARES)
        value, error, t = values[0], self._error(values), self._quantile(level)
        if self.units < 2:
            return np.nan, np.nan
        if high == np.inf:
            factor = np.exp(t * error / value) if value > 0 else 1
            return value / factor, value * factor
        # Wilson's interval at the sample size that gives this error; it stays open at 0 and 1.
        share, error = np.clip((value - low) / (high - low), 0, 1), error / (high - low)
        variance = share * (1 - share)
        size = variance / error**2 if min(error, variance) > 1e-9 else self.units / self.inflation
        pull = t**2 / size
        reach = np.sqrt(pull * variance + pull**2 / 4)
        ends = (share + pull / 2 + np.array([-reach, reach])) / (1 + pull)
        ends = np.clip(low + (high - low) * ends, low, high)
        return min(ends[0], value), max(ends[1], value)

    def comparisons(self, draws: Mapping[str, Draws]) -> pd.DataFrame:
        """The first model minus each of the others."""
        first, *others = draws
        rows = []
        for other in others:
            for metric in COMPARED:
                differences = draws[first][metric] - draws[other][metric]
                value, error = differences[0], self._error(differences)
                reach = self._quantile(0.95) * error
                p = 2 * stats.t.sf(abs(value) / max(error, 1e-9), self.units - 1)
                rows.append((first, other, metric, value, value - reach, value + reach, p))
        columns = ["model", "versus", "metric", "difference", "low", "high", "p"]
        return pd.DataFrame(rows, columns=columns)

    def _error(self, values: np.ndarray) -> float:
        return float(np.sqrt(self.inflation * values[1:].var()))

    def _quantile(self, level: float) -> float:
        return float(stats.t.ppf((1 + level) / 2, self.units - 1))

"""Filtering, imputation and scaling of one matrix, patients in rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..data.blocks import ColumnStats
from ..errors import check_choice
from ..storage import stored
from .step import Step

MAX_MISSING = 0.5
MIN_NONZERO = 0.05
SCALES = ("standard", "unit")
LARGEST_Z = 5.0


def column_means(values: np.ndarray) -> np.ndarray:
    """Each column's mean over its observed values; 0 where it has none."""
    observed = ~np.isnan(values)
    return values.sum(axis=0, where=observed) / np.maximum(observed.sum(axis=0), 1)


def impute(values: np.ndarray, means: np.ndarray | None = None) -> np.ndarray:
    """Fill missing values with `means`, by default the columns' own."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    return np.where(missing, column_means(values) if means is None else means, values)


def varying(values: np.ndarray, min_sd: float = 0.0) -> np.ndarray:
    """Mask the columns that are not constant, and whose standard deviation exceeds `min_sd`."""
    keep = ColumnStats.of(values).informative(len(values), 1, 0)
    keep[keep] = np.nanstd(values[:, keep], axis=0) > min_sd
    return keep


@stored("scaler")
@dataclass(frozen=True, eq=False)
class Scaler(Step):
    """Imputes with training means, bounds values to the training range, and scales them."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    origin: np.ndarray
    unit: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, scale: str = "standard") -> Self:
        check_choice("scale", scale, SCALES)
        mean, filled = values.sum(axis=0) / max(len(values), 1), values
        if np.isnan(mean).any():
            filled = impute(values, mean := column_means(values))
        sd = filled.std(axis=0)
        # Only a blank may stand exactly at the mean: that is how a learner can tell it.
        mean = mean + 1e-10 * sd * (values == mean).any(axis=0)
        # A feature that is nearly constant in training would otherwise give huge z-scores later.
        low = np.maximum(filled.min(axis=0), mean - LARGEST_Z * sd)
        high = np.minimum(filled.max(axis=0), mean + LARGEST_Z * sd)
        origin, unit = (mean, sd) if scale == "standard" else (low, high - low)
        return cls(mean, low, high, origin, np.where(unit > 0, unit, 1.0))

    def describe(self) -> str:
        scale = "z-scores" if np.array_equal(self.origin, self.mean) else "the range 0 to 1"
        return (
            "filled with the training mean where missing, bounded by the training range and by "
            f"{LARGEST_Z:g} standard deviations, and scaled to {scale}"
        )

    def apply(self, values: np.ndarray) -> np.ndarray:
        scaled = np.clip(impute(values, self.mean), self.low, self.high)
        scaled -= self.origin
        scaled /= self.unit
        return scaled

    def transform(self, values: np.ndarray, features: pd.Index, sheet: pd.DataFrame) -> np.ndarray:
        return self.apply(values)

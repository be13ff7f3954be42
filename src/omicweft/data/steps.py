"""Filtering, imputation and scaling of one matrix, patients in rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import check_choice
from ..storage import stored

MAX_MISSING = 0.5
MIN_NONZERO = 0.05
SCALES = ("standard", "unit")
LARGEST_Z = 5.0


def extremes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's smallest and largest value; NaN where it has none."""
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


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


def informative(
    values: np.ndarray, max_missing: float, min_nonzero: float, min_sd: float
) -> np.ndarray:
    """Mask the columns that are mostly observed, not nearly always zero, and that vary."""
    observed = len(values) - np.isnan(values).sum(axis=0)
    low, high = extremes(values)
    keep = (
        (observed >= (1 - max_missing) * len(values))
        & ((np.abs(values) > 0).sum(axis=0) >= min_nonzero * observed)
        & (high - low > 1e-10 * np.maximum(np.abs(low), np.abs(high)))
    )
    if min_sd > 0:
        keep[keep] = np.nanstd(values[:, keep], axis=0) > min_sd
    return keep


@stored("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """Imputes with training means, bounds values to the training range, and scales them."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    origin: np.ndarray
    unit: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, scale: str = "standard") -> Self:
        check_choice("scale", scale, SCALES)
        mean = column_means(values)
        filled = impute(values, mean)
        sd = filled.std(axis=0)
        # A feature that is nearly constant in training would otherwise give huge z-scores later.
        low = np.maximum(filled.min(axis=0), mean - LARGEST_Z * sd)
        high = np.minimum(filled.max(axis=0), mean + LARGEST_Z * sd)
        origin, unit = (mean, sd) if scale == "standard" else (low, high - low)
        return cls(mean, low, high, origin, np.where(unit > 0, unit, 1.0))

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (np.clip(impute(values, self.mean), self.low, self.high) - self.origin) / self.unit

"""Estimates with each patient's influence on them, from which their intervals follow.

Summing the influence within groups makes an interval allow for related patients.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats

type Interval = tuple[float, float, float]
"""A value, and the ends of its 95% interval."""
UNKNOWN = (np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    influence: np.ndarray
    """How the value changes with each patient's weight."""

    @classmethod
    def mean(cls, values: np.ndarray, among: np.ndarray | bool = True) -> Self:
        among = np.broadcast_to(among, values.shape)
        if not among.any():
            return cls(np.nan, np.zeros(len(values)))
        value = values[among].mean()
        return cls(value, among * (values - value) / among.sum())

    def complement(self) -> Estimate:
        return Estimate(1 - self.value, -self.influence)

    def __add__(self, other: Estimate) -> Estimate:
        return Estimate(self.value + other.value, self.influence + other.influence)

    def __mul__(self, other: Estimate) -> Estimate:
        if 0 in (self.value, other.value):  # a share of nobody adds nothing, though it is NaN
            return Estimate(0.0, np.zeros_like(self.influence))
        influence = self.influence * other.value + other.influence * self.value
        return Estimate(self.value * other.value, influence)

    def __truediv__(self, other: Estimate) -> Estimate:
        if not other.value:
            return Estimate(np.nan, np.zeros_like(self.influence))
        ratio = self.value / other.value
        return Estimate(ratio, (self.influence - ratio * other.influence) / other.value)

    @property
    def variance(self) -> float:
        """If the patients are independent."""
        return float(self.influence @ self.influence)

    def reach(self, groups: np.ndarray | None, variance: float | None = None) -> float:
        """Half the width of the 95% interval. `variance` replaces that for independent patients."""
        independent = stats.norm.ppf(0.975) * np.sqrt(
            self.variance if variance is None else variance
        )
        if groups is None:
            return independent
        sums = np.bincount(np.unique(groups, return_inverse=True)[1], self.influence)
        return max(independent, grouped_reach(sums))

    def interval(self, groups: np.ndarray | None, variance: float | None = None) -> Interval:
        reach = self.reach(groups, variance)
        return self.value, self.value - reach, self.value + reach

    def share_interval(self, groups: np.ndarray | None, patients: float) -> Interval:
        """Wilson's, at the sample size that gives this error: `patients`, if it shows none."""
        share, z = float(np.clip(self.value, 0, 1)), stats.norm.ppf(0.975)
        spread, reach = share * (1 - share), self.reach(groups)
        size = spread * (z / reach) ** 2 if min(spread, reach) > 1e-9 else patients
        if np.isnan(share) or not size > 0:
            return share, np.nan, np.nan
        centre = (share * size + z**2 / 2) / (size + z**2)
        half = z * np.sqrt(spread * size + z**2 / 4) / (size + z**2)
        return share, max(min(centre - half, share), 0), min(max(centre + half, share), 1)


def grouped_reach(influence: np.ndarray) -> float:
    """Half the width of a 95% interval, from each group's influence; 0 for a single group."""
    if (count := len(influence)) < 2:
        return 0.0
    variance = influence.var(ddof=1) * count
    return float(stats.t.ppf(0.975, count - 1) * np.sqrt(variance))

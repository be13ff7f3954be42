"""What kind of value a layer holds.

Everything is judged from medians over patients or features, and from the shape of the values, so
that no stray cell, failed sample or change of unit alters the answer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.cohort import Layer

LOGGED_KINDS = ("counts", "abundances", "intensities", "shares")
CALLS = ("binary", "calls")
KINDS = (*LOGGED_KINDS, "proportions", *CALLS, "normalised")
LARGEST_LOG = 50
"""No measurement on a log scale gets this large."""
MISSING_CODES = (-99999.0, -9999.0, -999.0, -99.0, 999.0, 9999.0, 99999.0)
_SAMPLE_VALUES = 200_000
_MOST_CALLS = 6


@dataclass(frozen=True, eq=False)
class Profile:
    """Evenly spaced features of a layer, which tell as much of its kind as all would."""

    values: np.ndarray
    missing_codes: tuple[float, ...]
    """Numbers such as −999 that lie far outside the others. In `values` they are NaN."""
    whole_layer: bool

    @classmethod
    def of(cls, layer: Layer) -> Profile:
        def sample() -> Profile:
            wanted = max(200, _SAMPLE_VALUES // max(int(layer.present.sum()), 1))
            step = max(1, len(layer.features) // wanted)
            values = layer.values(slice(None, None, step))
            ends = np.append(layer.stats.low, layer.stats.high)
            codes = _far_out([code for code in MISSING_CODES if (ends == code).any()], values)
            return cls(np.where(np.isin(values, codes), np.nan, values), codes, step == 1)

        return layer.once("profile", sample)

    @cached_property
    def positive(self) -> np.ndarray:
        """Sorted."""
        return np.sort(self.values[self.values > 0])

    def quantile(self, share: float) -> float:
        """Of the positive values."""
        return float(np.quantile(self.positive, share)) if len(self.positive) else 1.0

    @cached_property
    def zeros(self) -> float:
        return float((self.values == 0).sum() / max((~np.isnan(self.values)).sum(), 1))

    @cached_property
    def high(self) -> float:
        """The largest value of all but a few patients."""
        largest = np.fmax.reduce(self.values, axis=1, initial=0)
        return float(np.quantile(largest, 0.9, method="lower")) if len(largest) else 0.0

    @cached_property
    def signed(self) -> bool:
        """Whether negative values are more than strays."""
        negative = self.values < 0
        return bool(negative.any(axis=1).sum() > max(2, 0.1 * len(negative)))

    @cached_property
    def kind(self) -> str:
        if calls := self._calls():
            return calls
        if self.signed or not len(self.positive):
            return "normalised"
        if self._are_counts():
            return "counts"
        if self._are_multiplicative():
            return "abundances"
        percentages = LARGEST_LOG < self.high <= 100 and self.quantile(0.02) < 25
        return "proportions" if self.high <= 1 or percentages else "normalised"

    def fits(self, kind: str) -> bool:
        """Whether the values could be of this kind."""
        if kind == "proportions":
            return not self.signed and self.high <= 100
        return kind not in LOGGED_KINDS or not self.signed

    def settled(self, declared: str | None) -> str:
        """The kind that the file declared, unless the values have been transformed since."""
        if declared not in KINDS or not self.fits(declared):
            return self.kind
        logged = self.kind == "normalised" and self.high <= LARGEST_LOG
        return self.kind if logged and declared in LOGGED_KINDS else declared

    def lists_found_only(self, kind: str) -> bool:
        """Whether a table of this kind would leave out what was not found, as of taxa."""
        # A table that has blanks tells what was not found from what was not looked for.
        if kind not in (*LOGGED_KINDS, "binary") or np.isnan(self.values).mean() > 0.01:
            return False
        return self.zeros >= (0.2 if kind == "shares" or self._sums_to_a_whole() else 0.5)

    def zero_is_missing(self) -> bool:
        """Whether, on a log scale, the zeros lie far below the other values of their features."""
        zeros, others = (self.values == 0).sum(axis=0), self.values > 0
        telling = (zeros > 0) & (others.sum(axis=0) >= 5)
        if self.signed or not telling.any():
            return False
        values = np.where(others, self.values, np.nan)[:, telling]
        gap = np.maximum(4.5 * np.nanstd(values, axis=0), 0.3 * self.quantile(0.99))
        far = np.nanmean(values, axis=0) > gap
        return bool(zeros[telling] @ far > zeros[telling].sum() / 2)

    def _sums_to_a_whole(self) -> bool:
        total = np.median(np.nansum(self.values, axis=1))
        return self.whole_layer and (0.9 < total < 1.01 or 90 < total < 101)

    def _calls(self) -> str | None:
        found = self.values[(self.values != 0) & ~np.isnan(self.values)]
        levels, counts = np.unique(found, return_counts=True)
        common = np.argsort(-counts, kind="stable")[:_MOST_CALLS]
        if counts[common].sum() < 0.99 * len(found) or 2 * len(levels) > self.values.size / 2:
            return None
        strays = len(found) - counts.max(initial=0)
        return "binary" if self.zeros > 0 and strays <= max(1, 0.01 * len(found)) else "calls"

    def _are_counts(self) -> bool:
        """Estimated counts are mostly whole too; of rounded measurements, only large ones are."""
        whole = self.positive == np.rint(self.positive)
        small = whole[: len(whole) // 4 + 1]
        # Counts run down to 1 before they reach 0, where intensities stop at a detection limit.
        gap = self.zeros > 0.01 and self.quantile(0.001) >= 20
        return bool(whole.mean() >= 0.5 and small.mean() >= 0.6) and not gap

    def _are_multiplicative(self) -> bool:
        """Whether the most abundant features are more nearly normal after a log than before."""
        spread = self.quantile(0.99) / self.quantile(0.5)
        if spread >= 100 or (spread > 10 and self.quantile(0.99) > 2.7 * self.quantile(0.9)):
            return True
        if spread <= 1.8:
            return False
        positive = self.values > 0
        values = np.where(positive, self.values, np.nan)[:, positive.sum(axis=0) >= 5]
        if not values.shape[1]:
            return spread > 10
        low, middle, high = _quantiles(values, (0.03, 0.5, 0.97))
        top = middle >= np.quantile(middle, 0.75)
        values = np.clip(values[:, top], low[top], high[top])
        logs = np.log(values)
        with np.errstate(divide="ignore", invalid="ignore"):
            # Box and Cox's gain in log-likelihood for each value.
            gain = np.log(np.nanstd(values, 0) / np.nanstd(logs, 0)) - np.nanmean(logs, 0)
        return bool(np.median(np.nan_to_num(gain, posinf=0, neginf=0)) > 0.03)


def _quantiles(values: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """Of each column, past its NaNs; NumPy's own goes column by column."""
    at = np.outer(shares, (~np.isnan(values)).sum(axis=0) - 1).round().astype(int)
    return np.take_along_axis(np.sort(values, axis=0), at, axis=0)


def _far_out(codes: list[float], values: np.ndarray) -> tuple[float, ...]:
    others = values[~np.isnan(values) & ~np.isin(values, codes)] if codes else values[:0]
    if not others.size:
        return ()
    low, high = np.quantile(others, [0.001, 0.999])
    return tuple(code for code in codes if code < 4 * min(low, 0) or code > 10 * max(high, 5))

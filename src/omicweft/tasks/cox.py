"""Cox's partial likelihood with Efron's handling of ties, and the concordance of a risk score."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from .survival import Times

_PAIRS_AT_ONCE = 4_000_000


class RiskSets:
    """Who is at risk at each event, for each column of `scores`. Rows run from late to early.

    A patient is at risk only after entry. One with a competing event stays at risk, as Fine and
    Gray have it, weighted by the chance of still being followed.
    """

    def __init__(
        self, outcome: Times, scores: np.ndarray, counted: np.ndarray | bool = True
    ) -> None:
        time, event = outcome.time, outcome.event
        self.order = np.argsort(-time, kind="stable")
        first = np.diff(time[self.order], prepend=np.inf) != 0
        self.starts, self.tie = np.flatnonzero(first), first.cumsum() - 1
        counted = np.broadcast_to(counted, scores.shape)[self.order]
        self.top = scores.max(axis=0)
        self.scores = (scores - self.top)[self.order]
        self.hazard = np.exp(self.scores) * counted
        self.events = event[self.order, None] * counted.astype(float)
        tied = self._by_time(self.events)
        before = self.events.cumsum(axis=0) - self.events - (tied.cumsum(axis=0) - tied)[self.tie]
        # Efron: each of d tied events finds another 1/d of all of them gone.
        self.gone = before / np.maximum(tied, 1)[self.tie]
        times, self.entered, self.lingering = time[self.order][self.starts], None, None
        if outcome.entry is not None:
            # For each patient, how many of the times are later than the entry.
            self.entered = (-times).searchsorted(-outcome.entry[self.order])
        if outcome.competing is not None and outcome.competing.any():
            self.observed = outcome.life_table.observed(times)[:, None]
            self.lingering = outcome.competing[self.order, None] / self.observed[self.tie]
        self.total = np.maximum(self._at_risk(self.hazard), 1e-300)

    def _by_time(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        total = self._by_time(values).cumsum(axis=0)
        if self.entered is not None:
            by_entry = np.argsort(self.entered, kind="stable")
            absent = _sums_before(values[by_entry])
            total -= absent[self.entered[by_entry].searchsorted(np.arange(len(total)), "right")]
        if self.lingering is not None:
            earlier = _sums_before(self._by_time(values * self.lingering)[::-1])[-2::-1]
            total += self.observed * earlier
        return total[self.tie] - self.gone * self._by_time(values * self.events)[self.tie]

    def _expected(self) -> np.ndarray:
        """Each patient's expected number of events."""
        steps = self.events / self.total
        by_time = self._by_time(steps)
        so_far = _sums_before(by_time[::-1])[::-1]
        cumulative = so_far[self.tie]
        if self.entered is not None:
            cumulative = cumulative - so_far[self.entered]
        if self.lingering is not None:
            cumulative = (
                cumulative + self.lingering * _sums_before(self.observed * by_time)[self.tie]
            )
        return self.hazard * (cumulative - self.events * self._by_time(steps * self.gone)[self.tie])

    def baseline(self) -> np.ndarray:
        """Each patient's step in the cumulative hazard at a score of 0, in their own order."""
        steps = np.empty_like(self.hazard)
        steps[self.order] = self.events / self.total * np.exp(-self.top)
        return steps

    def error(self) -> tuple[np.ndarray, np.ndarray]:
        """Minus the log partial likelihood, and its gradient in the patients' own order."""
        gradient = np.empty_like(self.hazard)
        gradient[self.order] = self._expected() - self.events
        return (self.events * (np.log(self.total) - self.scores)).sum(axis=0), gradient

    def score_test(self, values: np.ndarray) -> np.ndarray:
        """For each column, the χ² of adding it to the single column of `scores`."""
        values, expected = (values - values.mean(axis=0))[self.order], self._expected()[:, 0]
        events = self.events[:, 0] > 0
        means = self._at_risk(values * self.hazard)[events] / self.total[events]
        squares = np.einsum("i,ij,ij->j", expected, values, values)
        variance = squares - np.einsum("ij,ij->j", means, means)
        shared = ((events - expected) @ values) ** 2
        return np.divide(
            shared, variance, out=np.zeros_like(variance), where=variance > 1e-10 * squares
        )


def _sums_before(values: np.ndarray) -> np.ndarray:
    """Row i is the sum of the rows before i; the last is that of all."""
    return np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])


def concordance(
    outcome: Times, risk: np.ndarray, weights: np.ndarray, of_event: np.ndarray | float = 1.0
) -> np.ndarray:
    """For each row of `weights`: how often the patient whose event came first had the higher risk.

    A pair also counts by `of_event` of that first patient. Equal risks count half, two events at
    one time not at all, and a patient censored at the time of an event has outlived it. So has
    one with a competing event, at any time; one who had not yet entered is not compared.
    """
    time, event = outcome.time, outcome.event
    events, leading = np.flatnonzero(event), weights * of_event
    right, pairs = np.zeros((2, len(weights)))
    for first in np.array_split(events, 1 + len(events) * len(time) // _PAIRS_AT_ONCE):
        at = time[first, None]
        outlived = (time > at) | ((time == at) & ~event)
        if outcome.competing is not None:
            outlived |= outcome.competing
        if outcome.entry is not None:
            outlived &= outcome.entry < at
        ahead = (1 + np.sign(risk[first, None] - risk)) / 2
        right += (leading[:, first] @ (outlived * ahead) * weights).sum(axis=1)
        pairs += (leading[:, first] @ outlived * weights).sum(axis=1)
    return np.divide(right, pairs, out=np.full_like(right, np.nan), where=pairs > 0)

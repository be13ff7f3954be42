"""Who is at risk when, and how many have had the event: with late entry and competing events."""

from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from .survival import Times


class LifeTable:
    """A row for each time at which a follow-up ends. At a tie, events come before censoring."""

    def __init__(self, outcome: Times) -> None:
        self._exits = np.sort(outcome.time)
        self._entries = None if outcome.entry is None else np.sort(outcome.entry)
        self.times, self.row = np.unique(outcome.time, return_inverse=True)
        self.events = np.bincount(self.row, outcome.event, len(self.times))
        ended = np.bincount(self.row, outcome.ended, len(self.times))
        at_risk = np.maximum(self.at_risk(self.times), 1)
        hazard = ended / at_risk
        # With late entry, the only one at risk so far may die before the others join.
        hazard[:-1][hazard[:-1] == 1] = 0.5
        self._free = np.cumprod(np.append(1, 1 - hazard))
        steps = self._free[:-1] * hazard * self.events / np.maximum(ended, 1)
        self._incidence = np.append(0, steps.cumsum())
        self._outcome, self._hazard = outcome, hazard

    def at_risk(self, times: np.ndarray | float, after: bool = False) -> np.ndarray:
        """How many are under observation just before each time, or just `after` it."""
        side: Literal["left", "right"] = "right" if after else "left"
        left = np.asarray(self._exits.searchsorted(times, side))
        if self._entries is None:
            return len(self._exits) - left
        return self._entries.searchsorted(times, side) - left

    def observed(self, times: np.ndarray | float, after: bool = False) -> np.ndarray:
        """The chance that a patient who is still free of any event is under observation."""
        free = self._free[self.times.searchsorted(times, "right" if after else "left")]
        return self.at_risk(times, after) / np.maximum(len(self._exits) * free, 1e-300)

    def could_have_had(self, times: np.ndarray) -> np.ndarray:
        """Those at risk, and those lost to a competing event who would still be followed."""
        rows = self.times.searchsorted(times)
        return len(self._exits) * self.observed(times) * (1 - self._incidence[rows])

    def incidence(self, by: float) -> tuple[float, np.ndarray]:
        """The share with the event by this time, and how it changes with each patient's weight.

        It is NaN if the last patient was lost before then.
        """
        outcome, rows = self._outcome, self.times.searchsorted(by, "right")
        if self.times.max(initial=-np.inf) < by and self._free[-1] > 0:
            return np.nan, np.zeros(len(self.row))
        # What one more event, and one more end of any kind, at each time does to the estimate.
        each = (self.times <= by) / np.maximum(self.at_risk(self.times), 1)
        of_event, to_come = each * self._free[:-1], self._incidence[rows] - self._incidence[1:]
        of_end = -each * to_come / np.where(self._hazard < 1, 1 - self._hazard, np.inf)
        expected = np.append(0, (each * np.diff(self._incidence) + of_end * self._hazard).cumsum())
        entered = 0 if outcome.entry is None else self.times.searchsorted(outcome.entry, "right")
        observed = outcome.event * of_event[self.row] + outcome.ended * of_end[self.row]
        return float(self._incidence[rows]), observed - expected[self.row + 1] + expected[entered]

    def curve(self, times: np.ndarray | float) -> np.ndarray:
        """The share without the event, and its 95% interval, which is NaN at 0 and 1.

        It is one less Aalen and Johansen's incidence: Kaplan and Meier's curve if nothing competes.
        The interval is Greenwood's, on the log-log scale.
        """
        rows, size = self.times.searchsorted(times, "right"), self.could_have_had(self.times)
        share = (1 - self._incidence[rows]).round(14).clip(0)
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = np.append(0, np.cumsum(self.events / (size * (size - self.events))))[rows]
            reach = np.exp(1.959963984540054 * np.sqrt(variance) / -np.log(share))
            ends = np.where((share > 0) & (share < 1), [share**reach, share ** (1 / reach)], np.nan)
        return np.array([share, *ends])


def log_rank(one: LifeTable, other: LifeTable) -> float:
    """The p-value for equal curves, on Gray's risk sets where events compete."""
    from scipy.special import chdtrc

    times = np.union1d(one.times[one.events > 0], other.times[other.events > 0])
    size = np.array([table.could_have_had(times) for table in (one, other)])
    events = np.zeros_like(size)
    for row, table in zip(events, (one, other), strict=True):
        row[times.searchsorted(table.times[table.events > 0])] = table.events[table.events > 0]
    total, had = size.sum(axis=0), events.sum(axis=0)
    share = size[0] / total
    variance = (had * share * (1 - share) * (total - had) / np.maximum(total - 1, 1)).sum()
    excess = (events[0] - had * share).sum()
    return float(chdtrc(1, excess**2 / variance)) if variance > 1e-12 else np.nan

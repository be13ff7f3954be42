"""How many patients had an event by some time, where follow-up is incomplete."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from .estimates import Estimate


@dataclass(frozen=True, eq=False)
class FollowUp:
    time: np.ndarray
    event: np.ndarray
    competing: np.ndarray
    """Whether follow-up ended in another event, after which this one cannot happen."""
    entry: np.ndarray
    """A patient is at risk after this time."""

    def incidence(self, by: float, among: np.ndarray | bool = True) -> Estimate:
        """Aalen and Johansen's estimate: without competing events, one less Kaplan and Meier's.

        It is NaN if the last of these patients was lost before `by`.
        """
        among = np.broadcast_to(among, self.time.shape)
        time, entry = self.time[among], self.entry[among]
        event = self.event[among] & (time <= by)
        ended = event | (self.competing[among] & (time <= by))
        times = np.unique(time[ended])
        # How many of the `times` had passed at each patient's exit and entry.
        left, entered = (times.searchsorted(when, "right") for when in (time, entry))

        def by_time(passed: np.ndarray) -> np.ndarray:
            return np.bincount(passed, minlength=len(times) + 1)

        at_risk = np.maximum((by_time(entered) - by_time(left)).cumsum()[:-1], 1)
        hazard, any_hazard = (by_time(left[which])[1:] / at_risk for which in (event, ended))
        free = np.cumprod(np.append(1, 1 - any_hazard))
        steps = free[:-1] * hazard
        influence = np.zeros(len(among))
        if time.max(initial=-np.inf) < by and free[-1] > 0:
            return Estimate(np.nan, influence)

        # What one more event, and one more exit of any kind, at each time does to the estimate.
        of_event = free[:-1] / at_risk
        to_come = steps.sum() - steps.cumsum()
        of_exit = -to_come / np.maximum(1 - any_hazard, 1e-12) / at_risk * (any_hazard < 1)
        expected = np.append(0, (of_event * hazard + of_exit * any_hazard).cumsum())
        observed = event * np.append(0, of_event)[left] + ended * np.append(0, of_exit)[left]
        influence[among] = observed - (expected[left] - expected[entered])
        return Estimate(float(steps.sum()), influence)

    def median_follow_up(self) -> float:
        """By the reverse Kaplan–Meier method; NaN if most patients were followed to an event."""
        ended = self.event | self.competing
        followed = stats.ecdf(stats.CensoredData.right_censored(self.time, ended)).sf
        past_half = followed.quantiles[followed.probabilities <= 0.5 + 1e-12]
        return float(past_half[0]) if len(past_half) else np.nan

"""A yes-or-no question about each patient, and what acting on the model's answer is worth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from .estimates import Estimate, Interval

GRID = np.arange(1, 100) / 100
"""The thresholds of a decision curve."""


@dataclass(frozen=True, eq=False)
class Risk:
    name: str
    """The class, or the event by some time."""
    predicted: np.ndarray
    observed: Callable[[np.ndarray], Estimate]
    """The share with the outcome, among the patients in a mask."""
    flagged: np.ndarray
    """Who reaches the threshold that was set in training."""
    threshold: float
    """That threshold; its mean, if it differs between folds."""

    def at_threshold(
        self, flagged: np.ndarray, groups: np.ndarray | None
    ) -> Iterator[tuple[str, Interval]]:
        """Sensitivity, specificity and the predictive values, if those `flagged` are positive."""
        share = Estimate.mean(flagged.astype(float))
        above, below = self.observed(flagged), self.observed(~flagged)
        found, missed = share * above, share.complement() * below
        alarms, cleared = share * above.complement(), share.complement() * below.complement()
        cases, patients = found + missed, len(flagged)
        for metric, estimate, among in (
            ("sensitivity", found / cases, cases.value),
            ("specificity", cleared / (cleared + alarms), 1 - cases.value),
            ("positive_predictive_value", above, share.value),
            ("negative_predictive_value", below.complement(), 1 - share.value),
        ):
            yield metric, estimate.share_interval(groups, among * patients)

    def net_benefit(self) -> Iterator[tuple[float, float, float]]:
        """At each threshold: that of treating by the model, and of treating everyone.

        It counts true positives, less false ones weighed by the threshold's odds, for each patient
        (Vickers and Elkin, Med. Decis. Making 26:565, 2006).
        """
        everyone = self.observed(np.ones(len(self.predicted), bool)).value
        for threshold in GRID:
            treated = self.predicted >= threshold
            right = self.observed(treated).value if treated.any() else threshold
            gain, of_all = (np.array([right, everyone]) - threshold) / (1 - threshold)
            yield threshold, treated.mean() * gain, of_all

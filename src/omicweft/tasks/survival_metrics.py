"""Metrics of predicted survival. Patients weigh inversely to their chance of being uncensored."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from .class_metrics import of_ranking
from .predictions import Predictions

if TYPE_CHECKING:
    from .survival import Times


def of_times(predictions: Predictions, truth: Times, weights: np.ndarray) -> dict[str, np.ndarray]:
    risk, horizons, censoring = predictions["risk"], predictions.horizons, _Censoring(truth)
    aucs = {}
    for time in horizons:
        at_time, had = censoring.weights(time), truth.event & (truth.time <= time)
        told = at_time > 0
        aucs[f"auc_at_{time:g}"] = (
            of_ranking(risk[told], had[told], (weights * at_time)[:, told])[0]
            if 0 < had.sum() < told.sum()
            else np.full(len(weights), np.nan)
        )
    known = [auc for auc in aucs.values() if not np.isnan(auc[0])] or list(aucs.values())

    grid = np.linspace(0, horizons[-1], predictions["curve"].shape[1])
    inverse = np.column_stack([censoring.weights(time) for time in grid])
    errors = ((truth.time[:, None] > grid) - predictions["curve"]) ** 2
    # Past the last of these patients there may be nobody to score.
    scored = inverse.any(axis=0)
    brier = (weights @ (inverse * errors))[:, scored] / (weights @ inverse)[:, scored]
    widths = np.convolve(np.ones(len(grid) - 1), [1, 1])[scored]
    return {
        "concordance": truth.concordance(risk, weights),
        "concordance_uno": truth.concordance(
            risk, weights, (truth.time <= horizons[-1]) / censoring.before**2
        ),
        "time_dependent_auc": np.mean(known, axis=0),
        **aucs,
        "integrated_brier": brier @ widths / (widths.sum() or np.nan),
    }


class _Censoring:
    """Kaplan and Meier's chance of being uncensored. At a tie, events come before censoring."""

    def __init__(self, truth: Times) -> None:
        self.truth, self.times = truth, np.unique(truth.time)
        order = 2 * self.times.searchsorted(truth.time) + ~truth.event
        self.curve = stats.ecdf(stats.CensoredData.right_censored(order, truth.event)).sf
        self.before = self.curve.evaluate(order - 0.5)

    def weights(self, time: float) -> np.ndarray:
        """For those whose state at `time` is known; 0 for the others."""
        truth, inverse = self.truth, np.zeros(len(self.before))
        had, free = truth.event & (truth.time <= time), truth.time > time
        inverse[had] = 1 / self.before[had]
        if free.any():
            inverse[free] = 1 / self.curve.evaluate(2 * self.times.searchsorted(time, "right") - 1)
        return inverse

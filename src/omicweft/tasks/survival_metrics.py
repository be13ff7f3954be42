"""Metrics of predicted survival. Patients weigh inversely to their chance of being uncensored."""

from typing import TYPE_CHECKING

import numpy as np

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
    free = (truth.time[:, None] > grid) | ~truth.event[:, None]
    errors = (free - predictions["curve"]) ** 2
    # Past the last of these patients there may be nobody to score.
    scored = inverse.any(axis=0)
    brier = (weights @ (inverse * errors))[:, scored] / (weights @ inverse)[:, scored]
    widths = np.convolve(np.ones(len(grid) - 1), [1, 1])[scored]
    return {
        "concordance": truth.concordance(risk, weights),
        "concordance_uno": truth.concordance(
            risk, weights, (truth.time <= horizons[-1]) / censoring.retained**2
        ),
        "time_dependent_auc": np.mean(known, axis=0),
        **aucs,
        "integrated_brier": brier @ widths / (widths.sum() or np.nan),
    }


class _Censoring:
    """The chance of being under observation: without late entry, of being uncensored."""

    def __init__(self, truth: Times) -> None:
        self.truth, self.before = truth, truth.life_table.observed(truth.time)
        # Squared, the weights of the first few to enter would swamp all others.
        table = truth.life_table
        self.retained = self.before / np.maximum.accumulate(table.observed(table.times))[table.row]

    def weights(self, time: float) -> np.ndarray:
        """For those whose state at `time` is known; 0 for the others."""
        truth, inverse = self.truth, np.zeros(len(self.before))
        had, free = truth.ended & (truth.time <= time), truth.time > time
        if truth.entry is not None:
            free &= truth.entry <= time
        inverse[had] = 1 / self.before[had]
        if free.any():
            inverse[free] = 1 / truth.life_table.observed(time, after=True)
        return inverse

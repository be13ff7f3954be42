"""Metrics of predictions, under many weightings of the patients at once.

They equal those of scikit-learn and of R's survival package, with weights. Taking all resamples in
one pass is what makes intervals on every metric of every model cost a moment instead of minutes.
"""

from collections.abc import Sequence

import numpy as np

from ..tasks import TASKS, Outcome
from ..tasks.base import KeyMetrics
from ..tasks.class_metrics import CALIBRATION_BINS
from ..tasks.predictions import Predictions

__all__ = [
    "CALIBRATION_BINS",
    "KEY_METRICS",
    "KeyMetrics",
    "mean_metrics",
    "measure",
    "point_metrics",
    "title",
]

KEY_METRICS = {task: outcome.key_metrics for task, outcome in TASKS.items()}
_TITLES = {
    "auc": "AUC",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "mean absolute error",
    "spearman": "Spearman's ρ",
    "concordance_uno": "Uno's concordance",
    "time_dependent_auc": "time-dependent AUC",
    "integrated_brier": "integrated Brier score",
}


def title(metric: str) -> str:
    """A metric's name within a sentence."""
    return _TITLES.get(metric, metric.replace("auc_at", "AUC at").replace("_", " "))


def measure(
    predictions: Predictions, truth: Outcome, weights: np.ndarray, positive: int | None
) -> dict[str, np.ndarray]:
    """Each metric for each row of `weights` (weightings × patients), among those answered."""
    answered = predictions.codes >= 0
    predictions, truth, weights = (
        predictions.take(answered),
        truth.take(answered),
        weights[:, answered],
    )
    weights = weights / weights.sum(axis=1, keepdims=True)
    return truth.metrics(predictions, weights, positive)


def mean_metrics(
    repeats: Sequence[Predictions], truth: Outcome, weights: np.ndarray, positive: int | None
) -> dict[str, np.ndarray]:
    """`measure` for each repeat, averaged."""
    each = [measure(predictions, truth, weights, positive) for predictions in repeats]
    return {name: np.mean([metrics[name] for metrics in each], axis=0) for name in each[0]}


def point_metrics(
    repeats: Sequence[Predictions], truth: Outcome, positive: int | None
) -> dict[str, float]:
    """`mean_metrics` with all patients weighed alike."""
    draws = mean_metrics(repeats, truth, np.ones((1, len(truth.known))), positive)
    return {name: float(value[0]) for name, value in draws.items()}

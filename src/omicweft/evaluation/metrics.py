"""Metrics of predictions, under many weightings of the patients at once.

They equal those of scikit-learn and of R's survival package, with weights. Taking all resamples in
one pass is what makes intervals on every metric of every model cost a moment instead of minutes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..tasks import Labels, Numbers, Outcome
from ..tasks.class_metrics import CALIBRATION_BINS, of_classes
from ..tasks.predictions import Predictions
from ..tasks.regression_metrics import of_numbers
from ..tasks.survival_metrics import of_times

__all__ = ["CALIBRATION_BINS", "KEY_METRICS", "mean_metrics", "measure", "point_metrics", "title"]


@dataclass(frozen=True)
class KeyMetrics:
    """Which of a task's metrics tell the story."""

    headline: str
    """Higher is better; this one is tested against chance."""
    chance: float
    loss: str
    """A proper score, on which models are compared; lower is better."""
    shown: tuple[str, ...]
    compared: tuple[str, ...]


KEY_METRICS = {
    "classification": KeyMetrics(
        "auc",
        0.5,
        "log_loss",
        ("accuracy", "balanced_accuracy", "auc", "log_loss"),
        # Plain balanced accuracy turns so much on the training patients that equal models differ.
        ("log_loss", "auc", "accuracy", "balanced_accuracy_if_balanced", "brier"),
    ),
    "regression": KeyMetrics(
        "r2", 0, "rmse", ("r2", "rmse", "spearman"), ("rmse", "r2", "spearman", "mae")
    ),
    "survival": KeyMetrics(
        "concordance",
        0.5,
        "integrated_brier",
        ("concordance", "concordance_uno", "time_dependent_auc", "integrated_brier"),
        ("integrated_brier", "concordance", "concordance_uno", "time_dependent_auc"),
    ),
}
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
    if isinstance(truth, Labels):
        return of_classes(predictions, truth.codes, weights, positive)
    if isinstance(truth, Numbers):
        return of_numbers(predictions, truth.values, weights)
    return of_times(predictions, truth, weights)


def mean_metrics(
    repeats: Sequence[Predictions], truth: Outcome, weights: np.ndarray, positive: int | None
) -> dict[str, np.ndarray]:
    """`measure` for each repeat, averaged."""
    each = [measure(predictions, truth, weights, positive) for predictions in repeats]
    return {name: np.mean([own[name] for own in each], axis=0) for name in each[0]}


def point_metrics(
    repeats: Sequence[Predictions], truth: Outcome, positive: int | None
) -> dict[str, float]:
    """`mean_metrics` with all patients weighed alike."""
    draws = mean_metrics(repeats, truth, np.ones((1, len(truth.known))), positive)
    return {name: float(value[0]) for name, value in draws.items()}

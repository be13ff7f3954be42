"""Metrics of predicted classes."""

import numpy as np

from .predictions import Predictions

CALIBRATION_BINS = 10
_EPSILON = np.finfo(float).eps


def of_classes(
    predictions: Predictions, truth: np.ndarray, weights: np.ndarray, positive: int | None
) -> dict[str, np.ndarray]:
    """`truth` may name classes past the model's own, which get no probability.

    With two classes, `positive` is the one that ``f1`` and ``average_precision`` refer to.
    """
    classes = max(len(predictions.classes), truth.max(initial=0) + 1)
    padding = ((0, 0), (0, classes - len(predictions.classes)))
    proba, sets = (np.pad(predictions[name], padding) for name in ("proba", "set"))
    actual = np.eye(classes)[truth]

    metrics = _of_decisions(actual, predictions.codes, weights, positive)
    balanced = predictions["balanced_decision"].astype(int)
    if_balanced = _of_decisions(actual, balanced, weights, positive)
    ranking = {
        k: of_ranking(proba[:, k], actual[:, k], weights)
        for k in range(classes)
        if 0 < actual[:, k].sum() < len(truth)
    } or {-1: np.full((2, len(weights)), np.nan)}
    auc, precision = np.mean(list(ranking.values()), axis=0)
    return {
        **metrics,
        "auc": auc,
        "average_precision": ranking[positive][1] if positive in ranking else precision,
        "log_loss": weights @ -np.log(np.maximum((proba * actual).sum(axis=1), _EPSILON)),
        # For two classes the usual score counts the error once, not once for each class.
        "brier": weights @ ((proba - actual) ** 2).sum(axis=1) / (2 if classes == 2 else 1),
        "calibration_error": _calibration_error(proba, truth, weights),
        "coverage": weights @ (sets * actual).sum(axis=1),
        "set_size": weights @ sets.sum(axis=1),
        **{
            f"{name}_if_balanced": if_balanced[name]
            for name in ("balanced_accuracy", "f1")
            if name in if_balanced
        },
    }


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(
        numerator, denominator, out=np.zeros_like(numerator), where=denominator > 1e-12
    )


def _of_decisions(
    actual: np.ndarray, decided: np.ndarray, weights: np.ndarray, positive: int | None
) -> dict[str, np.ndarray]:
    called = np.eye(actual.shape[1])[decided]
    true, said, right = weights @ actual, weights @ called, weights @ (actual * called)
    accuracy, f1 = right.sum(axis=1), _ratio(2 * right, true + said)
    spread = (1 - (true**2).sum(axis=1)) * (1 - (said**2).sum(axis=1))
    return {
        "accuracy": accuracy,
        "balanced_accuracy": _ratio(right, true)[:, actual.any(axis=0)].mean(axis=1),
        **({} if positive is None else {"f1": f1[:, positive]}),
        "f1_macro": f1[:, (actual + called).any(axis=0)].mean(axis=1),
        "f1_weighted": (f1 * true).sum(axis=1),
        "mcc": _ratio(accuracy - (true * said).sum(axis=1), np.sqrt(spread * (spread > 1e-12))),
    }


def of_ranking(score: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One class against the rest: the area under the ROC curve, and the average precision."""
    order = np.argsort(-score, kind="stable")
    ties = np.flatnonzero(np.diff(score[order], prepend=np.inf))
    hits = np.add.reduceat(weights[:, order] * actual[order], ties, axis=1)
    misses = np.add.reduceat(weights[:, order] * (1 - actual[order]), ties, axis=1)
    found, false = hits.cumsum(axis=1), misses.cumsum(axis=1)
    auc = (misses * (found - hits / 2)).sum(axis=1) / (found[:, -1] * false[:, -1])
    return np.array([auc, (hits * found / (found + false)).sum(axis=1) / found[:, -1]])


def _calibration_error(proba: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gap between confidence in the top class and its accuracy, over bins of equal width."""
    confidence = proba.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = (proba.argmax(axis=1) == truth) - confidence
    return np.abs((weights * gaps) @ np.eye(CALIBRATION_BINS)[bins]).sum(axis=1)

"""Metrics of predicted numbers."""

import numpy as np
from scipy.stats import rankdata

from .predictions import Predictions


def of_numbers(
    predictions: Predictions, truth: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    value, (low, high) = predictions["value"], predictions["interval"].T
    squares = weights @ (value - truth) ** 2
    variance = _covariance(truth, truth, weights) if np.ptp(truth) else np.nan
    said, true = rankdata(value), rankdata(truth)
    spreads = np.sqrt(_covariance(said, said, weights) * _covariance(true, true, weights))
    return {
        "r2": 1 - squares / variance,
        "rmse": np.sqrt(squares),
        "mae": weights @ np.abs(value - truth),
        "spearman": _covariance(said, true, weights) / np.where(spreads > 0, spreads, np.inf),
        "coverage": weights @ ((low <= truth) & (truth <= high)),
        "interval_width": weights @ (high - low),
    }


def _covariance(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    x, y = x - x.mean(), y - y.mean()
    return weights @ (x * y) - (weights @ x) * (weights @ y)

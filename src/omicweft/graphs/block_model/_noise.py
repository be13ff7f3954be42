"""Estimate the block model's noise from a fit's residuals: the variance power p, and φ."""

import math

import numpy as np

from ._fit import Partition

_BINS = 8
_ROWS = 256  # residuals are taken from at most this many nodes, overall or of one block
_LEAST_DISPERSION = 1e-6  # for weights of mean 1; below it, a gain may be mere rounding
_TINY = 1e-300


def _spread(nodes: np.ndarray, most: int) -> np.ndarray:
    return nodes[:: -(-len(nodes) // most)]


def variance_power(weights: np.ndarray, fit: Partition) -> float:
    """The slope of log variance on log mean, over bins that hold equally many edges."""
    rows = _spread(np.argsort(fit.theta), _ROWS)
    off_diagonal = rows[:, None] != np.arange(len(weights))
    observed, mean = weights[rows][off_diagonal], fit.means(rows)[off_diagonal]
    bins = np.searchsorted(np.quantile(mean[observed > 0], np.arange(1, _BINS) / _BINS), mean)
    bins = np.unique(bins, return_inverse=True)[1]
    counts = np.bincount(bins)
    x = np.log(np.bincount(bins, mean) / counts)
    y = np.log(np.bincount(bins, (observed - mean) ** 2) / counts + _TINY)
    x -= x.mean()
    # With little spread in the means the slope is noise, so it is drawn to the middle.
    slope = (x @ y + 0.15) / (x @ x + 0.1)
    # Near p = 2 the law all but forbids missing edges, and blocks would form around them.
    highest = max(1.95 - 3 * np.mean(observed == 0), 1.5)
    return float(np.clip(slope, 1.05, highest))


def residual_variances(weights: np.ndarray, fit: Partition) -> tuple[float, float]:
    """The variance of the Pearson residuals, and the variance that a block's nodes share.

    The n² correlations between patients come from far fewer measurements. Taken as independent
    they would pay for many blocks even in pure noise. What they share shows as a singular value
    of a block's residuals beyond that of independent noise.
    """
    n, k = len(weights), fit.n_blocks
    sizes, member = np.bincount(fit.labels), np.eye(k)[fit.labels]
    variances, shared = np.empty((k, k)), np.empty(k)
    for block in range(k):
        rows = _spread(np.flatnonzero(fit.labels == block), _ROWS)
        mean = fit.means(rows)
        residuals = (weights[rows] - mean) / mean ** (fit.power / 2)
        residuals[np.arange(len(rows)), rows] = 0.0
        by_column = np.square(residuals).mean(axis=0)
        variances[block] = by_column @ member / sizes
        by_chance = math.sqrt(len(rows) * _self_weighted(by_column)) + math.sqrt(by_column.sum())
        strongest = np.linalg.eigvalsh(residuals @ residuals.T)[-1]
        shared[block] = max(strongest - by_chance**2, 0.0) / len(rows)
    pairs = n * (n - 1) / 2
    overfit = pairs / max(pairs - n - k * (k + 1) / 2 - n * math.log(k), 1.0)
    independent = _self_weighted(variances, np.outer(sizes, sizes))
    return max(independent * overfit, _LEAST_DISPERSION), float(shared @ sizes / n * overfit)


def _self_weighted(variances: np.ndarray, counts: np.ndarray | int = 1) -> float:
    """A mean that leans to the noisiest parts, which is where false blocks would appear."""
    shares = variances * counts
    return float((variances * shares).sum() / (shares.sum() + _TINY))

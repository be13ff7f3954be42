"""The joint structure of a layer's features: a few factors, and what they leave unexplained."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from ..storage import stored

MOST_FACTORS = 20
_PATIENTS_A_FACTOR = 6
_FEATURES_A_FACTOR = 5
_TINY = 0.02
"""Keeps the log of a variance finite, on a scale where a feature's is 1."""


@stored("factors")
@dataclass(frozen=True, eq=False)
class Factors:
    """The leading principal axes of centred normal scores, and the axes of the outcome.

    There are far fewer axes than patients, so no patient's values can be had from them.
    """

    axes: np.ndarray
    """Features × factors, orthonormal."""
    variances: np.ndarray
    noise: float
    """The variance that is left, for each feature."""

    @classmethod
    def fit(cls, scores: np.ndarray, indicators: np.ndarray, markers: np.ndarray) -> Self:
        """The few `markers`, a mask, get axes of their own, which the others' would drown."""
        patients, features = scores.shape
        scores = np.nan_to_num(scores)
        most = min(MOST_FACTORS, patients // _PATIENTS_A_FACTOR)
        among_markers = _leading(scores[:, markers], min(most // 2, markers.sum() // 3))
        directions = [
            scores.T @ (indicators - indicators.mean(axis=0)).astype(np.float32),
            _leading(scores, min(most, features // _FEATURES_A_FACTOR)),
            np.zeros((features, among_markers.shape[1]), np.float32),
        ]
        directions[-1][markers] = among_markers
        axes = orthonormal(np.hstack(directions))[:, : features - 1]
        coordinates = scores @ axes
        variances, rotation = np.linalg.eigh(coordinates.T @ coordinates / patients)
        left = np.square(scores).sum() / patients - variances.sum()
        return cls(axes @ rotation, variances, max(float(left) / features, _TINY))

    def residuals(self, scores: np.ndarray) -> np.ndarray:
        """What the factors leave of each score; NaN where there is none."""
        missing, filled = np.isnan(scores), np.nan_to_num(scores).astype(float)
        fitted = filled @ self.axes @ self.axes.T
        for _ in range(2 if missing.any() else 0):
            fitted = np.where(missing, fitted, filled) @ self.axes @ self.axes.T
        return scores - fitted

    def distances(self, scores: np.ndarray) -> np.ndarray:
        """Patients × four ways to be unlike the training patients.

        They are the log of the residual variance, the log of its share of the patient's whole
        variance, the patient's mean score, and the mean residual.
        """
        residuals, observed = self.residuals(scores), np.maximum((~np.isnan(scores)).sum(axis=1), 1)
        left, whole, level, offset = (
            np.nansum(values, axis=1, dtype=float) / observed
            for values in (np.square(residuals), np.square(scores), scores, residuals)
        )
        left, whole = np.log(left + _TINY), np.log(whole + _TINY)
        return np.column_stack([left, left - whole, level, offset])

    def regression(self, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two matrices whose product predicts all features from those in the mask `given`."""
        loadings = self.axes * np.sqrt(np.maximum(self.variances - self.noise, 0))
        seen = loadings[given].astype(float)
        precision = seen.T @ seen + self.noise * np.eye(seen.shape[1])
        return np.linalg.solve(precision, seen.T).T, loadings.T


def _leading(scores: np.ndarray, count: int) -> np.ndarray:
    """The first principal axes, which two rounds of subspace iteration find well enough."""
    if not count:
        return np.zeros((scores.shape[1], 0), np.float32)
    start = np.random.default_rng(0).standard_normal((scores.shape[1], 2 * count), np.float32)
    basis = scores @ start
    for _ in range(2):
        basis = linalg.qr(scores @ (scores.T @ basis), mode="economic")[0]
    projected = scores.T @ basis
    return projected @ linalg.eigh(projected.T @ projected)[1][:, -count:]


def orthonormal(directions: np.ndarray) -> np.ndarray:
    """A basis of the span of these columns."""
    lengths = np.linalg.norm(directions, axis=0)
    directions = directions[:, lengths > 1e-6] / lengths[lengths > 1e-6]
    squares, rotation = np.linalg.eigh((directions.T @ directions).astype(float))
    kept = np.flatnonzero(squares > 1e-4)[::-1]
    return (directions @ (rotation[:, kept] / np.sqrt(squares[kept]))).astype(np.float32)


def common_shift(values: np.ndarray) -> tuple[float, float]:
    """The mean square of the columns' true means, without sampling's share, and its error."""
    values = np.nan_to_num(values)
    patients, features = values.shape
    if patients < 2:
        return 0.0, np.inf
    centred = values - values.mean(axis=0)
    shift = np.square(values.mean(axis=0)).mean() - np.square(centred).mean() / (patients - 1)
    small = centred @ centred.T if patients < features else centred.T @ centred
    # Of the covariance matrix, an unbiased estimate of the sum of squares.
    squares = (np.square(small).sum() - np.trace(small) ** 2 / patients) / (patients - 1) ** 2
    return float(shift), float(np.sqrt(2 * max(squares, 0)) / patients / features)

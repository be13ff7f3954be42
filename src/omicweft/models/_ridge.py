"""Logistic regression with a ridge penalty."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning

from ..storage import stored
from ._logistic import logistic


@stored("linear")
@dataclass(frozen=True, eq=False)
class LinearScorer:
    weights: np.ndarray
    """Features × classes."""
    bias: np.ndarray

    def scores(self, values: np.ndarray) -> np.ndarray:
        return values @ self.weights + self.bias


@dataclass(frozen=True)
class Ridge:
    """`variance` is the prior's, of a typical patient's logit, so it suits any feature count."""

    variance: float = 8.0

    def fit(self, values: np.ndarray, codes: np.ndarray, seed: int) -> LinearScorer:
        patients, features = values.shape
        binary = codes.max() == 1
        # The solution lies in the span of the patients, which is the smaller space to search.
        basis = linalg.qr(values.T, mode="economic")[0] if features > patients else np.eye(features)
        # With two classes scikit-learn fits one logit, the difference of ours.
        fit = logistic(self.variance * (1 + binary) / features, tol=1e-6, max_iter=500)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fit.fit(values @ basis, codes)
        spread = np.array([[-0.5, 0.5]]) if binary else np.eye(len(fit.coef_))
        return LinearScorer(basis @ fit.coef_.T @ spread, fit.intercept_ @ spread)

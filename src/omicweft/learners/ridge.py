"""Penalised linear models: logistic for classes, least squares for numbers, Cox's for survival."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg
from scipy.optimize import Bounds, minimize
from sklearn.exceptions import ConvergenceWarning

from ..storage import stored
from ..tasks import POLES, Outcome
from .tabular import Learner, Scorer

_OF_A_LOGIT = {"regression": 1 / 4, "survival": 1 / 4}
"""The prior variance of a standardised value, and of a log hazard, against that of a logit."""
_MOST_IN_SPAN = 1000
"""With more patients, finding their span costs more than it saves."""


@stored("linear")
@dataclass(frozen=True, eq=False)
class LinearScorer(Scorer):
    """Scores that are ``values @ weights + bias``. See :class:`Learner` for an example.

    Parameters
    ----------
    weights
        Features × classes.
    bias
        One for each class.
    """

    weights: np.ndarray
    bias: np.ndarray

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        return values @ self.weights + self.bias

    def attribute(self, values: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        return (values - baseline).astype(np.float32)[..., None] * self.weights.astype(np.float32)


@stored("ridge")
@dataclass(eq=False)
class Ridge(Learner):
    """Ridge regression: logistic for classes, least squares for numbers, and Cox's for survival.

    It also takes the parameters of :class:`Learner`.

    Parameters
    ----------
    variance
        The prior variance of a typical patient's logit, which suits any number of features.

    Examples
    --------
    >>> import omicweft as ow
    >>> model = ow.models.Ensemble(learners=[("ridge", ow.learners.Ridge(variance=4))])
    """

    variance: float = 8.0
    n_features: int | Mapping[str, int] = field(default=5000, kw_only=True)

    def describe(self, outcome: type[Outcome]) -> str:
        return outcome.terms.ridge

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> LinearScorer:
        patients, features = values.shape
        if features <= patients or patients > _MOST_IN_SPAN or not values.any():
            return self._fit(values, outcome, features)
        # The solution lies in the span of the patients, which is the smaller space to search.
        squares, basis = linalg.eigh(values @ values.T, driver="evd")
        kept = squares > 1e-12 * squares[-1]
        basis, lengths = basis[:, kept], np.sqrt(squares[kept])
        fit = self._fit(basis * lengths, outcome, features)
        return LinearScorer(values.T @ (basis / lengths @ fit.weights), fit.bias)

    def _fit(self, values: np.ndarray, outcome: Outcome, features: int) -> LinearScorer:
        if not outcome.has_classes:
            penalty = features / (self.variance * _OF_A_LOGIT[outcome.task])
            return penalised(values, outcome, ridge=penalty)
        binary = len(outcome.classes) == 2
        # With two classes scikit-learn fits one logit, the difference of ours.
        from .logistic import logistic  # slow to import, and not needed to predict

        fit = logistic(self.variance * (1 + binary) / features, tol=1e-6, max_iter=500)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fit.fit(values, outcome.array)
        spread = POLES[None] if binary else np.eye(len(fit.coef_))
        return LinearScorer(fit.coef_.T @ spread, fit.intercept_ @ spread)


def penalised(
    values: np.ndarray, outcome: Outcome, ridge: float = 0.0, lasso: float = 0.0
) -> LinearScorer:
    """Minimise the outcome's error, plus ``ridge · Σ w² / 2 + lasso · Σ |w|``."""
    mean = values.mean(axis=0)
    centred = values - mean
    # The lasso's weights are a positive part less a negative one, in which its penalty is smooth.
    signs = np.array([1.0, -1.0] if lasso else [1.0])

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = signs @ point.reshape(len(signs), -1)
        error, residual = outcome.error(centred @ weights[:, None])
        gradient = np.outer(signs, residual[:, 0] @ centred + ridge * weights).ravel() + lasso
        return error[0] + ridge * weights @ weights / 2 + lasso * point.sum(), gradient

    start, bounds = np.zeros(len(signs) * len(mean)), Bounds(0, np.inf) if lasso else None
    options = {"ftol": 1e-13, "gtol": 1e-6, "maxiter": 500}
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    weights = np.outer(signs @ best.x.reshape(len(signs), -1), POLES)
    return LinearScorer(weights, -mean @ weights)

"""The outcome regressed on one prediction: calibration slopes, intercepts and hazard ratios."""

from collections.abc import Callable

import numpy as np
from scipy import stats
from scipy.special import expit

from ..tasks import Outcome
from .estimates import UNKNOWN, Estimate, Interval, grouped_reach

_MOST_STEPS = 50
_MOST_BLOCKS = 200
_DIFFERENCE = 1e-5


def logistic(
    terms: np.ndarray, happened: np.ndarray, offset: np.ndarray | float, groups: np.ndarray | None
) -> Interval:
    """The coefficient of the last column of `terms`; unknown if they separate the patients."""

    def slopes(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = expit(terms @ coefficients + offset)
        return terms.T @ (chance - happened), terms.T * (chance * (1 - chance)) @ terms

    if happened.all() or not happened.any() or (fit := _newton(slopes, terms)) is None:
        return UNKNOWN
    coefficients, covariance = fit
    residuals = happened - expit(terms @ coefficients + offset)
    estimate = Estimate(coefficients[-1], residuals * (terms @ covariance[-1]))
    return estimate.interval(groups, covariance[-1, -1])


def linear(terms: np.ndarray, values: np.ndarray, groups: np.ndarray | None) -> Interval:
    """The least-squares coefficient of the last column of `terms`."""
    freedom = len(values) - terms.shape[1]
    if freedom < 1 or not _distinct(terms):
        return UNKNOWN
    solver = np.linalg.pinv(terms)
    residuals = values - terms @ (solver @ values)
    variance = residuals @ residuals / freedom * (solver[-1] @ solver[-1])
    student = (stats.t.ppf(0.975, freedom) / stats.norm.ppf(0.975)) ** 2
    return Estimate(solver[-1] @ values, solver[-1] * residuals).interval(
        groups, student * variance
    )


def cox(term: np.ndarray, outcome: Outcome, groups: np.ndarray | None) -> Interval:
    """The log hazard ratio for one unit of `term`; unknown if it orders the events perfectly."""
    term = term - term.mean()

    def slopes(coefficient: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        around = coefficient + np.array([0, -_DIFFERENCE, _DIFFERENCE])
        here, below, above = term @ outcome.error(np.outer(term, around))[1]
        return np.array([here]), np.array([[(above - below) / (2 * _DIFFERENCE)]])

    if not outcome.varies or (fit := _newton(slopes, term[:, None])) is None:
        return UNKNOWN
    value, variance = fit[0].item(), fit[1].item()
    reach = stats.norm.ppf(0.975) * np.sqrt(variance)
    if groups is not None:  # a jackknife, of one step from the whole fit
        block = np.unique(groups, return_inverse=True)[1] % _MOST_BLOCKS
        counted = block[:, None] != np.arange(block.max() + 1)
        scores = np.broadcast_to(value * term[:, None], counted.shape)
        reach = max(reach, grouped_reach(variance * (term @ outcome.error(scores, counted)[1])))
    return value, value - reach, value + reach


def with_intercept(term: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(term)), term - term.mean()])


def _distinct(terms: np.ndarray) -> bool:
    return bool(np.ptp(terms[:, -1]) > 1e-9 or (terms == 1).all())


def _newton(
    slopes: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The coefficients at which the gradient is 0, and their covariance; None if infinite."""
    coefficients = np.zeros(terms.shape[1])
    for _ in range(_MOST_STEPS * _distinct(terms)):
        gradient, information = slopes(coefficients)
        if not np.linalg.eigvalsh(information).min() > 1e-8:
            return None
        step = np.linalg.solve(information, gradient)
        change = np.abs(terms @ step).mean()
        if change < 1e-9:
            return coefficients, np.linalg.inv(information)
        coefficients = coefficients - step / max(change, 1)
    return None

"""A feature's effect in the outcome's own terms, with its 95% interval."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from ..preprocessing.scaling import column_means
from ..preprocessing.transforms import Transform
from ..tasks import Outcome
from .candidates import Candidates, targets_of
from .linear_test import Layout, LinearFit, indicator

type Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
_UPPER = 0.975
_PRIOR_SD = 4.0
"""Of a log ratio: too wide to matter, unless the feature separates the outcomes outright."""
_NUISANCE_SD = 20.0
_NUDGE = 1e-5
_MOST_STEPS = 30


def measure_of(candidates: Candidates) -> str:
    """The name of a layer's effects. A ratio or a fold change is 1 for no effect."""
    outcome, transform = candidates.study.outcome, candidates.transform
    if not outcome.has_classes:
        name = {"regression": "change", "survival": "hazard ratio"}[outcome.task]
        return name if transform.of_calls else f"{name} per SD"
    if transform.of_calls and not candidates.plain.within_groups:
        return "odds ratio"
    if candidates.layer.aligned:
        return "difference in SD"
    return "fold change" if transform.logged else "difference"


def mirrored(table: pd.DataFrame) -> pd.DataFrame:
    """A table of markers with its effects for the other of two classes."""
    ratio, turned = table["measure"].astype(str).str.contains("ratio|fold"), {}
    for prefix in ("", "adjusted_") if "adjusted_effect" in table else ("",):
        for field, source in (("effect", "effect"), ("low", "high"), ("high", "low")):
            values = table[prefix + source]
            turned[prefix + field] = (1 / values).where(ratio, -values)
    return table.assign(**turned)


def estimates(
    measure: str, fit: LinearFit, values: np.ndarray, outcome: Outcome, transform: Transform
) -> np.ndarray:
    """The effect and the ends of its interval × contrasts × features.

    Odds and hazard ratios are Peto's, the first step from no effect; `fitted_ratios` goes on.
    """
    t, freedom = fit.statistic
    distinct, at = np.unique(freedom, return_inverse=True)
    reach = np.array([0, -1, 1])[:, None, None] * special.stdtrit(distinct, _UPPER)[at]

    def interval(squares: np.ndarray, other: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            slope = fit.products / squares
            error = np.where(t != 0, np.abs(slope / t), np.sqrt(other / squares / freedom))
        return np.where(np.isnan(t), np.nan, slope + reach * error)

    if measure.startswith(("fold change", "difference")):
        shift = interval(fit.target_squares, fit.squares)
        if transform.logged:
            return np.exp(shift)
        if transform.kind != "proportions":
            return shift
        mean, share = column_means(values), targets_of(outcome).mean(axis=0)[:, None]
        inside, outside = mean + (1 - share) * shift, mean - share * shift
        return transform.inverse(inside) - transform.inverse(outside)
    slope = interval(fit.squares, fit.target_squares) * _unit(measure, values)
    if "ratio" not in measure:
        return slope * outcome.array.std()
    variance = fit.target_squares / np.maximum(fit.residual_freedom + 1, 1)
    with np.errstate(over="ignore"):
        return np.exp(slope / np.where(variance > 0, variance, np.nan))


def fitted_ratios(measure: str, layout: Layout, values: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Like `estimates`, by logistic or Cox regression on each feature and the layout's terms."""
    fit = layout.fit(values, targets_of(outcome))
    values = layout.rows((values - column_means(values)) / _unit(measure, values))
    terms = np.hstack([layout.covariates, indicator(layout.strata).toarray().T[:, 1:]])
    terms = np.nan_to_num(terms - column_means(terms))
    terms = terms / np.where(terms.any(axis=0), terms.std(axis=0), 1)
    rows = outcome.take(layout.first)
    gradients: list[Gradient] = [lambda scores, counted: rows.error(scores, counted)[1]]
    if outcome.has_classes:
        terms = np.column_stack([terms, np.ones(len(terms))])
        gradients = [_logistic(target) for target in targets_of(rows).T]
    counted = np.broadcast_to(fit.counted > 0, values.shape)
    fits = [_newton(gradient, np.nan_to_num(values), terms, counted) for gradient in gradients]
    slope, error = np.swapaxes(fits, 0, 1)
    # Clusters widen this interval as much as they widen that of the linear model.
    t = fit.statistic[0]
    error = error * np.abs(np.divide(fit.independent_t, t, out=np.ones(t.shape), where=t != 0))
    reach = special.ndtri(_UPPER) * np.array([0, -1, 1])[:, None, None]
    return np.where(np.isnan(t), np.nan, np.exp(slope + reach * error))


def _unit(measure: str, values: np.ndarray) -> np.ndarray | float:
    if not measure.endswith("per SD"):
        return 1.0
    deviation = np.nanstd(values, axis=0, ddof=1)
    return np.where(deviation > 0, deviation, 1)


def _logistic(target: np.ndarray) -> Gradient:
    return lambda scores, counted: (special.expit(scores) - target[:, None]) * counted


def _newton(
    gradient: Gradient, values: np.ndarray, terms: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """Each feature's coefficient and its standard error, in a model of its own with the `terms`.

    An outcome gives only its gradient, whose differences are the Hessian.
    """
    precision = np.append(_PRIOR_SD, np.full(terms.shape[1], _NUISANCE_SD)) ** -2.0
    weights, errors = np.zeros((values.shape[1], len(precision))), np.zeros(values.shape[1])
    moving = np.arange(values.shape[1])

    def slopes(x: np.ndarray, scores: np.ndarray, counted: np.ndarray) -> np.ndarray:
        residual = gradient(scores, counted)
        return np.column_stack([np.einsum("ij,ij->j", x, residual), residual.T @ terms])

    for _ in range(_MOST_STEPS):
        x, has, now = values[:, moving], counted[:, moving], weights[moving]
        scores = x * now[:, 0] + terms @ now[:, 1:].T
        here = slopes(x, scores, has)
        nudged = [slopes(x, scores + _NUDGE * way, has) for way in (x, *terms.T[..., None])]
        hessian = (np.stack(nudged, axis=2) - here[..., None]) / _NUDGE + np.diag(precision)
        covariance = np.linalg.inv(hessian)
        step = np.einsum("ijk,ik->ij", covariance, here + now * precision)
        size = np.abs(step).max(axis=1)
        weights[moving] -= step / np.maximum(size, 1)[:, None]
        errors[moving] = np.sqrt(np.abs(covariance[:, 0, 0]))
        if not len(moving := moving[size > 3e-3]):
            break
    return np.array([weights[:, 0], errors])

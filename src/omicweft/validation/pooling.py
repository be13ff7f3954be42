"""One estimate from several centres', and how much the centres truly differ.

This is a random-effects meta-analysis, with Paule and Mandel's variance between centres.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import expit, logit

from .subgroups import MISSING

type _Transform = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class _Scale:
    """One on which a metric is about normal, and can take any value."""

    to: _Transform
    back: _Transform


_LOGIT, _LOG, _PLAIN = _Scale(logit, expit), _Scale(np.log, np.exp), _Scale(np.array, np.array)
_SCALES = {
    "auc": _LOGIT,
    "concordance": _LOGIT,
    "r2": _Scale(lambda r2: -np.log1p(-r2), lambda x: -np.expm1(-x)),
    "log_loss": _LOG,
    "rmse": _LOG,
    "integrated_brier": _LOG,
    "calibration_slope": _PLAIN,
    "calibration_intercept": _PLAIN,
}
_ENDS = ["value", "low", "high", "next_low", "next_high"]
COLUMNS = ["model", "column", "metric", "levels", *_ENDS, "tau", "i2", "p"]


def pooled(subgroups: pd.DataFrame) -> pd.DataFrame:
    """A row for each model, column and main metric that two levels have."""
    rows = []
    wanted = subgroups["metric"].isin(_SCALES) & (subgroups["level"] != MISSING)
    usable = subgroups[wanted].dropna(subset=["value", "low", "high"])
    for names, levels in usable.groupby(["model", "column", "metric"], sort=False):
        scale = _SCALES[names[-1]]
        with np.errstate(divide="ignore", invalid="ignore"):
            values, errors = _on_scale(levels, scale)
        if (known := np.isfinite(values + errors) & (errors > 0)).sum() > 1:
            ends, *spread = random_effects(values[known], errors[known] ** 2)
            rows.append((*names, known.sum(), *scale.back(ends), *spread))
    return pd.DataFrame(rows, columns=COLUMNS)


def _on_scale(levels: pd.DataFrame, scale: _Scale) -> tuple[np.ndarray, np.ndarray]:
    """The values, and the standard errors that their intervals imply."""
    value, low, high = levels[["value", "low", "high"]].to_numpy(float).T
    z = stats.norm.ppf(0.975)
    if scale is not _LOGIT:
        return scale.to(value), (scale.to(high) - scale.to(low)) / (2 * z)
    # A share's outer end may be 0 or 1, and so may the share.
    half_a_patient = 0.5 / levels["patients"].to_numpy()
    centre = logit(np.clip(value, half_a_patient, 1 - half_a_patient))
    return centre, np.abs(centre - logit(np.where(value >= 0.5, low, high))) / z


def random_effects(
    values: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, float, float, float]:
    """The mean, its interval and the range for a next centre; τ; I²; and Cochran's p."""
    freedom = len(values) - 1

    def disagreement(between: float) -> float:
        weights = 1 / (variances + between)
        return float(weights @ (values - np.average(values, weights=weights)) ** 2)

    q, between = disagreement(0), 0.0
    if q > freedom:
        between = optimize.brentq(lambda v: disagreement(v) - freedom, 0, 2 * values.var(ddof=1))
    weights = 1 / (variances + between)
    mean, variance = np.average(values, weights=weights), 1 / weights.sum()
    # With this variance between centres, Student's t is Hartung and Knapp's interval.
    # For two centres that is 13 standard errors wide each way and says nothing, so it is normal.
    reach = stats.t.ppf(0.975, freedom if freedom > 1 else np.inf) * np.sqrt(variance)
    further = stats.t.ppf(0.975, freedom if freedom > 1 else np.nan) * np.sqrt(variance + between)
    ends = mean + np.array([0, -reach, reach, -further, further])
    return ends, np.sqrt(between), 1 - freedom / max(q, freedom), stats.chi2.sf(q, freedom)

"""How well connectivities follow a power law, and which power to take from a table of such fits."""

import numpy as np
import pandas as pd

COLUMNS = ["power", "r_squared", "slope", "truncated_r_squared", "mean_k", "median_k", "max_k"]
# Connectivities this close to each other, relative to the largest, have no distribution to fit.
FLAT = 1e-4

_BINS = 10
_GOOD_FIT = 0.85
_MOST_K, _MOST_K_SHARE = 50.0, 0.05


def fit_row(power: float, k: np.ndarray) -> list[float]:
    """One row of ``pickSoftThreshold``'s table, in the order of `COLUMNS`."""
    fit = (np.nan,) * 3 if np.ptp(k) <= FLAT * k.max() else _fit(k)
    return [power, *fit, k.mean(), float(np.median(k)), k.max()]


def _fit(k: np.ndarray) -> tuple[float, float, float]:
    edges = np.linspace(k.min(), k.max(), _BINS + 1)
    bins = np.searchsorted(edges[1:-1], k)
    counts = np.bincount(bins, minlength=_BINS)
    means = np.bincount(bins, k, _BINS) / np.maximum(counts, 1)
    means = np.where(means > 0, means, (edges[:-1] + edges[1:]) / 2)
    y, x, extra = (v - v.mean() for v in (np.log10(counts / len(k) + 1e-9), np.log10(means), means))
    if np.ptp(counts) == 0:
        return np.nan, 0.0, np.nan
    slope = x @ y / (x @ x)
    explained = r_squared = slope * (x @ y) / (y @ y)
    extra -= x * (x @ extra / (x @ x))
    # R's lm() drops a regressor that adds less than this, which changes the degrees of freedom.
    independent = bool(np.linalg.norm(extra) >= 1e-7 * np.linalg.norm(means))
    if independent:
        explained = r_squared + (extra @ y) ** 2 / (extra @ extra) / (y @ y)
    adjusted = 1 - (1 - explained) * (_BINS - 1) / (_BINS - 2 - independent)
    return float(r_squared), float(slope), float(adjusted)


def choose_power(table: pd.DataFrame, n_nodes: int, usual: float) -> tuple[float, str]:
    """Take the lowest power with a falling power law and a thin network, and say why.

    Failing that, take `usual`, raised as far as needed to make the network thin.
    """
    bound = min(_MOST_K, max(1.0, _MOST_K_SHARE * (n_nodes - 1)))
    # The margin keeps the backends' rounding from deciding a tie.
    thin = table["mean_k"] <= bound + 1e-9
    bounded = f"mean connectivity <= {bound:.3g}"
    fits = table["power"][thin & (table["r_squared"] > _GOOD_FIT) & (table["slope"] < 0)]
    if len(fits):
        return float(fits.min()), f"lowest with R^2 > {_GOOD_FIT}, a negative slope and {bounded}"
    others = table["power"][thin & (table["power"] >= usual)]
    if len(others):
        return float(others.min()), f"no scale-free fit: lowest from {usual:g} with {bounded}"
    return float(table["power"].max()), f"highest tried: none has {bounded}"


def fell_back(rule: str | None) -> bool:
    """Whether a power was taken by default, for want of a scale-free fit."""
    return (rule or "").startswith(("no scale-free fit", "highest tried", "the usual power"))

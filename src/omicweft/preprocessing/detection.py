"""Which values are missing because they lie below the limit of detection."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.blocks import ColumnStats, dense, zeroed
from ..data.cohort import Layer
from ..tasks import Outcome
from .transforms import Transform

MISSING = ("auto", "low", "mean")
_FEWEST_SEEN = 3
_FLOOR_SD = 0.5
"""How far a floor lies below the lowest value seen, in the layer's usual standard deviation."""


def with_floors(transform: Transform, layer: Layer, how: str, outcome: Outcome | None) -> Transform:
    """The transform, with a floor for each feature whose missing values count as low."""
    gaps = layer.stats.missing.any() or 0 in transform.missing_codes
    bounded = transform.of_calls or transform.kind == "proportions"
    if how == "mean" or layer.aligned or not gaps or (how == "auto" and bounded):
        return transform
    table = _features(transform, layer, outcome)
    low = table["seen"].to_numpy() >= _FEWEST_SEEN
    if how == "auto" and not _has_a_limit(table[low]):
        low = low & _follows_the_outcome(table, outcome)
    if not low.any():
        return transform
    floors = (table["low"] - _FLOOR_SD * table["sd"][low].median()).to_numpy()[low]
    floors = floors.clip(0) if transform.logged or bounded else floors
    return replace(transform, floor_features=tuple(layer.features[low]), floors=floors)


def _features(transform: Transform, layer: Layer, outcome: Outcome | None) -> pd.DataFrame:
    depth, parts = transform.depth(layer), []
    for positions, block in layer.scan():
        values = transform.apply(dense(block).astype(float, copy=False), depth)
        stats = ColumnStats.of(values)
        seen = len(values) - stats.missing
        mean = zeroed(values).sum(axis=0) / np.maximum(seen, 1)
        sd = np.sqrt(np.square(zeroed(values - mean)).sum(axis=0) / np.maximum(seen - 1, 1))
        link = np.zeros(len(seen))
        if outcome is not None and (some := stats.missing > 0).any():
            link[some] = (len(values) - 1) * outcome.association(np.isnan(values[:, some]) * 1.0)
        columns = {"seen": seen, "missing": stats.missing / len(values), "mean": mean, "sd": sd}
        ends = {"low": stats.low, "high": stats.high}
        parts.append(pd.DataFrame(columns | ends | {"chi2": link}, positions))
    return pd.concat(parts).sort_index()


def _has_a_limit(table: pd.DataFrame) -> bool:
    """Whether faint features are the ones to go missing, or the values all stop at one edge."""
    often = table[table["missing"] >= 0.05]
    if len(often) < 5:
        return False
    if often["low"].std() < 0.25 * often["high"].std():
        return True
    ranks = table[["missing", "mean"]].rank()
    return bool(ranks.corr().iloc[0, 1] < -max(0.3, 3 / np.sqrt(len(table))))


def _follows_the_outcome(table: pd.DataFrame, outcome: Outcome | None) -> np.ndarray:
    """Features that go undetected with the outcome, unless that holds of the layer as a whole."""
    from scipy.special import chdtri

    chi2, tested = table["chi2"].to_numpy(), int((table["missing"] > 0).sum())
    if outcome is None or not tested or np.median(chi2) > chdtri(outcome.freedom, 0.15):
        return np.zeros(len(table), bool)
    return chi2 > chdtri(outcome.freedom, 0.01 / tested)

"""A number that stands for a missing value: −999, or 0 on a log scale."""

from collections.abc import Iterator

import numpy as np

from ..data.cohort import Layer
from ..words import counted
from .base import Finding, Subject, check
from .profiles import MOST_CALLS

_REPEATS = [digit * (10**length - 1) // 9 for digit in (9, 8, 7) for length in range(2, 10)]
CODES = np.array([0, -1, -9, -1000, -99.9, -999.9, -999.99, *_REPEATS, *(-n for n in _REPEATS)])
GAP = 3.0
"""How many standard deviations lie between a code and a feature's nearest true value."""
_FEATURES = 300


@check("No number seems to stand for a missing value.")
def sentinels(subject: Subject) -> Iterator[Finding]:
    for name, layer in subject.layers.items():
        low, high = layer.stats.low.astype(np.float32), layer.stats.high.astype(np.float32)
        codes = CODES.astype(np.float32)
        # Counts reach 99 by chance, so a code above zero must be the layer's largest value.
        suspects = codes[np.where(codes > 0, codes == np.fmax.reduce(high), np.isin(codes, low))]
        for code in suspects:
            features = np.flatnonzero((low == code) | (high == code))
            if code == 0 and (name not in subject.profiles or not _as_is(subject, name)):
                continue
            if share := _share_apart(layer, features[:: 1 + len(features) // _FEATURES], code):
                yield Finding(
                    "serious",
                    f"Layer {name!r} holds {code:g} in {counted(len(features), 'feature')} "
                    f"({100 * share:.2g}% of their values), far from all other values: if it "
                    "stands for a missing value, leave those cells blank.",
                    name,
                )


def _as_is(subject: Subject, name: str) -> bool:
    """Other kinds of value have a meaning for zero."""
    return subject.profiles[name].transform.kind == "normalised"


def _share_apart(layer: Layer, features: np.ndarray, code: np.float32) -> float:
    """The share of these features' values that are `code`; 0 unless it mostly stands apart."""
    values = layer.values(features)
    coded = values.astype(np.float32) == code
    others = np.where(coded, np.nan, values)
    others = others[:, np.count_nonzero(~np.isnan(others), axis=0) >= min(10, len(values) / 2)]
    if not others.size or (code in (0, -1) and len(np.unique(others)) <= MOST_CALLS):
        return 0.0
    gaps = np.nanmin(np.abs(others - code), axis=0) > GAP * np.nanstd(others, axis=0)
    # No skewed feature's spread can hide a code below zero where nothing else is negative.
    alone = code < 0 and not (others < 0).any() and len(np.unique(others)) > MOST_CALLS
    return float(coded.mean()) if gaps.mean() > 0.5 or (alone and code < -1) else 0.0

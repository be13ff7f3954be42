"""A number that stands for a missing value: −999, or 0 on a log scale."""

from collections.abc import Iterator

import numpy as np

from ..data.cohort import Layer
from ..words import counted
from .base import Finding, Subject, check

_REPEATS = [digit * (10**length - 1) // 9 for digit in (9, 8, 7) for length in range(2, 10)]
CODES = np.array(
    [-1, -9, -1000, -99.9, -999.9, -999.99, *_REPEATS, *(-n for n in _REPEATS)], np.float32
)
"""Preprocessing takes the commonest as missing by itself. The others could be meant."""
GAP = 3.0
"""How many standard deviations lie between a code and a feature's nearest true value."""
_FEATURES = 300


@check("No number seems to stand for a missing value.")
def sentinels(subject: Subject) -> Iterator[Finding]:
    for name, layer in subject.layers.items():
        low, high = layer.stats.low.astype(np.float32), layer.stats.high.astype(np.float32)
        transform = subject.transform(name)
        # Counts reach 99 by chance, so a code above zero must be the layer's largest value.
        suspects = CODES[np.where(CODES > 0, np.fmax.reduce(high) == CODES, np.isin(CODES, low))]
        for code in sorted({*transform.missing_codes, *suspects.tolist()}):
            features = np.flatnonzero((low == code) | (high == code))
            holds = f"Layer {name!r} holds {code:g} in {counted(len(features), 'feature')}"
            if code in transform.missing_codes:
                if len(features) and (code or transform.kind != "intensities"):
                    text = f"{holds}, far from their other values. It is taken as missing."
                    yield Finding("serious", text, name)
            elif _stands_apart(layer, features[:: 1 + len(features) // _FEATURES], code):
                way_out = "if it stands for a missing value, leave those cells blank"
                yield Finding("serious", f"{holds}, far from their other values: {way_out}.", name)


def _stands_apart(layer: Layer, features: np.ndarray, code: float) -> bool:
    values = layer.values(features)
    others = np.where(values.astype(np.float32) == code, np.nan, values)
    others = others[:, np.count_nonzero(~np.isnan(others), axis=0) >= min(10, len(values) / 2)]
    if not others.size or (code == -1 and len(np.unique(others)) < 10):  # a deletion
        return False
    # No skewed feature's spread can hide a negative code where nothing else is negative.
    low = layer.stats.low.astype(np.float32)
    if code < -1 and not ((low < 0) & (low != code)).any() and not (others < 0).any():
        return True
    gaps = np.nanmin(np.abs(others - code), axis=0) > GAP * np.nanstd(others, axis=0)
    return bool(gaps.mean() > 0.5)

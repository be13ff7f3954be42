"""A transform suited to each kind of layer. It acts on each patient alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..data.blocks import entries, entrywise, zeroed
from ..data.cohort import BLOCK_VALUES, Layer
from ..errors import InputError, check_choice
from ..storage import stored
from .step import Step

KINDS = ("counts", "abundances", "proportions", "binary", "normalised")
LOGGED_KINDS = ("counts", "abundances")
LARGEST_LOG = 50
"""No measurement on a log scale gets this large."""
DEPTH_FEATURES = 300
FEWEST_DEPTH_FEATURES = 20
PSEUDOCOUNT_QUANTILE = 0.25


@stored("transform")
@dataclass(frozen=True, eq=False)
class Transform(Step):
    """Brings a layer's values to a scale on which they are roughly symmetric."""

    kind: str
    pseudocount: float = 1.0
    depth_features: tuple[str, ...] = ()
    """Well-measured features, against which a patient's sequencing depth is judged."""
    depth_reference: np.ndarray | None = None

    @classmethod
    def fit(cls, layer: Layer, kind: str = "auto") -> Self:
        check_choice("transform", kind, ("auto", *KINDS))
        if layer.aligned:
            return cls("normalised")
        return layer.once(("transform", kind), lambda: cls._fit(layer, kind))

    @classmethod
    def _fit(cls, layer: Layer, kind: str) -> Self:
        low = np.fmin.reduce(layer.stats.low, initial=np.inf)
        high = np.fmax.reduce(layer.stats.high, initial=-np.inf)
        kind = _kind(layer, low, high) if kind == "auto" else kind
        if (kind in LOGGED_KINDS and low < 0) or (
            kind == "proportions" and not 0 <= low <= high <= 1
        ):
            raise InputError(
                f"Layer {layer.name!r} runs from {low:g} to {high:g}, so it does not hold {kind}: "
                "choose another transform."
            )
        if kind == "abundances":
            return cls(kind, _small_value(layer))
        if kind == "counts":
            return cls(kind, 1.0, *_depth_reference(layer))
        return cls(kind)

    @property
    def logged(self) -> bool:
        return self.kind in LOGGED_KINDS

    def depth(self, layer: Layer) -> np.ndarray | float:
        """Each patient's size factor, as a column: the median ratio to the training reference."""
        return self._size_factors(layer.named(self.depth_features)) if self.depth_features else 1.0

    def transform(self, values: np.ndarray, features: pd.Index, sheet: pd.DataFrame) -> np.ndarray:
        if not self.depth_features:
            return self.apply(values)
        counts = values[:, features.get_indexer(pd.Index(self.depth_features, dtype=object))]
        return self.apply(values, self._size_factors(counts))

    def _size_factors(self, counts: np.ndarray) -> np.ndarray:
        ratios = np.log(np.where(counts > 0, counts, np.nan)) - self.depth_reference
        return np.exp(pd.DataFrame(ratios).median(axis=1).fillna(0).to_numpy())[:, None]

    def read(self, layer: Layer, positions: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The transformed values of some of the layer's features."""
        return self.apply(layer.values(positions), self.depth(layer))

    def apply(self, values: np.ndarray, depth: np.ndarray | float = 1.0) -> np.ndarray:
        if self.logged:
            return np.log1p(np.maximum(values, 0) / (depth * self.pseudocount))
        if self.kind == "proportions":
            return np.arcsin(np.sqrt(np.clip(values, 0, 1)))
        return values

    def inverse(self, values: np.ndarray) -> np.ndarray:
        """Undo `apply`, at the usual depth."""
        if self.logged:
            return np.expm1(np.maximum(values, 0)) * self.pseudocount
        if self.kind == "proportions":
            return np.sin(np.clip(values, 0, np.pi / 2)) ** 2
        return values


def _kind(layer: Layer, low: float, high: float) -> str:
    if low < 0:
        return "normalised"
    stored = (entries(block) for _, block in layer.scan())
    whole = not any(
        values.dtype.kind == "f" and (np.abs(values - np.rint(values)) > 0).any()
        for values in stored
    )
    if whole and high <= 1:
        return "binary"
    if high > LARGEST_LOG:
        return "counts" if whole else "abundances"
    if not whole and _sums_to_a_whole(layer):
        return "abundances"
    return "proportions" if high <= 1 else "normalised"


def _sums_to_a_whole(layer: Layer) -> bool:
    """Whether the median patient's values add up to 1 or to 100."""
    totals = np.zeros(layer.present.sum())
    for _, block in layer.scan():
        totals += entrywise(zeroed, block).sum(axis=1, dtype=float)
        if totals.min() > 101:
            return False
    return any(abs(np.median(totals) / unit - 1) < 0.005 for unit in (1, 100))


def _small_value(layer: Layer) -> float:
    """A low quantile of the positive values, in evenly spaced features if the layer is large."""
    step = 1 + len(layer.features) * layer.present.sum() // (BLOCK_VALUES + 1)
    values = layer.values(slice(None, None, step))
    positive = values[values > 0]
    return float(np.quantile(positive, PSEUDOCOUNT_QUANTILE)) if positive.size else 1.0


def _depth_reference(layer: Layer) -> tuple[tuple[str, ...], np.ndarray | None]:
    detected, level = layer.stats.nonzero / layer.present.sum(), np.zeros(len(layer.features))
    for positions, block in layer.scan():
        level[positions] = entrywise(lambda x: zeroed(np.log1p(x, dtype=float)), block).sum(axis=0)
    best = np.lexsort((-level, -detected))[:DEPTH_FEATURES]
    best = np.sort(best[detected[best] >= 0.5])
    # Among a handful of features, depth cannot be told from biology.
    if len(best) < FEWEST_DEPTH_FEATURES:
        return (), None
    counts = layer.values(best)
    reference = np.nanmean(np.log(np.where(counts > 0, counts, np.nan)), axis=0)
    return tuple(layer.features[best]), reference

"""A transform suited to each kind of layer. It acts on each patient alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..errors import InputError, check_choice
from ..storage import stored
from .cohort import Layer

KINDS = ("counts", "abundances", "proportions", "binary", "normalised")
LOGGED_KINDS = ("counts", "abundances")
LARGEST_LOG = 50
"""No measurement on a log scale gets this large."""
DEPTH_FEATURES = 300
FEWEST_DEPTH_FEATURES = 20
PSEUDOCOUNT_QUANTILE = 0.25


@stored("transform")
@dataclass(frozen=True, eq=False)
class Transform:
    """Brings a layer's values to a scale on which they are roughly symmetric."""

    kind: str
    pseudocount: float = 1.0
    depth_features: tuple[str, ...] = ()
    """Well-measured features, against which a patient's sequencing depth is judged."""
    depth_reference: np.ndarray | None = None

    @classmethod
    def fit(cls, layer: Layer, kind: str = "auto") -> Self:
        check_choice("transform", kind, ("auto", *KINDS))
        summary = _Summary.of(layer)
        kind = summary.kind() if kind == "auto" else kind
        if (kind in LOGGED_KINDS and summary.low < 0) or (
            kind == "proportions" and not 0 <= summary.low <= summary.high <= 1
        ):
            raise InputError(
                f"Layer {layer.name!r} runs from {summary.low:g} to {summary.high:g}, so it does "
                f"not hold {kind}: choose another transform."
            )
        if kind == "abundances":
            return cls(kind, summary.small_value)
        if kind == "counts":
            return cls(kind, 1.0, *_depth_reference(layer))
        return cls(kind)

    @property
    def logged(self) -> bool:
        return self.kind in LOGGED_KINDS

    def depth(self, layer: Layer) -> np.ndarray | float:
        """Each patient's size factor, as a column: the median ratio to the training reference."""
        if not self.depth_features:
            return 1.0
        counts = layer.named(self.depth_features)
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


@dataclass(frozen=True)
class _Summary:
    low: float
    high: float
    whole: bool
    total: float
    """The median patient's sum."""
    small_value: float

    @classmethod
    def of(cls, layer: Layer) -> Self:
        low, high, whole, small = np.inf, -np.inf, True, []
        totals = np.zeros(layer.present.sum())
        for _, values in layer.blocks():
            low = np.fmin.reduce(values, axis=None, initial=low)
            high = np.fmax.reduce(values, axis=None, initial=high)
            whole = whole and not (np.abs(values - np.rint(values)) > 0).any()
            totals += np.nansum(values, axis=1)
            if low >= 0 and (positive := values[values > 0]).size:
                small.append(np.quantile(positive, PSEUDOCOUNT_QUANTILE))
        return cls(low, high, whole, float(np.median(totals)), float(np.median(small or [1.0])))

    def kind(self) -> str:
        if self.low < 0:
            return "normalised"
        if self.whole and self.high <= 1:
            return "binary"
        if self.high > LARGEST_LOG:
            return "counts" if self.whole else "abundances"
        if any(abs(self.total / unit - 1) < 0.005 for unit in (1, 100)) and not self.whole:
            return "abundances"
        return "proportions" if self.high <= 1 else "normalised"


def _depth_reference(layer: Layer) -> tuple[tuple[str, ...], np.ndarray | None]:
    detected = np.concatenate([(values > 0).mean(axis=0) for _, values in layer.blocks()])
    level = np.concatenate([np.nansum(np.log1p(values), axis=0) for _, values in layer.blocks()])
    best = np.lexsort((-level, -detected))[:DEPTH_FEATURES]
    best = np.sort(best[detected[best] >= 0.5])
    # Among a handful of features, depth cannot be told from biology.
    if len(best) < FEWEST_DEPTH_FEATURES:
        return (), None
    counts = layer.values(best)
    reference = np.nanmean(np.log(np.where(counts > 0, counts, np.nan)), axis=0)
    return tuple(layer.features[best]), reference

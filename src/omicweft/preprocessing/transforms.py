"""A transform suited to each kind of value. It acts on each patient alone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..data.blocks import entrywise, zeroed
from ..data.cohort import Layer
from ..errors import InputError, check_choice
from ..storage import stored
from ..words import listed
from .kinds import CALLS, KINDS, LOGGED_KINDS, Profile
from .step import Step

DEPTH_FEATURES = 300
FEWEST_DEPTH_FEATURES = 20
PSEUDOCOUNT_QUANTILE = 0.25


@stored("transform")
@dataclass(frozen=True, eq=False)
class Transform(Step):
    """Brings a layer's values to a scale on which they are roughly symmetric."""

    kind: str
    pseudocount: float = 1.0
    """For proportions, what stands for the whole: 1 or 100."""
    depth_features: tuple[str, ...] = ()
    """Well-measured features, against which a patient's sequencing depth is judged."""
    depth_reference: np.ndarray | None = None
    """Their mean log counts; with `depth_by_total`, their mean counts."""
    depth_by_total: bool = False
    missing_codes: tuple[float, ...] = ()
    """Numbers that stand for a missing value."""
    lists_found_only: bool = False
    """Whether a feature that a patient's table does not name is zero."""
    floor_features: tuple[str, ...] = ()
    """Those whose values are missing because they are low."""
    floors: np.ndarray | None = None
    """What stands in for them, after the transform."""

    @classmethod
    def fit(cls, layer: Layer, kind: str = "auto") -> Self:
        check_choice("transform", kind, ("auto", *KINDS))
        if layer.aligned:
            return cls("normalised")
        return layer.once(("transform", kind), lambda: cls._fit(layer, kind))

    @classmethod
    def _fit(cls, layer: Layer, kind: str) -> Self:
        profile = Profile.of(layer)
        kind = profile.settled(layer.kind) if kind == "auto" else kind
        if not profile.fits(kind):
            low, high = np.nanmin(layer.stats.low), np.nanmax(layer.stats.high)
            raise InputError(
                f"Layer {layer.name!r} runs from {low:g} to {high:g}, so it does not hold {kind}: "
                "choose another transform."
            )
        codes = profile.missing_codes
        if kind == "intensities" or (kind == "normalised" and profile.zero_is_missing()):
            codes = (*codes, 0.0)
        found_only = layer.lists_found_only or profile.lists_found_only(kind)
        fitted = cls(kind, missing_codes=codes, lists_found_only=found_only and 0 not in codes)
        if kind == "proportions":
            return replace(fitted, pseudocount=100.0 if profile.high > 1 else 1.0)
        if kind == "counts":
            return fitted._with_depth(layer, profile)
        if kind in LOGGED_KINDS:
            share = 0.01 if kind == "intensities" else PSEUDOCOUNT_QUANTILE
            return replace(fitted, pseudocount=profile.quantile(share))
        return fitted

    def _with_depth(self, layer: Layer, profile: Profile) -> Self:
        # Among a handful of features, depth cannot be told from biology.
        if len(layer.features) < FEWEST_DEPTH_FEATURES:
            return self
        detected, level = layer.stats.nonzero / layer.present.sum(), np.zeros(len(layer.features))
        for positions, block in layer.scan():
            level[positions] = entrywise(_log_counts, block).sum(axis=0)
        best = np.lexsort((-level, -detected))[:DEPTH_FEATURES]
        steady = np.sort(best[detected[best] >= 0.9])
        if len(steady) >= FEWEST_DEPTH_FEATURES:
            counts = layer.values(steady)
            reference = np.nanmean(np.log(np.where(counts > 0, counts, np.nan)), axis=0)
            names = tuple(layer.features[steady])
            return replace(self, depth_features=names, depth_reference=reference)
        # In a sparse table a ratio to what was detected is biased, and so is a count of 1 or 2.
        best = np.sort(np.argsort(-level, kind="stable")[: 3 * DEPTH_FEATURES])
        return replace(
            self,
            pseudocount=profile.quantile(PSEUDOCOUNT_QUANTILE),
            depth_features=tuple(layer.features[best]),
            depth_reference=zeroed(layer.values(best)).clip(0).mean(axis=0),
            depth_by_total=True,
        )

    @property
    def logged(self) -> bool:
        return self.kind in LOGGED_KINDS

    @property
    def of_calls(self) -> bool:
        return self.kind in CALLS

    def describe(self) -> str:
        """What is done, in words that follow "The layer was"."""
        if self.logged:
            ratio = "their total" if self.depth_by_total else "the median ratio to training"
            depth = f", corrected for depth by {ratio}" if self.depth_features else ""
            done = f"taken as {self.kind}{depth}, and logged"
        elif self.kind == "proportions":
            done = "taken as proportions, and given the arcsine square-root transform"
        else:
            names = {"binary": "present or absent", "normalised": "normalised already"}
            done = f"taken as {names.get(self.kind, self.kind)}, and not transformed"
        if self.missing_codes:
            done += f"; {listed(f'{code:g}' for code in self.missing_codes)} counted as missing"
        if self.floor_features:
            done += "; values that were missing for being low were set just below the lowest seen"
        return done

    def only(self, features: Iterable[str]) -> Self:
        """The transform without what it holds of other features."""
        if self.floors is None:
            return self
        kept = self._floored.isin(list(features))
        return replace(self, floor_features=tuple(self._floored[kept]), floors=self.floors[kept])

    def depth(self, layer: Layer) -> np.ndarray | float:
        """Each patient's size factor, as a column."""
        return self._size_factors(layer.named(self.depth_features)) if self.depth_features else 1.0

    def _size_factors(self, counts: np.ndarray) -> np.ndarray:
        assert self.depth_reference is not None
        if self.depth_by_total:
            expected, total = (counts >= 0) @ self.depth_reference, zeroed(counts).clip(0).sum(1)
            return np.divide(total, expected, out=np.ones(len(total)), where=total * expected > 0)[
                :, None
            ]
        ratios = np.log(np.where(counts > 0, counts, np.nan)) - self.depth_reference
        return np.exp(pd.DataFrame(ratios).median(axis=1).fillna(0).to_numpy())[:, None]

    def transform(self, values: np.ndarray, features: pd.Index, sheet: pd.DataFrame) -> np.ndarray:
        depth: np.ndarray | float = 1.0
        if self.depth_features:
            at = features.get_indexer(pd.Index(self.depth_features, dtype=object))
            depth = self._size_factors(values[:, at])
        return self.floored(self.apply(values, depth), features)

    def read(self, layer: Layer, positions: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The transformed values of some of the layer's features."""
        values = self.apply(layer.values(positions), self.depth(layer))
        return self.floored(values, layer.features[positions])

    def apply(self, values: np.ndarray, depth: np.ndarray | float = 1.0) -> np.ndarray:
        """The change of scale alone; a missing value stays missing."""
        if self.missing_codes:
            values = np.where(np.isin(values, self.missing_codes), np.nan, values)
        if self.logged:
            return np.log1p(np.maximum(values, 0) / (depth * self.pseudocount))
        if self.kind == "proportions":
            return np.arcsin(np.sqrt(np.clip(values / self.pseudocount, 0, 1)))
        return values

    def inverse(self, values: np.ndarray) -> np.ndarray:
        """Undo `apply`, at a depth of 1."""
        if self.logged:
            return np.expm1(np.maximum(values, 0)) * self.pseudocount
        if self.kind == "proportions":
            return np.sin(np.clip(values, 0, np.pi / 2)) ** 2 * self.pseudocount
        return values

    def floors_of(self, features: pd.Index) -> np.ndarray:
        """What a missing value of each feature counts as; NaN where it stays missing."""
        floors = np.append([] if self.floors is None else self.floors, np.nan)
        return floors[self._floored.get_indexer(features)]

    def floored(self, values: np.ndarray, features: pd.Index) -> np.ndarray:
        if not self.floor_features:
            return values
        return np.where(np.isnan(values), self.floors_of(features), values)

    @cached_property
    def _floored(self) -> pd.Index:
        return pd.Index(self.floor_features, dtype=object)


def _log_counts(counts: np.ndarray) -> np.ndarray:
    return np.log1p(np.fmax(counts, 0), dtype=float)

"""Arithmetic on a block of columns that may be dense or sparse, and stays so."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from scipy import sparse

type Block = Any
"""Patients × features: an array, or a CSC array."""


def entrywise(function: Callable[..., np.ndarray], block: Block, *by_row: np.ndarray) -> Block:
    """``function(values, *by_row)``, which must keep 0 at 0. `by_row` has a value a patient."""
    if not sparse.issparse(block):
        return function(block, *(column[:, None] for column in by_row))
    data = function(block.data, *(column[block.indices] for column in by_row))
    return sparse.csc_array((data, block.indices, block.indptr), block.shape)


def entries(block: Block) -> np.ndarray:
    """The stored values."""
    return block.data if sparse.issparse(block) else block


def dense(block: Block) -> np.ndarray:
    return block.toarray(order="C") if sparse.issparse(block) else block


def zeroed(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def filled(block: Block, missing: np.ndarray) -> Block:
    """With each column's mean in place of its `missing` values, of which this is the count."""
    if not missing.any():
        return block
    means = entrywise(zeroed, block).sum(axis=0) / np.maximum(block.shape[0] - missing, 1)
    if sparse.issparse(block):
        means = means.repeat(np.diff(block.indptr))
    return entrywise(lambda values: np.where(np.isnan(values), means, values), block)


def products(block: Block, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the centred columns: ``weights.T @ columns``, and their sums of squares."""
    mean = block.mean(axis=0)
    if not sparse.issparse(block):
        centred = block - mean
        return weights.T @ centred, np.einsum("ij,ij->j", centred, centred)
    squares = entrywise(np.square, block).sum(axis=0) - block.shape[0] * mean**2
    return weights.T @ block - np.outer(weights.sum(axis=0), mean), np.maximum(squares, 0)


@dataclass(frozen=True, eq=False)
class ColumnStats:
    """For each column, what the filters and the choice of a transform go by."""

    missing: np.ndarray
    nonzero: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """NaN where a column has no value."""

    @classmethod
    def of(cls, block: Block) -> Self:
        if not block.shape[0]:
            none = np.zeros(block.shape[1], int)
            return cls(none, none, none + np.nan, none + np.nan)
        low, high = (dense(end).astype(float) for end in (block.min(axis=0), block.max(axis=0)))
        missing = np.zeros(len(low), int)
        if np.isnan(low).any():
            missing = entrywise(np.isnan, block).sum(axis=0)
            low = dense(entrywise(lambda x: np.where(np.isnan(x), np.inf, x), block).min(axis=0))
            high = dense(entrywise(lambda x: np.where(np.isnan(x), -np.inf, x), block).max(axis=0))
            low, high = np.where(missing < block.shape[0], [low, high], np.nan).astype(float)
        nonzero = np.full(len(low), block.shape[0])
        if ((low <= 0) & (high >= 0)).any():
            nonzero = entrywise(lambda values: values != 0, block).sum(axis=0)
        return cls(missing, nonzero - missing, low, high)

    @classmethod
    def joined(cls, blocks: Iterable[tuple[np.ndarray, Block]]) -> Self:
        """Of all columns, from blocks that each come with their columns' positions."""
        positions, parts = zip(*((at, cls.of(block)) for at, block in blocks), strict=True)
        order = np.concatenate(positions).argsort()
        return cls(
            *(np.concatenate([getattr(p, f.name) for p in parts])[order] for f in fields(cls))
        )

    def informative(self, patients: int, max_missing: float, min_nonzero: float) -> np.ndarray:
        """Mask the columns that are mostly observed, not nearly always zero, and that vary."""
        observed = patients - self.missing
        return (
            (observed >= (1 - max_missing) * patients)
            & (self.nonzero >= min_nonzero * observed)
            & (self.high - self.low > 1e-10 * np.maximum(np.abs(self.low), np.abs(self.high)))
        )

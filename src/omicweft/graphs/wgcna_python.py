"""WGCNA's quantities in NumPy, in blocks, so that no features x features matrix is ever whole."""

from collections.abc import Iterator

import numpy as np

from ..kernels import compiled
from .scale_free import fit_row

_TILE = 768
_OVERLAP_CELLS = 2**24


def unit_rows(values: np.ndarray, correlation: str = "pearson") -> np.ndarray:
    """Turn each column into a row, such that the rows' dot products are the correlations."""
    rows = np.array(values.T, dtype=np.float64, order="C")
    for start in range(0, len(rows), _TILE):
        block = rows[start : start + _TILE]
        block -= block[:, :1].copy()  # makes a constant column exactly zero
        if correlation == "bicor":
            block[:] = _biweighted(block)
        else:
            block -= block.mean(axis=1, keepdims=True)
        norms = np.sqrt(np.einsum("ij,ij->i", block, block))
        block /= np.where(norms > 0, norms, 1)[:, None]
    return rows


def _biweighted(rows: np.ndarray) -> np.ndarray:
    centred = rows - np.median(rows, axis=1, keepdims=True)
    mad = np.median(np.abs(centred), axis=1, keepdims=True)
    u = centred / (9 * np.where(mad > 0, mad, 1))
    robust = centred * np.maximum(1 - u * u, 0) ** 2
    return np.where(mad > 0, robust, rows - rows.mean(axis=1, keepdims=True))


def similarity(left: np.ndarray, right: np.ndarray, network: str) -> np.ndarray:
    """Adjacency at power 1 between two sets of `unit_rows`."""
    r = left @ right.T
    if network == "signed":
        r += 1
        r /= 2
    elif network == "unsigned":
        np.abs(r, out=r)
    return np.clip(r, 0, 1, out=r)


@compiled(fastmath={"reassoc", "contract"}, nogil=True)
def _add_powers(
    tile: np.ndarray, powers: np.ndarray, by_row: np.ndarray, by_column: np.ndarray
) -> None:
    """Add the row and column sums of each whole power of `tile`, by repeated multiplication."""
    raised = np.empty(tile.shape[1])
    for i in range(tile.shape[0]):
        raised[:] = 1.0
        reached = 0
        for p in range(len(powers)):
            for _ in range(powers[p] - reached - 1):
                for j in range(len(raised)):
                    raised[j] *= tile[i, j]
            reached = powers[p]
            total = 0.0
            for j in range(len(raised)):
                value = raised[j] * tile[i, j]
                raised[j] = value
                by_column[p, j] += value
                total += value
            by_row[p, i] += total


def fit_rows(values: np.ndarray, powers: np.ndarray, network: str, correlation: str) -> np.ndarray:
    """The scale-free fit at each of the rising, whole `powers`."""
    rows = unit_rows(values, correlation)
    blocks = [rows[start : start + _TILE] for start in range(0, len(rows), _TILE)]
    sums = [np.zeros((len(powers), len(block))) for block in blocks]
    for i, block in enumerate(blocks):
        own = similarity(block, block, network)
        np.fill_diagonal(own, 0)
        _add_powers(own, powers, sums[i], np.zeros_like(sums[i]))
        for j in range(i):
            _add_powers(similarity(block, blocks[j], network), powers, sums[i], sums[j])
    # WGCNA counts the diagonal and takes it off again; tiny sums must lose the same digits.
    connectivity = (np.hstack(sums) + 1) - 1
    return np.array([fit_row(power, k) for power, k in zip(powers, connectivity, strict=True)])


def adjacency_strips(
    values: np.ndarray, power: float, network: str, correlation: str
) -> Iterator[np.ndarray]:
    """Yield the adjacency a few rows at a time, each strip from its diagonal rightwards."""
    rows = unit_rows(values, correlation)
    for start in range(0, len(rows), _TILE):
        strip = similarity(rows[start : start + _TILE], rows[start:], network)
        yield np.power(strip, power, out=strip)


def overlap_strips(
    values: np.ndarray, power: float, network: str, correlation: str
) -> Iterator[np.ndarray]:
    """Yield the topological overlap as `adjacency_strips` yields the adjacency."""
    rows = unit_rows(values, correlation)
    n = len(rows)
    step = max(1, _OVERLAP_CELLS // n)

    def adjacency(start: int) -> np.ndarray:
        block = similarity(rows[start : start + step], rows, network)
        np.fill_diagonal(block[:, start:], 0)
        return np.power(block, power, out=block)

    for start in range(0, n, step):
        ours = adjacency(start)
        strip = np.empty((len(ours), n - start))
        for other in range(start, n, step):
            theirs = ours if other == start else adjacency(other)
            direct = ours[:, other : other + step]
            least = np.minimum.outer(ours.sum(axis=1), theirs.sum(axis=1))
            at = other - start
            strip[:, at : at + step] = (ours @ theirs.T + direct) / (least + 1 - direct)
        yield strip

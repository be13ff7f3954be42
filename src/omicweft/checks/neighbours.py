"""Patients who are far closer to each other than the cohort's spacing allows.

Among points scattered in D dimensions, the ratio of the distances to the m-th and the next
neighbour, to the power m·D, is uniform (Levina and Bickel, NIPS 2004). D is estimated from
farther neighbours, so the test holds even if every patient has a replicate, and subtypes and
batches, which are close but leave no gap, do not count.
"""

import numpy as np
from scipy.stats import rankdata
from sklearn.utils.extmath import randomized_svd

MOST_REPLICATES = 9
"""Of one patient, unless they are identical."""
FALSE_DISCOVERIES = 0.01
_NEIGHBOURS = 30
_AXES = 30
_GAP = np.where(np.arange(MOST_REPLICATES) < 1, 0.62, 0.5)
"""The most that a replicate's squared distance may be, as a share of a stranger's."""
_CORRELATION = np.where(np.arange(MOST_REPLICATES) < 2, 0.65, 0.8)
"""The least with each replicate. A tight little subtype can look like many."""
_DAMPED_CORRELATION = 0.5
_IDENTICAL = 1e-4
_WIDE = 20
_LARGE, _FEATURES_IF_LARGE = 2000, 200
"""Time grows with the pairs, so a large cohort is compared in fewer features."""
_RUN = 12
_PAIRS_AT_ONCE = 4_000_000


def close_pairs(values: np.ndarray) -> np.ndarray:
    """Pairs × 2 positions among the rows of `values`, which are z-scores with 0 for a gap."""
    if len(values) > _LARGE:
        values = values[:, :: max(values.shape[1] // _FEATURES_IF_LARGE, 1)]
    patients, features = values.shape
    if patients < 3 or features < 3:
        return np.empty((0, 2), int)
    ranks = _standard_ranks(values)
    nearest, squares = _nearest(damped := _damped(ranks), min(_NEIGHBOURS, patients - 1))
    close = squares < _IDENTICAL * features if features >= 6 else squares < 0
    if (most := min(MOST_REPLICATES, patients // 4)) and patients >= 8:
        # Few features, or calls, lie in clumps and not evenly, so a gap proves less.
        clumped = features < _WIDE or len(np.unique(values[:, :3])) < min(24, patients)
        rate = FALSE_DISCOVERIES / 1000 if clumped else FALSE_DISCOVERIES
        close[:, :most] |= _before_a_gap(ranks, damped, nearest, squares, most, rate)
    rows, places = np.nonzero(close)
    pairs = np.unique(np.sort(np.column_stack([rows, nearest[rows, places]])), axis=0)
    pairs = pairs[_distinctive(values, pairs)]
    if not len(pairs) or not most:
        return pairs
    # Two failed samples have the same extreme ranks, but their values differ as strangers' do.
    apart, usual = (
        np.var(values[first] - values[second], axis=1)
        for first, second in (pairs.T, (np.arange(patients), nearest[:, most]))
    )
    return pairs[apart < _GAP[0] * np.median(usual) + _IDENTICAL]


def _standard_ranks(values: np.ndarray) -> np.ndarray:
    """A few extreme values, or a batch on a far larger scale, would make strangers close."""
    ranks = rankdata(np.ascontiguousarray(values.T), axis=1).T.astype(np.float32, order="C")
    ranks = np.where(values == 0, 0, ranks - (len(values) + 1) / 2)
    ranks /= np.maximum(ranks.std(axis=0), 1e-6)
    if values.shape[1] >= _WIDE:  # a sample may be brighter or deeper the second time
        ranks -= ranks.mean(axis=1, keepdims=True)
    return ranks


def _damped(values: np.ndarray) -> np.ndarray:
    """Strangers may agree on a few main axes. With those shrunk, the many small ones count."""
    # Fewer axes than people, however often each is repeated, or the people themselves would go.
    axes = max(min(_AXES, len(values) // (MOST_REPLICATES + 2), values.shape[1] // 3), 1)
    scores, sizes, loadings = randomized_svd(values, axes, n_iter=2, random_state=0)
    most = max(sizes[-1], 0.7 * np.linalg.norm(values) / np.sqrt(min(values.shape)))
    return values - (scores * np.maximum(sizes - most, 0)) @ loadings


def _correlations(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of pairs of rows, about zero."""
    sizes = np.sqrt(np.einsum("ij,ij->i", values, values))
    shared = np.einsum("ij,ij->i", values[first], values[second])
    return shared / np.maximum(sizes[first] * sizes[second], 1e-12)


def _nearest(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest other rows in order, and their squared distances."""
    sizes = np.einsum("ij,ij->i", values, values)
    nearest, squares = np.empty((len(values), count), int), np.empty((len(values), count))
    for rows in np.array_split(np.arange(len(values)), 1 + len(values) ** 2 // _PAIRS_AT_ONCE):
        block = (-2 * values[rows]) @ values.T
        block += sizes
        block[np.arange(len(rows)), rows] = np.inf
        nearest[rows] = _smallest(block, count)
        squares[rows] = np.take_along_axis(block, nearest[rows], 1) + sizes[rows, None]
    order = squares.argsort(kind="stable")
    # Single precision cannot tell smaller distances apart.
    squares = np.maximum(np.take_along_axis(squares, order, 1), 1e-6 * values.shape[1])
    return np.take_along_axis(nearest, order, 1), squares


def _smallest(block: np.ndarray, count: int) -> np.ndarray:
    """Where each row's smallest values are. They lie in the runs with the smallest minima."""
    runs = block.shape[1] // _RUN
    if runs < 4 * count:
        return block.argpartition(count - 1)[:, :count]
    minima = block[:, : runs * _RUN].reshape(len(block), _RUN, runs).min(axis=1)
    within = minima.argpartition(count - 1)[:, :count, None] + runs * np.arange(_RUN)
    rest = np.tile(np.arange(runs * _RUN, block.shape[1]), (len(block), 1))
    columns = np.hstack([within.reshape(len(block), -1), rest])
    best = np.take_along_axis(block, columns, 1).argpartition(count - 1)[:, :count]
    return np.take_along_axis(columns, best, 1)


def _before_a_gap(
    values: np.ndarray,
    damped: np.ndarray,
    nearest: np.ndarray,
    squares: np.ndarray,
    most: int,
    rate: float,
) -> np.ndarray:
    """Masks those of each patient's `most` nearest neighbours that are replicates."""
    patients = len(values)
    spacings = np.arange(1, squares.shape[1]) * np.diff(np.log(squares)) / 2
    far = spacings[:, most : max(patients // 2, most + 2)]
    dimension = min(1 / max(np.median(far.mean(axis=1)), 1e-9), values.shape[1])
    # Two outliers may be far closer to each other than to anyone else, and yet not close.
    stranger = np.minimum(squares[:, 1 : most + 1], np.median(squares[:, most]))
    gap = squares[:, :most] < _GAP[:most] * stranger
    rows, places = np.nonzero(gap)
    plain, fine = (_correlations(view, rows, nearest[rows, places]) for view in (values, damped))
    gap[rows, places] = (plain >= _CORRELATION[places]) & (fine >= _DAMPED_CORRELATION)
    p = np.where(gap, np.exp(-dimension * spacings[:, :most]), 1)
    # Benjamini and Hochberg: the more replicates a cohort has, the less each needs to prove.
    ordered = np.sort(p.min(axis=1))
    passing = np.flatnonzero(ordered <= rate * np.arange(1, patients + 1) / patients)
    found = int(passing.max(initial=-1)) + 1
    level = rate * found / patients
    # Far more gaps than chance leaves: the cohort is full of replicates, though none is sure alone.
    if max(found, np.count_nonzero(ordered < 0.01) / 2) >= max(6, patients / 10):
        level = 0.03  # here a missed replicate costs more than a stranger kept in one fold
    return np.logical_or.accumulate((p <= level)[:, ::-1], axis=1)[:, ::-1]


def _distinctive(values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Masks the pairs whose values say enough: strangers share a lack of mutations or of taxa."""
    if not len(pairs):
        return np.zeros(0, bool)
    sample, usual = (
        values[:: 1 + len(values) // 100],
        np.arange(len(values))[:: 1 + len(values) // 20],
    )
    surprise = np.zeros(len(values))
    for patient in np.union1d(pairs, usual):
        alike = np.count_nonzero(sample == values[patient], axis=0)
        surprise[patient] = -np.log((alike + 1) / (len(sample) + 1)).sum()
    least = max(2 * np.log(len(values)) + 7, np.median(surprise[usual]) / 2)
    return surprise[pairs].min(axis=1) > least

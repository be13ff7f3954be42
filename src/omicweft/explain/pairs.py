"""Pairs of features that go with the outcome only together.

Two kinds are sought: a product, where one feature turns the other's effect round, and a difference,
where one cancels the noise that hides the other.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import special, stats

from ..tasks.study import Study
from .candidates import Candidates, gather, targets_of
from .linear_test import Layout

MOST_SEARCHED = 4000
FAMILY_ERROR = 0.02
MOST_PAIRS = 10
_SHORTLIST = 50
_AT_ONCE = 256
_LARGEST_Z = 3.0
_CORRELATED = 0.5
"""Features that correlate less cancel little noise: their difference only adds two weak signals."""
COLUMNS = ["layer", "feature", "partner_layer", "partner", "kind", "contrast", "z", "p"]


def find_pairs(
    layers: Mapping[str, Candidates], training: Study, spread: pd.Series
) -> pd.DataFrame:
    """Disjoint pairs, best first, among the features whose `spread` is given by layer and key.

    ``p`` allows for all the pairs that were searched. ``z`` is that of a single feature which is as
    surprising among the features as the pair is among the pairs.
    """
    targets = targets_of(training.outcome)
    # Each layer's most variable features come first, and a small layer is searched whole.
    order = spread.groupby(level=0).rank(ascending=False, method="first")
    features = order.nsmallest(int(MOST_SEARCHED / np.sqrt(targets.shape[1]))).sort_index().index
    if len(features) < 2:
        return pd.DataFrame(columns=COLUMNS)
    layout = Layout.of(training, training.batches)
    values = standardised(layers, features)
    left = _scaled(layout.residuals(values)), _scaled(layout.residuals(targets))
    shortlist = pd.DataFrame(
        list(_screen(*left)), columns=["first", "second", "kind"]
    ).drop_duplicates()
    if shortlist.empty:
        return pd.DataFrame(columns=COLUMNS)
    z = np.nan_to_num(layout.fit(joined(values, shortlist), targets).z)
    searched = len(features) * (len(features) - 1) * targets.shape[1]
    log_p = special.log_ndtr(-np.abs(z).max(axis=0)) + np.log(2 * searched)
    shortlist = shortlist.assign(
        contrast=np.abs(z).argmax(axis=0),
        z=-special.ndtri_exp(np.minimum(log_p, 0) - np.log(2 * len(features))),
        p=np.exp(log_p),
    )
    pairs, taken = [], set[int]()
    for pair in shortlist.sort_values("z", ascending=False, kind="stable").itertuples(index=False):
        if pair.p <= FAMILY_ERROR and taken.isdisjoint(pair[:2]):
            taken.update(pair[:2])
            pairs.append((*features[pair.first], *features[pair.second], *pair[2:]))
    return pd.DataFrame(pairs[:MOST_PAIRS], columns=COLUMNS)


def members(pairs: pd.DataFrame) -> pd.MultiIndex:
    """The first feature of each pair, and then the second of each."""
    return pd.MultiIndex.from_arrays(np.vstack([pairs[COLUMNS[:2]], pairs[COLUMNS[2:4]]]).T)


def standardised(layers: Mapping[str, Candidates], features: pd.MultiIndex) -> np.ndarray:
    values = gather(layers, features)
    values -= np.nanmean(values, axis=0)
    return values / np.maximum(np.nanstd(values, axis=0), 1e-300)


def joined(values: np.ndarray, pairs: pd.DataFrame) -> np.ndarray:
    """Each pair of columns as one, in normal scores, whose tails a test can be trusted on."""
    first, second = values[:, pairs["first"]], values[:, pairs["second"]]
    sign = np.where(np.nansum(first * second, axis=0) < 0, -1, 1)
    both = np.where(pairs["kind"] == "product", first * second, first - sign * second)
    ranks = stats.rankdata(both.round(9), axis=0, nan_policy="omit")
    return special.ndtri((ranks - 0.5) / np.maximum((~np.isnan(both)).sum(axis=0), 1))


def _scaled(columns: np.ndarray) -> np.ndarray:
    """Of mean 0 and length 1, and with no wild value."""
    columns = (columns / np.maximum(columns.std(axis=0), 1e-300)).clip(-_LARGEST_Z, _LARGEST_Z)
    columns -= columns.mean(axis=0)
    return (columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)).astype(np.float32)


def _screen(values: np.ndarray, targets: np.ndarray) -> Iterator[tuple[int, int, str]]:
    """The most promising pairs of each kind, with the best partner of each feature."""
    count = values.shape[1]
    alone = targets.T @ values
    for_kind = {kind: np.zeros((2, count)) for kind in ("product", "difference")}
    for start in range(0, count, _AT_ONCE):
        rows = slice(start, start + _AT_ONCE)
        block, later = values[:, rows], values[:, start:]
        r = block.T @ later
        sign, variance, size = np.sign(r), 1 + r * r, np.abs(r)
        apart = np.where(size >= _CORRELATED, 1.001 - size, np.inf)
        for target, single in zip(targets.T, alone, strict=True):
            scores = {
                "product": ((block * target[:, None]).T @ later) ** 2 / variance,
                "difference": (single[rows, None] - sign * single[start:]) ** 2 / apart,
            }
            for kind, score in scores.items():
                score[np.tril_indices(len(score))] = 0
                partner, best = score.argmax(axis=1), for_kind[kind][:, rows]
                top = score[np.arange(len(score)), partner]
                best[:] = np.where(top > best[0], [top, start + partner], best)
    for kind, (top, partner) in for_kind.items():
        for first in np.argsort(-top, kind="stable")[: min(_SHORTLIST, np.count_nonzero(top))]:
            yield int(first), int(partner[first]), kind

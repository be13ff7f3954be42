"""The outcome among the features, under another name or on another scale."""

from collections.abc import Iterator

import numpy as np
from scipy import stats
from scipy.special import betaincc, gammaln

from ..data.blocks import filled, products
from ..data.cohort import Layer, feature_name
from ..errors import examples
from .association import basis
from .base import Finding, Subject, check

LEADING = 30
COPY = 0.9
"""A feature that shares this much of its variance with the outcome is hardly a measurement."""
FALSE_ALARMS = 0.005
ALONE = 3
"""A real difference this strong shows in more features than these."""


@check("No feature repeats the outcome, or separates its classes perfectly.")
def leaks(subject: Subject) -> Iterator[Finding]:
    for name, layer in subject.layers.items():
        positions = leading_features(subject, layer)
        values, features = layer.values(positions), layer.features[positions].map(feature_name)
        for column, truth in subject.study.outcome.columns.items():
            judge = _of_numbers if truth.dtype.kind == "f" else _of_classes
            (copies, apart), strong = np.zeros((2, len(positions)), bool), 0
            for at, (feature, known) in enumerate(zip(values.T, ~np.isnan(values.T), strict=True)):
                if known.sum() >= 8 and np.ptp(feature[known]) > 0:
                    share, separates, p = judge(feature[known], truth[layer.present][known])
                    strong += share > 0.4
                    if p * len(layer.features) < FALSE_ALARMS:
                        copies[at], apart[at] = share >= COPY, separates and share < COPY
            if copies.any():
                yield Finding(
                    "serious",
                    f"The outcome {column!r} is all but repeated by {examples(features[copies])} "
                    f"in layer {name!r}: remove whatever was derived from it, or defines it.",
                    name,
                )
            if apart.any():
                yield Finding(
                    "serious" if strong <= ALONE else "note",
                    f"The classes of {column!r} are perfectly separated by "
                    f"{examples(features[apart])} in layer {name!r}. That may be real, or the "
                    "outcome under another name.",
                    name,
                )


def leading_features(subject: Subject, layer: Layer) -> np.ndarray:
    """The positions of the features whose values go most closely with the outcome."""
    outcome = subject.study.outcome.take(layer.present)

    def find() -> np.ndarray:
        shapes = [basis(subject.response[layer.present])]
        for truth in outcome.columns.values():
            if not outcome.has_classes:
                shapes.append(basis(np.column_stack([truth, stats.rankdata(truth)])))
        directions, sizes = np.hstack(shapes), [shape.shape[1] for shape in shapes]
        of_shape = np.repeat(np.eye(len(sizes)), sizes, axis=1)
        shares = np.zeros(len(layer.features))
        for positions, block in layer.scan():
            shared, total = products(filled(block, layer.stats.missing[positions]), directions)
            shares[positions] = (of_shape @ shared**2).max(axis=0) / np.where(total > 0, total, 1)
        return np.sort(np.argsort(-shares.round(6), kind="stable")[:LEADING])

    return layer.once(("leading", outcome.array.tobytes()), find)


def _of_numbers(feature: np.ndarray, truth: np.ndarray) -> tuple[float, bool, float]:
    """The squared correlation, of the values or their ranks, and its p-value."""
    if not np.ptp(truth):
        return 0, False, 1
    pairs = (feature, truth), (stats.rankdata(feature), stats.rankdata(truth))
    share = min(max(np.corrcoef(*pair)[0, 1] ** 2 for pair in pairs), 1)
    rank_share = np.corrcoef(*pairs[1])[0, 1] ** 2  # one extreme patient cannot raise this
    return share * (rank_share > 0.5), False, betaincc(0.5, len(truth) / 2 - 1, share)


def _of_classes(feature: np.ndarray, truth: np.ndarray) -> tuple[float, bool, float]:
    """The share of variance between the classes, whether no two overlap, and the chance of that."""
    codes, counts = np.unique(truth, return_inverse=True, return_counts=True)[1:]
    if len(counts) < 2:
        return 0, False, 1
    low, high = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    np.minimum.at(low, codes, feature)
    np.maximum.at(high, codes, feature)
    separates = bool((np.sort(high)[:-1] < np.sort(low)[1:]).all())
    centred = feature - feature.mean()
    share = (np.bincount(codes, centred) ** 2 / counts).sum() / (centred @ centred)
    # The chance that shuffled classes would fall in order, which a class of two often does.
    orders = gammaln(len(codes) + 1) - gammaln(counts + 1).sum() - gammaln(len(counts) + 1)
    return share, separates, np.exp(-orders if separates else -orders / 2)

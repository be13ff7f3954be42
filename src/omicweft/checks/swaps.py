"""Samples that were probably swapped in one layer: each fits another patient's other layers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ..words import counted
from .association import basis
from .base import Finding, Subject, check
from .replicates import quoted_pairs
from .sketches import Sketch

FALSE_ALARMS = 0.01
SERIOUS = 0.05
"""The share of the patients."""
_PATIENTS_PER_AXIS = 6
_TAILS = 8
"""The degrees of freedom of Student's t, which real patients' misfits follow better."""


@check("No two patients' samples seem swapped, as far as the layers resemble each other.")
def swaps(subject: Subject) -> Iterator[Finding]:
    patients = subject.study.cohort.patients.to_numpy()
    found: dict[tuple[int, ...], list[set[str]]] = defaultdict(list)
    for (first, one), (second, other) in combinations(subject.sketches.items(), 2):
        both = one.layer.present & other.layer.present
        if both.sum() >= 3 * _PATIENTS_PER_AXIS:
            for pair in np.flatnonzero(both)[_swapped(_axes(one, both), _axes(other, both))]:
                found[tuple(pair)].append({first, second})
    by_layers = defaultdict(list)
    for pair, mismatches in found.items():  # the swapped layer is in each mismatch
        blamed = set.intersection(*mismatches) or set.union(*mismatches)
        by_layers[tuple(sorted(blamed))].append(pair)
    for names, pairs in by_layers.items():
        layers, count = " or ".join(map(repr, names)), counted(len(pairs), "pair")
        yield Finding(
            "serious" if 2 * len(pairs) >= SERIOUS * len(patients) else "note",
            f"In layer {layers}, the samples of {count} "
            f"of patients may be swapped ({quoted_pairs(patients[np.array(pairs)])}): each fits "
            "the other patient's other layers, and not their own.",
            ", ".join(names),
        )


def _axes(sketch: Sketch, patients: np.ndarray) -> np.ndarray:
    leading = sketch.components[patients[sketch.layer.present]]
    return basis(leading[:, : len(leading) // _PATIENTS_PER_AXIS]) * np.sqrt(len(leading))


def _swapped(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Pairs × 2 positions, from each layer's whitened principal components."""
    if not one.size or not other.size:
        return np.empty((0, 2), int)
    patients = len(one)
    trusted, found = np.ones(patients, bool), np.empty((0, 2), int)
    for _ in range(2):  # the second time without the misfits, which blur the layers' link
        x, y, links = _canonical(one, other, trusted)
        own = _evidence(x, y, links)
        trusted = own >= min(0, np.quantile(own, 0.25))
        if trusted.all():
            return found
    suspects = np.argsort(own)[: min(np.count_nonzero(own < 0), 200)]
    crossed = _evidence(x[suspects, None], y[None, suspects], links)
    both_ways = np.minimum(crossed, crossed.T)
    gain = crossed + crossed.T - own[suspects] - own[suspects, None]
    # By chance a likelihood ratio reaches k once in k tries, and every pair is a try.
    sure = (crossed + crossed.T > np.log(len(suspects) ** 2 / FALSE_ALARMS / 2 + 1)) & (
        both_ways > 0
    )
    gain = np.where(sure & (gain > np.log(patients**2 / FALSE_ALARMS)), gain, 0)
    if not gain.any():
        return found
    best = gain.argmax(axis=1)
    rows = np.flatnonzero(gain.any(axis=1) & (best[best] == np.arange(len(best))))
    return np.unique(np.sort(suspects[np.column_stack([rows, best[rows]])]), axis=0)


def _canonical(
    one: np.ndarray, other: np.ndarray, trusted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The canonical variates, and their correlations less what chance gives."""
    left, links, right = np.linalg.svd(one[trusted].T @ other[trusted], full_matrices=False)
    x, y = one @ left, other @ right.T
    sizes = np.linalg.norm(x[trusted], axis=0) * np.linalg.norm(y[trusted], axis=0)
    chance = min((one.shape[1] + other.shape[1]) / trusted.sum(), 0.9)
    squares = (np.square(links / np.maximum(sizes, 1e-9)) - chance) / (1 - chance)
    return x, y, np.sqrt(squares.clip(0, 0.98))


def _evidence(x: np.ndarray, y: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The log likelihood ratio that `x` and `y` are of one patient, and not of two."""
    noise = 1 - links**2
    misfit = (np.square(y - links * x) + np.square(x - links * y)) / noise / 2
    alone = (np.square(x) + np.square(y)) / 2
    tails = np.log1p(alone / _TAILS) - np.log1p(misfit / _TAILS)
    return ((_TAILS + 1) * tails - np.log(noise)).sum(axis=-1) / 2

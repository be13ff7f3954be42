"""Samples that were probably swapped in one layer: each fits another patient's other layers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..words import counted
from .base import Finding, Subject, check
from .replicates import quoted_pairs
from .sketches import Sketch

FALSE_ALARMS = 0.05
SERIOUS = 0.05
"""The share of the patients."""
MISFIT = -2.0
"""The log likelihood ratio below which a sample may be someone else's."""
_PATIENTS_PER_AXIS = 7
_MOST_SUSPECTS = 200
_TAILS = 12
"""The degrees of freedom of Student's t, which real patients' misfits follow better."""


@check("No two patients' samples seem swapped, as far as the layers resemble each other.")
def swaps(subject: Subject) -> Iterator[Finding]:
    patients, sketches = subject.study.cohort.patients.to_numpy(), subject.sketches
    gains: dict[tuple[int, ...], dict[str, float]] = defaultdict(dict)
    # Of two layers, nothing tells which is the wrong one.
    for name in list(sketches)[: 1 if len(sketches) == 2 else None]:
        others = [sketch for other, sketch in sketches.items() if other != name]
        both = sketches[name].layer.present & np.any([x.layer.present for x in others], axis=0)
        if both.sum() >= 3 * _PATIENTS_PER_AXIS:
            for pair, gain in _swapped(_axes([sketches[name]], both), _axes(others, both)):
                gains[tuple(np.flatnonzero(both)[pair])][name] = gain
    by_layers = defaultdict(list)
    for two, found in gains.items():
        names = tuple(sketches) if len(sketches) == 2 else (max(found, key=found.__getitem__),)
        by_layers[names].append(two)
    for names, pairs in by_layers.items():
        layers, count = " or ".join(map(repr, names)), counted(len(pairs), "pair")
        yield Finding(
            "serious" if len(pairs) > 1 and 2 * len(pairs) >= SERIOUS * len(patients) else "note",
            f"In layer {layers}, the samples of {count} of patients may be swapped "
            f"({quoted_pairs(patients[np.array(pairs)])}): each fits the other patient's other "
            "layers, and not their own.",
            ", ".join(names),
        )


def _axes(sketches: list[Sketch], patients: np.ndarray) -> np.ndarray:
    """The main axes of these layers together, whitened."""
    parts = []
    for sketch in sketches:
        parts.append(part := np.zeros((len(patients), sketch.components.shape[1])))
        part[sketch.layer.present] = sketch.components / np.sqrt(10 + np.arange(part.shape[1]))
    joined = np.hstack(parts)[patients]
    joined -= joined.mean(axis=0)
    sizes, directions = np.linalg.eigh(joined.T @ joined / len(joined))
    kept = np.flatnonzero(sizes > 1e-9)[-min(len(joined) // _PATIENTS_PER_AXIS, 40) :]
    return joined @ (directions[:, kept] / np.sqrt(sizes[kept]))


def _swapped(one: np.ndarray, other: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Each pair's positions, and the log likelihood that swapping them back would gain."""
    if not one.size or not other.size:
        return
    trusted = np.ones(len(one), bool)
    for _ in range(2):  # the second time without the misfits, which blur the layers' link
        x, y, links = _canonical(one, other, trusted)
        own = _evidence(x, y, links)
        trusted = own >= np.quantile(own, 0.1)
    suspects = np.argsort(own)[: min(np.count_nonzero(own < MISFIT), _MOST_SUSPECTS)]
    if len(suspects) < 2:
        return
    crossed = _evidence(x[suspects, None], y[None, suspects], links)
    both_ways = crossed + crossed.T
    gain = both_ways - own[suspects] - own[suspects, None]
    # By chance a likelihood ratio reaches k once in k tries, and every pair is a try.
    fits = both_ways > np.log(len(suspects) * (len(suspects) - 1) / 2 / FALSE_ALARMS)
    fits &= np.minimum(crossed, crossed.T) > 0
    gain = np.where(fits & (gain > np.log(len(one) ** 2 / FALSE_ALARMS)), gain, 0)
    for first, second in enumerate(best := gain.argmax(axis=1)):
        if first < second and best[second] == first and gain[first, second]:
            yield np.sort(suspects[[first, second]]), gain[first, second]


def _canonical(
    one: np.ndarray, other: np.ndarray, trusted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The canonical variates, and their correlations less what chance gives."""
    whitened = []
    for axes in (one, other):
        sizes, directions = np.linalg.eigh(axes[trusted].T @ axes[trusted] / trusted.sum())
        whitened.append(axes @ (directions / np.sqrt(np.maximum(sizes, 0.2))))
    one, other = whitened
    shared = one[trusted].T @ other[trusted] / trusted.sum()
    left, links, right = np.linalg.svd(shared, full_matrices=False)
    chance = min((one.shape[1] + other.shape[1]) / trusted.sum(), 0.9)
    return one @ left, other @ right.T, np.sqrt(((links**2 - chance) / (1 - chance)).clip(0, 0.98))


def _evidence(x: np.ndarray, y: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The log likelihood ratio that `x` and `y` are of one patient, and not of two."""
    noise = 1 - links**2
    misfit = (np.square(y - links * x) + np.square(x - links * y)) / noise / 2
    alone = (np.square(x) + np.square(y)) / 2
    tails = np.log1p(alone / _TAILS) - np.log1p(misfit / _TAILS)
    return ((_TAILS + 1) * tails - np.log(noise)).sum(axis=-1) / 2

"""Centralities of a connected graph taken as an electrical network, weights as conductances."""

import numpy as np
from scipy.linalg import lapack

from ...kernels import compiled

_SAMPLED_PAIRS = 2048
_PAIRS_A_PASS = 512
_TILE = 64  # nodes whose voltages stay in the second-level cache together
_SORTED_AT_ONCE = 2**15


def potentials(weights: np.ndarray) -> np.ndarray:
    """Entry ``(v, s)`` is the voltage at `v` when a unit current flows from `s` to the ground.

    Grounding the best-connected node, unlike taking the pseudo-inverse, keeps the huge voltage
    of a barely attached node out of all other entries.
    """
    degree = weights.sum(axis=1)
    ground = degree.argmax()
    # A cluster attached by less than the rounding of its degrees makes the Laplacian singular.
    # A slight leak from each node to the ground restores it.
    for leak in (0.0, 1e-12, 1e-9):
        laplacian = -weights
        laplacian[ground] = laplacian[:, ground] = 0.0
        np.fill_diagonal(laplacian, degree * (1 + leak))
        factor, failed = lapack.dpotrf(laplacian.T, lower=True, overwrite_a=True)
        if not failed and (factor.diagonal() ** 2 / degree).min() > 1e-14:
            break
    triangle = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = np.add(triangle, triangle.T, order="C")
    np.fill_diagonal(inverse, triangle.diagonal())
    inverse[ground, ground] = 0.0
    return inverse


def closeness(potentials: np.ndarray) -> np.ndarray:
    """The reciprocal of each node's summed effective resistance to the others."""
    own = potentials.diagonal()
    return 1 / (len(own) * own + own.sum() - 2 * potentials.sum(axis=1))


def betweenness(weights: np.ndarray, potentials: np.ndarray) -> np.ndarray:
    """The mean current through each node, over all pairs of other nodes.

    With ``f = potentials[u] − potentials[v]``, edge ``uv`` carries ``w |f_s − f_t|`` for the pair
    ``st``. Over all pairs, that is a fixed linear combination of the sorted `f`.
    """
    n = len(weights)
    signs = 2.0 * np.arange(n) - (n - 1)
    batch = max(1, _SORTED_AT_ONCE // n)
    carried = np.zeros(n)
    for u in range(n - 1):
        later = u + 1 + np.flatnonzero(weights[u, u + 1 :])
        for start in range(0, len(later), batch):
            ends = later[start : start + batch]
            drops = potentials[ends]
            drops -= potentials[u]
            drops.sort(axis=1)
            currents = weights[u, ends] * (drops @ signs)
            carried[ends] += currents
            carried[u] += currents.sum()
    return _mean_throughput(carried, n * (n - 1) // 2, n - 1)


def sampled_betweenness(
    weights: np.ndarray, potentials: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Estimate :func:`betweenness` from random perfect matchings of the nodes.

    Most of a node's current comes from pairs that end at its close neighbours. Matchings use
    every node equally often, which removes the variance that independent pairs would have.
    """
    n = len(weights)
    matchings = max(1, _SAMPLED_PAIRS // (n // 2))
    ends = np.concatenate([rng.permutation(n)[n % 2 :] for _ in range(matchings)])
    pairs = ends.reshape(-1, 2)
    carried = np.zeros(n)
    for start in range(0, len(pairs), _PAIRS_A_PASS):
        sources, sinks = pairs[start : start + _PAIRS_A_PASS].T
        voltages = np.ascontiguousarray((potentials[sources] - potentials[sinks]).T)
        _add_currents(weights, voltages, carried)
    return _mean_throughput(carried, len(pairs), np.bincount(ends, minlength=n))


def _mean_throughput(carried: np.ndarray, pairs: int, as_end: int | np.ndarray) -> np.ndarray:
    """A node's edges carry one unit when it ends a pair, and otherwise its throughput twice."""
    return np.clip((carried - as_end) / (2 * (pairs - as_end)), 0.0, 1.0)


@compiled(fastmath={"reassoc", "nsz"})
def _add_currents(weights: np.ndarray, voltages: np.ndarray, carried: np.ndarray) -> None:
    """Add each edge's absolute current, under every column of `voltages`, to both its nodes."""
    n, pairs = voltages.shape
    for start in range(0, n, _TILE):
        for u in range(start + 1, n):
            for v in range(start, min(start + _TILE, u)):
                if weights[u, v] > 0:
                    here, there = voltages[u], voltages[v]
                    drop = 0.0
                    for pair in range(pairs):
                        drop += abs(here[pair] - there[pair])
                    carried[u] += weights[u, v] * drop
                    carried[v] += weights[u, v] * drop

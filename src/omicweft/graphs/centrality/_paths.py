"""Centralities from shortest paths, with ``1 / weight`` as an edge's length."""

import numpy as np

from ...kernels import compiled

_FEWEST_SOURCES = 256
_EDGE_VISITS = 10**9  # what the sampled sources may cost, if that buys more than the fewest
_TIED = -1
_SETTLED = np.iinfo(np.int64).max


def sample_sources(n: int, rng: np.random.Generator) -> np.ndarray:
    """Choose the nodes to search from; all of them, if that is cheap."""
    return np.sort(rng.permutation(n)[: max(_FEWEST_SOURCES, _EDGE_VISITS // n**2)])


def closeness_and_load(weights: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Closeness and load in a connected graph; exact if every node is one of the `sources`."""
    n = len(weights)
    with np.errstate(divide="ignore"):
        lengths = 1 / weights
    distances, load = np.empty((len(sources), n)), np.zeros(n)
    order, parent = np.empty(n, np.int64), np.empty(n, np.int64)
    for source, distance in zip(sources, distances, strict=True):
        distance[:] = np.inf
        _dijkstra(lengths, source, distance, distance.view(np.int64), order, parent)
        load += _load_from(lengths, distance, order, parent)

    other_sources = np.full(n, len(sources))
    other_sources[sources] -= 1
    seen = distances.sum(axis=0)
    farness = seen * (n - 1) / other_sources
    known = distances.sum(axis=1)
    # A remote node, sampled or missed, shifts every estimate alike. The sources' own sums are
    # exact, and reveal that shift.
    farness = np.maximum(farness + np.median(known - farness[sources]), seen)
    farness[sources] = known
    return (n - 1) / farness, load / (other_sources * max(n - 2, 1))


@compiled()
def _dijkstra(
    lengths: np.ndarray,
    source: int,
    distance: np.ndarray,
    bits: np.ndarray,
    order: np.ndarray,
    parent: np.ndarray,
) -> None:
    """Fill `distance`, the `order` in which nodes settle, and each one's `parent` or `_TIED`.

    Non-negative floats sort as their `bits` do, and a minimum of integers is vectorised.
    """
    n = len(distance)
    settled = np.zeros(n, np.int64)
    distance[source] = 0.0
    u = source
    for step in range(n):
        order[step] = u
        settled[u] = _SETTLED
        base, row = distance[u], lengths[u]
        for v in range(n):
            new, old, via = base + row[v], distance[v], parent[v]
            via = _TIED if new == old else via
            parent[v] = u if new < old else via
            distance[v] = new if new < old else old
        nearest = _SETTLED
        for v in range(n):
            key = bits[v] | settled[v]
            nearest = key if key < nearest else nearest
        for v in range(n):
            if bits[v] | settled[v] == nearest:
                u = v
                break


@compiled()
def _load_from(
    lengths: np.ndarray, distance: np.ndarray, order: np.ndarray, parent: np.ndarray
) -> np.ndarray:
    """How much passes through each node when all send one unit to the source, split at ties."""
    n, source = len(order), order[0]
    passing = np.zeros(n)
    for step in range(n - 1, 0, -1):
        v = order[step]
        if lengths[source, v] == distance[v]:
            continue  # as in NetworkX, a direct edge takes everything, even in a tie
        if parent[v] != _TIED:
            passing[parent[v]] += passing[v] + 1
            continue
        ties = 0
        for earlier in range(step):
            u = order[earlier]
            ties += distance[u] + lengths[v, u] == distance[v]
        for earlier in range(step):
            u = order[earlier]
            if distance[u] + lengths[v, u] == distance[v]:
                passing[u] += (passing[v] + 1) / ties
    return passing

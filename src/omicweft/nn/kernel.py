"""Graph attention for many patients on one graph, forward and backward.

    out_i = Σ_j softmax_j(LeakyReLU(query_i + key_j)) · value_j,   j over row i of the CSR graph

Arrays are ``[head, (channel,) node, block, lane]``, and a lane is a patient. One task is one head
of one block, so no two threads write to one place and the result is the same for any number of
them. Nothing is stored for an edge: the backward pass computes the weights again.

On either side of the LeakyReLU's kink, ``exp`` of a score is a query's factor times a key's, so
an edge needs no ``exp``. Keys too far apart for that in float32 take the plain softmax.

Channels go four at a time while they last: independent sums hide a multiply-add's latency.
"""

import numpy as np
from numba import njit

from .lanes import (
    WIDTH,
    Lanes,
    any_greater,
    exp,
    inlined,
    load,
    maximum,
    splat,
    store,
    where_greater,
)

_WIDEST_FACTORED_KEYS = 50.0
# A task's table has a row for each node: its key, the key's two factors, and then its values.
_KEY, _ABOVE, _BELOW, _VALUES = 0, 1, 2, 3

Array = np.ndarray


@inlined
def _table(
    keys: Array, values: Array, head: int, block: int, slope: float
) -> tuple[Array, Lanes, bool]:
    """All that a neighbour offers, side by side; the factors' centre; and whether they are safe."""
    channels, nodes = values.shape[1:3]
    low = high = load(keys, (head, 0, block))
    for j in range(nodes):
        key = load(keys, (head, j, block))
        low, high = where_greater(low, key, key, low), maximum(high, key)
    centre = (low + high) * 0.5
    table = np.empty((nodes, _VALUES + channels, WIDTH), np.float32)
    for j in range(nodes):
        key = load(keys, (head, j, block))
        store(table, (j, _KEY), key)
        store(table, (j, _ABOVE), exp(key - centre))
        store(table, (j, _BELOW), exp((key - centre) * slope))
    for c in range(channels):
        for j in range(nodes):
            store(table, (j, _VALUES + c), load(values, (head, c, j, block)))
    return table, centre, not any_greater(high - low, _WIDEST_FACTORED_KEYS)


@inlined
def _query_factors(query: Lanes, centre: Lanes, slope: float) -> tuple[Lanes, Lanes]:
    """The factors above and below the kink, scaled so that the larger is 1."""
    gap = (query + centre) * (1 - slope)
    smaller = exp(where_greater(gap, 0, 0 - gap, gap))
    return where_greater(gap, 0, 1, smaller), where_greater(gap, 0, smaller, 1)


@inlined
def _largest_score(table: Array, neighbours: Array, query: Lanes, slope: float) -> Lanes:
    key = load(table, (neighbours[0], _KEY))
    for j in neighbours:
        key = maximum(key, load(table, (j, _KEY)))
    return _leaky(query + key, slope)


@inlined
def _leaky(score: Lanes, slope: float) -> Lanes:
    return maximum(score, score * slope)


@inlined
def _weight(table: Array, j: int, node: tuple[bool, Lanes, Lanes], slope: float) -> Lanes:
    """An edge's unnormalised weight. `node` holds two factors, or the query and its top score."""
    factored, first, second = node
    if factored:
        return maximum(first * load(table, (j, _ABOVE)), second * load(table, (j, _BELOW)))
    return exp(_leaky(first + load(table, (j, _KEY)), slope) - second)


@inlined
def _node(
    table: Array, neighbours: Array, query: Lanes, centre: Lanes, factored: bool, slope: float
) -> tuple[bool, Lanes, Lanes]:
    if factored:
        above, below = _query_factors(query, centre, slope)
        return factored, above, below
    return factored, query, _largest_score(table, neighbours, query, slope)


@njit(cache=True, nogil=True)
def forward(
    first: int,
    last: int,
    indptr: Array,
    indices: Array,
    slope: float,
    queries: Array,
    keys: Array,
    values: Array,
    out: Array,
    norms: Array,
) -> None:
    """For the tasks from `first` up to `last`, fill `out` and each softmax's normaliser."""
    _, channels, nodes, blocks, _ = values.shape
    for task in range(first, last):
        head, block = divmod(task, blocks)
        table, centre, factored = _table(keys, values, head, block, slope)
        for i in range(nodes):
            neighbours = indices[indptr[i] : indptr[i + 1]]
            node = _node(
                table, neighbours, load(queries, (head, i, block)), centre, factored, slope
            )
            c = 0
            while c < channels:
                four, at = c + 4 <= channels, _VALUES + c
                total = sum0 = sum1 = sum2 = sum3 = splat(0)
                for j in neighbours:
                    weight = _weight(table, j, node, slope)
                    total += weight
                    sum0 += weight * load(table, (j, at))
                    if four:
                        sum1 += weight * load(table, (j, at + 1))
                        sum2 += weight * load(table, (j, at + 2))
                        sum3 += weight * load(table, (j, at + 3))
                norm = 1 / total
                store(norms, (head, i, block), norm)
                store(out, (head, c, i, block), sum0 * norm)
                if four:
                    store(out, (head, c + 1, i, block), sum1 * norm)
                    store(out, (head, c + 2, i, block), sum2 * norm)
                    store(out, (head, c + 3, i, block), sum3 * norm)
                c += 4 if four else 1


@inlined
def _exchange(
    table: Array, d_table: Array, j: int, at: int, weight: Lanes, channel: tuple[Lanes, Lanes]
) -> Lanes:
    """Send one channel's gradient to a neighbour, and return its part in the score's."""
    grad, out = channel
    store(d_table, (j, at), load(d_table, (j, at)) + weight * grad)
    return grad * (load(table, (j, at)) - out)


@njit(cache=True, nogil=True)
def backward(
    first: int,
    last: int,
    indptr: Array,
    indices: Array,
    slope: float,
    queries: Array,
    keys: Array,
    values: Array,
    out: Array,
    norms: Array,
    d_out: Array,
    d_queries: Array,
    d_keys: Array,
    d_values: Array,
) -> None:
    """For the tasks from `first` up to `last`, fill the three inputs' gradients from `d_out`."""
    _, channels, nodes, blocks, _ = values.shape
    for task in range(first, last):
        head, block = divmod(task, blocks)
        table, centre, factored = _table(keys, values, head, block, slope)
        d_table = np.zeros_like(table)
        for i in range(nodes):
            neighbours = indices[indptr[i] : indptr[i + 1]]
            query, norm = load(queries, (head, i, block)), load(norms, (head, i, block))
            node = _node(table, neighbours, query, centre, factored, slope)
            c, d_query = 0, splat(0)
            while c < channels:
                four, at = c + 4 <= channels, _VALUES + c
                c0, c1 = (head, c, i, block), (head, c + four, i, block)
                c2, c3 = (head, c + 2 * four, i, block), (head, c + 3 * four, i, block)
                own0 = load(d_out, c0) * norm, load(out, c0)
                own1 = load(d_out, c1) * norm, load(out, c1)
                own2 = load(d_out, c2) * norm, load(out, c2)
                own3 = load(d_out, c3) * norm, load(out, c3)
                for j in neighbours:
                    weight = _weight(table, j, node, slope)
                    pull = _exchange(table, d_table, j, at, weight, own0)
                    if four:
                        pull += _exchange(table, d_table, j, at + 1, weight, own1)
                        pull += _exchange(table, d_table, j, at + 2, weight, own2)
                        pull += _exchange(table, d_table, j, at + 3, weight, own3)
                    steepness = where_greater(query + load(table, (j, _KEY)), 0, 1, slope)
                    d_score = weight * steepness * pull
                    d_query += d_score
                    store(d_table, (j, _KEY), load(d_table, (j, _KEY)) + d_score)
                c += 4 if four else 1
            store(d_queries, (head, i, block), d_query)
        for j in range(nodes):
            store(d_keys, (head, j, block), load(d_table, (j, _KEY)))
        for c in range(channels):
            for j in range(nodes):
                store(d_values, (head, c, j, block), load(d_table, (j, _VALUES + c)))

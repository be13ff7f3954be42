"""Graph attention for many patients on one graph, forward and backward.

    out_i = Σ_j softmax_j(LeakyReLU(query_i + key_j)) · value_j,   j over row i of the CSR graph

Arrays are ``[head, (channel,) node, block, lane]``, and a lane is a patient. One task is one head
of one block, so no two threads write to one place and the result is the same for any number of
them. Nothing is stored for an edge: the backward pass computes the weights again.

On either side of the LeakyReLU's kink, ``exp`` of a score is a query's factor times a key's, so
an edge needs no ``exp``. Keys too far apart for that in float32 take the plain softmax.
"""

import numpy as np
from numba import njit, prange

from .lanes import WIDTH, Lanes, any_greater, exp, load, maximum, splat, store, where_greater

_WIDEST_FACTORED_KEYS = 50.0
_KEY, _ABOVE, _BELOW = 0, 1, 2

Array = np.ndarray


@njit
def _pack(values: Array, head: int, block: int) -> Array:
    """One task's values as ``[node, channel, lane]``, so that a neighbour's lie together."""
    channels, nodes = values.shape[1:3]
    packed = np.empty((nodes, channels, WIDTH), np.float32)
    for c in range(channels):
        for j in range(nodes):
            store(packed, (j, c), load(values, (head, c, j, block)))
    return packed


@njit
def _factor_keys(keys: Array, head: int, block: int, slope: float) -> tuple[Array, Lanes, bool]:
    """Each key with its two factors, the centre that they refer to, and whether they are safe."""
    nodes = keys.shape[1]
    low = high = load(keys, (head, 0, block))
    for j in range(nodes):
        key = load(keys, (head, j, block))
        low, high = where_greater(low, key, key, low), maximum(high, key)
    centre = (low + high) * 0.5
    factors = np.empty((nodes, 3, WIDTH), np.float32)
    for j in range(nodes):
        key = load(keys, (head, j, block))
        store(factors, (j, _KEY), key)
        store(factors, (j, _ABOVE), exp(key - centre))
        store(factors, (j, _BELOW), exp((key - centre) * slope))
    return factors, centre, not any_greater(high - low, _WIDEST_FACTORED_KEYS)


@njit
def _weigh(
    weights: Array,
    neighbours: Array,
    query: Lanes,
    factors: Array,
    centre: Lanes,
    factored: bool,
    slope: float,
) -> Lanes:
    """Fill in one node's unnormalised weights, and return the reciprocal of their sum."""
    total = splat(0)
    if factored:
        gap = (query + centre) * (1 - slope)
        smaller = exp(where_greater(gap, 0, 0 - gap, gap))
        above, below = where_greater(gap, 0, 1, smaller), where_greater(gap, 0, smaller, 1)
        for e in range(len(neighbours)):
            j = neighbours[e]
            weight = maximum(above * load(factors, (j, _ABOVE)), below * load(factors, (j, _BELOW)))
            store(weights, (e,), weight)
            total += weight
    else:
        largest = splat(-np.inf)
        for e in range(len(neighbours)):
            score = query + load(factors, (neighbours[e], _KEY))
            score = maximum(score, score * slope)
            store(weights, (e,), score)
            largest = maximum(largest, score)
        for e in range(len(neighbours)):
            weight = exp(load(weights, (e,)) - largest)
            store(weights, (e,), weight)
            total += weight
    return 1 / total


@njit
def _forward_task(
    indptr: Array,
    indices: Array,
    slope: float,
    queries: Array,
    keys: Array,
    values: Array,
    out: Array,
    head: int,
    block: int,
) -> None:
    channels, nodes = values.shape[1:3]
    packed = _pack(values, head, block)
    factors, centre, factored = _factor_keys(keys, head, block, slope)
    weights = np.empty((nodes, WIDTH), np.float32)
    unrolled = channels - channels % 4
    for i in range(nodes):
        neighbours = indices[indptr[i] : indptr[i + 1]]
        query = load(queries, (head, i, block))
        norm = _weigh(weights, neighbours, query, factors, centre, factored, slope)
        # Four independent sums hide the latency of a multiply-add.
        for c in range(0, unrolled, 4):
            sum0 = sum1 = sum2 = sum3 = splat(0)
            for e in range(len(neighbours)):
                j, weight = neighbours[e], load(weights, (e,))
                sum0 += weight * load(packed, (j, c))
                sum1 += weight * load(packed, (j, c + 1))
                sum2 += weight * load(packed, (j, c + 2))
                sum3 += weight * load(packed, (j, c + 3))
            store(out, (head, c, i, block), sum0 * norm)
            store(out, (head, c + 1, i, block), sum1 * norm)
            store(out, (head, c + 2, i, block), sum2 * norm)
            store(out, (head, c + 3, i, block), sum3 * norm)
        for c in range(unrolled, channels):
            sum0 = splat(0)
            for e in range(len(neighbours)):
                sum0 += load(weights, (e,)) * load(packed, (neighbours[e], c))
            store(out, (head, c, i, block), sum0 * norm)


@njit(inline="always")
def _exchange(packed: Array, d_packed: Array, j: int, c: int, weight: Lanes, grad: Lanes) -> Lanes:
    """Send one channel's gradient to a neighbour, and return its part in the weight's."""
    store(d_packed, (j, c), load(d_packed, (j, c)) + weight * grad)
    return grad * load(packed, (j, c))


@njit
def _backward_task(
    indptr: Array,
    indices: Array,
    slope: float,
    queries: Array,
    keys: Array,
    values: Array,
    d_out: Array,
    d_queries: Array,
    d_keys: Array,
    d_values: Array,
    head: int,
    block: int,
) -> None:
    channels, nodes = values.shape[1:3]
    packed, grads = _pack(values, head, block), _pack(d_out, head, block)
    factors, centre, factored = _factor_keys(keys, head, block, slope)
    weights = np.empty((nodes, WIDTH), np.float32)
    d_weights = np.empty((nodes, WIDTH), np.float32)
    d_packed = np.zeros((nodes, channels, WIDTH), np.float32)
    d_key = np.zeros((nodes, WIDTH), np.float32)
    unrolled = channels - channels % 4
    for i in range(nodes):
        neighbours = indices[indptr[i] : indptr[i + 1]]
        query = load(queries, (head, i, block))
        norm = _weigh(weights, neighbours, query, factors, centre, factored, slope)
        for e in range(len(neighbours)):
            store(weights, (e,), load(weights, (e,)) * norm)
            store(d_weights, (e,), splat(0))
        for c in range(0, unrolled, 4):
            grad0, grad1 = load(grads, (i, c)), load(grads, (i, c + 1))
            grad2, grad3 = load(grads, (i, c + 2)), load(grads, (i, c + 3))
            for e in range(len(neighbours)):
                j, weight, dot = neighbours[e], load(weights, (e,)), load(d_weights, (e,))
                dot += _exchange(packed, d_packed, j, c, weight, grad0)
                dot += _exchange(packed, d_packed, j, c + 1, weight, grad1)
                dot += _exchange(packed, d_packed, j, c + 2, weight, grad2)
                dot += _exchange(packed, d_packed, j, c + 3, weight, grad3)
                store(d_weights, (e,), dot)
        for c in range(unrolled, channels):
            grad0 = load(grads, (i, c))
            for e in range(len(neighbours)):
                dot = _exchange(packed, d_packed, neighbours[e], c, load(weights, (e,)), grad0)
                store(d_weights, (e,), load(d_weights, (e,)) + dot)
        mean = d_query = splat(0)
        for e in range(len(neighbours)):
            mean += load(weights, (e,)) * load(d_weights, (e,))
        for e in range(len(neighbours)):
            j = neighbours[e]
            steepness = where_greater(query + load(factors, (j, _KEY)), 0, 1, slope)
            d_score = load(weights, (e,)) * (load(d_weights, (e,)) - mean) * steepness
            d_query += d_score
            store(d_key, (j,), load(d_key, (j,)) + d_score)
        store(d_queries, (head, i, block), d_query)
    for j in range(nodes):
        store(d_keys, (head, j, block), load(d_key, (j,)))
    for c in range(channels):
        for j in range(nodes):
            store(d_values, (head, c, j, block), load(d_packed, (j, c)))


@njit(cache=True, parallel=True)
def forward(
    indptr: Array,
    indices: Array,
    slope: float,
    queries: Array,
    keys: Array,
    values: Array,
    out: Array,
) -> None:
    """Fill `out`, which is shaped like `values`."""
    blocks = keys.shape[2]
    for task in prange(len(keys) * blocks):
        head, block = divmod(np.intp(task), blocks)
        _forward_task(indptr, indices, slope, queries, keys, values, out, head, block)


@njit(cache=True, parallel=True)
def backward(
    indptr: Array,
    indices: Array,
    slope: float,
    queries: Array,
    keys: Array,
    values: Array,
    d_out: Array,
    d_queries: Array,
    d_keys: Array,
    d_values: Array,
) -> None:
    """Fill the gradients of the three inputs from `d_out`."""
    blocks = keys.shape[2]
    for task in prange(len(keys) * blocks):
        head, block = divmod(np.intp(task), blocks)
        _backward_task(
            indptr, indices, slope, queries, keys, values,
            d_out, d_queries, d_keys, d_values, head, block,
        )  # fmt: skip

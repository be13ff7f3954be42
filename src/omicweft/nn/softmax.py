"""One head's attention for one block of patients, forward and backward.

    mean_i = Σ_j softmax_j(LeakyReLU(query_i + key_j)) · value_j,   j over row i of the CSR graph

Arrays are ``[node, column, lane]``, and a lane is a patient. Nothing is stored for an edge: the
backward pass computes the weights again.

On either side of the LeakyReLU's kink, ``exp`` of a score is a query's factor times a key's, so
an edge needs no ``exp``. Keys too far apart for that in float32 take the plain softmax.

Values go four at a time while they last: independent sums hide a multiply-add's latency.
"""

import numpy as np

from .lanes import Lanes, any_greater, exp, inlined, load, maximum, splat, store, where_greater

_WIDEST_FACTORED_KEYS = 50.0
# The columns of a table: the key's two factors, then what the caller fills in. The means have
# the softmax's normaliser, and then a column for each value.
_ABOVE, _BELOW, QUERY, _KEY, VALUES = range(5)
_NORM, MEANS = range(2)

Array = np.ndarray
Node = tuple[bool, Lanes, Lanes]
"""Whether the weights are factored; then the query's two factors, or it and its top score."""


@inlined
def _centre(table: Array) -> tuple[Lanes, bool]:
    """The middle of the keys, and whether factors around it are safe."""
    low = high = load(table, (0, _KEY))
    for j in range(len(table)):
        key = load(table, (j, _KEY))
        low, high = where_greater(low, key, key, low), maximum(high, key)
    return (low + high) * 0.5, not any_greater(high - low, _WIDEST_FACTORED_KEYS)


@inlined
def _leaky(score: Lanes, slope: float) -> Lanes:
    return maximum(score, score * slope)


@inlined
def _node(
    table: Array, neighbours: Array, query: Lanes, centre: Lanes, factored: bool, slope: float
) -> Node:
    if factored:
        # Scaled so that the larger factor is 1.
        gap = (query + centre) * (1 - slope)
        smaller = exp(where_greater(gap, 0, 0 - gap, gap))
        return factored, where_greater(gap, 0, 1, smaller), where_greater(gap, 0, smaller, 1)
    key = load(table, (neighbours[0], _KEY))
    for j in neighbours:
        key = maximum(key, load(table, (j, _KEY)))
    return factored, query, _leaky(query + key, slope)


@inlined
def _weight(table: Array, j: int, node: Node, slope: float) -> Lanes:
    factored, first, second = node
    if factored:
        return maximum(first * load(table, (j, _ABOVE)), second * load(table, (j, _BELOW)))
    return exp(_leaky(first + load(table, (j, _KEY)), slope) - second)


@inlined
def attend(indptr: Array, indices: Array, slope: float, table: Array, means: Array) -> None:
    """Fill `means`, and the table's factors."""
    nodes, count = len(table), table.shape[1] - VALUES
    centre, factored = _centre(table)
    for j in range(nodes):
        key = load(table, (j, _KEY)) - centre
        store(table, (j, _ABOVE), exp(key))
        store(table, (j, _BELOW), exp(key * slope))
    for i in range(nodes):
        neighbours = indices[indptr[i] : indptr[i + 1]]
        node = _node(table, neighbours, load(table, (i, QUERY)), centre, factored, slope)
        c = 0
        while c < count:
            four, at = c + 4 <= count, VALUES + c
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
            store(means, (i, _NORM), norm)
            store(means, (i, MEANS + c), sum0 * norm)
            if four:
                store(means, (i, MEANS + c + 1), sum1 * norm)
                store(means, (i, MEANS + c + 2), sum2 * norm)
                store(means, (i, MEANS + c + 3), sum3 * norm)
            c += 4 if four else 1


@inlined
def _column(means: Array, d_means: Array, i: int, c: int) -> tuple[Lanes, Lanes]:
    return load(d_means, (i, MEANS + c)) * load(means, (i, _NORM)), load(means, (i, MEANS + c))


@inlined
def _exchange(
    table: Array, d_table: Array, j: int, at: int, weight: Lanes, column: tuple[Lanes, Lanes]
) -> Lanes:
    """Send one value's gradient to a neighbour, and return its part in the score's."""
    grad, mean = column
    store(d_table, (j, at), load(d_table, (j, at)) + weight * grad)
    return grad * (load(table, (j, at)) - mean)


@inlined
def attend_backward(
    indptr: Array,
    indices: Array,
    slope: float,
    table: Array,
    means: Array,
    d_means: Array,
    d_table: Array,
) -> None:
    """Fill `d_table`, zeros at first, with the gradient of the queries, keys and values."""
    nodes, count = len(table), table.shape[1] - VALUES
    centre, factored = _centre(table)
    for i in range(nodes):
        neighbours, query = indices[indptr[i] : indptr[i + 1]], load(table, (i, QUERY))
        node = _node(table, neighbours, query, centre, factored, slope)
        c, d_query = 0, splat(0)
        while c < count:
            four, at = c + 4 <= count, VALUES + c
            column0 = _column(means, d_means, i, c)
            column1 = _column(means, d_means, i, c + four)
            column2 = _column(means, d_means, i, c + 2 * four)
            column3 = _column(means, d_means, i, c + 3 * four)
            for j in neighbours:
                weight = _weight(table, j, node, slope)
                pull = _exchange(table, d_table, j, at, weight, column0)
                if four:
                    pull += _exchange(table, d_table, j, at + 1, weight, column1)
                    pull += _exchange(table, d_table, j, at + 2, weight, column2)
                    pull += _exchange(table, d_table, j, at + 3, weight, column3)
                steepness = where_greater(query + load(table, (j, _KEY)), 0, 1, slope)
                d_score = weight * steepness * pull
                d_query += d_score
                store(d_table, (j, _KEY), load(d_table, (j, _KEY)) + d_score)
            c += 4 if four else 1
        store(d_table, (i, QUERY), d_query)

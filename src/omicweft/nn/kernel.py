"""A whole attention level, forward and backward, on blocks of eight patients.

For each head: `maps` takes a node's inputs to its query, key and values; the values are averaged
by attention; and each output channel is ``elu(gain · mean + bias)``. The level also returns those
channels reduced to one number a node. With a single value, all of a head's channels share it.

A block stays in the cache from its first step to its last. Each has its own outputs and its own
share of the parameters' gradients, so the result is the same for any number of threads.
"""

import numpy as np

from ..kernels import compiled
from .lanes import WIDTH, Lanes, exp, inlined, load, splat, store, where_greater
from .softmax import MEANS, QUERY, attend, attend_backward

GAIN, BIAS, REDUCTION = range(3)
"""The rows of `finish`, which has a column for each output channel."""

Array = np.ndarray


@compiled()
def aligned_zeros(size: int) -> Array:
    """Starting on a cache line, so that no load of the lanes spans two."""
    room = np.zeros(size + 16, np.float32)
    start = 16 - np.int64(room.ctypes.data % 64) // 4
    return room[start : start + size]


@inlined
def _add(array: Array, index: tuple[int, int], value: Lanes) -> None:
    store(array, index, load(array, index) + value)


@inlined
def _add_product(matrix: Array, source: Array, start: int, target: Array, at: int) -> None:
    """For each node, add `matrix` times its columns from `start` to its columns from `at`."""
    rows, columns = matrix.shape
    for j in range(len(source)):
        for r0 in range(0, rows, 4):
            # Past the last row, the same row is worked again, which does no harm.
            r1, r2, r3 = min(r0 + 1, rows - 1), min(r0 + 2, rows - 1), min(r0 + 3, rows - 1)
            sum0, sum1 = load(target, (j, at + r0)), load(target, (j, at + r1))
            sum2, sum3 = load(target, (j, at + r2)), load(target, (j, at + r3))
            for k in range(columns):
                value = load(source, (j, start + k))
                sum0 += value * matrix[np.uintp(r0), k]
                sum1 += value * matrix[np.uintp(r1), k]
                sum2 += value * matrix[np.uintp(r2), k]
                sum3 += value * matrix[np.uintp(r3), k]
            store(target, (j, at + r0), sum0)
            store(target, (j, at + r1), sum1)
            store(target, (j, at + r2), sum2)
            store(target, (j, at + r3), sum3)


@inlined
def _add_outer(d_table: Array, x: Array, d_map: Array) -> None:
    """The gradient of a head's map, lane by lane, two nodes at a time."""
    nodes = len(x)
    for j in range(0, nodes, 2):
        other = min(j + 1, nodes - 1)
        for r in range(len(d_map)):
            grad, next_grad = load(d_table, (j, QUERY + r)), load(d_table, (other, QUERY + r))
            next_grad = next_grad * (other - j)
            for k in range(d_map.shape[1]):
                _add(d_map, (r, k), grad * load(x, (j, k)) + next_grad * load(x, (other, k)))


@compiled(nogil=True)
def forward(
    first: int,
    last: int,
    graph: tuple[Array, Array, float],
    parameters: tuple[Array, Array],
    state: tuple[Array, Array, Array, Array],
    reduced: Array,
) -> None:
    """For the blocks from `first` up to `last`, fill all of `state` but x, and `reduced`.

    `state` is x and the output, as ``[block, node, channel, lane]``, then each head's table
    (zeros at first) and means, as ``[block, head, node, column, lane]``. `reduced` is
    ``[block, lane, node]``.
    """
    (indptr, indices, slope), (maps, finish), (xs, outs, tables, all_means) = (
        graph,
        parameters,
        state,
    )
    heads, nodes, channels = len(maps), xs.shape[1], finish.shape[1] // len(maps)
    last_mean = all_means.shape[3] - 1
    for block in range(first, last):
        out, total = outs[block], np.zeros((nodes, 1, WIDTH), np.float32)
        for head in range(heads):
            table, means = tables[block, head], all_means[block, head]
            _add_product(maps[head], xs[block], 0, table, QUERY)
            attend(indptr, indices, slope, table, means)
            for i in range(nodes):
                for c in range(channels):
                    own, mean = head * channels + c, load(means, (i, min(MEANS + c, last_mean)))
                    y = mean * finish[GAIN, own] + finish[BIAS, own]
                    y = where_greater(y, 0, y, exp(y) - 1)
                    store(out, (i, own), y)
                    _add(total, (i, 0), y * finish[REDUCTION, own])
        for lane in range(WIDTH):
            for i in range(nodes):
                reduced[block, lane, i] = total[i, 0, lane]


@compiled(nogil=True)
def backward(
    first: int,
    last: int,
    graph: tuple[Array, Array, float],
    parameters: tuple[Array, Array],
    state: tuple[Array, Array, Array, Array],
    upstream: tuple[Array, Array],
    grads: tuple[Array, Array, Array],
) -> None:
    """Add to `grads`: of x, and for each block and lane of `maps` and of `finish`.

    `upstream` holds the gradients of the output (no blocks if it is unused) and of `reduced`.
    """
    (indptr, indices, slope), (maps, finish), (xs, outs, tables, all_means) = (
        graph,
        parameters,
        state,
    )
    (d_outs, d_reduced), (d_xs, d_maps, d_finishes) = upstream, grads
    heads, nodes, channels = len(maps), xs.shape[1], finish.shape[1] // len(maps)
    last_mean = all_means.shape[3] - 1
    for block in range(first, last):
        d_finish, d_total = d_finishes[block], np.empty((nodes, WIDTH), np.float32)
        for i in range(nodes):
            for lane in range(WIDTH):
                d_total[i, lane] = d_reduced[block, lane, i]
        for head in range(heads):
            table, means = tables[block, head], all_means[block, head]
            d_means = aligned_zeros(means.size).reshape(means.shape)
            for i in range(nodes):
                d_sum = load(d_total, (i,))
                for c in range(channels):
                    own, at = head * channels + c, min(MEANS + c, last_mean)
                    y = load(outs, (block, i, own))
                    d_y = load(d_outs, (block, i, own)) if len(d_outs) else splat(0)
                    d_y = (d_y + d_sum * finish[REDUCTION, own]) * where_greater(y, 0, 1, y + 1)
                    _add(d_finish, (GAIN, own), d_y * load(means, (i, at)))
                    _add(d_finish, (BIAS, own), d_y)
                    _add(d_finish, (REDUCTION, own), d_sum * y)
                    _add(d_means, (i, at), d_y * finish[GAIN, own])
            d_table = aligned_zeros(table.size).reshape(table.shape)
            attend_backward(indptr, indices, slope, table, means, d_means, d_table)
            _add_product(maps[head].T, d_table, QUERY, d_xs[block], 0)
            _add_outer(d_table, xs[block], d_maps[block, head])

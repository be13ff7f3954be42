"""The inner loop of SNF: ``P_v ← N(S_v · mean of the other P · S_vᵀ)`` with a sparse ``S_v``.

A matrix is held as panels of `WIDTH` columns, ``matrix[panel, row, lane]``. One panel fits in the
cache, so the K rows that each output row combines are cheap to reach. ``N`` is never applied in
memory: a normalised entry is ``matrix[i, j] * (share[i] + share[j])``.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from .. import threads
from ..kernels import compiled

WIDTH = 16
_PANELS_A_THREAD = 24


def _emit(_: Any, out: Any, at: Any, panel: Any, columns: Any, weights: Any, row: Any) -> Any:
    """``out[at] = weights[row] @ panel[columns[row]]``, for C-ordered arrays.

    Written as one vector of `WIDTH` lanes, because a plain loop keeps the sum in memory.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, panel, columns, weights = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 3, 4)
        )
        vector = ir.VectorType(ir.DoubleType(), WIDTH)
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)

        def line(array: Any, index: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [index])

        count = builder.extract_value(columns.shape, 1)
        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        with cgutils.for_range(builder, count) as loop:
            entry = [builder.add(builder.mul(args[5], count), loop.index)]
            weight = builder.load(builder.gep(weights.data, entry))
            spread = builder.insert_element(ir.Constant(vector, None), weight, ir.IntType(32)(0))
            spread = builder.shuffle_vector(spread, spread, lane_zero)
            values = builder.load(
                line(panel, builder.load(builder.gep(columns.data, entry))), align=8
            )
            term = builder.fmul(spread, values, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), line(out, args[1]), align=8)
        return context.get_dummy_value()

    return numba.void(out, numba.intp, panel, columns, weights, numba.intp), generate


_combine: Any = intrinsic(_emit)


@compiled()
def _aligned_zeros(rows: int) -> np.ndarray:
    """Rows of `WIDTH` that each start a cache line; others would span three lines, not two."""
    flat = np.zeros((rows + 1) * WIDTH)
    skip = -np.int64(flat.ctypes.data) % (8 * WIDTH) // 8
    return flat[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


@compiled(fastmath={"reassoc", "contract"}, nogil=True)
def _left_panel(
    p: int,
    old: np.ndarray,
    shares: np.ndarray,
    layer: int,
    columns: np.ndarray,
    weights: np.ndarray,
    half: np.ndarray,
) -> None:
    """Panel `p` of ``S · mean of the other P``, written transposed to `half`."""
    n_layers, n_panels, size, width = old.shape
    first = p * WIDTH
    mean = _aligned_zeros(size)
    for other in range(n_layers):
        if other != layer:
            panel, share = old[other, p], shares[other]
            across = share[first : first + WIDTH]
            for i in range(size):
                own = share[i]
                for lane in range(width):
                    mean[i, lane] += panel[i, lane] * (own + across[lane])
    for lane in range(WIDTH):
        mean[first + lane, lane] = 0.5 * (n_layers - 1)
    tile = np.empty((WIDTH, WIDTH))
    for q in range(n_panels):
        for i in range(WIDTH):
            _combine(tile, i, mean, columns, weights, q * WIDTH + i)
        for lane in range(WIDTH):
            for i in range(WIDTH):
                half[q, first + lane, i] = tile[i, lane]


@compiled(fastmath={"reassoc", "contract"}, nogil=True)
def _right_panel(
    p: int,
    half: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    new: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Panel `p` of ``S · half`` from the diagonal down, its mirror image, and their row sums."""
    first = p * WIDTH
    source, panel = half[p], new[p]
    # One pass in order brings the panel into the cache; the scattered reads below would each wait.
    # The sum is overwritten, and stored only so that the compiler keeps the pass.
    sums[p, first] = source.ravel()[::8].sum()
    down = np.zeros(WIDTH)
    for q in range(p, len(new)):
        top = q * WIDTH
        for i in range(top, top + WIDTH):
            _combine(panel, i, source, columns, weights, i)
            if q == p:
                panel[i, i - top] = 0
            total = 0.0
            for lane in range(WIDTH):
                total += panel[i, lane]
            sums[p, i] = total
        if q > p:
            for lane in range(WIDTH):
                for i in range(WIDTH):
                    value = panel[top + i, lane]
                    new[q, first + lane, i] = value
                    down[lane] += value
    for lane in range(WIDTH):
        sums[p, first + lane] += down[lane]


def _each_panel(count: int, kernel: Callable[..., None], *args: Any) -> None:
    def work(first: int, last: int) -> None:
        for p in range(first, last):
            kernel(p, *args)

    threads.share(work, count, count // _PANELS_A_THREAD)


def diffuse(
    matrices: Sequence[np.ndarray], neighbours: Sequence[tuple[np.ndarray, np.ndarray]], steps: int
) -> np.ndarray:
    """Return the mean of the normalised `matrices` after `steps` rounds, without its diagonal.

    `neighbours` holds each ``S_v`` as the columns and the weights of its K entries a row.
    """
    n = len(matrices[0])
    n_panels = -(-n // WIDTH)
    size = n_panels * WIDTH

    def blank(count: int) -> np.ndarray:
        return _aligned_zeros(count * n_panels * size).reshape(count, n_panels, size, WIDTH)

    old, new = blank(len(matrices)), blank(len(matrices))
    for layer, matrix in enumerate(matrices):
        for p in range(n_panels):
            block = matrix[:, p * WIDTH : (p + 1) * WIDTH]
            old[layer, p, :n, : block.shape[1]] = block
    padding = ((0, size - n), (0, 0))
    sparse = [
        (
            np.pad(np.ascontiguousarray(c, np.intp), padding),
            np.pad(np.ascontiguousarray(w), padding),
        )
        for c, w in neighbours
    ]
    shares = np.full((len(matrices), size), 0.5)
    half, sums = blank(1)[0], np.zeros((n_panels, size))
    run = functools.partial(_each_panel, n_panels)
    for _ in range(steps):
        totals = np.empty_like(shares)
        for layer, (columns, weights) in enumerate(sparse):
            run(_left_panel, old, shares, layer, columns, weights, half)
            run(_right_panel, half, columns, weights, new[layer], sums)
            totals[layer] = sums.sum(axis=0)
        # The mean's divisor was left out, as N cancels it.
        shares = 0.25 / np.where(totals > 0, totals, 1)
        old, new = new, old
    del new, half

    mean = np.zeros((size, size))
    for panels, share in zip(old, shares / len(matrices), strict=True):
        for p, panel in enumerate(panels):
            rows = slice(p * WIDTH, (p + 1) * WIDTH)
            mean[rows] += panel.T * np.add.outer(share[rows], share)
    return mean[:n, :n]

"""The ELU after an attention level and its reduction to one number a node, in one pass.

Done in torch, these take longer than the attention itself on a sparse graph.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor

from .lanes import WIDTH, exp, in_lanes, load, splat, store, where_greater


def activate(level: Tensor, reduction: Tensor, on_kernel: bool) -> tuple[Tensor, Tensor]:
    """``elu(level)``, and its sum over the first axis weighted by `reduction`."""
    if on_kernel and level.shape[-1] % WIDTH == 0:
        return _Activate.apply(level, reduction)
    level = torch.nn.functional.elu(level)
    return level, torch.tensordot(reduction, level, 1)


class _Activate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, level: Tensor, reduction: Tensor) -> tuple[Tensor, Tensor]:
        out, reduced = level.new_empty(level.shape), level.new_zeros(level.shape[1:])
        _forward(reduction.detach().numpy(), *map(_by_channel, (level, out, reduced[None])))
        ctx.save_for_backward(out, reduction)
        ctx.set_materialize_grads(False)
        return out, reduced

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_out: Tensor | None, d_reduced: Tensor | None) -> tuple[Tensor, Tensor]:
        out, reduction = ctx.saved_tensors
        d_reduced = torch.zeros_like(out[0]) if d_reduced is None else d_reduced
        d_level, d_reduction = out.new_empty(out.shape), out.new_empty(len(out), WIDTH)
        # The last level feeds its reduction alone, and then `out` only stands in for `d_out`.
        arrays = (out, out if d_out is None else d_out, d_reduced[None], d_level, d_reduction)
        _backward(reduction.detach().numpy(), d_out is not None, *map(_by_channel, arrays))
        return d_level, d_reduction.sum(dim=1)


def _by_channel(tensor: Tensor) -> np.ndarray:
    return in_lanes(tensor).reshape(len(tensor), -1, WIDTH)


@njit(cache=True, nogil=True)
def _forward(
    reduction: np.ndarray, level: np.ndarray, out: np.ndarray, reduced: np.ndarray
) -> None:
    for c, weight in enumerate(reduction):
        for m in range(level.shape[1]):
            x = load(level, (c, m))
            y = where_greater(x, 0, x, exp(x) - 1)
            store(out, (c, m), y)
            store(reduced, (0, m), load(reduced, (0, m)) + y * weight)


@njit(cache=True, nogil=True)
def _backward(
    reduction: np.ndarray,
    feeds_on: bool,
    out: np.ndarray,
    d_out: np.ndarray,
    d_reduced: np.ndarray,
    d_level: np.ndarray,
    d_reduction: np.ndarray,
) -> None:
    for c, weight in enumerate(reduction):
        total = splat(0)
        for m in range(out.shape[1]):
            y, upstream = load(out, (c, m)), load(d_reduced, (0, m))
            total += y * upstream
            grad = upstream * weight + load(d_out, (c, m)) if feeds_on else upstream * weight
            store(d_level, (c, m), grad * where_greater(y, 0, 1, y + 1))
        store(d_reduction, (c, 0), total)

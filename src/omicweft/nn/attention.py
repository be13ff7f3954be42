"""One multi-head graph-attention level: on the kernel, or through PyG's ``GATConv``."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .. import threads
from . import kernel
from .graph import Graph
from .lanes import WIDTH
from .layers import uniform
from .softmax import MEANS, VALUES

_PRODUCTS_A_THREAD = 2_000_000
"""Less work than this is done sooner than another thread wakes."""


def in_blocks(x: Tensor) -> Tensor:
    """``[patients, nodes, channels]`` as a level takes it: ``[blocks, nodes, channels, lanes]``."""
    x = nn.functional.pad(x, (0, 0, 0, 0, 0, -len(x) % WIDTH))
    return x.view(-1, WIDTH, *x.shape[1:]).permute(0, 2, 3, 1)


def by_patient(level: Tensor) -> Tensor:
    """The inverse of `in_blocks`, with its padding left in."""
    return level.permute(0, 3, 1, 2).flatten(0, 1)


class GraphAttention(nn.Module):
    """A ``GATConv`` and its ELU, on patients in blocks; see `in_blocks`.

    ``GATConv`` itself runs the parameters when `use_pyg` is set, and wherever the kernel does not
    apply: off the CPU, or in another precision than float32.
    """

    def __init__(
        self,
        graph: Graph,
        inputs: int,
        heads: int,
        channels: int,
        slope: float,
        generator: torch.Generator,
        use_pyg: bool = False,
    ) -> None:
        super().__init__()
        self.graph, self.slope, self.use_pyg = graph, slope, use_pyg
        self.inputs, self.heads, self.channels = inputs, heads, channels
        outputs = heads * channels
        self.weight = uniform(generator, (6 / (inputs + outputs)) ** 0.5, outputs, inputs)
        # Row 0 scores the attending node (the query), row 1 its neighbour (the key).
        self.scoring = uniform(generator, (6 / (heads + channels)) ** 0.5, 2, heads, 1, channels)
        self.bias = uniform(generator, 0, outputs)

    def forward(self, x: Tensor, reduction: Tensor) -> tuple[Tensor, Tensor]:
        """The next level, and as ``[patients, nodes]`` its channels weighted by `reduction`."""
        if x.shape[1:] != (self.graph.nodes, self.inputs, WIDTH):
            raise ValueError(f"expected {self.graph.nodes} × {self.inputs} inputs, not {x.shape}")
        if self.use_pyg or not x.is_cpu or x.dtype != torch.float32:
            level = nn.functional.elu(self._through_pyg(by_patient(x)))
            return in_blocks(level), level @ reduction
        return _OnKernel.apply(self, x, self.weight, self.scoring, self.bias, reduction)

    @cached_property
    def _pyg(self) -> tuple[nn.Module, Tensor]:
        """A ``GATConv`` without parameters of its own, and one patient's edges."""
        from torch_geometric.nn import GATConv

        sizes = self.inputs, self.channels, self.heads
        with torch.device("meta"):
            conv = GATConv(*sizes, negative_slope=self.slope, add_self_loops=False)
        return conv, torch.as_tensor(self.graph.edges, dtype=torch.long)

    def _through_pyg(self, x: Tensor) -> Tensor:
        conv, edges = self._pyg
        patients, nodes, _ = x.shape
        offsets = nodes * torch.arange(patients, device=x.device)
        batch_edges = (edges.to(x.device)[:, None] + offsets[:, None]).flatten(1)
        att_dst, att_src = self.scoring.transpose(1, 2)
        parameters = {
            "lin.weight": self.weight,
            "att_dst": att_dst,
            "att_src": att_src,
            "bias": self.bias,
        }
        out = torch.func.functional_call(conv, parameters, (x.flatten(0, 1), batch_edges))
        return out.view(patients, nodes, -1)


def _array(tensor: Tensor) -> np.ndarray:
    return np.ascontiguousarray(tensor.detach().numpy())


def _zeros(*shape: int) -> np.ndarray:
    return kernel.aligned_zeros(math.prod(shape) * WIDTH).reshape(*shape, WIDTH)


def _launch(direction: Callable[..., None], level: GraphAttention, *arguments: Any) -> None:
    graph, (maps, _), (x, *_) = level.graph, *arguments[:2]
    each = len(graph.indices) * (maps.shape[1] + 2) + graph.nodes * maps[0].size
    constants = graph.indptr, graph.indices, np.float32(level.slope)
    threads.share(
        lambda first, last: direction(first, last, constants, *arguments),
        len(x),
        each * level.heads * len(x) * WIDTH // _PRODUCTS_A_THREAD,
    )


class _OnKernel(torch.autograd.Function):
    """Averaging commutes with the linear map, so a single input is averaged first, just once."""

    @staticmethod
    def forward(ctx: Any, level: GraphAttention, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        x, weight, scoring, bias, reduction = map(_array, tensors)
        heads, (blocks, nodes, inputs, _) = level.heads, x.shape
        weight, scoring = weight.reshape(heads, -1, inputs), scoring[:, :, 0].swapaxes(0, 1)
        values, gain = weight, np.ones_like(bias)
        if inputs == 1:
            values, gain = np.ones_like(weight[:, :1]), weight.ravel()
        maps = np.concatenate([scoring @ weight, values], axis=1)
        parameters = maps, np.array([gain, bias, reduction])
        count = values.shape[1]
        out = _zeros(blocks, nodes, len(bias))
        means = _zeros(blocks, heads, nodes, MEANS + count)
        state = x, out, _zeros(blocks, heads, nodes, VALUES + count), means
        reduced = np.empty((blocks, WIDTH, nodes), np.float32)
        _launch(kernel.forward, level, parameters, state, reduced)
        ctx.saved = level, weight, scoring, parameters, state
        ctx.set_materialize_grads(False)
        return torch.from_numpy(out), torch.from_numpy(reduced.reshape(-1, nodes))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_out: Tensor | None, d_reduced: Tensor | None) -> tuple[Any, ...]:
        level, weight, scoring, parameters, state = ctx.saved
        blocks, nodes, inputs, _ = state[0].shape
        d_reduced = torch.zeros(blocks * WIDTH, nodes) if d_reduced is None else d_reduced
        upstream = (
            _zeros(0, 0, 0) if d_out is None else _array(d_out),
            _array(d_reduced).reshape(blocks, WIDTH, nodes),
        )
        d_x, *shares = (
            _zeros(blocks, nodes, inputs),
            *(_zeros(blocks, *p.shape) for p in parameters),
        )
        _launch(kernel.backward, level, parameters, state, upstream, (d_x, *shares))
        d_maps, (d_gain, d_bias, d_reduction) = (own.sum(axis=0).sum(axis=-1) for own in shares)
        d_scores = d_maps[:, :2]
        d_weight = d_gain.reshape(weight.shape) if inputs == 1 else d_maps[:, 2:]
        d_weight = (d_weight + scoring.mT @ d_scores).reshape(-1, inputs)
        d_scoring = np.ascontiguousarray((d_scores @ weight.mT).swapaxes(0, 1)[:, :, None])
        return None, *map(torch.from_numpy, (d_x, d_weight, d_scoring, d_bias, d_reduction))

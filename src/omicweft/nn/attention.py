"""One multi-head graph-attention layer: on the kernel, or through PyG's ``GATConv``."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .. import threads
from . import kernel
from .graph import Graph
from .lanes import WIDTH, in_lanes
from .layers import uniform

_PRODUCTS_A_THREAD = 4_000_000
"""Less work than this is done sooner than another thread wakes."""


def _launch(direction: Callable[..., None], graph: Graph, slope: float, *tensors: Tensor) -> None:
    """Run the kernel on queries, keys, values, and whatever else that direction takes."""
    arguments = graph.indptr, graph.indices, np.float32(slope), *map(in_lanes, tensors)
    heads, channels, _, patients = tensors[2].shape
    products = heads * (channels + 4) * len(graph.indices) * patients
    threads.share(
        lambda first, last: direction(first, last, *arguments),
        heads * patients // WIDTH,
        products // _PRODUCTS_A_THREAD,
    )


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, graph: Graph, slope: float, queries: Tensor, keys: Tensor, values: Tensor
    ) -> Tensor:
        values = values.contiguous()
        out, norms = values.new_empty(values.shape), keys.new_empty(keys.shape)
        _launch(kernel.forward, graph, slope, queries, keys, values, out, norms)
        ctx.graph, ctx.slope = graph, slope
        ctx.save_for_backward(queries, keys, values, out, norms)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        saved = ctx.saved_tensors
        grads = [tensor.new_empty(tensor.shape) for tensor in saved[:3]]
        _launch(kernel.backward, ctx.graph, ctx.slope, *saved, d_out, *grads)
        return None, None, *grads


class GraphAttention(nn.Module):
    """Maps ``[inputs, nodes, patients]`` to ``[heads × channels, nodes, patients]``.

    The parameters are those of a ``GATConv``, which runs them when `use_pyg` is set, and wherever
    the kernel does not apply: off the CPU, or in another precision than float32.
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

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[:2] != (self.inputs, self.graph.nodes):
            raise ValueError(f"expected {self.inputs} × {self.graph.nodes} inputs, not {x.shape}")
        if not self.uses_kernel(x):
            return self._through_pyg(x)
        patients = x.shape[-1]
        if patients % WIDTH:
            return self._on_kernel(nn.functional.pad(x, (0, -patients % WIDTH)))[..., :patients]
        return self._on_kernel(x)

    def uses_kernel(self, x: Tensor) -> bool:
        return not self.use_pyg and x.is_cpu and x.dtype == torch.float32

    def _on_kernel(self, x: Tensor) -> Tensor:
        heads, grid = self.heads, x.shape[1:]
        flat = x.reshape(self.inputs, -1)
        weight = self.weight.view(heads, self.channels, self.inputs)
        scoring = (self.scoring @ weight).view(-1, self.inputs)
        queries, keys = (scoring @ flat).view(2, heads, *grid).unbind()
        if self.inputs == 1:
            # Averaging commutes with the linear map, so average the input, not each channel.
            mean = _Attend.apply(self.graph, self.slope, queries, keys, x.expand(heads, 1, *grid))
            out = torch.baddbmm(self.bias.view(heads, -1, 1), weight, mean.view(heads, 1, -1))
        else:
            # A node's weights sum to 1, so the bias may ride along with the values.
            values = torch.addmm(self.bias[:, None], self.weight, flat).view(heads, -1, *grid)
            out = _Attend.apply(self.graph, self.slope, queries, keys, values)
        return out.view(-1, *grid)

    @cached_property
    def _pyg(self) -> tuple[nn.Module, Tensor]:
        """A ``GATConv`` without parameters of its own, and one patient's edges."""
        from torch_geometric.nn import GATConv

        with torch.device("meta"):
            conv = GATConv(
                self.inputs,
                self.channels,
                self.heads,
                negative_slope=self.slope,
                add_self_loops=False,
            )
        return conv, torch.as_tensor(self.graph.edges, dtype=torch.long)

    def _through_pyg(self, x: Tensor) -> Tensor:
        conv, edges = self._pyg
        _, nodes, patients = x.shape
        offsets = nodes * torch.arange(patients, device=x.device)
        batch_edges = (edges.to(x.device)[:, None] + offsets[:, None]).flatten(1)
        att_dst, att_src = self.scoring.transpose(1, 2)
        parameters = {
            "lin.weight": self.weight,
            "att_dst": att_dst,
            "att_src": att_src,
            "bias": self.bias,
        }
        rows = x.permute(2, 1, 0).reshape(-1, self.inputs)
        out = torch.func.functional_call(conv, parameters, (rows, batch_edges))
        return out.view(patients, nodes, -1).permute(2, 1, 0)

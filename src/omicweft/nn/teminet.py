"""The TEMINET network: an encoder for each omics layer, and the fusion of their opinions."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from . import opinions
from .architecture import Architecture
from .attention import GraphAttention, in_blocks
from .graph import Graph
from .layers import Dropout, Linear, hidden_layers, uniform


class Encoder(nn.Module):
    """One omics layer: attention levels, each reduced to a number a node, then dense layers."""

    def __init__(
        self, graph: Graph, classes: int, plan: Architecture, generator: torch.Generator
    ) -> None:
        super().__init__()
        widths = [1, *(h * c for h, c in zip(plan.heads, plan.channels, strict=True))]
        self.levels = nn.ModuleList(
            GraphAttention(graph, inputs, heads, channels, plan.slope, generator, plan.use_pyg)
            for inputs, heads, channels in zip(widths, plan.heads, plan.channels, strict=False)
        )
        # G0 has one number a node already. Its map, like any bias, folds into the dense layer.
        self.reductions = nn.ParameterList(uniform(generator, w**-0.5, w) for w in widths[1:])
        dense = [graph.nodes * len(widths), *plan.hidden]
        self.dropout = Dropout(plan.dropout, generator)
        self.dense = hidden_layers(dense, plan.dropout, generator)
        self.width = dense[-1]
        self.output = Linear(self.width, classes, generator)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The last hidden layer and the logits, from ``[patients, features]``."""
        level, reduced = in_blocks(x[..., None]), [x]
        for attention, reduction in zip(self.levels, self.reductions, strict=True):
            level, numbers = attention(level, reduction)
            reduced.append(numbers[: len(x)])
        hidden = self.dense(self.dropout(torch.cat(reduced, dim=1)))
        return hidden, self.output(hidden)


class Network(nn.Module):
    """Takes each layer's ``[patients, features]``, and a ``[patients, layers]`` mask."""

    def __init__(
        self, graphs: Sequence[Graph], classes: int, plan: Architecture, generator: torch.Generator
    ) -> None:
        super().__init__()
        encoders = [Encoder(graph, classes, plan, generator) for graph in graphs]
        self.encoders = nn.ModuleList(encoders)
        self.joint = None
        if plan.fusion == "concatenate":
            widths = [sum(encoder.width for encoder in encoders), *plan.hidden[-1:]]
            self.joint = hidden_layers(widths, plan.dropout, generator)
            self.joint.append(Linear(widths[-1], classes, generator))

    def forward(self, layers: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor | None]:
        """Each layer's logits, and the joint network's if fusion is by concatenation."""
        encoded = [encoder(x) for encoder, x in zip(self.encoders, layers, strict=True)]
        logits = torch.stack([own for _, own in encoded], dim=1)
        if self.joint is None:
            return logits, None
        hidden = [state * present[:, m, None] for m, (state, _) in enumerate(encoded)]
        return logits, self.joint(torch.cat(hidden, dim=1))

    def loss(
        self,
        layers: Sequence[Tensor],
        present: Tensor,
        truth: Tensor,
        kl_weight: float,
        gamma: float,
    ) -> Tensor:
        """``L(fused) + Σ L(layer) + γ Σ CE(layer)``, a mean over patients; `truth` is one-hot."""
        logits, joint = self(layers, present)
        each = truth[:, None]
        total = -gamma * (logits.log_softmax(dim=-1) * each * present[..., None]).sum()
        if joint is not None:
            return (total - (joint.log_softmax(dim=-1) * truth).sum()) / len(truth)
        own = opinions.log_evidence(logits) * present[..., None]
        together = torch.cat([own, opinions.fuse(own)[:, None]], dim=1)
        losses = opinions.dirichlet_loss(together, each, kl_weight)
        counted = nn.functional.pad(present, (0, 1), value=1)
        return (total + (losses * counted).sum()) / len(truth)

    def scale_loss(
        self, layers: Sequence[Tensor], present: Tensor, error: Callable[[Tensor, Tensor], Tensor]
    ) -> Tensor:
        """For numbers and survival: each layer's `error`, and that of the layers together."""
        logits, joint = self(layers, present)
        if joint is None:
            shares = present / present.sum(dim=1, keepdim=True).clamp(min=1)
            joint = (logits * shares[..., None]).sum(dim=1)
        scores = torch.cat([logits, joint[:, None]], dim=1).diff()[..., 0]
        return error(scores, nn.functional.pad(present, (0, 1), value=1)).sum() / len(present)

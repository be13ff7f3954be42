"""Plain layers that draw from a given generator, and never from torch's global one."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn


def uniform(generator: torch.Generator, bound: float, *shape: int) -> nn.Parameter:
    values = torch.empty(shape, dtype=torch.float32)
    return nn.Parameter(values.uniform_(-bound, bound, generator=generator))


class Linear(nn.Module):
    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = uniform(generator, inputs**-0.5, outputs, inputs)
        self.bias = uniform(generator, 0, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x, self.weight, self.bias)


class Dropout(nn.Module):
    def __init__(self, rate: float, generator: torch.Generator) -> None:
        super().__init__()
        self.rate, self.generator = rate, generator

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return x
        # Drawing is the slow part, so each 64-bit draw serves four values.
        words = torch.empty(-(-x.numel() // 4), dtype=torch.int64)
        draws = words.random_(-(2**63), None, generator=self.generator).numpy().view(np.int16)
        kept = draws[: x.numel()].reshape(x.shape) >= round(self.rate * 2**16) - 2**15
        return x * torch.from_numpy(kept * np.float32(1 / (1 - self.rate))).to(x)


def hidden_layers(
    widths: Sequence[int], dropout: float, generator: torch.Generator
) -> nn.Sequential:
    """Fully connected ReLU layers, from ``widths[0]`` inputs to ``widths[-1]`` outputs."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [Linear(inputs, outputs, generator), nn.ReLU(), Dropout(dropout, generator)]
    return nn.Sequential(*layers)

"""Many small networks side by side. One step of them all costs little more than a step of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ...nn.layers import Dropout, uniform
from ...nn.training import reproducible, tensor
from ...storage import stored
from ..tabular import Scorer


@stored("psn.perceptron")
@dataclass(frozen=True, eq=False)
class Perceptron(Scorer):
    """A trained ReLU network, and the settings that won."""

    weights: list[np.ndarray]
    """For each layer, inputs × outputs."""
    biases: list[np.ndarray]
    learning_rate: float
    batch_size: int
    epochs: int

    def forward(self, x: Tensor) -> Tensor:
        """The logits, differentiable in `x`."""
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = (x.relu() if depth else x) @ torch.tensor(weight, dtype=x.dtype)
            x = x + torch.tensor(bias, dtype=x.dtype)
        return x

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        with reproducible():
            return self.forward(torch.tensor(values)).numpy()


@dataclass(frozen=True, eq=False)
class Candidate:
    hidden: tuple[int, ...]
    learning_rate: float
    inputs: np.ndarray
    """A mask of the features that it may use."""


class Lanes(nn.Module):
    """`copies` of each candidate, which start alike. The candidates are equally deep.

    A weight is ``start + pace · parameter``. Adam's steps have the same size whatever the
    gradient's, so at a rate of 1 the pace is that weight's learning rate. Where a candidate is
    narrower than the widest, start and pace are zero.
    """

    def __init__(
        self,
        candidates: Sequence[Candidate],
        copies: int,
        classes: int,
        dropout: float,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.candidates, self.copies = candidates, copies
        self.dropout = Dropout(dropout, generator)
        widths = np.array([(*own.hidden, classes) for own in candidates])
        units = [np.array([own.inputs for own in candidates])]
        units += [np.arange(width.max()) < width[:, None] for width in widths.T]
        rates = np.array([own.learning_rate for own in candidates])[:, None, None]
        self.starts, self.paces = [], []
        for inputs, outputs in pairwise(units):
            # The last row is the bias.
            used = (
                np.pad(inputs, [(0, 0), (0, 1)], constant_values=True)[..., None] & outputs[:, None]
            )
            spread = used * np.sqrt(3 / inputs.sum(axis=1))[:, None, None]
            spread[:, -1] = 0
            start = uniform(generator, 1, *used.shape[1:]).detach() * tensor(spread)
            self.starts.append(start.repeat_interleave(copies, 0))
            self.paces.append(tensor(used * rates).repeat_interleave(copies, 0))
        self.moves = nn.ParameterList(torch.zeros_like(start) for start in self.starts)

    def layers(self) -> list[Tensor]:
        """Each layer's weights and bias, as lanes × (inputs + 1) × outputs."""
        parts = zip(self.starts, self.paces, self.moves, strict=True)
        return [torch.addcmul(start, pace, move) for start, pace, move in parts]

    def forward(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities as lanes × classes × patients, and the sum of the squared weights."""
        x, squares = values.T.expand(len(self.starts[0]), -1, -1), torch.zeros(())
        for depth, layer in enumerate(self.layers()):
            weight, bias = layer.mT.split([x.shape[1], 1], dim=2)
            if depth:
                # Drawing one mask for all lanes is cheaper, and compares them more fairly.
                x = x.relu() * self.dropout(torch.ones(x.shape[1:], dtype=x.dtype))
            x, squares = torch.baddbmm(bias, weight, x), squares + weight.square().sum()
        return x.log_softmax(1), squares

    def extract(self, candidate: int, copy: int, batch_size: int, epochs: int) -> Perceptron:
        """One lane as it stands, without its padding."""
        own, lane = self.candidates[candidate], candidate * self.copies + copy
        layers = [layer[lane].detach().numpy() for layer in self.layers()]
        shapes = list(pairwise((len(own.inputs), *own.hidden, layers[-1].shape[1])))
        return Perceptron(
            [layer[:i, :o].copy() for layer, (i, o) in zip(layers, shapes, strict=True)],
            [layer[-1, :o].copy() for layer, (_, o) in zip(layers, shapes, strict=True)],
            own.learning_rate,
            batch_size,
            epochs,
        )

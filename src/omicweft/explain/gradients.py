"""Integrated Gradients, from the training means, of a learner's evidence for one part."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from ..learners.base import Forward
from ..nn.training import tensor
from .pieces import Piece

STEPS = 6
"""Of Gauss–Legendre quadrature along the path."""
_ROWS_AT_ONCE = 192


def integrated_gradients(
    pieces: Sequence[Piece],
    forwards: Sequence[Forward],
    link: Callable[[Tensor], Tensor],
    classes: int,
    steps: int,
) -> list[np.ndarray]:
    """For each piece, patients × features × classes, with zero mean over the classes.

    The pieces go together because `link`, which need not be linear, acts on their mean score.
    """
    count = len(pieces)

    def evidence(*arguments: Tensor) -> Tensor:
        each = zip(forwards, arguments[:count], arguments[count:], strict=True)
        linked = link(torch.stack([forward(x, has) for forward, x, has in each]).mean(dim=0))
        return linked - linked.mean(dim=1, keepdim=True)

    method = IntegratedGradients(evidence)
    baselines = tuple(tensor(piece.baseline[None]) for piece in pieces)
    results = [np.zeros((*piece.values.shape, classes), np.float32) for piece in pieces]
    at_once = max(1, _ROWS_AT_ONCE // steps)
    for start in range(0, len(results[0]), at_once):
        rows = slice(start, start + at_once)
        inputs = tuple(tensor(piece.values[rows]) for piece in pieces)
        present = tuple(tensor(piece.present[rows]) for piece in pieces)
        for k in range(classes - 1):
            with torch.enable_grad():
                found = method.attribute(inputs, baselines, k, present, n_steps=steps)
            for result, shares in zip(results, found, strict=True):
                result[rows, :, k] = shares.detach().numpy()
    for result in results:
        result[..., -1] = -result.sum(axis=2)
    return results

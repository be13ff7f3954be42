"""The class-weighted network: tuned in folds, stopped early, and abridged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch
from torch import Tensor

from ...data.selection import rank
from ...data.study import Fold
from ...nn.training import Schedule, reproducible, tensor, train
from ...storage import stored
from ._lanes import Candidate, Lanes, Perceptron

STEPS = 120
FEWEST_EPOCHS = 10
PATIENCE = 0.2
"""Training stops when this share of the epochs has brought no candidate a better loss."""
_ATTRIBUTED_AT_ONCE = 2**14


@stored("psn.tuning")
@dataclass(frozen=True)
class Tuning:
    """Picks the widths, rate, batch size and epoch with the least held-out, class-weighted loss."""

    hidden: tuple[tuple[int, ...], ...]
    learning_rates: tuple[float, ...]
    batch_sizes: tuple[int, ...]
    epochs: int | None
    dropout: float
    weight_decay: float
    abridge: bool

    def fit(
        self, values: np.ndarray, codes: np.ndarray, folds: Sequence[Fold], seed: int
    ) -> tuple[Perceptron, np.ndarray]:
        """The best network, and a mask of the features that it takes."""
        generator = torch.Generator().manual_seed(seed)
        every, results = np.ones(values.shape[1], bool), []
        for depth, batch_size in product(sorted(set(map(len, self.hidden))), self.batch_sizes):
            alike = [widths for widths in self.hidden if len(widths) == depth]
            candidates = [Candidate(*own, every) for own in product(alike, self.learning_rates)]
            results.append(self._race(candidates, batch_size, values, codes, folds, generator))
        _, winner, network = min(results, key=lambda result: result[0])
        if self.abridge and folds:
            position = np.argsort(rank(relevance(network, values)))
            nested = [replace(winner, inputs=position <= last) for last in range(len(every))]
            _, winner, network = self._race(
                nested, network.batch_size, values, codes, folds, generator
            )
        first, *rest = network.weights
        return replace(network, weights=[first[winner.inputs], *rest]), winner.inputs

    def _race(
        self,
        candidates: Sequence[Candidate],
        batch_size: int,
        values: np.ndarray,
        codes: np.ndarray,
        folds: Sequence[Fold],
        generator: torch.Generator,
    ) -> tuple[float, Candidate, Perceptron]:
        """Train each candidate on each fold and, in the last copy, on everyone."""
        patients, copies = len(codes), len(folds) + 1
        trains = np.ones((copies, patients), bool)
        for row, (_, held_out) in enumerate(folds):
            trains[row, held_out] = False
        truth = np.eye(codes.max() + 1, dtype=bool)[codes].T
        # Copies × classes × patients. With no usable fold, the training loss has to decide.
        counted = trains[:, None] & truth
        judged = ~trains[:, None] & truth if folds else counted
        to_learn = tensor(counted / np.maximum(counted.sum(2, keepdims=True), 1) / len(truth))
        to_judge = tensor(judged / np.maximum(judged.sum((0, 2), keepdims=True), 1) / len(truth))
        lanes = Lanes(candidates, copies, len(truth), self.dropout, generator)
        x, steps_an_epoch = tensor(values), max(1, round(patients / batch_size))
        epochs = self.epochs or max(FEWEST_EPOCHS, math.ceil(STEPS / steps_an_epoch))
        epoch, best = 0, (math.inf, candidates[0], lanes.extract(0, copies - 1, batch_size, 0))

        def cross_entropy(log_proba: Tensor, weights: Tensor) -> Tensor:
            return -log_proba.view(len(candidates), -1) @ weights.flatten()

        def loss(rows: Tensor, _: int) -> Tensor:
            log_proba, squares = lanes(x[rows])
            fit = cross_entropy(log_proba, to_learn[..., rows]).sum() * (patients / len(rows))
            return fit + self.weight_decay * squares

        @torch.no_grad()
        def stop() -> bool:
            nonlocal best, epoch
            epoch += 1
            losses = cross_entropy(lanes(x)[0], to_judge)
            index = int(losses.argmin())
            if losses[index] < best[0]:
                network = lanes.extract(index, copies - 1, batch_size, epoch)
                best = float(losses[index]), candidates[index], network
            return epoch - best[2].epochs > PATIENCE * epochs

        with reproducible():
            train(lanes, loss, patients, Schedule(epochs, batch_size, 1.0, 0.0), generator, stop)
        return best


def relevance(network: Perceptron, values: np.ndarray) -> np.ndarray:
    """Each standardised feature's mean absolute Integrated Gradient, from the mean patient."""
    from captum.attr import IntegratedGradients

    def contrasts(x: Tensor) -> Tensor:
        logits = network.forward(x)
        return logits - logits.mean(dim=1, keepdim=True)

    method, x = IntegratedGradients(contrasts), torch.tensor(values)
    with reproducible():
        by_class = [
            method.attribute(x, target=k, internal_batch_size=max(_ATTRIBUTED_AT_ONCE, len(x)))
            for k in range(len(network.biases[-1]))
        ]
    return torch.stack(by_class).abs().mean(dim=(0, 1)).numpy()

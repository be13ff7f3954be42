"""The class-weighted network: tuned in folds, stopped early, and abridged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch
from torch import Tensor

from ...nn.training import Schedule, error_of, reproducible, tensor, train
from ...preprocessing.selection import rank
from ...storage import stored
from ...tasks import Outcome
from ...tasks.study import Fold
from .lanes import Candidate, Lanes, Perceptron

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
        self, values: np.ndarray, outcome: Outcome, folds: Sequence[Fold], seed: int
    ) -> tuple[Perceptron, np.ndarray]:
        """The best network, and a mask of the features that it takes."""
        generator = torch.Generator().manual_seed(seed)
        every, results = np.ones(values.shape[1], bool), []
        for depth, batch_size in product(sorted(set(map(len, self.hidden))), self.batch_sizes):
            alike = [widths for widths in self.hidden if len(widths) == depth]
            candidates = [Candidate(*own, every) for own in product(alike, self.learning_rates)]
            results.append(self._race(candidates, batch_size, values, outcome, folds, generator))
        _, winner, network = min(results, key=lambda result: result[0])
        if self.abridge and folds:
            position = np.argsort(rank(relevance(network, values)))
            nested = [replace(winner, inputs=position <= last) for last in range(len(every))]
            _, winner, network = self._race(
                nested, network.batch_size, values, outcome, folds, generator
            )
        first, *rest = network.weights
        return replace(network, weights=[first[winner.inputs], *rest]), winner.inputs

    def _race(
        self,
        candidates: Sequence[Candidate],
        batch_size: int,
        values: np.ndarray,
        outcome: Outcome,
        folds: Sequence[Fold],
        generator: torch.Generator,
    ) -> tuple[float, Candidate, Perceptron]:
        """Train each candidate on each fold and, in the last copy, on everyone."""
        patients, copies = len(values), len(folds) + 1
        trains = np.ones((copies, patients), bool)
        for row, (_, held_out) in enumerate(folds):
            trains[row, held_out] = False
        # With no usable fold, the training loss has to decide.
        to_learn = _criterion(outcome, trains, len(candidates), pooled=False)
        to_judge = _criterion(outcome, ~trains if folds else trains, len(candidates), pooled=True)
        lanes = Lanes(candidates, copies, len(outcome.classes), self.dropout, generator)
        x, steps_an_epoch = tensor(values), max(1, round(patients / batch_size))
        epochs = self.epochs or max(FEWEST_EPOCHS, math.ceil(STEPS / steps_an_epoch))
        epoch, best = 0, (math.inf, candidates[0], lanes.extract(0, copies - 1, batch_size, 0))

        def loss(rows: Tensor, _: int) -> Tensor:
            log_proba, squares = lanes(x[rows])
            fit = to_learn(log_proba, rows).sum() * (patients / len(rows))
            return fit + self.weight_decay * squares

        @torch.no_grad()
        def stop() -> bool:
            nonlocal best, epoch
            epoch += 1
            losses = to_judge(lanes(x)[0], torch.arange(patients))
            index = int(losses.argmin())
            if losses[index] < best[0]:
                network = lanes.extract(index, copies - 1, batch_size, epoch)
                best = float(losses[index]), candidates[index], network
            return epoch - best[2].epochs > PATIENCE * epochs

        with reproducible():
            train(lanes, loss, patients, Schedule(epochs, batch_size, 1.0, 0.0), generator, stop)
        return best


def _criterion(
    outcome: Outcome, counted: np.ndarray, candidates: int, pooled: bool
) -> Callable[[Tensor, Tensor], Tensor]:
    """Each candidate's loss, from the lanes' output for some rows.

    `counted` is copies × patients. The loss is a mean in each copy or, if `pooled`, over them all.
    """
    axes = (0, -1) if pooled else (-1,)
    if outcome.has_classes:
        cells = counted[:, None] & (outcome.indicators.T > 0)
        weights = tensor(cells / np.maximum(cells.sum(axes, keepdims=True), 1) / cells.shape[1])
        return lambda log_proba, rows: (
            -log_proba.view(candidates, -1) @ weights[..., rows].flatten()
        )
    sizes = np.maximum((counted & outcome.informative).sum(axes), 1)
    shares, lanes = tensor(np.ones(len(counted)) / sizes), tensor(np.tile(counted.T, candidates))

    def loss(log_proba: Tensor, rows: Tensor) -> Tensor:
        errors = error_of(outcome, rows, log_proba.diff(dim=1)[:, 0].T, lanes[rows])
        return errors.view(candidates, -1) @ shares

    return loss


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

"""The one training loop, and a network's weights as plain arrays."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..tasks import Outcome


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    averaged: float = 0.0
    """The result is the mean of the weights over this last share of the epochs."""


def train(
    network: nn.Module,
    loss: Callable[[Tensor, int], Tensor],
    patients: int,
    schedule: Schedule,
    generator: torch.Generator,
    stop: Callable[[], bool] = lambda: False,
) -> None:
    """Minimise ``loss(rows, epoch)`` with Adam. `stop` is asked after each epoch."""
    # glibc keeps as much freed memory as twice the largest block (up to 32 MiB) that it has
    # released. Without this one, each step hands its arrays back and faults them in again.
    np.empty(31 * 2**20, np.uint8)
    parameters = list(network.parameters())
    optimiser = torch.optim.Adam(
        parameters, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    first_averaged = schedule.epochs - math.ceil(schedule.averaged * schedule.epochs)
    total, count = torch.zeros(()), 0
    for epoch in range(schedule.epochs):
        network.train()
        order = torch.randperm(patients, generator=generator)
        # A last batch of two or three patients would be a step in a nearly random direction.
        full = max(1, round(patients / schedule.batch_size))
        for rows in order.split(schedule.batch_size)[:full]:
            optimiser.zero_grad()
            loss(rows, epoch).backward()
            optimiser.step()
        network.eval()
        if epoch >= first_averaged:
            total, count = total + nn.utils.parameters_to_vector(parameters).detach(), count + 1
        if stop():
            break
    if count:
        nn.utils.vector_to_parameters(total / count, parameters)
    if not all(parameter.isfinite().all() for parameter in parameters):
        raise InputError("Training diverged: lower the learning rate.")


@contextmanager
def reproducible() -> Iterator[None]:
    """Run torch's own operations on one thread.

    Their rounding depends on the number of threads, and training amplifies it. The attention
    kernel has no such fault, and stays threaded.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def error_of(outcome: Outcome, rows: Tensor, scores: Tensor, counted: Tensor) -> Tensor:
    """`Outcome.error` of each column, with its gradient handed to autograd."""
    arrays = scores.detach().cpu().numpy().astype(float), counted.cpu().numpy() > 0, rows.numpy()
    value, gradient = (torch.from_numpy(own).to(scores) for own in outcome.error(*arrays))
    return value + ((scores - scores.detach()) * gradient).sum(dim=0)


def tensor(array: np.ndarray) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    """Put `weights` in place, checking their names and shapes, ready to predict."""
    network.load_state_dict({name: tensor(value) for name, value in weights.items()})
    network.eval().requires_grad_(False)

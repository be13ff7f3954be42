"""What TEMINET needs of torch: to train its network, and to score with a large one."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch

from ..nn.devices import choose_device
from ..nn.graph import Graph
from ..nn.teminet import Network
from ..nn.training import Schedule, error_of, load_weights, reproducible, tensor, train, weights_of
from ..preprocessing.pipeline import Inputs
from ..tasks import Outcome

if TYPE_CHECKING:
    from .teminet import TeminetLearner, TeminetMember

_PREDICTION_BATCH = 64
_TRIAL_STEPS = 3


def trained_weights(
    learner: TeminetLearner, graphs: list[Graph], inputs: Inputs, outcome: Outcome, seed: int
) -> dict[str, np.ndarray]:
    train_on = partial(_train, learner, graphs, inputs, outcome, seed)
    return weights_of(train_on(choose_device(learner.device, partial(train_on, trial=True))))


def _train(
    learner: TeminetLearner,
    graphs: list[Graph],
    inputs: Inputs,
    outcome: Outcome,
    seed: int,
    device: str,
    trial: bool = False,
) -> Network:
    """A `trial` takes just a few steps, to be timed."""
    generator = torch.Generator().manual_seed(seed)
    network = Network(graphs, len(outcome.classes), learner.architecture, generator).to(device)
    *layers, present, truth = (
        tensor(array).to(device) for array in (*inputs.values, inputs.present, outcome.indicators)
    )
    patients = min(len(truth), learner.batch_size) if trial else len(truth)
    epochs = _TRIAL_STEPS if trial else learner.epochs_for(patients)

    def loss(rows: torch.Tensor, epoch: int) -> torch.Tensor:
        batch = [x[rows] for x in layers]
        if not outcome.has_classes:
            return network.scale_loss(batch, present[rows], partial(error_of, outcome, rows))
        kl_weight = min(1, epoch / (learner.annealing * epochs)) if learner.annealing else 1
        return network.loss(batch, present[rows], truth[rows], kl_weight, learner.gamma)

    schedule = Schedule(
        epochs, learner.batch_size, learner.learning_rate, learner.weight_decay, learner.averaged
    )
    with reproducible():
        train(network, loss, patients, schedule, generator)
    return network


def restored(member: TeminetMember) -> Network:
    graphs = [graph.graph for graph in member.graphs]
    network = Network(graphs, member.classes, member.architecture, torch.Generator())
    load_weights(network, member.weights)
    return network


def logits(network: Network, inputs: Inputs) -> np.ndarray:
    """Patients × parts × classes."""
    columns = [tensor(a).split(_PREDICTION_BATCH) for a in (*inputs.values, inputs.present)]
    with reproducible():
        batches = [network(x, present) for *x, present in zip(*columns, strict=True)]
    return torch.cat([each if joint is None else joint[:, None] for each, joint in batches]).numpy()

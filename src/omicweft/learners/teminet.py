"""One fit of TEMINET: its graphs and its trained network."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from ..data.cohort import Cohort, for_layer
from ..graphs.rbridge import Backend
from ..graphs.wgcna import Correlation, coexpression
from ..graphs.wgcna import Network as NetworkType
from ..nn.devices import choose_device
from ..nn.graph import Graph
from ..nn.teminet import Architecture, Network
from ..nn.training import (
    Schedule,
    error_of,
    load_weights,
    reproducible,
    tensor,
    train,
    weights_of,
)
from ..preprocessing.selection import Anova
from ..preprocessing.settings import Inputs, Preprocessing, Preprocessor
from ..storage import stored
from ..tasks import Labels, Outcome
from ..tasks.study import Study
from .base import JOINT

THRESHOLD = 0.08
STEPS = 200
FEWEST_EPOCHS = 10
MOST_STEPS = 3000
_PREDICTION_BATCH = 64
_TRIAL_STEPS = 3


@stored("teminet.graph")
@dataclass(frozen=True, eq=False)
class FeatureGraph:
    """One layer's graph in one fit, and how it came about."""

    graph: Graph
    power: float
    threshold: float
    rule: str
    backend: str


@stored("teminet.member")
@dataclass(frozen=True, eq=False)
class TeminetMember:
    preprocessors: dict[str, Preprocessor]
    graphs: list[FeatureGraph]
    classes: int
    architecture: Architecture
    weights: dict[str, np.ndarray]

    def __post_init__(self) -> None:
        # The network is built before its weights are loaded, so a stored size must not be trusted.
        plan = self.architecture
        chains = [[1, *(h * c for h, c in zip(plan.heads, plan.channels, strict=True))]]
        chains += [[own.graph.nodes, *plan.hidden, self.classes] for own in self.graphs]
        least = sum(abs(a * b) for widths in chains for a, b in pairwise(widths))
        if least > sum(own.size for own in self.weights.values()):
            raise ValueError("the network is larger than its weights")

    @cached_property
    def network(self) -> Network:
        graphs = [own.graph for own in self.graphs]
        network = Network(graphs, self.classes, self.architecture, torch.Generator())
        load_weights(network, self.weights)
        return network

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "network"}

    def scores(self, cohort: Cohort) -> dict[str, np.ndarray]:
        inputs = Inputs.of(cohort, self.preprocessors)
        columns = [tensor(a).split(_PREDICTION_BATCH) for a in (*inputs.values, inputs.present)]
        with reproducible():
            batches = [self.network(x, present) for *x, present in zip(*columns, strict=True)]
        layers, joint = zip(*batches, strict=True)
        if self.architecture.fusion == "concatenate":
            return {JOINT: inputs.where_any(torch.cat(joint).numpy())}
        logits = np.where(inputs.present[..., None], torch.cat(layers).numpy(), np.nan)
        return dict(zip(self.preprocessors, logits.swapaxes(0, 1), strict=True))


@dataclass(frozen=True)
class TeminetLearner:
    preprocessing: Preprocessing
    selection: Anova
    architecture: Architecture
    power: float | Mapping[str, float] | None
    threshold: float | Mapping[str, float]
    network: NetworkType
    correlation: Correlation
    backend: Backend
    epochs: int | None
    batch_size: int
    learning_rate: float
    weight_decay: float
    averaged: float
    annealing: float
    gamma: float
    device: str

    @property
    def per_layer(self) -> bool:
        return self.architecture.fusion == "trust"

    def epochs_for(self, patients: int) -> int:
        steps_an_epoch = max(1, round(patients / self.batch_size))
        epochs = max(FEWEST_EPOCHS, math.ceil(STEPS / steps_an_epoch))
        return self.epochs or min(epochs, math.ceil(MOST_STEPS / steps_an_epoch))

    def fit(self, training: Study, seed: int) -> TeminetMember:
        preprocessors = self.preprocessing.fit(training, self.selection)
        inputs = Inputs.of(training.cohort, preprocessors)
        graphs = [self._graph(*own) for own in zip(preprocessors, inputs.observed, strict=True)]
        outcome, edges = training.outcome, [own.graph for own in graphs]
        train_on = partial(self._train, edges, inputs, outcome, seed)
        device = choose_device(self.device, partial(train_on, trial=True))
        weights = weights_of(train_on(device))
        return TeminetMember(
            preprocessors, graphs, len(outcome.classes), self.architecture, weights
        )

    def _train(
        self,
        graphs: list[Graph],
        inputs: Inputs,
        outcome: Outcome,
        seed: int,
        device: str,
        trial: bool = False,
    ) -> Network:
        """A `trial` takes just a few steps, to be timed."""
        generator = torch.Generator().manual_seed(seed)
        network = Network(graphs, len(outcome.classes), self.architecture, generator).to(device)
        *layers, present, truth = (
            tensor(array).to(device)
            for array in (*inputs.values, inputs.present, outcome.indicators)
        )
        patients = min(len(truth), self.batch_size) if trial else len(truth)
        epochs = _TRIAL_STEPS if trial else self.epochs_for(patients)

        def loss(rows: torch.Tensor, epoch: int) -> torch.Tensor:
            batch = [x[rows] for x in layers]
            if not isinstance(outcome, Labels):
                return network.scale_loss(batch, present[rows], partial(error_of, outcome, rows))
            kl_weight = min(1, epoch / (self.annealing * epochs)) if self.annealing else 1
            return network.loss(batch, present[rows], truth[rows], kl_weight, self.gamma)

        schedule = Schedule(
            epochs, self.batch_size, self.learning_rate, self.weight_decay, self.averaged
        )
        with reproducible():
            train(network, loss, patients, schedule, generator)
        return network

    def _graph(self, layer: str, values: np.ndarray) -> FeatureGraph:
        threshold = for_layer(self.threshold, layer, THRESHOLD)
        if not self.architecture.heads:
            return FeatureGraph(Graph.of(np.eye(values.shape[1])), 0, threshold, "unused", "python")
        found = coexpression(
            values,
            power=for_layer(self.power, layer, None),
            threshold=threshold,
            network=self.network,
            correlation=self.correlation,
            backend=self.backend,
        )
        return FeatureGraph(
            Graph.of(found.graph), found.power, threshold, found.rule, found.backend
        )

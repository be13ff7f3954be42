"""One fit of TEMINET: its graphs and its trained network."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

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
from ..preprocessing.pipeline import Inputs, Pipeline
from ..preprocessing.selection import Anova
from ..preprocessing.settings import Preprocessing
from ..storage import stored
from ..tasks import Outcome
from ..tasks.study import Study
from ..words import counted, listed, ranged
from .base import JOINT, BaseLearner, Forward, Member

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
class TeminetMember(Member):
    pipelines: dict[str, Pipeline]
    graphs: list[FeatureGraph]
    classes: int
    architecture: Architecture
    weights: dict[str, np.ndarray]

    def __post_init__(self) -> None:
        # The network is built before its weights are loaded, so a stored size must not be trusted.
        plan = self.architecture
        chains = [[1, *(h * c for h, c in zip(plan.heads, plan.channels, strict=True))]]
        chains += [[g.graph.nodes, *plan.hidden, self.classes] for g in self.graphs]
        least = sum(abs(a * b) for widths in chains for a, b in pairwise(widths))
        if least > sum(array.size for array in self.weights.values()):
            raise ValueError("the network is larger than its weights")

    @cached_property
    def network(self) -> Network:
        graphs = [graph.graph for graph in self.graphs]
        network = Network(graphs, self.classes, self.architecture, torch.Generator())
        load_weights(network, self.weights)
        return network

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "network"}

    @property
    def part_names(self) -> list[str]:
        return [JOINT] if self.architecture.fusion == "concatenate" else list(self.pipelines)

    def differentiable(self, part: str) -> Forward:
        if part == JOINT:
            widths = [graph.graph.nodes for graph in self.graphs]
            return lambda x, present: self.network(x.split(widths, 1), present)[1]
        encoder = self.network.encoders[list(self.pipelines).index(part)]
        return lambda x, present: encoder(x)[1]

    def decision_function(self, cohort: Cohort) -> dict[str, np.ndarray]:
        inputs = Inputs.of(cohort, self.pipelines)
        columns = [tensor(a).split(_PREDICTION_BATCH) for a in (*inputs.values, inputs.present)]
        with reproducible():
            batches = [self.network(x, present) for *x, present in zip(*columns, strict=True)]
        layers, joint = zip(*batches, strict=True)
        if self.architecture.fusion == "concatenate":
            return {JOINT: inputs.where_any(torch.cat(joint).numpy())}
        logits = np.where(inputs.present[..., None], torch.cat(layers).numpy(), np.nan)
        return dict(zip(self.pipelines, logits.swapaxes(0, 1), strict=True))


@stored("teminet.learner")
@dataclass(eq=False, kw_only=True)
class TeminetLearner(BaseLearner):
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

    @property
    def attention_levels(self) -> int:
        return len(self.architecture.heads)

    def for_half(self, patients: int) -> Self:
        """A half gets as many epochs as the whole would, not as many steps."""
        return self.with_settings(epochs=self.epochs_for(patients))

    def fit_cohort(self, training: Study, seed: int) -> TeminetMember:
        pipelines = self.preprocessing.fit(training, self.selection)
        inputs = Inputs.of(training.cohort, pipelines)
        graphs = [self._graph(*layer) for layer in zip(pipelines, inputs.observed, strict=True)]
        outcome, edges = training.outcome, [graph.graph for graph in graphs]
        train_on = partial(self._train, edges, inputs, outcome, seed)
        device = choose_device(self.device, partial(train_on, trial=True))
        weights = weights_of(train_on(device))
        return TeminetMember(pipelines, graphs, len(outcome.classes), self.architecture, weights)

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
            if not outcome.has_classes:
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

    def describe(self, outcome: type[Outcome]) -> str:
        return "TEMINET (Luo et al., Int. J. Mol. Sci. 25:1655, 2024)"

    def details(self, members: Sequence[TeminetMember], outcome: type[Outcome]) -> Iterator[str]:
        design, terms = self.architecture, outcome.terms
        graphs = [graph for member in members for graph in member.graphs]
        kept = ranged(graph.graph.nodes for graph in graphs)
        selected = f"TEMINET kept {kept} features of each layer, ranked by {terms.selection}"
        stages = []
        if design.heads:
            package = "the WGCNA package" if graphs[0].backend == "r" else "the method of WGCNA"
            correlation = "Pearson" if self.correlation == "pearson" else "biweight"
            yield (
                f"{selected}, and linked them by {package} ({self.network} network of "
                f"{correlation} correlations, power {ranged(g.power for g in graphs)}, adjacency "
                f"above {ranged(g.threshold for g in graphs)})."
            )
            levels = counted(len(design.heads), "level")
            stages.append(f"{levels} of graph attention ({listed(design.heads)} heads)")
        else:
            yield f"{selected}, and used no graph attention."
        if design.hidden:
            stages.append(f"dense layers of {listed(design.hidden)} units")
        if design.fusion != "trust":
            fused = "their outputs joined in one network"
        elif outcome.has_classes:
            fused = "their opinions fused by Dempster's rule"
        else:
            fused = "their scores then weighted by their precision on held-out patients"
        length = f"at least {STEPS} steps" if self.epochs is None else counted(self.epochs, "epoch")
        yield (
            f"Each layer's encoder had {listed(stages) or 'no hidden stage'}, and the encoders "
            f"were trained{terms.loss} for {length} at a learning rate of {self.learning_rate:g}, "
            f"with {fused}."
        )

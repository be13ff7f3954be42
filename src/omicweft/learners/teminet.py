"""One fit of TEMINET: its graphs and its trained network."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..data.cohort import Cohort, for_layer
from ..graphs.rbridge import Backend
from ..graphs.scale_free import fell_back
from ..graphs.wgcna import Correlation, coexpression
from ..graphs.wgcna import Network as NetworkType
from ..nn import plain
from ..nn.architecture import Architecture
from ..nn.graph import Graph
from ..preprocessing.pipeline import Inputs, Pipeline
from ..preprocessing.selection import Anova
from ..preprocessing.settings import Preprocessing
from ..storage import stored
from ..tasks import Outcome
from ..tasks.study import Study
from ..words import counted, listed, ranged
from .base import JOINT, BaseLearner, Forward, Member
from .blanks import drawn, unfilled

if TYPE_CHECKING:
    from ..nn.teminet import Network

THRESHOLD = 0.08
MAX_NEIGHBORS = 16
STEPS = 200
_STEPS_FOR_AN_EPOCH = 20
"""A large cohort gets an epoch for every so many of the steps that were asked for..."""
_LONGEST = 15
"""...up to this many times those steps."""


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
        from .teminet_training import restored

        return restored(self)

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
        if not all(plain.is_small(graph.graph, self.architecture) for graph in self.graphs):
            from .teminet_training import logits

            scores = logits(self.network, inputs)
        else:
            scores = np.stack([self._plainly(*layer) for layer in enumerate(inputs.values)], axis=1)
        has = inputs.measured[:, None] if self.part_names == [JOINT] else inputs.present
        scores = np.where(has[..., None], scores, np.nan)
        return dict(zip(self.part_names, scores.swapaxes(0, 1), strict=True))

    def _plainly(self, layer: int, values: np.ndarray) -> np.ndarray:
        prefix = f"encoders.{layer}."
        weights = {name.removeprefix(prefix): array for name, array in self.weights.items()}
        return plain.logits(values, self.graphs[layer].graph, self.architecture, weights)


@stored("teminet.learner")
@dataclass(eq=False, kw_only=True)
class TeminetLearner(BaseLearner):
    preprocessing: Preprocessing
    selection: Anova
    architecture: Architecture
    power: float | Mapping[str, float] | None
    threshold: float | Mapping[str, float]
    max_neighbors: int | None
    network: NetworkType
    correlation: Correlation
    backend: Backend
    epochs: int | None
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    averaged: float
    annealing: float
    gamma: float
    device: str
    draw_blanks: bool
    prior_weight: float

    @property
    def per_layer(self) -> bool:
        return self.architecture.fusion == "trust"

    def epochs_for(self, patients: int) -> int:
        steps_an_epoch = max(1, round(patients / self.batch_size))
        epochs = max(math.ceil(self.steps / steps_an_epoch), self.steps // _STEPS_FOR_AN_EPOCH)
        return self.epochs or min(epochs, math.ceil(_LONGEST * self.steps / steps_an_epoch))

    @property
    def attention_levels(self) -> int:
        return len(self.architecture.heads)

    def for_half(self, patients: int) -> Self:
        """A half gets as many epochs as the whole would, not as many steps."""
        return self.with_settings(epochs=self.epochs_for(patients))

    def fit_cohort(self, training: Study, seed: int) -> TeminetMember:
        from .teminet_training import trained_weights

        pipelines = self.preprocessing.fit(training, self.selection)
        inputs = Inputs.of(training.cohort, pipelines)
        graphs = [self._graph(*layer) for layer in zip(pipelines, inputs.observed, strict=True)]
        outcome, edges = training.outcome, [graph.graph for graph in graphs]
        if self.draw_blanks:
            rng = np.random.default_rng(seed)
            for x, has, pipe in zip(
                inputs.values, inputs.present.T, pipelines.values(), strict=True
            ):
                x[has] = drawn(unfilled(x[has], pipe.baseline), rng)
        weights = trained_weights(self, edges, inputs, outcome, seed)
        return TeminetMember(pipelines, graphs, len(outcome.classes), self.architecture, weights)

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
        graph = Graph.of(found.graph, self.max_neighbors)
        return FeatureGraph(graph, found.power, threshold, found.rule, found.backend)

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
            bound = self.max_neighbors and f", the strongest {self.max_neighbors} links of each"
            yield (
                f"{selected}, and linked them by {package} ({self.network} network of "
                f"{correlation} correlations, power {ranged(g.power for g in graphs)}, adjacency "
                f"above {ranged(g.threshold for g in graphs)}{bound or ''})."
            )
            if defaults := sum(fell_back(graph.rule) for graph in graphs):
                yield (
                    f"In {defaults} of these {len(graphs)} networks no power gave a scale-free "
                    "fit, so a default power was used."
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
        length = counted(self.epochs, "epoch") if self.epochs else f"at least {self.steps} steps"
        yield (
            f"Each layer's encoder had {listed(stages) or 'no hidden stage'}, and the encoders "
            f"were trained{terms.loss} for {length} at a learning rate of {self.learning_rate:g}, "
            f"with {fused}."
        )

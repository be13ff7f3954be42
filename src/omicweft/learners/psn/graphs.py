"""From layers to patient graphs, and from those to each node's network features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...graphs.block_model import block_model
from ...graphs.centrality import centralities
from ...graphs.patient_network import Kernel, Reference, patient_network
from ...graphs.rbridge import Backend
from ...graphs.snf import snf
from ...graphs.spectral import spectral_modules
from ...preprocessing import scaling
from ...preprocessing.pipeline import Inputs
from ...storage import stored

FUSED = "snf"
FEWEST_TO_CORRELATE = 10
"""A correlation across fewer features says little, and across two it is always ±1."""
HEAVIEST = 100.0
"""The affinity among identical patients is unbounded, and would drown all other edges."""


@stored("psn.record")
@dataclass(frozen=True)
class Record:
    """How one graph came about, and what was measured on it. Zero or empty where not applicable."""

    graph: str
    patients: int
    features: int
    kernel: str
    power: float
    backend: str
    spectral_modules: int = 0
    sbm_modules: int = 0
    approximate: str = ""
    """The centralities that were estimated from a sample, joined by commas."""


@stored("psn.nodes")
@dataclass(frozen=True, eq=False)
class Nodes:
    """The network features of one graph's patients."""

    patients: np.ndarray
    """A mask of those who are in the graph."""
    centralities: np.ndarray
    """Standardised, so that layers can be averaged. No columns if they are not wanted."""
    modules: np.ndarray
    """One-hot."""
    module_names: list[str]

    @property
    def values(self) -> np.ndarray:
        return np.hstack([self.centralities, self.modules])


@stored("psn.graphs")
@dataclass(frozen=True)
class GraphSettings:
    centrality: bool
    modularity: bool
    fusion: str
    kernel: str
    power: float | None
    exact_up_to: int | None
    backend: Backend

    def build(
        self, layers: Sequence[str], inputs: Inputs, seed: int
    ) -> tuple[list[Reference], list[Nodes], list[Record]]:
        """Each layer's reference, and the nodes of each layer's graph or of the fused one."""
        references, nodes, records, unfused = [], [], [], []

        def measure(weights: np.ndarray, patients: np.ndarray, record: Record) -> None:
            own, found = self._measure(weights, patients, record.graph, seed)
            nodes.append(own)
            records.append(replace(record, **found))

        for name, values, has in zip(layers, inputs.observed, inputs.present.T, strict=True):
            kernel = self._kernel(values.shape[1])
            network = patient_network(
                values, kernel=kernel, power=self.power, standardize=False, backend=self.backend
            )
            weights = np.minimum(network.weights, HEAVIEST, out=network.weights)
            references.append(network.reference)
            power = network.reference.power or 0.0
            record = Record(name, len(values), values.shape[1], kernel, power, network.backend)
            if self.fusion == "feature":
                measure(weights, has, record)
            else:
                unfused.append(weights)
                records.append(record)
        if unfused:
            fused = snf(unfused, present=inputs.present, backend=self.backend)
            unfused.clear()
            everyone = np.ones(len(inputs.present), bool)
            measure(fused.weights, everyone, Record(FUSED, len(everyone), 0, "", 0, fused.backend))
        return references, nodes, records

    def _kernel(self, features: int) -> Kernel:
        wide = self.kernel == "auto" and features >= FEWEST_TO_CORRELATE
        return "correlation" if wide or self.kernel == "correlation" else "affinity"

    def _measure(
        self, weights: np.ndarray, patients: np.ndarray, graph: str, seed: int
    ) -> tuple[Nodes, dict[str, Any]]:
        found: dict[str, Any] = {}
        central, modules, names = np.empty((len(weights), 0)), [np.empty((len(weights), 0))], []
        if self.centrality:
            table = centralities(weights, exact_up_to=self.exact_up_to, random_state=seed)
            # Scaling would blow up the rounding of a column that is constant.
            varies = scaling.varying(table.values)
            central = scaling.Scaler.fit(table.values).apply(table.values) * varies
            found["approximate"] = ", ".join(table.approximate)
        if self.modularity:
            for method, labels in (
                ("spectral", spectral_modules(weights, random_state=seed).labels),
                ("sbm", block_model(weights, random_state=seed).labels),
            ):
                found[f"{method}_modules"] = count = int(labels.max()) + 1
                modules.append(np.eye(count)[labels])
                names += [f"{graph}:{method}_{label}" for label in range(count)]
        return Nodes(patients, central, np.hstack(modules), names), found

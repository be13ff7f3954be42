"""Placing patients against the training patients, and fusing what their neighbours say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...graphs.centrality import COLUMNS
from ...graphs.patient_network import Reference
from ...preprocessing.pipeline import Inputs
from ...storage import stored
from .graphs import HEAVIEST, Nodes

_PATIENTS_AT_ONCE = 1024
_TIE = 1e-9


@stored("psn.placement")
@dataclass(frozen=True, eq=False)
class Placement:
    """The training patients' values and network features, and nothing that names them."""

    references: list[Reference]
    present: np.ndarray
    """Training patients × layers."""
    nodes: list[Nodes]
    fusion: str
    n_neighbors: int

    def place(self, inputs: Inputs, groups: np.ndarray | None = None) -> np.ndarray:
        """Each patient's features: the weighted mean of its nearest training patients'.

        To place the training patients themselves, give their `groups`. Nobody then has a neighbour
        in its own group, just as a new patient has none.
        """
        placed = []
        for start in range(0, len(inputs.present), _PATIENTS_AT_ONCE):
            rows = slice(start, start + _PATIENTS_AT_ONCE)
            others = True if groups is None else groups[rows, None] != groups
            block = Inputs([values[rows] for values in inputs.values], inputs.present[rows])
            by_graph = [
                neighbour_means(own[:, nodes.patients], nodes.values, self.n_neighbors)
                for own, nodes in zip(self._similarities(block, others), self.nodes, strict=True)
            ]
            placed.append(fuse(by_graph, self.nodes))
        return np.concatenate(placed)

    def _similarities(self, inputs: Inputs, others: np.ndarray | bool) -> list[np.ndarray]:
        """For each graph, patients × training patients; NaN where the two cannot be compared."""
        layers = []
        for reference, values, has, had in zip(
            self.references, inputs.observed, inputs.present.T, self.present.T, strict=True
        ):
            own = np.full((len(has), len(had)), np.nan)
            own[np.ix_(has, had)] = np.clip(reference.similarity(values), 1e-300, HEAVIEST)
            layers.append(np.where(others, own, np.nan))
        if self.fusion == "feature":
            return layers
        # As in SNF, each layer has the same weight to share out, whatever its kernel.
        return [_mean([own / _mean(own.T)[:, None] for own in layers])]


def neighbour_means(similarity: np.ndarray, values: np.ndarray, most: int) -> np.ndarray:
    """For each row, the mean of `values` over its most similar columns, weighted by similarity."""
    # With most of a small cohort as neighbours, everyone would get the same features.
    k = min(most, math.isqrt(len(values)) + 1, len(values))
    weights = np.nan_to_num(similarity)
    least = np.partition(weights, -k, axis=1)[:, [-k]]
    # All who tie with the last stay, so that rounding, which varies with the batch, picks nobody.
    weights[weights < least * (1 - _TIE)] = 0
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total > 0, total, np.nan) @ values


def own_features(nodes: Sequence[Nodes]) -> np.ndarray:
    """The fused features of the patients who are in the graphs, without any neighbours."""
    by_graph = [np.full((len(own.patients), own.values.shape[1]), np.nan) for own in nodes]
    for values, own in zip(by_graph, nodes, strict=True):
        values[own.patients] = own.values
    return fuse(by_graph, nodes)


def fuse(by_graph: Sequence[np.ndarray], nodes: Sequence[Nodes]) -> np.ndarray:
    """The mean of the graphs' centralities, then all their modules; NaN for an absent layer's."""
    width = nodes[0].centralities.shape[1]
    central = _mean([values[:, :width] for values in by_graph])
    return np.hstack([central, *(values[:, width:] for values in by_graph)])


def feature_names(nodes: Sequence[Nodes]) -> list[str]:
    """The names of the columns that `fuse` gives."""
    central = COLUMNS[: nodes[0].centralities.shape[1]]
    return [*central, *(name for own in nodes for name in own.module_names)]


def _mean(arrays: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """The mean over the first axis of what is not NaN; unlike NumPy's, silent where all is."""
    count = np.sum(~np.isnan(arrays), axis=0)
    return np.nansum(arrays, axis=0) / np.where(count > 0, count, np.nan)

"""The feature graph that all patients share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ..storage import stored


@stored("graph")
@dataclass(frozen=True, eq=False)
class Graph:
    """CSR rows of the nodes that each node attends to, itself among them."""

    indptr: np.ndarray
    indices: np.ndarray

    def __post_init__(self) -> None:
        # The kernel checks no bounds, and a graph may come from a file.
        sound = (
            self.indptr.dtype == self.indices.dtype == np.int32
            and self.indptr.ndim == self.indices.ndim == 1
            and self.nodes > 0
            and (self.indptr[0], self.indptr[-1]) == (0, len(self.indices))
            and (self.indptr >= 0).all()
            and ((self.degrees >= 1) & (self.degrees <= self.nodes)).all()
            and ((self.indices >= 0) & (self.indices < self.nodes)).all()
        )
        if not sound:
            raise ValueError("the graph's indices are not valid")

    @classmethod
    def of(cls, adjacency: sparse.sparray | np.ndarray, most: int | None = None) -> Self:
        """The graph with an edge wherever `adjacency` is not zero, and every self-loop.

        With `most`, a node attends to only that many others: those of its largest weights.
        """
        if most is not None:
            adjacency = sparse.csr_array(adjacency, copy=True)
            for node in np.flatnonzero(np.diff(adjacency.indptr) > most):
                row = adjacency.data[adjacency.indptr[node] : adjacency.indptr[node + 1]]
                row[np.argsort(-row.round(9), kind="stable")[most:]] = 0  # ties stay in order
        edges = sparse.csr_array(adjacency != 0) + sparse.eye_array(adjacency.shape[0], dtype=bool)
        edges = sparse.csr_array(edges).sorted_indices()
        return cls(edges.indptr.astype(np.int32), edges.indices.astype(np.int32))

    @property
    def nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.indptr)

    @property
    def edges(self) -> np.ndarray:
        """Sources and targets, as a 2 × edges array."""
        return np.stack([self.indices, np.repeat(np.arange(self.nodes), self.degrees)])

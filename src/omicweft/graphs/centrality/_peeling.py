"""Clustering, and the iterative centralities: score the top node, remove it, and repeat."""

import numpy as np

from ..weights import subgraph

_TIE = 1e-11  # relative; the last three nodes of a clique always tie, up to rounding
_GREATEST_FALL = 1e3  # scores are updated by subtraction, so a fall costs as many digits
_REMOVED_A_ROUND = 0.25


class _Degrees:
    """Each node's summed weight, kept up to date as nodes leave."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self.totals = matrix.sum(axis=1)
        self.factors = np.ones(len(matrix))

    def remove(self, node: int) -> None:
        self.totals -= self.matrix[node]


class _Triangles:
    """Each node's summed triangles and 1 / its pairs of neighbours, as nodes leave."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self._two_steps = matrix @ matrix.T  # NumPy halves the work for this form
        self.totals = np.einsum("ij,ij->i", self._two_steps, matrix)
        self._neighbours = np.count_nonzero(matrix, axis=1)
        self._gone = np.empty((_round_length(len(matrix)), len(matrix)))
        self._count = 0

    @property
    def factors(self) -> np.ndarray:
        pairs = self._neighbours * (self._neighbours - 1)
        return (pairs > 0) / np.maximum(pairs, 1)

    def remove(self, node: int) -> None:
        row, gone = self.matrix[node], self._gone[: self._count]
        self.totals -= 2 * row * (self._two_steps[node] - gone[:, node] @ gone)
        self._neighbours -= row > 0
        self._gone[self._count] = row
        self._count += 1


def iterative_degree(weights: np.ndarray) -> np.ndarray:
    """Each node's weighted degree at the moment it is the top node and is removed."""
    return _peel(_Degrees(weights))[0]


def clustering(weights: np.ndarray, *, iterative: bool) -> dict[str, np.ndarray]:
    """Onnela's clustering coefficient and, if asked, its iterative form."""
    triangles = _Triangles(np.cbrt(weights))
    columns = {"clustering": triangles.totals * triangles.factors / (weights.max() or 1.0)}
    if iterative:
        scores, step = _peel(triangles)
        # NetworkX divides by the largest remaining weight, which never changes who is on top.
        heaviest = np.max(weights, axis=1, where=step > step[:, None], initial=0.0)
        remaining = np.maximum.accumulate(heaviest[np.argsort(-step)])[::-1][step]
        columns["iterative_clustering"] = scores / np.where(remaining > 0, remaining, 1.0)
    return columns


def _round_length(n: int) -> int:
    return max(int(n * _REMOVED_A_ROUND), min(n, 16))


def _peel(state: _Degrees | _Triangles) -> tuple[np.ndarray, np.ndarray]:
    """Each node's score when it is removed, and the step at which that happens.

    Each round starts afresh on the remaining nodes, which shrinks the matrices and clears the
    rounding error of the updates.
    """
    n = len(state.matrix)
    nodes, scores, step, removed = np.arange(n), np.zeros(n), np.zeros(n, int), 0
    while state.totals.any():
        alive = np.ones(len(nodes), bool)
        at_start = state.totals.copy()
        for _ in range(_round_length(len(nodes))):
            factors = state.factors * alive
            current = state.totals * factors
            best = current.max()
            if best <= 0 or (at_start * factors).max() > _GREATEST_FALL * best:
                break
            top = int(np.argmax(current >= best * (1 - _TIE)))
            scores[nodes[top]], step[nodes[top]] = current[top], removed
            removed += 1
            alive[top] = False
            state.remove(top)
        nodes = nodes[alive]
        state = type(state)(subgraph(state.matrix, np.flatnonzero(alive)))
    step[nodes] = np.arange(removed, n)
    return scores, step

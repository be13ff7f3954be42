"""Centralities that count walks: eigenvector, Katz and PageRank."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, gmres

from ..weights import leading_eigenpairs, subgraph

KATZ_RATIO = 0.9  # Katz's α, as a share of its upper bound 1 / λ_max
DAMPING = 0.85


def perron(weights: np.ndarray, parts: list[np.ndarray]) -> tuple[float, np.ndarray]:
    """The largest eigenvalue, and the unit vector that power iteration from all ones reaches."""
    vector, radius = np.zeros(len(weights)), np.zeros(len(weights))
    for nodes in parts:
        part = subgraph(weights, nodes)
        scale = part.sum(axis=1).max()
        values, vectors = leading_eigenpairs(part / scale, np.ones((len(nodes), 1)), 1e-12)
        leading = np.abs(vectors[:, 0])
        vector[nodes], radius[nodes] = leading * leading.sum(), values[0] * scale
    vector[radius < radius.max() * (1 - 1e-12)] = 0.0
    if not parts:
        vector[:] = 1.0
    return float(radius.max()), vector / np.linalg.norm(vector)


def katz(weights: np.ndarray, radius: float) -> np.ndarray:
    """Katz centrality with ``α = KATZ_RATIO / radius``, of unit length."""
    walks = _walk_sums(weights, KATZ_RATIO / (radius or 1.0))
    return walks / np.linalg.norm(walks)


def pagerank(weights: np.ndarray) -> np.ndarray:
    """PageRank. Isolated nodes jump uniformly, which only changes the sum that is divided out."""
    degree = weights.sum(axis=1)
    walks = _walk_sums(weights, DAMPING / np.where(degree > 0, degree, 1.0))
    return walks / walks.sum()


def _walk_sums(weights: np.ndarray, decay: float | np.ndarray) -> np.ndarray:
    """Solve ``x = 1 + W (decay · x)``; both decays keep this well conditioned."""
    system = LinearOperator(weights.shape, lambda x: x - weights @ (decay * x), dtype=np.float64)
    return gmres(system, np.ones(len(weights)), rtol=1e-13, restart=100, maxiter=5)[0]

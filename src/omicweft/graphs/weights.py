"""The weight matrix of a patient graph: its checks, components and leading eigenvectors."""

import warnings
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lobpcg
from threadpoolctl import ThreadpoolController

from ..errors import InputError

type Graph = np.ndarray | sparse.sparray | sparse.spmatrix

# Kernels underflow towards zero, and sums of the reciprocals of such weights would overflow.
SMALLEST_WEIGHT = 1e-150
_DENSE_EIGEN_UP_TO = 1200


def as_weights(graph: Graph) -> np.ndarray:
    """Check a graph, and return a dense, exactly symmetric copy with a zero diagonal."""
    dense = graph.toarray() if sparse.issparse(graph) else graph  # type: ignore[union-attr]
    weights = np.array(dense, dtype=np.float64, order="C")
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1] or not weights.size:
        raise InputError(
            f"A graph must be a non-empty square matrix, not of shape {weights.shape}."
        )
    np.fill_diagonal(weights, 0.0)
    largest = weights.max()
    if not np.isfinite(largest) or weights.min() < 0:
        raise InputError("The graph has negative, missing or infinite weights; replace them by 0.")
    if not linalg.issymmetric(weights):
        if np.abs(weights - weights.T).max() > 1e-6 * largest:
            raise InputError("The graph is not symmetric; average it with its transpose.")
        weights = (weights + weights.T) / 2
    weights[weights < SMALLEST_WEIGHT] = 0.0
    return weights


def components(weights: np.ndarray) -> list[np.ndarray]:
    """The nodes of each connected component that has an edge."""
    n = len(weights)
    if n > 1 and np.count_nonzero(weights[weights.sum(axis=1).argmax()]) == n - 1:
        return [np.arange(n)]
    # Given a dense matrix, SciPy would take weights below 1e-8 for missing edges.
    _, labels = connected_components(sparse.csr_array(weights > 0), directed=False)
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]


def subgraph(matrix: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The rows and columns of ascending `nodes`; the matrix itself if they are all of them."""
    return matrix if len(nodes) == len(matrix) else matrix.take(nodes, 0).take(nodes, 1)


def degree_normalised(weights: np.ndarray) -> np.ndarray:
    """``w_ij / √(d_i d_j)``, with zeros for isolated nodes."""
    degree = weights.sum(axis=1)
    scale = 1 / np.sqrt(np.where(degree > 0, degree, 1.0))
    normalised = weights * scale
    normalised *= scale[:, None]
    return normalised


def unit_rows(points: np.ndarray) -> np.ndarray:
    """Scale each row that is not zero to length 1."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return points / np.where(lengths > 0, lengths, 1.0)


def leading_eigenpairs(
    matrix: np.ndarray, start: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, descending, and their vectors: one for each column of `start`.

    A large matrix is iterated from `start` until the residuals are within `tolerance`.
    """
    n, k = start.shape
    if n > max(_DENSE_EIGEN_UP_TO, 5 * k):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # convergence is checked below
            values, vectors = lobpcg(matrix, start, tol=tolerance / 2, maxiter=200, largest=True)
        if np.linalg.norm(matrix @ vectors - vectors * values, axis=0).max() <= tolerance:
            order = np.argsort(-values)
            return values[order], vectors[:, order]
    try:
        values, vectors = linalg.eigh(matrix, subset_by_index=(n - k, n - 1), check_finite=False)
    except linalg.LinAlgError:
        values = np.empty(0)
    if len(values) < k:  # on a repeated eigenvalue, LAPACK's partial solver can fail or miss some
        values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:k], vectors[:, ::-1][:, :k]


def numbered_by_size(labels: np.ndarray) -> np.ndarray:
    """Rename groups 0, 1, … from the largest down; of equals, the one met first comes first."""
    _, first, codes, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[codes]


@cache
def _thread_pools() -> ThreadpoolController:
    import sklearn.cluster  # noqa: F401  (the controller sees only what is already loaded)

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Hold BLAS and OpenMP to one thread, since their sums round differently on several."""
    return _thread_pools().limit(limits=1)

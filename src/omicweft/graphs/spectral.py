"""Spectral clustering of a patient graph."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.cluster import KMeans

from ..errors import InputError
from ..seeds import Seed, as_seed
from .weights import (
    Graph,
    as_weights,
    degree_normalised,
    leading_eigenpairs,
    numbered_by_size,
    one_thread,
    unit_rows,
)

MAX_MODULES = 14
_SILHOUETTE_NODES = 2000


@dataclass(frozen=True)
class SpectralModules:
    """The result of :func:`spectral_modules`.

    Attributes
    ----------
    labels
        Each node's module, numbered from 0 by falling size.
    n_modules
        How many modules there are.
    candidates, silhouettes
        Each number of modules that was tried, and its mean silhouette (0 where undefined).
    """

    labels: np.ndarray
    n_modules: int
    candidates: np.ndarray
    silhouettes: np.ndarray


def spectral_modules(
    graph: Graph,
    n_modules: int | None = None,
    *,
    max_modules: int = MAX_MODULES,
    random_state: Seed = 0,
) -> SpectralModules:
    """Cluster the nodes by k-means on the leading eigenvectors of ``D^-½ W D^-½``.

    For `k` modules, the first `k` eigenvectors are taken and each node's row is scaled to length 1
    (Ng, Jordan and Weiss). The silhouette is measured among those rows.

    Parameters
    ----------
    graph
        Symmetric, non-negative weights, dense or sparse. The diagonal is ignored.
    n_modules
        How many modules to find. By default, the number from 2 to `max_modules` with the best
        silhouette; a graph with no edge or fewer than three nodes then is one module.
    max_modules
        The largest number to try.
    random_state
        Seeds the eigensolver of large graphs, and the 2,000 nodes their silhouette is taken on.

    Returns
    -------
    The labels, and the silhouette of each number of modules tried.
    """
    weights = as_weights(graph)
    n = len(weights)
    if n_modules is None:
        if not isinstance(max_modules, Integral) or max_modules < 2:
            raise InputError(f"max_modules must be a whole number from 2 up, not {max_modules!r}.")
        candidates = np.arange(2, min(max_modules, n - 1) + 1)
    elif isinstance(n_modules, Integral) and 1 <= n_modules <= n:
        candidates = np.array([n_modules])
    else:
        raise InputError(f"n_modules must be a whole number from 1 to {n}, not {n_modules!r}.")
    if not len(candidates) or (n_modules is None and not weights.any()):
        return SpectralModules(np.zeros(n, int), 1, np.array([1]), np.zeros(1))

    rng = np.random.default_rng(as_seed(random_state))
    start = rng.standard_normal((n, candidates[-1]))
    judged = rng.permutation(n)[:_SILHOUETTE_NODES]
    partitions, silhouettes = [], []
    with one_thread(), config_context(assume_finite=True, skip_parameter_validation=True):
        _, vectors = leading_eigenpairs(degree_normalised(weights), start, 1e-4)
        vectors[~weights.any(axis=1)] = 0.0  # scaling would blow up an isolated node's rounding
        for k in candidates:
            points = unit_rows(vectors[:, :k])
            partitions.append(_cluster(points))
            silhouettes.append(_silhouette(points[judged], partitions[-1][judged]))
    labels = numbered_by_size(partitions[np.argmax(np.round(silhouettes, 9))])
    return SpectralModules(labels, int(labels.max()) + 1, candidates, np.array(silhouettes))


def _cluster(points: np.ndarray) -> np.ndarray:
    """k-means, a cluster for each column. Modules lie on nearly orthogonal directions, so rows
    picked to be as orthogonal as possible start it well, and one run is enough.
    """
    k = points.shape[1]
    if k == 1:
        return np.zeros(len(points), int)
    # Start from the most typical row, and add the one least like any chosen so far.
    chosen = [np.argmax(np.round(points @ points.mean(axis=0), 9))]
    likeness = np.where(points.any(axis=1), 0.0, 1.0)
    for _ in range(k - 1):
        likeness += np.abs(points @ points[chosen[-1]])
        likeness[chosen[-1]] = np.inf
        chosen.append(np.argmin(np.round(likeness, 9)))
    centres = points[chosen]
    centres = centres[np.sort(np.unique(centres.round(9), axis=0, return_index=True)[1])]
    return KMeans(len(centres), init=centres, n_init=1).fit_predict(points)


def _silhouette(points: np.ndarray, labels: np.ndarray) -> float:
    """As scikit-learn's, whose checks take ten times as long as the sums on a small graph."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(labels):
        return 0.0
    member = np.eye(len(sizes), dtype=bool)[labels]
    sums = cdist(points, points) @ member
    within = sums[member] / np.maximum(sizes[labels] - 1, 1)
    between = np.where(member, np.inf, sums / sizes).min(axis=1)
    widths = (between - within) / np.maximum(np.maximum(between, within), 1e-300)
    return float(np.mean(widths * (sizes[labels] > 1)))

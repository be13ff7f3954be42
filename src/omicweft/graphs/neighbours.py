"""Each patient's nearest neighbours in a dense network, and the sparse graph that UMAP wants."""

import numpy as np
from scipy import sparse


def strongest(weights: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `k` largest entries. Of equals, the later ones stay."""
    least = np.partition(weights, -k, axis=1)[:, [-k]]
    kept = weights >= least
    surplus = kept.sum(axis=1) - k
    for row in np.flatnonzero(surplus):
        kept[row, np.flatnonzero(weights[row] == least[row])[: surplus[row]]] = False
    columns = np.flatnonzero(kept).reshape(-1, k) % weights.shape[1]
    return columns, np.take_along_axis(weights, columns, axis=1)


def umap_graph(weights: np.ndarray, k: int) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Distances ``−log w`` to the `k` nearest others, and UMAP's connectivities on them.

    The `weights` lie below 1 and have a zero diagonal.
    """
    columns, nearest = strongest(weights, k)
    linked = nearest > 0
    distances = -np.log(np.where(linked, nearest, np.finfo(float).tiny))
    beyond = distances - distances.min(axis=1, keepdims=True)
    # Bisect each patient's log bandwidth, so that its memberships sum to log2(neighbours + self).
    low, high = np.full((len(weights), 1), -12.0), np.full((len(weights), 1), 8.0)
    for _ in range(30):
        middle = (low + high) / 2
        membership = np.exp(-beyond / np.exp(middle)) * linked
        wide = membership.sum(axis=1, keepdims=True) > np.log2(k + 1)
        low, high = np.where(wide, low, middle), np.where(wide, middle, high)

    def graph(values: np.ndarray) -> sparse.csr_matrix:
        entries = np.nonzero(linked)[0], columns[linked]
        return sparse.csr_matrix((values[linked], entries), shape=weights.shape)

    directed = graph(membership)
    return graph(distances), directed + directed.T - directed.multiply(directed.T)

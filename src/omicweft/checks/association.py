"""How much of one set of columns another explains, and whether chance would do as much."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, stats


@dataclass(frozen=True)
class Association:
    share: float = 0.0
    """Of the variance, less what chance explains."""
    p: float = 1.0


def basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the centred `columns`."""
    centred = columns - columns.mean(axis=0)
    return (
        linalg.orth(centred, rcond=1e-7)
        if np.abs(centred).max(initial=0) > 1e-9
        else centred[:, :0]
    )


def level_means(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Each row of `values`, replaced by the mean of its level."""
    members = sparse.csr_array((np.ones(len(levels)), (levels, np.arange(len(levels)))))
    return (members @ values / np.maximum(members.sum(axis=1), 1)[:, None])[levels]


def of_levels(response: np.ndarray, levels: np.ndarray) -> Association:
    """Pillai's trace of `response` on the `levels`: for classes, Pearson's χ² test."""
    patients, freedom = len(levels), len(np.unique(levels)) - 1
    if not 0 < freedom < patients - 1 or not (white := basis(response)).size:
        return Association()
    trace = np.square(level_means(white, levels)).sum()
    chance = freedom / (patients - 1)
    centred = response - response.mean(axis=0)
    share = np.square(level_means(centred, levels)).sum() / np.square(centred).sum()
    # Pillai's own approximation: unlike the χ², it holds when levels are small.
    directions, least = white.shape[1], min(white.shape[1], freedom)
    explained = directions * freedom / 2
    p = stats.beta.sf(trace / least, explained, max(least * (patients - 1) / 2 - explained, 0.5))
    return Association(float((share - chance) / (1 - chance)), float(p))


def of_columns(response: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column: the share of its variance that `response` explains, and the p-value."""
    white, centred = basis(response), columns - columns.mean(axis=0)
    total, freedom = np.square(centred).sum(axis=0), white.shape[1]
    if not 0 < freedom < len(white) - 1:
        return np.zeros(len(total)), np.ones(len(total))
    shares = np.square(white.T @ centred).sum(axis=0) / np.where(total > 1e-18, total, np.inf)
    # The χ² is cautious where a few patients make all the variance, as they do in a rare event.
    return shares, stats.chi2.sf((len(white) - 1) * shares, freedom)

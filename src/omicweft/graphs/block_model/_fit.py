"""Fit the block model at each number of blocks.

A weight has mean ``μ = θ_i θ_j ω_rs`` and variance ``φ μ^p``, with p between 1 (Poisson counts)
and 2 (exponential or gamma weights). This Tweedie law allows missing edges beside continuous
weights, and its likelihood factors by node, so every update has a closed form.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from ..weights import degree_normalised, unit_rows

_SWEEPS = 10
_TINY = 1e-30


@dataclass(frozen=True)
class Partition:
    """A partition and its parameters. The sums are over ordered pairs, by pair of blocks."""

    labels: np.ndarray
    theta: np.ndarray
    power: float
    observed: np.ndarray  # Σ w (θ_i θ_j)^(1 − p)
    exposure: np.ndarray  # Σ (θ_i θ_j)^(2 − p)

    @property
    def n_blocks(self) -> int:
        return len(self.observed)

    @property
    def omega(self) -> np.ndarray:
        return self.observed / (self.exposure + _TINY) + _TINY

    @property
    def loss(self) -> float:
        """φ times the negative log-likelihood, up to a constant."""
        return float(_profile(self.observed, self.exposure, self.power).sum()) / 2

    def means(self, rows: np.ndarray) -> np.ndarray:
        """The expected weights from the nodes `rows` to all nodes."""
        return (self.omega[self.labels[rows]] * self.theta[rows, None])[:, self.labels] * self.theta


def _profile(observed: np.ndarray, exposure: np.ndarray, p: float) -> np.ndarray:
    """The loss of weights that share a factor, at its best value `observed / exposure`."""
    return observed ** (2 - p) * exposure ** (p - 1) / ((p - 1) * (2 - p))


def first_labels(weights: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """k-means on the eigenvectors of largest magnitude; negative ones are disassortative."""
    normalised = degree_normalised(weights)
    trivial = np.sqrt(weights.sum(axis=1) / weights.sum())
    normalised -= np.outer(trivial, trivial)
    basis = rng.standard_normal((len(weights), k + 4))
    for _ in range(8):
        basis = np.linalg.qr(normalised @ basis)[0]
    points = unit_rows(normalised @ (normalised @ basis)).round(5)
    k = min(k, len(np.unique(points, axis=0)))
    return KMeans(k, n_init=1, random_state=rng.integers(2**31)).fit_predict(points)


def refine(
    weights: np.ndarray, labels: np.ndarray, theta: np.ndarray, p: float, tolerance: float
) -> Partition:
    """Move every node to its best block and θ, until a sweep gains less than `tolerance`."""
    nodes, degree = np.arange(len(weights)), weights.sum(axis=1)
    fits: list[Partition] = []
    for _ in range(_SWEEPS):
        labels = np.unique(labels, return_inverse=True)[1]
        # θ is free up to a factor in each block. This choice makes it comparable across blocks.
        theta = theta * (np.bincount(labels, degree) / np.bincount(labels, theta))[labels]
        member = np.eye(labels.max() + 1)[labels]
        inverse, direct = member * theta[:, None] ** (1 - p), member * theta[:, None] ** (2 - p)
        pull, others = weights @ inverse, direct.sum(axis=0) - direct
        fits.append(fit := Partition(labels, theta, p, inverse.T @ pull, direct.T @ others))
        if len(fits) > 1 and fit.loss > fits[-2].loss - tolerance:
            break
        observed, exposure = pull @ fit.omega ** (1 - p), others @ fit.omega ** (2 - p)
        labels = _profile(observed, exposure, p).argmin(axis=1)
        optimum = observed[nodes, labels] / exposure[nodes, labels]
        # A full step would swing back and forth between two nodes that share a heavy edge.
        theta = np.where(labels == fit.labels, optimum ** (2 / 3) * theta ** (1 / 3), optimum)
    # All nodes move at once, so the last sweep may have overshot.
    return min(fits[-2:], key=lambda fit: fit.loss)


def merge_down(weights: np.ndarray, richest: Partition, tolerance: float) -> list[Partition]:
    """Merge and refine from `richest` down to one block. Returns the smallest fit first."""
    fits = [richest]
    while (fit := fits[-1]).n_blocks > 1:
        labels = _merged_labels(fit)
        # One block is the baseline of every comparison, so it is fitted as far as possible.
        fits.append(refine(weights, labels, fit.theta, fit.power, tolerance * (fit.n_blocks > 2)))
    return fits[::-1]


def _merged_labels(fit: Partition) -> np.ndarray:
    """The labels after joining the two blocks that cost the least likelihood to join."""
    observed, exposure, p = fit.observed, fit.exposure, fit.power
    apart = _profile(observed, exposure, p)
    r, s = np.triu_indices(fit.n_blocks, 1)
    outside = _profile(observed[r] + observed[s], exposure[r] + exposure[s], p)
    outside -= apart[r] + apart[s]
    outside[np.arange(len(r)), r] = outside[np.arange(len(r)), s] = 0.0

    def inside(sums: np.ndarray) -> np.ndarray:
        return sums[r, r] + 2 * sums[r, s] + sums[s, s]

    cost = 2 * outside.sum(axis=1) + _profile(inside(observed), inside(exposure), p) - inside(apart)
    pair = cost.argmin()
    return np.where(fit.labels == s[pair], r[pair], fit.labels)

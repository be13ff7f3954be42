"""Choose the number of blocks by description length."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy.special import gammaln

from ...errors import InputError
from ...seeds import Seed, as_seed
from ..weights import (
    Graph,
    as_weights,
    numbered_by_size,
    one_thread,
    subgraph,
)
from ._fit import Partition, first_labels, merge_down, refine
from ._noise import residual_variances, variance_power

MAX_BLOCKS = 20
_SETTLED = 0.01  # nats a node: a sweep that gains less ends a fit
# How much of the shared variance counts as noise; see benchmarks/block_model.py.
# The first is the least that leaves 95% of noise graphs whole: with more, a cohort's gradients
# hide even its main division. The second finds the planted number of groups most often.
_SHARED_IN_FIRST_SPLIT = 0.25
_SHARED_IN_LATER_SPLITS = 1.0


@dataclass(frozen=True)
class BlockModel:
    """The result of :func:`block_model`.

    Attributes
    ----------
    labels
        Each node's block, numbered from 0 by falling size.
    n_blocks
        How many blocks there are.
    candidates, description_lengths
        Each number of blocks in the final comparison, and its description length in nats,
        relative to one block.
    variance_power
        The estimated power of the mean that a weight's variance follows.
    """

    labels: np.ndarray
    n_blocks: int
    candidates: np.ndarray
    description_lengths: np.ndarray
    variance_power: float


def block_model(
    graph: Graph, *, max_blocks: int = MAX_BLOCKS, random_state: Seed = 0
) -> BlockModel:
    """Find the blocks that describe a weighted graph most briefly.

    The weight between node ``i`` of block ``r`` and node ``j`` of block ``s`` has mean
    ``θ_i θ_j ω_rs``. So a node's degree does not decide its block, and blocks may be linked more
    weakly inside than to each other. The scale of the weights does not matter.

    Parameters
    ----------
    graph
        Symmetric, non-negative weights, dense or sparse. The diagonal is ignored. Isolated nodes
        say nothing about blocks, and join the largest.
    max_blocks
        The most blocks to consider. A graph of `n` nodes gets at most ``√n + 1`` and ``n / 3``.
    random_state
        Seeds the first partition.

    Returns
    -------
    The labels, and the description length of each number of blocks compared.
    """
    if not isinstance(max_blocks, Integral) or max_blocks < 1:
        raise InputError(f"max_blocks must be a whole number from 1 up, not {max_blocks!r}.")
    weights = as_weights(graph)
    labels = np.zeros(len(weights), int)
    linked = np.flatnonzero(weights.any(axis=1))
    n, power = len(linked), 1.5
    most = min(max_blocks, math.isqrt(n) + 1, n // 3)
    if most < 2:
        return BlockModel(labels, 1, np.array([1]), np.zeros(1), power)

    weights = subgraph(weights, linked)
    weights /= weights.mean()
    with one_thread():
        start = first_labels(weights, most, np.random.default_rng(as_seed(random_state)))
        pilot = refine(weights, start, weights.sum(axis=1), power, 0.0)
        power = variance_power(weights, pilot)
        richest = refine(weights, pilot.labels, pilot.theta, power, 0.0)
        noise = residual_variances(weights, richest)
        fits = merge_down(weights, richest, _SETTLED * n * noise[0])
        # Spare blocks absorb noise, so φ is estimated again from each winner until it stays one.
        while True:
            lengths = _description_lengths(fits, *noise)
            best = int(lengths.argmin())
            if best in (0, len(fits) - 1):
                break
            fits = fits[: best + 1]
            noise = residual_variances(weights, fits[-1])
    labels[linked] = numbered_by_size(fits[best].labels)
    candidates = np.array([fit.n_blocks for fit in fits])
    return BlockModel(labels, fits[best].n_blocks, candidates, lengths, power)


def _description_lengths(fits: list[Partition], independent: float, shared: float) -> np.ndarray:
    """Nats for each model and the weights given it, less those for the first."""
    dispersion = np.full(len(fits) - 1, independent + _SHARED_IN_LATER_SPLITS * shared)
    dispersion[:1] = independent + _SHARED_IN_FIRST_SPLIT * shared
    steps = np.diff([fit.loss for fit in fits]) / dispersion
    steps += np.diff([_model_length(fit) for fit in fits])
    return np.append(0.0, np.cumsum(steps))


def _model_length(fit: Partition) -> float:
    """Nats to state the blocks' sizes, each node's block, and ω. Every model pays alike for θ."""
    n, k, sizes = len(fit.labels), fit.n_blocks, np.bincount(fit.labels)
    composition = gammaln(n) - gammaln(k) - gammaln(n - k + 1)
    assignment = gammaln(n + 1) - gammaln(sizes + 1).sum()
    return float(composition + assignment + k * (k + 1) / 4 * math.log(n * (n - 1) / 2))

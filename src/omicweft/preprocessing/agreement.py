"""A feature's association with the outcome within batches, less what the batches disagree on."""

import numpy as np

from ..data.blocks import Block, products
from ..tasks import Outcome


class Agreement:
    """Scores features by a random-effects meta-analysis of the batches (DerSimonian and Laird).

    The score is a share of variance, like `Outcome.association`. A difference between batches adds
    nothing to it, and an effect that only some batches show counts for less.
    """

    def __init__(self, outcome: Outcome, batches: np.ndarray) -> None:
        self.freedom, self.patients = outcome.freedom, len(batches)
        self.rows = [np.flatnonzero(batches == batch) for batch in np.unique(batches)]
        indicators = [outcome.take(rows).indicators for rows in self.rows]
        centred = [values - values.mean(axis=0) for values in indicators]
        spread = np.sqrt(np.square(np.vstack(centred)).mean(axis=0))
        self.truths = [values[:, spread > 1e-9] / spread[spread > 1e-9] for values in centred]

    def __call__(self, values: Block) -> np.ndarray:
        pairs = zip(self.rows, self.truths, strict=True)
        sums, squares = zip(*(products(values[rows], truth) for rows, truth in pairs), strict=True)
        spread = np.sqrt(np.sum(squares, axis=0) / max(self.patients - len(self.rows), 1))
        # Batches × classes × features.
        sizes = np.array([np.square(truth).sum(axis=0) for truth in self.truths])[..., None] + 1e-12
        effects = np.array(sums) / np.where(spread > 1e-9, spread, np.inf) / sizes
        total = sizes.sum(axis=0)
        mean = (sizes * effects).sum(axis=0) / total
        excess = (sizes * (effects - mean) ** 2).sum(axis=0) - ((sizes > 1e-6).sum(axis=0) - 1)
        between = excess.clip(0) / np.maximum(total - (sizes**2).sum(axis=0) / total, 1)
        weights = 1 / (1 / sizes + between)
        statistics = (weights * effects).sum(axis=0) ** 2 / weights.sum(axis=0)
        mean_statistic = statistics.sum(axis=0) / max(len(statistics), 1)
        return np.minimum(mean_statistic * self.freedom / self.patients, 1)

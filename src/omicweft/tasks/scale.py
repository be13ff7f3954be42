"""What numbers and survival times share: a patient is scored on one scale."""

import numpy as np

from .base import Outcome

POLES = np.array([-0.5, 0.5])
"""Spreads one score over two columns, whose difference it is."""


class Scale(Outcome):
    has_classes = False
    seen = np.ones(2, bool)
    prior = np.zeros(2)
    freedom = 1

    def loss(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.error(np.diff(logits))
        return float(value[0]), gradient * 2 * POLES

    @property
    def indicators(self) -> np.ndarray:
        return -self.error(np.zeros((len(self.known), 1)))[1] * POLES

"""What numbers and survival times share: a patient is scored on one scale."""

from typing import ClassVar, Self

import numpy as np

POLES = np.array([-0.5, 0.5])
"""Spreads one score over two columns, whose difference it is."""


class Scale:
    task: ClassVar[str]
    classes: ClassVar[np.ndarray]
    seen = np.ones(2, bool)
    prior = np.zeros(2)
    freedom = 1

    @property
    def known(self) -> np.ndarray:
        raise NotImplementedError

    def error(
        self, scores: np.ndarray, counted: np.ndarray | bool = True, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The negative log-likelihood of each column of `scores`, and its gradient.

        The scores are those of the patients at `rows`, and only the `counted` ones take part.
        """
        raise NotImplementedError

    def explained(self, spread: np.ndarray) -> np.ndarray:
        """The share of the outcome's variance that a calibrated score of this spread explains."""
        raise NotImplementedError

    def loss(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        """What calibration minimises, and its gradient."""
        value, gradient = self.error(np.diff(logits))
        return float(value[0]), gradient * 2 * POLES

    @property
    def indicators(self) -> np.ndarray:
        """Patients × classes: what a good score rises and falls with."""
        return -self.error(np.zeros((len(self.known), 1)))[1] * POLES

    def observed(self) -> Self:
        return self

    def against(self, classes: np.ndarray) -> Self:
        return self

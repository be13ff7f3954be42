"""Outcomes spread along the edges of a patient network: kernel ridge regression on its weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg

from ...storage import stored
from ...tasks import Outcome
from ..base import Forward
from ..ridge import Ridge
from ..tabular import Learner, Scorer


def _affinity(patients: Any, others: Any, decay: float, exp: Any = np.exp) -> Any:
    """In NumPy or in torch."""
    distances = (patients**2).sum(1)[:, None] + (others**2).sum(1) - 2 * patients @ others.T
    return exp(-decay * distances)


@stored("psn.votes")
@dataclass(frozen=True, eq=False)
class Votes(Scorer):
    """Each training patient votes for the classes, in proportion to the affinity with it."""

    patients: np.ndarray
    decay: float
    votes: np.ndarray
    bias: np.ndarray

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        return _affinity(values, self.patients.astype(float), self.decay) @ self.votes + self.bias

    def differentiable(self) -> Forward:
        def scores(x: Any, present: Any) -> Any:
            patients, votes, bias = map(x.new_tensor, (self.patients, self.votes, self.bias))
            return _affinity(x, patients, self.decay, type(x).exp) @ votes + bias

        return scores


@stored("psn.propagation")
@dataclass(eq=False)
class Propagation(Learner):
    decay: float = 0.5
    """The affinity between two typical patients is e to the minus this."""

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> Votes:
        patients = values.astype(np.float32)
        values = patients.astype(float)
        decay = self.decay / (2 * values.var(axis=0).sum() or 1)
        squares, basis = linalg.eigh(_affinity(values, values, decay), driver="evd")
        kept = squares > 1e-6 * squares[-1]
        basis, lengths = basis[:, kept], np.sqrt(squares[kept])
        # Coordinates whose products are the affinities, as large as standardised features are.
        unit = np.sqrt((basis * lengths).var(axis=0).mean()) or 1
        fit = Ridge().fit(basis * lengths / unit, outcome, seed)
        return Votes(patients, float(decay), basis / lengths / unit @ fit.weights, fit.bias)

    def describe(self, outcome: type[Outcome]) -> str:
        return f"the spread of outcomes over patient affinities (kernel {outcome.terms.ridge})"

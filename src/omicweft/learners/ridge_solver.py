"""Ridge regression whose penalty is the one that the data make most probable."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg
from scipy.special import softmax

_MOST_EXACT = 500
"""With more patients and more features than this, iterating is quicker than decomposing."""
_LOG_FACTORS = np.linspace(-3, 3, 25)
"""The penalty's candidates, in standard deviations of its log-normal prior."""
_MOST_ITERATIONS = 60
_TOLERANCE = 1e-2


@dataclass(frozen=True, eq=False)
class RidgeSolver:
    """Solves for centred patients × features, whose rows have a mean square length of about 1."""

    values: np.ndarray
    rows: np.ndarray
    """The patients who were decomposed. A prior does not depend on how many there are."""
    squares: np.ndarray
    basis: np.ndarray
    """Their left singular vectors, for the `squares` of the singular values."""

    @classmethod
    def of(cls, values: np.ndarray, rng: np.random.Generator) -> Self:
        rows, some = np.arange(len(values)), values
        if min(values.shape) > _MOST_EXACT:
            rows = np.sort(rng.permutation(rows)[:_MOST_EXACT])
            some = values[rows]
        wide = len(some) <= some.shape[1]
        gram = some @ some.T if wide else some.T @ some
        squares, basis = linalg.eigh(gram.astype(float), driver="evd", check_finite=False)
        kept = squares > max(1e-6 * squares[-1], 1e-12)
        squares, basis = squares[kept], basis[:, kept]
        return cls(values, rows, squares, basis if wide else some @ (basis / np.sqrt(squares)))

    def penalty(self, targets: np.ndarray, usual: float, unit_noise: bool) -> float:
        """The posterior mean of the log penalty, from the marginal likelihood of the `targets`."""
        targets = targets[self.rows]
        along = np.square(self.basis.T @ targets).sum(axis=1)
        penalties = usual * np.exp(_LOG_FACTORS)
        variances = 1 + self.squares / penalties[:, None]
        misfit = (along / variances).sum(axis=1) + np.square(targets).sum() - along.sum()
        if not unit_noise:
            misfit = (len(targets) - 1) * np.log(np.maximum(misfit, 1e-12))
        freedom = max(1, targets.shape[1] - 1)
        deviance = freedom * (np.log(variances).sum(axis=1) + misfit) + _LOG_FACTORS**2
        return float(np.exp(softmax(-deviance / 2) @ np.log(penalties)))

    def weights(self, targets: np.ndarray, penalty: float) -> np.ndarray:
        """Features × columns of the `targets`."""
        if len(self.rows) < len(self.values):
            return self._iterated(targets, penalty)
        dual = self.basis / (self.squares + penalty) @ (self.basis.T @ targets)
        return self.values.T @ dual.astype(np.float32)

    def _iterated(self, targets: np.ndarray, penalty: float) -> np.ndarray:
        """Conjugate gradients on the normal equations, for all columns at once."""
        values = self.values
        gradient = (targets.T.astype(np.float32) @ values).T
        weights, direction = np.zeros_like(gradient), gradient.copy()
        size = np.square(gradient).sum(axis=0)
        enough = (_TOLERANCE * penalty) ** 2
        for _ in range(_MOST_ITERATIONS):
            image = ((values @ direction).T @ values).T + np.float32(penalty) * direction
            step = size / np.maximum((direction * image).sum(axis=0), 1e-30)
            weights += step * direction
            gradient -= step * image
            previous, size = size, np.square(gradient).sum(axis=0)
            if (size <= enough * np.square(weights).sum(axis=0)).all():
                break
            direction = gradient + size / np.maximum(previous, 1e-30) * direction
        return weights

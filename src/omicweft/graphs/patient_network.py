"""One layer's network over patients, and the similarities of new patients to those in it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..errors import InputError, check_choice, check_number
from ..storage import stored
from . import rbridge, wgcna
from .rbridge import Backend, Resolved
from .wgcna_python import similarity, unit_rows

type Kernel = Literal["correlation", "affinity"]

POWERS = tuple(range(2, 21, 2))
USUAL_POWER = 12.0
GOOD_FIT = 0.9
_EPS = np.finfo(float).eps
_AFFINITY = "function(snftool, d, k, sigma) snftool$affinityMatrix(d, K = k, sigma = sigma)"


@stored("reference_patients")
@dataclass(frozen=True, eq=False)
class Reference:
    """The patients of a network, with all that is needed to place others against them."""

    values: np.ndarray
    """Their features, less `mean` and divided by `sd`."""
    mean: np.ndarray
    sd: np.ndarray
    power: float | None = None
    """The correlation kernel's exponent; None for the affinity kernel, which uses the rest."""
    n_neighbors: int = 0
    sigma: float = 0.0
    reach: np.ndarray | None = None
    """Each patient's mean distance to its nearest others."""

    def similarity(self, values: np.ndarray) -> np.ndarray:
        """New × reference patients, on the network's scale. Each row depends on its patient alone.

        A new patient's neighbours are sought among the reference patients, whose own stay fixed.
        """
        values = wgcna.finite_matrix(values)
        if values.shape[1] != len(self.mean):
            raise InputError(f"Expected {len(self.mean)} features, but got {values.shape[1]}.")
        new = (values - self.mean) / self.sd
        if self.power is not None:
            return _soft_correlation(new, self.values, self.power)
        distances = _distances(new, self.values)
        return _density(distances, _reach(distances, self.n_neighbors), self.reach, self.sigma)


@dataclass(frozen=True)
class PatientNetwork:
    """A network over patients, and how it was made.

    Attributes
    ----------
    weights
        Dense and exactly symmetric, with a zero diagonal.
    reference
        Holds the power, and gives new patients' similarities. It can be stored with a model.
    rule, fit_table
        How the power was chosen, and from what; None where that does not apply.
    backend
        The one that chose the power or computed the affinities.
    """

    weights: np.ndarray
    reference: Reference
    rule: str | None
    fit_table: pd.DataFrame | None
    backend: Resolved


def patient_network(
    values: np.ndarray,
    *,
    kernel: Kernel = "correlation",
    power: float | None = None,
    n_neighbors: int = 20,
    sigma: float = 0.5,
    standardize: bool = True,
    backend: Backend = "auto",
) -> PatientNetwork:
    """Weigh every pair of patients by how alike they are.

    Parameters
    ----------
    values
        Patients × features, finite.
    kernel
        ``((1 + r) / 2)^β`` over Pearson's r (``"correlation"``), or SNFtool's ``"affinity"``.
    power
        β. None takes the lowest of 2, 4 … 20 whose truncated scale-free index is 0.9, else 12.
    n_neighbors, sigma
        The affinity's ``K`` (lowered to the number of other patients if need be) and ``σ``.
    standardize
        Give each feature mean 0 and standard deviation 1 first.
    backend
        WGCNA or SNFtool (``"r"``), or the quicker ``"python"``, which ``"auto"`` means.
    """
    check_choice("kernel", kernel, ("correlation", "affinity"))
    wgcna.check_power(power)
    check_number("n_neighbors", n_neighbors, 1, whole=True)
    check_number("sigma", sigma, 0.001)
    values = wgcna.finite_matrix(values)
    if len(values) < 2 or not values.shape[1]:
        raise InputError(f"A network needs two patients and a feature, not shape {values.shape}.")
    mean, sd = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if standardize:
        varies = np.ptp(values, axis=0) > 0
        mean = np.where(varies, values.mean(axis=0), values[0])
        sd = np.where(varies, values.std(axis=0, ddof=1), 1)
    values = (values - mean) / sd

    rule, table = None, None
    if kernel == "correlation":
        rule, ran = "given", rbridge.resolve_backend(backend, "WGCNA")
        if power is None:
            table = wgcna.fit_table(values.T, powers=POWERS, backend=ran)
            power, rule = _choose_power(table)
        else:
            ran = "python"
        weights = _soft_correlation(values, values, power)
        reference = Reference(values, mean, sd, float(power))
    else:
        ran = rbridge.resolve_backend(backend, "SNFtool")
        k, sigma = min(int(n_neighbors), len(values) - 1), float(sigma)
        distances = _distances(values, values)
        reach = _reach(distances, k + 1) * (k + 1) / k  # the nearest is the patient itself
        if ran == "r":
            weights = rbridge.call("SNFtool", _AFFINITY, distances, k, sigma)
        else:
            weights = _density(distances, reach, reach, sigma)
        reference = Reference(values, mean, sd, None, k, sigma, reach)
    weights = (weights + weights.T) / 2
    np.fill_diagonal(weights, 0)
    return PatientNetwork(weights, reference, rule, table, ran)


def _choose_power(table: pd.DataFrame | None) -> tuple[float, str]:
    index = f"a truncated scale-free index of {GOOD_FIT}"
    if table is not None and (fits := table["truncated_r_squared"] >= GOOD_FIT).any():
        return float(table["power"][fits].min()), f"lowest with {index}"
    return USUAL_POWER, f"the usual power: none has {index}"


def _soft_correlation(left: np.ndarray, right: np.ndarray, power: float) -> np.ndarray:
    return similarity(unit_rows(left.T), unit_rows(right.T), "signed") ** power


def _distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    centre = right.mean(axis=0)
    left, right = left - centre, right - centre
    lengths = np.add.outer((left * left).sum(axis=1), (right * right).sum(axis=1))
    squared = lengths - 2 * (left @ right.T)
    # What is left between identical patients is rounding, which the root would magnify.
    squared[squared <= 1e-12 * lengths] = 0
    return np.sqrt(squared, out=squared)


def _reach(distances: np.ndarray, k: int) -> np.ndarray:
    return np.partition(distances, k - 1, axis=1)[:, :k].mean(axis=1)


def _density(
    distances: np.ndarray, left: np.ndarray, right: np.ndarray | None, sigma: float
) -> np.ndarray:
    # As in SNFtool, the epsilons alone give a width among more than K identical patients.
    sd = sigma * ((left[:, None] + right + distances + 2 * _EPS) / 3 + _EPS)
    return np.exp(-0.5 * (distances / sd) ** 2) / (sd * np.sqrt(2 * np.pi))

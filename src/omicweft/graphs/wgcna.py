"""Weighted co-expression networks over features (WGCNA), from R or from Python."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from types import ModuleType
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from .. import limits
from ..errors import InputError, check_choice
from . import scale_free, wgcna_r
from .rbridge import Backend, Resolved, resolve_backend

type Network = Literal["signed", "unsigned", "signed hybrid"]
type Correlation = Literal["pearson", "bicor"]

POWERS = (*range(1, 11), *range(12, 21, 2))
USUAL_POWER = {"signed": 12.0, "unsigned": 6.0, "signed hybrid": 6.0}
_SAMPLED_FEATURES = 2000
_COPIES = 3
"""At its peak, a weight that is kept takes the memory of three numbers."""


@dataclass(frozen=True)
class Coexpression:
    """A feature network, and how it was made.

    Attributes
    ----------
    graph
        The weights above the threshold: exactly symmetric, sorted indices, no diagonal.
    power, rule
        The soft-thresholding power, and how it was chosen.
    fit_table
        See :func:`fit_table`. None if the power was given, or there was too little to fit.
    backend
        The one that ran.
    """

    graph: sparse.csr_matrix
    power: float
    rule: str
    fit_table: pd.DataFrame | None
    backend: Resolved


def coexpression(
    values: np.ndarray,
    *,
    power: float | None = None,
    threshold: float = 0.08,
    network: Network = "signed",
    correlation: Correlation = "pearson",
    overlap: bool = False,
    backend: Backend = "auto",
) -> Coexpression:
    """Link the features whose soft-thresholded correlation exceeds `threshold`.

    Parameters
    ----------
    values
        Patients x features, finite. A constant feature gets no edges.
    power
        The exponent β. None chooses it from :func:`fit_table`.
    threshold
        Weights at or below it are dropped.
    network
        ``((1 + r) / 2)^β`` (signed), ``|r|^β`` (unsigned) or ``max(r, 0)^β`` (signed hybrid).
    correlation
        Pearson's, or the biweight midcorrelation.
    overlap
        Replace the adjacency by its topological overlap before thresholding.
    backend
        ``"r"`` for the WGCNA package; ``"python"`` and ``"auto"`` give the same results sooner.
    """
    check_settings(power, threshold, network, correlation)
    values = finite_matrix(values)
    ran = resolve_backend(backend, "WGCNA")
    varying, positions = _varying(values)

    def check_memory(power: float) -> None:
        if overlap and ran == "r":
            way_out = "mark fewer with mask_var, or use backend='python'"
            limits.check_pairs("WGCNA's overlap", len(positions), "features", _COPIES, way_out)
        elif not overlap and len(positions) > _SAMPLED_FEATURES:
            share = _share_of_edges(varying, power, threshold, network, correlation)
            way_out = "mark fewer with mask_var, or raise the threshold"
            limits.check_pairs(
                "This co-expression network", len(positions), "features", _COPIES * share, way_out
            )

    # Choosing the power is slow, and the highest one leaves the fewest edges.
    check_memory(power or max(POWERS))
    table, rule = None, "given"
    if power is None:
        table = fit_table(varying, network=network, correlation=correlation, backend=ran)
        power, rule = USUAL_POWER[network], "the usual power: too little data for a fit"
        if table is not None:
            power, rule = scale_free.choose_power(table, len(positions), power)
        check_memory(power)

    engine = _engine(ran)
    make = engine.overlap_strips if overlap else engine.adjacency_strips
    strips = make(varying, float(power), network, correlation) if len(positions) > 1 else ()
    graph = _symmetric_graph(strips, threshold, positions, values.shape[1])
    return Coexpression(graph, float(power), rule, table, ran)


def fit_table(
    values: np.ndarray,
    *,
    powers: Sequence[int] = POWERS,
    network: Network = "signed",
    correlation: Correlation = "pearson",
    backend: Backend = "auto",
) -> pd.DataFrame | None:
    """Compute ``pickSoftThreshold``'s table for the network over the columns of `values`.

    Returns
    -------
    A row for each power, with the columns ``power``, ``r_squared``, ``slope``,
    ``truncated_r_squared``, ``mean_k``, ``median_k`` and ``max_k``; the fit is NaN where all
    connectivities are equal. None with fewer than three rows or three varying columns.
    """
    whole = np.unique(np.asarray(powers, dtype=np.int64))
    if not len(whole) or whole[0] < 1 or set(whole) != set(powers):
        raise InputError(f"powers must be whole numbers from 1 up, not {powers!r}.")
    varying, _ = _varying(values)
    if min(varying.shape) < 3:
        return None
    engine = _engine(resolve_backend(backend, "WGCNA"))
    rows = engine.fit_rows(varying, whole, network, correlation)
    return pd.DataFrame(rows, columns=scale_free.COLUMNS)


def check_settings(power: float | None, threshold: float, network: str, correlation: str) -> None:
    """Refuse settings with which :func:`coexpression` cannot run."""
    check_choice("network", network, USUAL_POWER)
    check_choice("correlation", correlation, ("pearson", "bicor"))
    check_power(power)
    if not (isinstance(threshold, Real) and 0 <= threshold < 1):
        raise InputError(f"threshold must be at least 0 and below 1, not {threshold!r}.")


def check_power(power: float | None) -> None:
    """Refuse a power that is neither None nor a positive number."""
    if power is not None and not (isinstance(power, Real) and 0 < power < np.inf):
        raise InputError(f"power must be a positive number, or None to choose it, not {power!r}.")


def finite_matrix(values: np.ndarray) -> np.ndarray:
    """Return patients x features as doubles, refusing gaps and infinities."""
    values = np.asarray(values, dtype=np.float64)
    if values.ndim != 2:
        raise InputError(f"A network needs a patients x features matrix, not shape {values.shape}.")
    if not np.isfinite(values).all():
        raise InputError("A network needs finite values: impute or drop the others first.")
    return values


def _engine(backend: Resolved) -> ModuleType:
    from . import wgcna_python  # it loads numba, which scoring a model does without

    return wgcna_r if backend == "r" else wgcna_python


def _varying(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that have a correlation at all, and their positions."""
    varies = (values != values[:1]).any(axis=0)
    return values if varies.all() else values[:, varies], np.flatnonzero(varies)


def _share_of_edges(
    values: np.ndarray, power: float, threshold: float, network: str, correlation: str
) -> float:
    """Of the pairs of features, estimated from some."""
    python = _engine("python")
    some = np.random.default_rng(0).choice(values.shape[1], _SAMPLED_FEATURES, replace=False)
    left, right = np.split(python.unit_rows(values[:, some], correlation), 2)
    return float((python.similarity(left, right, network) > threshold ** (1 / power)).mean())


def _symmetric_graph(
    strips: Iterable[np.ndarray], threshold: float, positions: np.ndarray, size: int
) -> sparse.csr_matrix:
    """Mirror the upper triangle's weights above `threshold`, placing node i at `positions[i]`."""
    counts = np.zeros(size + 1, dtype=np.int64)
    weights, columns = [np.empty(0)], [np.empty(0, dtype=np.int32)]
    for strip in strips:
        nodes = positions[-strip.shape[1] :].astype(np.int32)
        # The margin keeps the backends' rounding from deciding a tie.
        kept = np.triu(strip > threshold * (1 + 1e-10), 1)
        counts[nodes[: len(strip)] + 1] = kept.sum(axis=1)
        weights.append(strip[kept])
        columns.append(np.broadcast_to(nodes, strip.shape)[kept])
    upper = sparse.csr_matrix(
        (np.concatenate(weights), np.concatenate(columns), counts.cumsum()), shape=(size, size)
    )
    del weights, columns
    graph = upper + upper.T
    graph.sort_indices()
    return graph

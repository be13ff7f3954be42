"""Similarity network fusion, as SNFtool 2.3.1 does it, extended to patients who lack a layer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, check_number
from . import rbridge
from .diffusion import diffuse
from .neighbours import strongest
from .rbridge import Backend, Resolved
from .weights import as_weights

_SNF = "function(snftool, networks, k, t) snftool$SNF(networks, K = k, t = t)"


@dataclass(frozen=True)
class Fusion:
    """The fused network (dense and symmetric, 0.5 on the diagonal), and the backend that ran."""

    weights: np.ndarray
    backend: Resolved


def snf(
    networks: Sequence[np.ndarray],
    *,
    present: np.ndarray | None = None,
    n_neighbors: int = 20,
    n_iterations: int = 20,
    backend: Backend = "auto",
) -> Fusion:
    """Fuse one patient network for each layer into one.

    Parameters
    ----------
    networks
        Symmetric, non-negative weights; the diagonal is ignored. A single network is only
        normalised, which needs no R.
    present
        Patients × layers: who has which. Each network covers just the patients who have its
        layer, in this order. None means that all have all. A patient with no layer gets zeros.
    n_neighbors, n_iterations
        SNFtool's ``K`` (lowered to the number of other patients if need be) and ``t``.
    backend
        The SNFtool package (``"r"``), or the quicker ``"python"``, which ``"auto"`` means.
    """
    check_number("n_neighbors", n_neighbors, 1, whole=True)
    check_number("n_iterations", n_iterations, 1, whole=True)
    networks, present = _checked(networks, present)
    ran = rbridge.resolve_backend(backend, "SNFtool")
    measured = present.sum(axis=1) > 0
    networks = complete(networks, present[measured])
    k, steps = min(int(n_neighbors), len(networks[0]) - 1), int(n_iterations)

    if len(networks) == 1:
        fused, ran = normalise(networks[0]), "python"
    elif ran == "r":
        fused = np.ascontiguousarray(rbridge.call("SNFtool", _SNF, networks, k, steps))
    else:
        networks = [normalise(network) for network in networks]
        nearest = [strongest(network, k) for network in networks]
        local = [(columns, w / w.sum(axis=1, keepdims=True)) for columns, w in nearest]
        fused = normalise(diffuse(networks, local, steps))
    return Fusion(fused if measured.all() else _placed(fused, measured), ran)


def normalise(weights: np.ndarray) -> np.ndarray:
    """SNF's ``N``: give each patient half of its weight and share out the rest, symmetrically."""
    # Summed as R sums, so that identical patients tie, and the same one of them is a neighbour.
    others = weights.sum(axis=0, dtype=np.longdouble).astype(np.float64) - weights.diagonal()
    shared = weights / (4 * np.where(others > 0, others, 1))[:, None]
    np.fill_diagonal(shared, 0.25)
    return shared + shared.T


def complete(networks: list[np.ndarray], present: np.ndarray) -> list[np.ndarray]:
    """Extend each network to all patients, with what the other layers say about those it lacks.

    A network that lacks nobody is returned as it is.
    """
    if present.all():
        return networks
    # On this scale a layer's mean weight is 1, whatever its kernel and its number of patients.
    relative = [normalise(network) * 2 * (len(network) - 1) for network in networks]
    consensus = np.zeros((len(present),) * 2)
    for weights, has in zip(relative, present.T, strict=True):
        np.fill_diagonal(weights, 0)
        consensus[np.ix_(has, has)] += weights
    shared_layers = present.astype(float) @ present.T
    consensus /= np.maximum(shared_layers, 1)
    _bridge(consensus, shared_layers > 0)

    completed = list(networks)
    for layer, has in enumerate(present.T):
        if not has.all():
            completed[layer] = consensus.copy()
            completed[layer][np.ix_(has, has)] = relative[layer]
    return completed


def _bridge(weights: np.ndarray, known: np.ndarray) -> None:
    """Give each unknown pair its mean product of weights to the patients known to both."""
    apart = np.flatnonzero(~known.all(axis=1))
    rows, links, pairs = weights[apart], known[apart].astype(float), np.ix_(apart, apart)
    through = rows @ rows.T / np.maximum(links @ links.T, 1)
    weights[pairs] = np.where(known[pairs], weights[pairs], (through + through.T) / 2)


def _placed(weights: np.ndarray, patients: np.ndarray) -> np.ndarray:
    whole = np.zeros((len(patients),) * 2)
    whole[np.ix_(patients, patients)] = weights
    return whole


def _checked(
    networks: Sequence[np.ndarray], present: np.ndarray | None
) -> tuple[list[np.ndarray], np.ndarray]:
    arrays = [as_weights(network) for network in networks]
    if not arrays or min(map(len, arrays)) < 2:
        raise InputError("Fusion needs at least one network, each of at least two patients.")
    if present is None:
        present = np.ones((len(arrays[0]), len(arrays)), dtype=bool)
    present = np.asarray(present, dtype=bool)
    shapes, sizes = [array.shape for array in arrays], present.sum(axis=0).tolist()
    if shapes != [(size, size) for size in sizes]:
        raise InputError(
            f"The networks have the shapes {shapes}, but their layers have {sizes} patients: "
            "say who has which layer with `present`."
        )
    return arrays, present

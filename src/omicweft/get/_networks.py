"""The networks that `pp` built, as tables of edges."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from ..data.cohort import modalities
from ..errors import Function, InputError, check_choice, check_number
from ..graphs.neighbours import strongest
from .records import Data


def scale_free_fit(data: Data, key: str = "coexpression") -> pd.DataFrame:
    """A row for each layer and power tried: WGCNA's fit table, and whether it was ``chosen``.

    `key` names the results of :func:`omicweft.pp.coexpression` or ``pp.patient_network``.
    """
    results = {name: mod.uns.get(key, {}) for name, mod in modalities(data).items()}
    frames = [
        own["fit_table"].assign(layer=name, chosen=own["fit_table"]["power"] == own["power"])
        for name, own in results.items()
        if "fit_table" in own
    ]
    if not frames:
        raise InputError(
            t"No layer has a scale-free fit under the key {key!r}: run "
            t"{Function('pp.coexpression')} without a power."
        )
    return pd.concat(frames, ignore_index=True).set_index("layer").reset_index()


def coexpression(data: Data, layer: str, key: str = "coexpression") -> pd.DataFrame:
    """A row for each linked pair of features, heaviest first: ``source, target, weight``."""
    mod = _layer(data, layer)
    if key not in mod.varp:
        raise InputError(
            t"Layer {layer!r} has no network {key!r}: run {Function('pp.coexpression')}."
        )
    return _edges(sparse.csr_array(mod.varp[key]), mod.var_names)


def patient_network(
    data: Data, layer: str | None = None, *, key: str | None = None, n_neighbors: int = 5
) -> pd.DataFrame:
    """A row for each pair of patients of whom one is among the other's `n_neighbors` nearest.

    The columns are ``source``, ``target`` and ``weight``. The network is the fused one, or that of
    one `layer`; `key` is its name in ``obsp``, by default ``"snf"`` or ``"psn"``.
    """
    check_number("n_neighbors", n_neighbors, 1, whole=True)
    holder = data if layer is None else _layer(data, layer)
    key = key or ("psn" if isinstance(holder, AnnData) else "snf")
    if key not in holder.obsp:
        fusion = "" if isinstance(holder, AnnData) else t", then {Function('pp.snf')}"
        raise InputError(
            t"There is no patient network {key!r}: run {Function('pp.patient_network')}{fusion}."
        )
    stored = holder.obsp[key]
    weights = stored.toarray() if sparse.issparse(stored) else np.array(stored)
    np.fill_diagonal(weights, 0)
    columns, values = strongest(weights, min(n_neighbors, len(weights)))
    rows = np.arange(len(weights)).repeat(columns.shape[1])
    nearest = sparse.csr_array((values.ravel(), (rows, columns.ravel())), shape=weights.shape)
    return _edges(nearest.maximum(nearest.T), holder.obs_names)


def _layer(data: Data, layer: str) -> AnnData:
    mods = modalities(data)
    check_choice("layer", layer, mods)
    return mods[layer]


def _edges(symmetric: sparse.csr_array, names: pd.Index) -> pd.DataFrame:
    upper, nodes = sparse.triu(symmetric, 1), names.to_numpy(dtype=object)
    frame = pd.DataFrame(
        {"source": nodes[upper.row], "target": nodes[upper.col], "weight": upper.data}
    )
    return frame[frame["weight"] > 0].sort_values(
        "weight", ascending=False, kind="stable", ignore_index=True
    )

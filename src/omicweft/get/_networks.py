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
    """Tabulate how well each power gives a scale-free network, as WGCNA does.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.pp.coexpression` or of :func:`omicweft.pp.patient_network`.

    Returns
    -------
    A row for each ``layer`` and ``power`` tried: WGCNA's fit table, and whether it was ``chosen``.

    Examples
    --------
    >>> ow.get.scale_free_fit(mdata).query("chosen")  # doctest: +SKIP
    """
    results = {name: mod.uns.get(key, {}) for name, mod in modalities(data).items()}
    frames = [
        result["fit_table"].assign(
            layer=name, chosen=result["fit_table"]["power"] == result["power"]
        )
        for name, result in results.items()
        if "fit_table" in result
    ]
    if not frames:
        raise InputError(
            t"No layer has a scale-free fit under the key {key!r}: run "
            t"{Function('pp.coexpression')} without a power."
        )
    return pd.concat(frames, ignore_index=True).set_index("layer").reset_index()


def coexpression(data: Data, layer: str, key: str = "coexpression") -> pd.DataFrame:
    """List the edges of a layer's co-expression network.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.pp.coexpression`.
    layer
        The layer's name.
    key
        The network's name in ``varp``.

    Returns
    -------
    A row for each linked pair of features, heaviest first: ``source``, ``target`` and ``weight``.

    Examples
    --------
    >>> ow.get.coexpression(mdata, "rna").head(20)  # doctest: +SKIP
    """
    mod = _layer(data, layer)
    if key not in mod.varp:
        raise InputError(
            t"Layer {layer!r} has no network {key!r}: run {Function('pp.coexpression')}."
        )
    return _edges(sparse.csr_array(mod.varp[key]), mod.var_names)


def patient_network(
    data: Data, layer: str | None = None, *, key: str | None = None, n_neighbors: int = 5
) -> pd.DataFrame:
    """List the edges between each patient and the most similar others.

    Parameters
    ----------
    data
        A MuData after :func:`omicweft.pp.snf`, or after :func:`omicweft.pp.patient_network`.
    layer
        Take this layer's network, and not the fused one.
    key
        The network's name in ``obsp``; by default ``"snf"`` or ``"psn"``.
    n_neighbors
        A pair is listed if either is among this many nearest of the other.

    Returns
    -------
    A row for each pair, heaviest first: ``source``, ``target`` and ``weight``.

    Examples
    --------
    >>> ow.get.patient_network(mdata, n_neighbors=3)  # doctest: +SKIP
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

"""Modules of patients in a patient graph."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..errors import InputError, check_choice
from ..graphs.block_model import MAX_BLOCKS, block_model
from ..graphs.spectral import MAX_MODULES, spectral_modules
from ..graphs.weights import as_weights
from ..limits import check_patient_graphs
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ._graphs import graph_holders

_COPIES = 4


def modules(
    data: Data,
    *,
    graph: Literal["snf", "psn"] | None = None,
    method: str | Iterable[str] = ("spectral", "sbm"),
    n_modules: int | None = None,
    max_modules: int = MAX_MODULES,
    max_blocks: int = MAX_BLOCKS,
    random_state: Seed = 0,
    key_added: str = "modules",
    copy: bool = False,
) -> Data | None:
    """Group the patients of a patient graph into modules.

    Parameters
    ----------
    data
        A MuData, or the AnnData of one layer.
    graph
        ``"snf"`` is the fused graph of :func:`omicweft.pp.snf`, and the default for a MuData.
        ``"psn"`` is each layer's graph from :func:`omicweft.pp.patient_network`.
    method
        ``"spectral"`` for spectral clustering, ``"sbm"`` for a degree-corrected, weighted
        stochastic block model, or both.
    n_modules
        How many spectral modules to find. By default, the number from 2 to `max_modules` with
        the best silhouette. The block model always chooses its own, by description length.
    max_modules
        The most spectral modules to try.
    max_blocks
        The most blocks to try.
    random_state
        Seeds both methods.
    key_added
        Names the results.
    copy
        Write to a copy of `data`, and return it.

    Returns
    -------
    The copy if `copy`, else `None`. These fields are written to the object that holds the graph:
    the MuData for ``"snf"``, each layer for ``"psn"``.

    ``obs[key_added + "_spectral"]``, ``obs[key_added + "_sbm"]``
        Categorical: ``"0"`` is the largest module.
    ``uns[key_added + "_spectral"]``
        ``params``, ``n_modules``, and the ``silhouettes`` of the ``candidates``.
    ``uns[key_added + "_sbm"]``
        ``params``, ``n_blocks``, ``variance_power``, and the ``description_lengths`` of the
        ``candidates``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20, "protein": 20}, effect=3)
    >>> ow.pp.patient_network(data)
    >>> ow.pp.snf(data)
    >>> ow.tl.modules(data, n_modules=2)
    >>> data.obs["modules_spectral"].nunique()
    2
    """
    finders: dict[str, tuple[Callable[..., Any], dict[str, int | None]]] = {
        "spectral": (spectral_modules, {"n_modules": n_modules, "max_modules": max_modules}),
        "sbm": (block_model, {"max_blocks": max_blocks}),
    }
    methods = [method] if isinstance(method, str) else list(method)
    if not methods:
        raise InputError("method is empty: pass 'spectral', 'sbm' or both.")
    for name in methods:
        check_choice("method", name, finders)
    data = writable(data, copy)
    key, holders = graph_holders(data, graph)
    check_patient_graphs("tl.modules", max(holder.n_obs for holder in holders), _COPIES)

    found, seed = [], as_seed(random_state)
    for holder in holders:
        # Sorted by name, so that the order of the rows cannot change a seeded result.
        order = holder.obs_names.argsort()
        weights = as_weights(holder.obsp[key])[np.ix_(order, order)]
        for name in methods:
            find, settings = finders[name]
            summary = asdict(find(weights, **settings, random_state=seed))
            summary["params"] = {
                "graph": key,
                **settings,
                "random_state": seed,
            }
            labels = summary.pop("labels")[np.argsort(order)]
            found.append((holder, f"{key_added}_{name}", labels, summary))
    for holder, column, labels, summary in found:
        names = [str(module) for module in range(labels.max() + 1)]
        holder.obs[column] = pd.Categorical.from_codes(labels, names)
        holder.uns[column] = summary
    return data if copy else None

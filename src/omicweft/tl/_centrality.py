"""Each patient's centralities in a patient graph."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
from mudata import MuData

from ..errors import InputError
from ..graphs.centrality import EXACT_UP_TO, centralities, checked_columns
from ..limits import check_patient_graphs
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ._graphs import graph_holders


def centrality(
    data: Data,
    *,
    graph: Literal["snf", "psn"] | None = None,
    columns: str | Iterable[str] | None = None,
    exact_up_to: int | None = EXACT_UP_TO,
    random_state: Seed = 0,
    key_added: str = "centrality",
    copy: bool = False,
) -> Data | None:
    """Measure how central each patient is in a patient graph.

    Parameters
    ----------
    data
        A MuData, or the AnnData of one layer.
    graph
        ``"snf"`` is the fused graph of :func:`omicweft.pp.snf`, and the default for a MuData.
        ``"psn"`` is each layer's graph from :func:`omicweft.pp.patient_network`.
    columns
        Some of ``degree``, ``closeness``, ``current_flow_closeness``,
        ``current_flow_betweenness``, ``eigenvector``, ``katz``, ``hub``, ``authority``,
        ``pagerank``, ``load``, ``clustering``, ``iterative_degree`` and
        ``iterative_clustering``; all by default. NetworkX's weighted definitions apply.
    exact_up_to
        With more connected patients than this, ``current_flow_betweenness``, ``closeness`` and
        ``load`` are estimated from a sample. `None` never samples.
    random_state
        Seeds those samples.
    key_added
        Names the results.
    copy
        Write to a copy of `data`, and return it.

    Returns
    -------
    The copy if `copy`, else `None`. These fields are written to the object that holds the graph:
    the MuData for ``"snf"``, each layer for ``"psn"``.

    ``obsm[key_added]``
        A DataFrame with a column for each centrality.
    ``uns[key_added]``
        ``params``, and in ``approximate`` the names of the columns that are estimates.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(60, {"rna": 20, "protein": 20})
    >>> ow.pp.patient_network(data, backend="python")
    >>> ow.pp.snf(data, backend="python")
    >>> ow.tl.centrality(data)
    >>> data.obsm["centrality"].shape
    (60, 13)
    """
    data = writable(data, copy)
    key, holders = graph_holders(data, graph)
    if isinstance(holders[0], MuData) and key_added in holders[0].mod:
        raise InputError(f"obsm[{key_added!r}] is reserved for that layer: use another key_added.")
    columns, seed = checked_columns(columns), as_seed(random_state)
    # Besides the graph, any one centrality needs a copy of it, and all together need six.
    copies = 7 if len(columns) == len(checked_columns(None)) else 2
    check_patient_graphs("tl.centrality", max(holder.n_obs for holder in holders), copies)
    tables = [
        centralities(holder.obsp[key], columns, exact_up_to=exact_up_to, random_state=seed)
        for holder in holders
    ]
    for holder, table in zip(holders, tables, strict=True):
        holder.obsm[key_added] = pd.DataFrame(table.values, holder.obs_names, list(columns))
        holder.uns[key_added] = {
            "params": {
                "graph": key,
                "exact_up_to": exact_up_to,
                "random_state": seed,
            },
            "approximate": np.array(table.approximate, dtype=object),
        }
    return data if copy else None

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.utils.extmath import randomized_svd

from ..data.cohort import check_layer_names, modalities
from ..errors import Function, InputError, examples, warn
from ..graphs import snf as arrays
from ..graphs.neighbours import umap_graph
from ..graphs.rbridge import Backend
from ..graphs.weights import as_weights
from ..limits import check_patient_graphs
from ._networks import record
from .layers import Data, writable

_COMPONENTS = 10
_COPIES_A_LAYER = 4


def snf(
    data: Data,
    *,
    n_neighbors: int = 20,
    n_iterations: int = 20,
    mods: Sequence[str] | None = None,
    backend: Backend = "auto",
    key: str = "psn",
    key_added: str = "snf",
    copy: bool = False,
) -> Data | None:
    """Fuse the layers' patient networks by similarity network fusion.

    Run :func:`patient_network` first. A patient who lacks a layer stays in the fused network:
    its weights in that layer are taken from the layers that it has.

    Parameters
    ----------
    data
        A MuData. The one network of an AnnData is only normalised.
    n_neighbors
        SNFtool's ``K``, and the number of neighbours in the graph for scanpy.
    n_iterations
        SNFtool's ``t``.
    mods
        The layers to fuse; by default all.
    backend
        The SNFtool package (``"r"``), or the quicker ``"python"``, which ``"auto"`` means.
    key
        The name of the networks in each modality's ``obsp``.
    key_added
        The name of the results, and the ``neighbors_key`` to give to scanpy.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    The copy, if asked for. It writes:

    ``obsp[key_added]``
        The dense fused network, with 0.5 on the diagonal.
    ``obsp[key_added + "_distances"]``, ``obsp[key_added + "_connectivities"]``
        Its sparse nearest-neighbour graph.
    ``obsm["X_" + key_added]``
        Its leading components, from which UMAP places parts that no edge joins.
    ``uns[key_added]``
        The ``backend`` that ran, ``params``, and the keys that scanpy looks for.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(60, {"rna": 20, "protein": 20})
    >>> ow.pp.patient_network(data, backend="python")
    >>> ow.pp.snf(data, backend="python")
    >>> data.obsp["snf"].shape
    (60, 60)
    """
    data = writable(data, copy)
    layers = {name: mod for name, mod in modalities(data).items() if mod.n_obs and mod.n_vars}
    if mods is not None:
        wanted = dict.fromkeys([mods] if isinstance(mods, str) else mods)
        check_layer_names("mods", wanted, layers)
        layers = {name: mod for name, mod in layers.items() if name in wanted}
    if not layers:
        raise InputError("There is no layer to fuse: give at least one.")
    check_patient_graphs("pp.snf", data.n_obs, _COPIES_A_LAYER * len(layers) + 1)
    # Sorted by ID, so that the order of the rows cannot decide a tie between neighbours.
    patients = data.obs_names.sort_values()
    networks, has = zip(*(_network(*item, key, patients) for item in layers.items()), strict=True)
    present = np.column_stack(has)
    fusion = arrays.snf(
        networks,
        present=present,
        n_neighbors=n_neighbors,
        n_iterations=n_iterations,
        backend=backend,
    )
    if len(alone := patients[~present.any(axis=1)]):
        warn(f"No layer's network holds the patient {examples(alone)}, who thus gets no edges.")

    others = fusion.weights - np.diag(fusion.weights.diagonal())
    k = min(n_neighbors, len(patients) - 1)
    distances, connectivities = umap_graph(others, k)
    vectors, sizes, _ = randomized_svd(others, min(_COMPONENTS, len(patients)), random_state=0)
    back = patients.get_indexer(data.obs_names)
    data.obsp[key_added] = fusion.weights[np.ix_(back, back)]
    data.obsp[f"{key_added}_distances"] = distances[back][:, back].sorted_indices()
    data.obsp[f"{key_added}_connectivities"] = connectivities[back][:, back].sorted_indices()
    data.obsm[f"X_{key_added}"] = (vectors * sizes)[back]
    data.uns[key_added] = record(
        {
            "n_neighbors": k,
            "n_iterations": n_iterations,
            "mods": list(layers),
            "key": key,
            "method": "umap",
            "use_rep": f"X_{key_added}",
        },
        backend=fusion.backend,
        distances_key=f"{key_added}_distances",
        connectivities_key=f"{key_added}_connectivities",
    )
    return data if copy else None


def _network(
    name: str, mod: AnnData, key: str, patients: pd.Index
) -> tuple[np.ndarray, np.ndarray]:
    """A layer's network among those of `patients` who have an edge in it, and their mask."""
    if key not in mod.obsp:
        raise InputError(
            t"Layer {name!r} has no obsp[{key!r}]: run {Function('pp.patient_network')} first."
        )
    if not mod.obs_names.is_unique:
        raise InputError(f"Layer {name!r} repeats a patient ID: give each sample its own.")
    weights = as_weights(mod.obsp[key])
    rows = mod.obs_names.get_indexer(patients)
    has = (rows >= 0) & (weights.sum(axis=1)[rows] > 0)
    if has.sum() < 2:
        raise InputError(f"Layer {name!r} has no edges in obsp[{key!r}]: leave it out of mods.")
    return weights[np.ix_(rows[has], rows[has])], has

from collections.abc import Mapping

import numpy as np

from ..data.cohort import modalities
from ..errors import InputError
from ..graphs import patient_network as arrays
from ..graphs.rbridge import Backend
from ..limits import check_patient_graphs
from ..preprocessing.scaling import impute
from ._networks import layers_with_settings, record, warn_of_default_power
from .layers import Data, writable


def patient_network(
    data: Data,
    *,
    kernel: arrays.Kernel | Mapping[str, arrays.Kernel] = "correlation",
    power: float | Mapping[str, float | None] | None = None,
    n_neighbors: int | Mapping[str, int] = 20,
    sigma: float | Mapping[str, float] = 0.5,
    standardize: bool | Mapping[str, bool] = True,
    backend: Backend = "auto",
    layer: str | None = None,
    mask_var: str | None = None,
    key_added: str = "psn",
    copy: bool = False,
) -> Data | None:
    """Weigh every pair of patients in each layer by how alike they are.

    No label is used. The values are not transformed, so transform counts first. A missing value
    stands at its feature's mean, and a patient without any value gets no edges.

    Parameters
    ----------
    data
        A MuData, or an AnnData with one layer. The next five settings may be dicts by layer name.
    kernel
        ``((1 + r) / 2)^β`` over Pearson's r (``"correlation"``), or SNFtool's ``"affinity"``.
    power
        β. None takes the lowest of 2, 4 … 20 whose truncated scale-free index is 0.9, else 12.
    n_neighbors, sigma
        The affinity's ``K`` and ``σ``.
    standardize
        Give each feature mean 0 and standard deviation 1 first.
    backend
        WGCNA or SNFtool (``"r"``), or the quicker ``"python"``, which ``"auto"`` means.
    layer
        The entry of ``.layers`` to use instead of ``.X``.
    mask_var
        A boolean column of ``var``: only these features count. If the outcome chose them, the
        network will show the outcome even in noise.
    key_added
        The name of the results.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    The copy, if asked for. In each modality it writes:

    ``obsp[key_added]``
        The dense, symmetric weights, with a zero diagonal.
    ``uns[key_added]``
        The ``backend`` that ran and ``params``; for the correlation also ``power``, the ``rule``
        that chose it, and its ``fit_table`` if one was made.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20})
    >>> ow.pp.patient_network(data)
    >>> data["rna"].obsp["psn"].shape
    (40, 40)
    """
    data = writable(data, copy)
    settings = {
        "kernel": kernel,
        "power": power,
        "n_neighbors": n_neighbors,
        "sigma": sigma,
        "standardize": standardize,
    }
    defaults = arrays.patient_network.__kwdefaults__ or {}
    # Every layer's result, and two more graphs of the largest while it is made.
    sizes: list[int] = [mod.n_obs for mod in modalities(data).values()]
    largest = max([1, *sizes])
    check_patient_graphs("pp.patient_network", largest, 2 + sum((n / largest) ** 2 for n in sizes))
    # Nothing is written until every layer has succeeded.
    results = []
    for mod, part, own in layers_with_settings(data, layer, mask_var, settings, defaults):
        rows = part.rows[part.present]
        if len(rows) < 2:
            raise InputError(f"Layer {part.name!r} has values for under two patients: drop it.")
        result = arrays.patient_network(impute(part.values()), **own, backend=backend)
        warn_of_default_power(part.name, result.reference.power, result.rule)
        weights = np.zeros((mod.n_obs, mod.n_obs))
        weights[np.ix_(rows, rows)] = result.weights
        summary = record(
            {**own, "layer": layer, "mask_var": mask_var},
            power=result.reference.power,
            rule=result.rule,
            fit_table=result.fit_table,
            backend=result.backend,
        )
        results.append((mod, weights, summary))
    for mod, weights, summary in results:
        mod.obsp[key_added], mod.uns[key_added] = weights, summary
    return data if copy else None

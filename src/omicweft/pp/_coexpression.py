from collections.abc import Mapping

from scipy import sparse

from ..graphs import wgcna
from ..graphs.rbridge import Backend
from ..preprocessing.scaling import impute
from ._networks import layers_with_settings, record, warn_of_default_power
from .layers import Data, writable


def coexpression(
    data: Data,
    *,
    power: float | Mapping[str, float | None] | None = None,
    threshold: float | Mapping[str, float] = 0.08,
    network: wgcna.Network | Mapping[str, wgcna.Network] = "signed",
    correlation: wgcna.Correlation | Mapping[str, wgcna.Correlation] = "pearson",
    overlap: bool | Mapping[str, bool] = False,
    backend: Backend = "auto",
    layer: str | None = None,
    mask_var: str | None = None,
    key_added: str = "coexpression",
    copy: bool = False,
) -> Data | None:
    """Link each layer's correlated features, as WGCNA does.

    The values are used as they are, so transform counts first. A missing value stands at its
    feature's mean, and a constant feature gets no edges.

    Parameters
    ----------
    data
        A MuData, or an AnnData with one layer. The next five settings may be dicts by layer name.
    power
        The exponent β. None chooses it from the scale-free fit.
    threshold
        Weights at or below it are dropped.
    network
        ``"signed"``, ``"unsigned"`` or ``"signed hybrid"``.
    correlation
        ``"pearson"``, or ``"bicor"`` for the biweight midcorrelation.
    overlap
        Replace the adjacency by its topological overlap before thresholding.
    backend
        The WGCNA package (``"r"``), or the quicker ``"python"``, which ``"auto"`` means.
    layer
        The entry of ``.layers`` to use instead of ``.X``.
    mask_var
        A boolean column of ``var``: only these features take part.
    key_added
        The name of the results.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    The copy, if asked for. In each modality it writes:

    ``varp[key_added]``
        The sparse, symmetric weights, without a diagonal.
    ``uns[key_added]``
        ``power``, the ``rule`` that chose it, its ``fit_table`` if one was made, the ``backend``
        that ran, and ``params``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.pp.coexpression(data, power=6, backend="python")
    >>> data["rna"].varp["coexpression"].shape
    (20, 20)
    """
    data = writable(data, copy)
    settings = {
        "power": power,
        "threshold": threshold,
        "network": network,
        "correlation": correlation,
        "overlap": overlap,
    }
    defaults = wgcna.coexpression.__kwdefaults__ or {}
    # Nothing is written until every layer has succeeded.
    results = [
        (mod, part, own, wgcna.coexpression(impute(part.values()), **own, backend=backend))
        for mod, part, own in layers_with_settings(data, layer, mask_var, settings, defaults)
    ]
    for mod, part, own, result in results:
        warn_of_default_power(part.name, result.power, result.rule)
        edges, place = result.graph.tocoo(copy=False), part.columns.astype("int32")
        mod.varp[key_added] = sparse.csr_matrix(
            (edges.data, (place[edges.row], place[edges.col])), shape=(mod.n_vars,) * 2
        )
        mod.uns[key_added] = record(
            {**own, "layer": layer, "mask_var": mask_var},
            power=result.power,
            rule=result.rule,
            fit_table=result.fit_table,
            backend=result.backend,
        )
    return data if copy else None

"""TEMINET's attention as a graph of the features."""

from ..data.cohort import feature_keys, modalities
from ..errors import InputError, check_number
from ..explain.attention import attention_graph
from ..pp.layers import Data, writable
from ._fitted import fitted_of


def attention(
    data: Data, key: str = "teminet", *, level: int | None = None, copy: bool = False
) -> Data | None:
    """Average TEMINET's attention over its heads and the held-out training patients.

    Attention shows how the network mixes neighbours in the co-expression graph. It is no measure
    of importance, for which see :func:`attribute`.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer.
    key
        The ``key_added`` of :func:`teminet`, or of :func:`ensemble`, which holds a TEMINET.
    level
        One attention level, counted from 1; None for their mean.
    copy
        Write to a copy of `data`, and return it.

    Returns
    -------
    The copy if `copy`, else None. In each layer, ``varp[key + "_attention"][i, j]`` is the share
    of feature i's attention that goes to feature j; a used feature's row sums to 1.
    ``uns[key]["attention"]`` holds the levels. See :func:`omicweft.get.attention`.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20})
    >>> ow.tl.teminet(data, "outcome", folds=2, inner_folds=2, epochs=2, verbose=False)
    >>> ow.tl.attention(data, "teminet")
    >>> data["rna"].varp["teminet_attention"].shape
    (20, 20)
    """
    data = writable(data, copy)
    fitted = fitted_of(data, key)
    depths = [learner.attention_levels for learner in fitted.model.learners_.values()]
    levels: int = max(depths)
    if not levels:
        raise InputError(f"{key!r} has no attention: use a TEMINET with graph attention.")
    check_number("level", 1 if level is None else level, 1, levels, whole=True)
    for name, mod in modalities(data).items():
        features = feature_keys(mod.var_names)
        graph = attention_graph(fitted, depths.index(levels), name, features, level)
        mod.varp[f"{key}_attention"] = graph
    data.uns[key]["attention"] = {"levels": [level] if level else [*range(1, levels + 1)]}
    return data if copy else None

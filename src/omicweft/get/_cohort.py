"""The cohort itself: who has which layer, and what a model made of each layer."""

import pandas as pd

from .measurements import cohort_of, preprocessing_of, training_cohort
from .records import Data, entry


def layer_presence(data: Data) -> pd.DataFrame:
    """Tell which patient has which layer.

    Parameters
    ----------
    data
        A MuData or an AnnData.

    Returns
    -------
    A row for each patient and a column for each layer: whether it has any value for them.

    Examples
    --------
    >>> import omicweft as ow
    >>> int(ow.get.layer_presence(ow.datasets.miniacc())["protein"].sum())
    46
    """
    cohort = cohort_of(data)
    present = {name: layer.present for name, layer in cohort.layers.items()}
    return pd.DataFrame(present, index=cohort.patients.rename("sample"))


def layer_overview(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Summarise each layer, and what a model's preprocessing makes of it.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.ensemble` or its like.
    key
        The model's key.

    Returns
    -------
    A row for each ``layer``: its ``patients``, ``features`` and ``missing values``; and, going by
    the training patients, how many features are ``usable`` and what the values are ``taken as``.

    Examples
    --------
    >>> ow.get.layer_overview(mdata)  # doctest: +SKIP
    """
    entry(data, key, "layers")
    return preprocessing_of(data, key).overview(cohort_of(data), training_cohort(data, key))

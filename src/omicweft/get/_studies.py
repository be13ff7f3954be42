"""Reading back what the `tl.study_*` functions wrote."""

import pandas as pd

from .records import Data, table


def study(data: Data, key: str, *, by_seed: bool = False) -> pd.DataFrame:
    """Tabulate the scores of one of the ``tl.study_*`` functions.

    Parameters
    ----------
    data
        Holds the results.
    key
        ``"study_components"``, ``"study_layers"``, ``"study_masking"``, ``"study_psn"``, or
        another ``key_added``.
    by_seed
        Give each ``seed``'s ``value`` instead.

    Returns
    -------
    A row for each ``variant`` and ``metric``, with the ``mean`` and ``sd`` over the seeds. For
    masking, the variant is the model, and there is a row for each ``layer`` and ``masked`` share
    too. With one seed, ``sd`` is NaN.

    Examples
    --------
    >>> ow.get.study(mdata, "study_layers")  # doctest: +SKIP
    """
    return table(data, key, "study_by_seed" if by_seed else "study")

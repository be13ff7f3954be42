"""What the checks found, and the scores within a column's levels."""

import pandas as pd

from .records import Data, table


def checks(data: Data, key: str = "checks") -> pd.DataFrame:
    """What the checks found in the cohort, the serious findings first.

    Parameters
    ----------
    data
        A cohort after :func:`omicweft.tl.check`, or after any fit or evaluation.
    key
        By default the latest checks; a model's or an evaluation's key gives its own.

    Returns
    -------
    A row for each finding, and one for each check that found nothing: ``check``, ``layer`` (empty
    if it concerns none), ``level`` (``ok``, ``note`` or ``serious``) and ``finding``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 50})
    >>> ow.tl.check(data, "outcome")
    >>> set(ow.get.checks(data)["level"])
    {'ok'}
    """
    return table(data, key, "checks")


def within(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """How well each model orders patients of the same group, batch or level of a confounder.

    Parameters
    ----------
    data
        A cohort after a fit or an evaluation.
    key
        The evaluation's key, or a model's.

    Returns
    -------
    A row for each ``model`` and ``column``: the ``metric`` (AUC for classes, else concordance), its
    ``value``, its 95% interval from ``low`` to ``high``, and the ``levels`` and ``patients`` that
    had outcomes to compare. The value is NaN if none had, and there are no rows without a column.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, effect=2)
    >>> data.obs["centre"] = list("ABCDEFGH") * 10
    >>> ow.tl.evaluate(data, "outcome", ["ridge"], group="centre", folds=2, verbose=False)
    >>> ow.get.within(data).loc[0, ["column", "metric"]].tolist()
    ['centre', 'auc']
    """
    return table(data, key, "within")

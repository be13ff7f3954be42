"""Reading back what `tl.panel` wrote."""

import pandas as pd

from ..models import Model
from ..models.loading import restore
from .records import Data, entry, table


def panel(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Tabulate the features of the compact panel, with their terms in its equation.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.panel`.
    key
        The model's key.

    Returns
    -------
    A row for each feature, in the order in which they were taken: ``layer``, ``feature``,
    ``symbol``, ``importance`` (what it added, as a shrunken share of the outcome's variance), its
    ``term``, the value that it takes ``if_blank``, and the term's ``weight``. With more than two
    classes there are ``weight_0``, ``weight_1`` and so on, in the order of the classes.

    Examples
    --------
    >>> ow.get.panel(mdata)[["feature", "term", "weight"]]  # doctest: +SKIP
    """
    return table(data, key, "panel_features")


def panel_equation(data: Data, key: str = "ensemble") -> str:
    """Write out the panel's model as a formula of the values in the file, to compute by hand.

    Parameters
    ----------
    data, key
        As in :func:`panel`.

    Returns
    -------
    The formula, with a line for each term, and how to get a probability or hazard ratio from it.

    Examples
    --------
    >>> print(ow.get.panel_equation(mdata))  # doctest: +SKIP
    """
    return str(entry(data, key, "panel_equation"))


def panel_score(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Tabulate the scores to report for the panel, which allow for its having been chosen.

    Each fold is scored by features that were chosen without it, at the size that the other folds
    would have picked.

    Parameters
    ----------
    data, key
        As in :func:`panel`.

    Returns
    -------
    A row for each ``metric``: its ``value``, and the 95% interval, ``low`` to ``high``.

    Examples
    --------
    >>> ow.get.panel_score(mdata).query("metric == 'auc'")  # doctest: +SKIP
    """
    return table(data, key, "panel_score")


def panel_curve(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Tabulate the held-out scores of panels of each size.

    Parameters
    ----------
    data, key
        As in :func:`panel`.

    Returns
    -------
    A row for each ``size`` and ``metric``: its ``value``, the 95% interval, ``low`` to ``high``,
    and whether the size was ``chosen``. That size's scores are flattered; see :func:`panel_score`.

    Examples
    --------
    >>> ow.get.panel_curve(mdata).query("metric == 'auc'")  # doctest: +SKIP
    """
    return table(data, key, "panel_curve")


def panel_model(data: Data, key: str = "ensemble") -> Model:
    """Get the panel's model, to predict with or to save.

    Parameters
    ----------
    data, key
        As in :func:`panel`.

    Returns
    -------
    A fitted :class:`~omicweft.models.Panel`, which needs only the panel's features.

    Examples
    --------
    >>> ow.get.panel_model(mdata).save("panel.omicweft")  # doctest: +SKIP
    """
    return restore(entry(data, key, "panel_model"))

"""The tables that a clinical journal asks for."""

from collections.abc import Mapping

import pandas as pd

from ..errors import Function, InputError
from ..validation.checklist import items
from .records import Data, entry, table

_NEEDS = {
    "subgroups": "they need a column to score by",
    "pooled": "pooling needs two subgroups with a score",
    "decision_curve": "it needs probabilities, which a model of numbers does not give",
    "risk_groups": "they are for survival",
}


def subgroups(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """The scores within each level of the columns given as ``by`` or ``batch``.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.

    Returns
    -------
    A row for each ``model``, ``column``, ``level`` and ``metric``: the number of ``patients``, the
    ``value`` and its 95% interval ``low``, ``high``. A measurement such as age is cut into thirds.
    A score that a level cannot have, such as an AUC within one class, is NaN.

    Examples
    --------
    >>> ow.get.subgroups(mdata).query("metric == 'auc'")  # doctest: +SKIP
    """
    return _table(data, key, "subgroups")


def pooled(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """The subgroups' scores pooled by a random-effects meta-analysis, with their spread.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.

    Returns
    -------
    A row for each ``model``, ``column`` and main ``metric``: the number of ``levels``, the pooled
    ``value`` with its 95% interval ``low``, ``high``, and the range ``next_low``, ``next_high`` in
    which another level's true score would lie (from three levels on). ``tau`` is the standard
    deviation between levels: in logits for the AUC and concordance, and in logs for losses and
    1 − R². ``i2`` is the share of the variation that chance does not explain, and ``p`` tests it.

    Examples
    --------
    >>> ow.get.pooled(mdata).query("metric == 'auc'")  # doctest: +SKIP
    """
    return _table(data, key, "pooled")


def thresholds(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Sensitivity, specificity and predictive values at a threshold from training, or a given one.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.

    Returns
    -------
    A row for each ``model``, ``outcome`` and ``metric``, with its ``value`` and 95% interval. The
    outcome is each class against the rest, the event by each time, or a value of at least the
    ``threshold``. ``flagged`` counts the patients who reach it. Unless its ``source`` is ``given``,
    it is the class's share in training, the training mean, or the edge of the high-risk group.

    Examples
    --------
    >>> ow.get.thresholds(mdata).query("outcome == 'AD'")  # doctest: +SKIP
    """
    return _table(data, key, "thresholds")


def decision_curve(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """The net benefit of acting on the model's probability, at thresholds from 0.01 to 0.99.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.

    Returns
    -------
    A row for each ``model``, ``outcome`` (a class, or the event by a time) and ``threshold``: the
    ``net_benefit`` in true positives a patient, and that of ``treat_all``. Treating nobody has 0.

    Examples
    --------
    >>> ow.get.decision_curve(mdata).query("threshold == 0.2")  # doctest: +SKIP
    """
    return _table(data, key, "decision_curve")


def risk_groups(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """For survival: the risk groups, cut at the training patients' median risk, and how they fared.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.

    Returns
    -------
    A row for each ``model`` and ``group``: its ``patients`` and ``events``, the ``hazard_ratio`` to
    the low-risk group with its 95% interval, and the ``predicted_<time>`` and ``observed_<time>``
    shares with the event by each time.

    Examples
    --------
    >>> ow.get.risk_groups(mdata)[["group", "hazard_ratio", "low", "high"]]  # doctest: +SKIP
    """
    return _table(data, key, "risk_groups")


def characteristics(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """The patients as a paper's Table 1 describes them, from the sample sheet.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.

    Returns
    -------
    A row for each ``characteristic``, ``level`` and ``set`` of ``patients``: training and test
    where they are apart, else all and each class. ``count`` is how many have the level. A
    measurement has no level, and has its ``median`` and quartiles ``q1``, ``q3``.

    Examples
    --------
    >>> ow.get.characteristics(mdata).query("characteristic == 'age'")  # doctest: +SKIP
    """
    return _table(data, key, "characteristics")


def flow(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """How many patients the data held, who was left out and why, and who trained or was scored.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.

    Returns
    -------
    A row for each ``step``, with its ``patients`` and a summary of their ``outcomes``.

    Examples
    --------
    >>> ow.get.flow(mdata)  # doctest: +SKIP
    """
    return _table(data, key, "flow")


def checklist(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """The TRIPOD+AI checklist: where each item is answered, and what the author must supply.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.run` or :func:`omicweft.tl.validate`.
    key
        ``"evaluation"`` after the former, and ``"validation"`` after the latter.

    Returns
    -------
    A row for each ``item`` that applies, with its ``topic``; whether it comes ``from``
    ``omicweft``, the ``author`` or ``both``; ``where`` omicweft gives it; and what the
    ``author_adds``.

    Examples
    --------
    >>> ow.get.checklist(mdata).query("author_adds != ''")  # doctest: +SKIP
    """
    _table(data, key, "flow")
    result = data.uns[key]
    validated = result.get("validated") or data.uns.get(result.get("tested_under"), {}).get(
        "validated"
    )
    facts = {
        "development": "validated" not in result,
        "evaluation": validated is not None,
        "training": validated is not None and validated["with_training"],
        "subgroups": "subgroups" in result,
    }
    return items([fact for fact, holds in facts.items() if holds])


def _table(data: Data, key: str, field: str) -> pd.DataFrame:
    if "flow" not in data.uns.get(key, {}):
        if any("flow" in result for result in data.uns.values() if isinstance(result, Mapping)):
            entry(data, key, "flow")  # names the keys that have it
        raise InputError(
            t"There is no such table under the key {key!r}: run {Function('run')} or "
            t"{Function('tl.validate')} first."
        )
    if field not in data.uns[key]:
        raise InputError(f"{key!r} has no {field.replace('_', ' ')}: {_NEEDS[field]}.")
    return table(data, key, field)

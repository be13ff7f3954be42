"""Held-out predictions as curves and counts. `key` may be an evaluation's or a model's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

from ..errors import InputError, check_number
from ._results import answered
from .records import Data, class_names, entry
from .survival import survival_calibration


def roc_curve(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Compute each model's held-out ROC curve, for each class against the rest.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.tl.evaluate`, or that of a model.

    Returns
    -------
    A row for each ``model``, ``class`` and point: ``false_positive_rate``, ``sensitivity`` and the
    curve's ``auc``. Repeats are pooled in the curve, and averaged in the area.

    Examples
    --------
    >>> ow.get.roc_curve(mdata).groupby(["model", "class"])["auc"].first()  # doctest: +SKIP
    """
    frames = []
    for names, actual, proba in _against_the_rest(data, key):
        x, y, _ = metrics.roc_curve(actual.ravel(), proba.ravel())
        area = np.mean([*map(metrics.roc_auc_score, actual, proba, strict=False)])
        frames.append({**names, "false_positive_rate": x, "sensitivity": y, "auc": area})
    return _joined(frames)


def precision_recall_curve(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Compute each model's held-out precision–recall curve, for each class against the rest.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.tl.evaluate`, or that of a model.

    Returns
    -------
    A row for each ``model``, ``class`` and point: ``recall``, ``precision`` and the curve's
    ``average_precision``. Each precision holds from the recall of the row before up to its own.
    ``share`` is the class's share of the patients, which is the precision of a guess.

    Examples
    --------
    >>> ow.get.precision_recall_curve(mdata)  # doctest: +SKIP
    """
    frames = []
    for names, actual, proba in _against_the_rest(data, key):
        y, x, _ = metrics.precision_recall_curve(actual.ravel(), proba.ravel())
        recall, first = np.unique(x[::-1], return_index=True)
        area = np.mean([*map(metrics.average_precision_score, actual, proba, strict=False)])
        # At a recall of 0 there is no precision, so the curve starts level.
        points = {"recall": recall, "precision": y[::-1][np.maximum(first, first[1])]}
        frames.append({**names, **points, "average_precision": area, "share": actual.mean()})
    return _joined(frames)


def calibration(data: Data, key: str = "evaluation", n_bins: int = 5) -> pd.DataFrame:
    """Compare the held-out probabilities with how often they came true.

    For survival, ``time`` takes the place of the class, and the first repeat is used. The
    probability is that of no event by then; what is observed is Kaplan and Meier's estimate, with
    no interval at 0 or 1, or with groups. A bin whose follow-up ends earlier is left out.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.tl.evaluate`, or that of a model.
    n_bins
        The number of equally wide bins of probability; for survival, of equally large groups.

    Returns
    -------
    A row for each ``model``, ``class`` and occupied bin: the number of ``patients``, their mean
    ``predicted`` probability, and the ``observed`` share of the class with its 95% Jeffreys
    interval, ``low`` to ``high``.

    Examples
    --------
    >>> ow.get.calibration(mdata, n_bins=10)  # doctest: +SKIP
    """
    check_number("n_bins", n_bins, 1, whole=True)
    if entry(data, key, "task") == "survival":
        return survival_calibration(data, key, n_bins)
    frames = []
    for names, actual, proba in _against_the_rest(data, key):
        bins = np.minimum((proba.ravel() * n_bins).astype(int), n_bins - 1)
        rows = pd.DataFrame({"predicted": proba.ravel(), "observed": actual.ravel()}).groupby(bins)
        # A repeat scores the same patients again, so it does not narrow the interval.
        means, patients = rows.mean(), rows.size() / len(actual)
        observed = means["observed"]
        low, high = stats.beta.interval(
            0.95, observed * patients + 0.5, (1 - observed) * patients + 0.5
        )
        ends = {"low": np.minimum(low, observed), "high": np.maximum(high, observed)}
        frames.append({**names, "patients": patients, **dict(means.items()), **ends})
    return _joined(frames)


def confusion(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Count the held-out patients by their true and their predicted class.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.tl.evaluate`, or that of a model.

    Returns
    -------
    A row for each ``model``, ``truth`` and ``prediction``: the ``patients``, averaged over the
    repeats.

    Examples
    --------
    >>> ow.get.confusion(mdata, "ensemble")  # doctest: +SKIP
    """
    scored, classes = answered(data, key, "classification"), class_names(data, key)
    cells = pd.MultiIndex.from_product(
        [scored["model"].unique(), pd.Index([*classes, *scored["truth"]]).unique(), classes],
        names=["model", "truth", "prediction"],
    )
    counts = scored.value_counts(list(cells.names)).reindex(cells, fill_value=0)
    return (counts / scored["repeat"].nunique()).reset_index(name="patients")


def _against_the_rest(
    data: Data, key: str
) -> Iterator[tuple[dict[str, str], np.ndarray, np.ndarray]]:
    """Each model and class: who is of the class, and its probability, as repeats × patients."""
    scored = answered(data, key, "classification")
    for model, rows in scored.groupby("model", sort=False):
        repeats = rows["repeat"].nunique()
        rows = rows[rows.groupby("sample")["repeat"].transform("size") == repeats]
        for label in class_names(data, key):
            actual = (rows["truth"] == label).to_numpy(bool).reshape(repeats, -1)
            if actual.any() and not actual.all():
                proba = rows[f"p_{label}"].to_numpy().reshape(repeats, -1)
                yield {"model": model, "class": label}, actual, proba


def _joined(frames: list[dict[str, object]]) -> pd.DataFrame:
    if not frames:
        raise InputError("A curve needs held-out patients of two classes: score more patients.")
    return pd.concat(map(pd.DataFrame, frames), ignore_index=True)

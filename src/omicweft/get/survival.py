"""What became of the held-out patients, by Kaplan and Meier's estimate."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tasks import Times
from ..tasks.life_table import LifeTable, log_rank
from ._results import answered
from .records import Data, entry, remembered


@remembered
def kaplan_meier(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Estimate the survival of each model's held-out risk groups, in the first repeat.

    The cut-off between the groups is the training patients' median risk. The interval and the test
    take patients to be independent, so with groups they are NaN.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.tl.evaluate`, or that of a model.

    Returns
    -------
    A row for each ``model``, ``group`` and ``time``: ``survival`` with its 95% interval (``low``,
    ``high``), the patients ``at_risk`` just before, how many were ``censored`` then, the
    model's log-rank ``p``, and the group's ``patients``. Where events compete, the survival is one
    less the cumulative incidence.

    Examples
    --------
    >>> ow.get.kaplan_meier(mdata, "ensemble")  # doctest: +SKIP
    """
    frames, related = [], [] if entry(data, key, "independent") else ["low", "high", "p"]
    for model, patients in _first_repeat(data, key).groupby("model", sort=False):
        groups = {
            label: patients[patients["prediction"] == label] for label in data.uns[key]["classes"]
        }
        groups = {str(label): rows for label, rows in groups.items() if len(rows)}
        p = log_rank(*map(_life_table, groups.values())) if len(groups) == 2 else np.nan
        for label, rows in groups.items():
            time = np.union1d(0, rows["time"])
            survival, low, high = event_free(rows, time)
            censored = rows.loc[~Times.in_table(rows).ended, "time"].value_counts()
            curve = {
                "time": time,
                "survival": survival,
                "low": np.where(np.isnan(low), survival, low),
                "high": np.where(np.isnan(high), survival, high),
                "at_risk": _life_table(rows).at_risk(time),
                "censored": censored.reindex(time, fill_value=0).to_numpy(),
            }
            names = {"model": model, "group": label}
            frames.append(pd.DataFrame({**names, **curve, "p": p, "patients": len(rows)}))
    return pd.concat(frames, ignore_index=True).assign(**dict.fromkeys(related, np.nan))


def survival_calibration(data: Data, key: str, n_bins: int) -> pd.DataFrame:
    """:func:`omicweft.get.calibration` for survival."""
    rows = []
    for model, patients in _first_repeat(data, key).groupby("model", sort=False):
        for time in data.uns[key]["times"]:
            predicted = patients[f"survival_{time:g}"]
            # Equal predictions share a bin.
            bins = (predicted.rank(method="min") - 1) * n_bins // len(patients)
            for _, alike in patients.groupby(bins):
                mean = predicted[alike.index].mean()
                rows.append((model, time, len(alike), mean, *event_free(alike, time)))
    columns = ["model", "time", "patients", "predicted", "observed", "low", "high"]
    table = pd.DataFrame(rows, columns=columns).dropna(subset="observed")
    if table.empty:
        raise InputError("No held-out patient was followed up to the times: choose earlier ones.")
    if not entry(data, key, "independent"):
        table[["low", "high"]] = np.nan
    return table.reset_index(drop=True)


def event_free(patients: pd.DataFrame, time: float | np.ndarray) -> np.ndarray:
    """The share without an event by `time`, and its 95% interval; NaN where nobody can tell."""
    curve = _life_table(patients).curve(time)
    return np.where((time <= patients["time"].max()) | (curve[0] == 0), curve, np.nan)


def _first_repeat(data: Data, key: str) -> pd.DataFrame:
    scored = answered(data, key, "survival")
    return scored[scored["repeat"] == 0]


def _life_table(patients: pd.DataFrame) -> LifeTable:
    return Times.in_table(patients).life_table

"""Any column of the sample sheet, as levels to compare patients within."""

import re

import numpy as np
import pandas as pd

from ..data.columns import as_words

MOST_BANDS = 5
_BAND = 15
"""The patients that a band of numbers or dates should have."""
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}")


def levels_of(values: pd.Series, banded: bool = False) -> np.ndarray | None:
    """A code for each patient's value, a blank being one more; None if there is nothing to code.

    With `banded`, numbers and dates are cut into a few equal bands, in order.
    """
    if not banded:
        codes = pd.factorize(as_words(values), sort=True)[0] + 1
        return codes if 1 < len(np.unique(codes)) <= max(0.6 * len(codes), 2) else None
    ordered = _ordered(values)
    bands = int(np.clip(ordered.count() // _BAND, 2, MOST_BANDS))
    if ordered.nunique() <= bands:
        return None
    return (ordered.rank(method="min").sub(1) * bands // ordered.count()).fillna(-1).to_numpy(
        int
    ) + 1


def words_in(name: str) -> set[str]:
    """``RunDate_2`` has ``run`` and ``date``."""
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_prediction(name: str, columns: pd.Index) -> bool:
    """Whether one of omicweft's models wrote the column."""
    keys = [own.removesuffix("_role") for own in map(str, columns) if own.endswith("_role")]
    return any(f"{name}_".startswith(f"{key}_") for key in keys if f"{key}_uncertainty" in columns)


def _ordered(values: pd.Series) -> pd.Series:
    if pd.api.types.is_datetime64_any_dtype(values):
        return values
    text = values.astype(object).map(str, na_action="ignore")
    if len(known := text.dropna()) and _DATE.match(known.iloc[0]):
        # Day first or month first: the reading that fits more of the dates.
        readings = (_dates(text, day_first) for day_first in (False, True))
        return max(readings, key=pd.Series.count)
    return pd.to_numeric(text, errors="coerce")


def _dates(text: pd.Series, day_first: bool) -> pd.Series:
    first, second, third = text.str.extract(r"(\d+)[-/.](\d+)[-/.](\d+)").astype(float).to_numpy().T
    if np.nanmax(first, initial=0) > 31:
        year, month, day = first, second, third
    else:
        year, (month, day) = third, (second, first) if day_first else (first, second)
    return pd.Series(np.where(month <= 12, 372 * year + 31 * month + day, np.nan), text.index)

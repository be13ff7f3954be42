"""Columns of the sample sheet: the target, groups and a given split."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import InputError, examples
from .cohort import modalities

type Column = str | pd.Series | np.ndarray | list[Any]
"""The name of a column in ``obs``, or a value for each patient."""


def column(data: MuData | AnnData, values: Column, role: str) -> pd.Series:
    """A value for each patient of `data`, in its order. Text is stripped, and blank is missing."""
    if isinstance(values, str):
        series = _named(data, values, role)
    elif isinstance(values, pd.Series) and _is_by_patient(values, data.obs_names):
        series = values.reindex(data.obs_names)
    elif np.ndim(values) == 1 and len(values) == data.n_obs:
        series = pd.Series(values).set_axis(data.obs_names)
    else:
        raise InputError(
            f"The {role} must be a column's name or one value for each of the {data.n_obs} "
            f"patients, but has the shape {np.shape(values)}."
        )
    if isinstance(series.dtype, pd.CategoricalDtype) or pd.api.types.is_numeric_dtype(series):
        return series
    stripped = [(value.strip() or None) if isinstance(value, str) else value for value in series]
    return pd.Series(stripped, series.index, object, series.name)


def _is_by_patient(values: pd.Series, patients: pd.Index) -> bool:
    return values.index.is_unique and bool(values.index.isin(patients).any())


def _named(data: MuData | AnnData, name: str, role: str) -> pd.Series:
    if name in data.obs:
        return data.obs[name]
    # From mudata 0.4 on, a layer's columns are not pulled up into the shared obs.
    mods = modalities(data).values()
    found = [mod.obs[name].dropna() for mod in mods if name in mod.obs]
    if not found:
        known = dict.fromkeys(c for frame in (data, *mods) for c in frame.obs.columns)
        way_out = f"choose from {examples(known, 12)}" if known else "add a sample sheet"
        raise InputError(f"There is no {role} column {name!r}: {way_out}.")
    merged = pd.concat(found)
    if (clash := merged.groupby(level=0).nunique() > 1).any():
        raise InputError(
            f"The layers disagree on {name!r} for patient {examples(clash.index[clash])}: "
            "put one column of that name in the shared obs."
        )
    return merged[~merged.index.duplicated()].reindex(data.obs_names)


def has_column(data: MuData | AnnData, name: str) -> bool:
    return any(name in frame.obs for frame in (data, *modalities(data).values()))


def as_words(values: pd.Series) -> pd.Series:
    """Each value as text, alike however it was typed: 1, 1.0 and "1" are all ``"1"``."""

    def word(value: object) -> str:
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        text = f"{value:.0f}" if whole else str(value).strip()
        return text.capitalize() if text.casefold() in ("true", "false") else text

    words = [None if pd.isna(value) else word(value) for value in values]
    return pd.Series(words, values.index, object, values.name)


def batch_labels(data: MuData | AnnData, batch: Column) -> pd.Series:
    """Each patient's batch as text, under the name of its column."""
    labels = as_words(column(data, batch, "batch"))
    return labels.rename("batch" if labels.name is None else str(labels.name))


def numbers(values: pd.Series, what: str) -> np.ndarray:
    """Finite numbers, with NaN where missing; anything else is refused."""
    given = values.astype(object).where(values.notna(), np.nan)
    parsed = pd.to_numeric(given, errors="coerce").to_numpy(float)
    if (bad := values.notna().to_numpy() & ~np.isfinite(parsed)).any():
        raise InputError(
            f"{what} must hold numbers, but is {examples(given[bad], 1)} for patient "
            f"{examples(values.index[bad])}: make that a number, or leave it blank."
        )
    return parsed


def check_no_stray_text(known: pd.Series) -> None:
    """Refuse a column of measurements in which a few cells, such as ``>90``, are text."""
    words = as_words(known).drop_duplicates()
    text = pd.to_numeric(words, errors="coerce").isna()
    most = 2 if isinstance(known.dtype, pd.CategoricalDtype) else (~text).sum()
    if 0 < text.sum() <= most and (~text).sum() > 10:
        raise InputError(
            f"The column {str(known.name)!r} holds numbers, but {examples(words[text])} for "
            f"patient {examples(words.index[text])}: make that a number, or leave it blank."
        )


def settle_case(labels: pd.Series, how: Literal["merge", "keep"]) -> pd.Series:
    """Settle labels that differ only in case: keep them apart, or use the commonest spelling."""
    if how == "merge":
        commonest = labels.value_counts().sort_index().sort_values(kind="stable").index
        spelling = {str(label).casefold(): label for label in commonest}
        labels = labels.map(lambda label: spelling[str(label).casefold()], na_action="ignore")
    return labels.astype("category")


def group_codes(groups: pd.Series) -> np.ndarray:
    """Number the groups in the order of their names; a patient without one gets -1."""
    return pd.factorize(groups.astype(object).map(str, na_action="ignore"), sort=True)[0]


def split_roles(split: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the training and the test patients. A patient with neither mark is in neither."""
    marks = split.astype(object).map(lambda mark: str(mark).casefold(), na_action="ignore")
    if set(marks.dropna()) != {"train", "test"}:
        raise InputError(
            f"The split column {split.name!r} must hold 'train' and 'test', but holds "
            f"{examples(split.dropna().unique(), 5) or 'nothing'}."
        )
    return (marks == "train").to_numpy(bool), (marks == "test").to_numpy(bool)

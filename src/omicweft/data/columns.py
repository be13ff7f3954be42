"""Columns of the sample sheet: the target, groups and a given split."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import InputError, Option, examples
from .cohort import modalities
from .missing import MISSING_CODES, MISSING_NUMBER

type Column = str | pd.Series | np.ndarray | list[Any]
"""The name of a column in ``obs``, or a value for each patient."""
_BLANKS = MISSING_CODES | {"", "nan", "NaN", "<NA>"}
_NUMBERS_FOR_MISSING = (-99999, -9999, -999, -888, -99, -88, -9, 99, 888, 999, 9999, 99999)
_AS_GIVEN = "labels_as_given"


def column(data: MuData | AnnData, values: Column, role: str) -> pd.Series:
    """A value for each patient of `data`, in its order, as a file with the same cells would give.

    Text is stripped, a blank or a code such as ``[Not Available]`` is missing, and a duration is
    a number of days.
    """
    if isinstance(values, str):
        series = _named(data, values, role)
    elif isinstance(values, pd.Series) and (ids := _ids(values, data.obs_names, role)) is not None:
        series = values.set_axis(ids).reindex(data.obs_names)
    elif np.ndim(values) == 1 and len(values) == data.n_obs:
        series = pd.Series(values).set_axis(data.obs_names)
    else:
        raise InputError(
            f"The {role} must be a column's name or one value for each of the {data.n_obs} "
            f"patients, but has the shape {np.shape(values)}."
        )
    if series.dtype.kind == "m":
        return series / pd.Timedelta(days=1)
    return series if pd.api.types.is_numeric_dtype(series) else _tidied(series)


def _tidied(series: pd.Series) -> pd.Series:
    def tidy(value: object) -> object:
        if not isinstance(value, str):
            return value
        return None if value.strip() in _BLANKS else value.strip()

    tidied = pd.Series(list(map(tidy, series)), series.index, object, series.name)
    text = tidied[[isinstance(value, str) for value in tidied]]
    # Numbers that are text only because of the codes among them.
    coded = text.isin(MISSING_NUMBER)
    if (coded.any() or tidied.count() < series.count()) and len(text) > coded.sum():
        parsed = pd.to_numeric(tidied.mask(tidied.isin(MISSING_NUMBER)), errors="coerce")
        if parsed.count() == tidied.count() - coded.sum():
            whole = (parsed.dropna() % 1 == 0).all()
            return parsed.astype("Int64") if whole else parsed
    if not isinstance(series.dtype, pd.CategoricalDtype):
        return tidied
    levels = [tidy(level) for level in series.cat.categories]
    kept = dict.fromkeys(level for level in levels if level is not None)
    return tidied.astype(pd.CategoricalDtype(list(kept), series.cat.ordered))


def _ids(values: pd.Series, patients: pd.Index, role: str) -> pd.Index | None:
    """The index as these patients' IDs; None if it only counts rows."""
    ids, numbered = values.index.map(str), pd.api.types.is_integer_dtype(values.index)
    if numbered and patients.str.fullmatch(r"\d+").all():
        padded = dict(zip(patients.map(int), patients, strict=True))
        ids = pd.Index([padded.get(number, str(number)) for number in values.index])
    matched, counts_rows = ids.isin(patients), values.index.equals(pd.RangeIndex(len(patients)))
    if ids.equals(patients) or (numbered and not matched.any()):
        return None
    if not numbered and ids.is_unique and matched.any():
        return ids
    if (
        numbered
        and ids.is_unique
        and not counts_rows
        and (matched.all() or patients.isin(ids).all())
    ):
        return ids
    if counts_rows and not matched.all():
        return None
    raise InputError(
        f"The {role} is indexed by {examples(values.index)}, and the patients are "
        f"{examples(patients)}: index it by their IDs as text or, if it is in their order, pass "
        "its .to_numpy()."
    )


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


def layer_columns(data: MuData | AnnData) -> dict[str, pd.Series]:
    """The columns that only the layers' ``obs`` have; as ``layer:column`` where they disagree."""
    mods, found = modalities(data), {}
    for name in dict.fromkeys(c for mod in mods.values() for c in mod.obs if c not in data.obs):
        try:
            found[name] = _named(data, name, "")
        except InputError:
            each = {layer: mod.obs[name] for layer, mod in mods.items() if name in mod.obs}
            found |= {f"{layer}:{name}": x.reindex(data.obs_names) for layer, x in each.items()}
    return found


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


def check_no_missing_code(values: pd.Series, what: str) -> None:
    """Refuse a number such as −999 that lies far from all the others."""
    coded = values.isin(_NUMBERS_FOR_MISSING)
    if (others := values[~coded].dropna()).nunique() < 2:
        return
    low, high = others.min(), others.max()
    far = coded & ((values < low - 2 * (high - low)) | (values > high + 3 * (high - low)))
    far |= coded & (values <= -88) & (low >= 0)
    if far.any():
        raise InputError(
            f"{what} is {values[far].iloc[0]:g} for patient {examples(values.index[far])}, and "
            f"otherwise runs from {low:g} to {high:g}: if that stands for unknown, leave it blank."
        )


def settle_case(data: MuData | AnnData, name: str, how: Literal["merge", "keep"]) -> None:
    """Settle labels that differ only in case: keep them apart, or use the commonest spelling."""
    if how == "keep":
        accept_labels(data, name)
        return
    labels = column(data, name, "target").astype(object)
    commonest = labels.value_counts().sort_index().sort_values(kind="stable").index
    spelling = {str(label).casefold(): label for label in commonest}
    merged = labels.map(lambda label: spelling[str(label).casefold()], na_action="ignore")
    data.obs[name] = merged.astype("category")


def accept_labels(data: MuData | AnnData, name: str) -> None:
    """Record that each label of the column is a class: ``Unknown``, or ``aa`` beside ``Aa``."""
    data.uns[_AS_GIVEN] = sorted({*data.uns.get(_AS_GIVEN, ()), name})


def check_labels(data: MuData | AnnData, labels: pd.Series) -> None:
    """Ask about labels that may not be classes of their own."""
    if labels.name in list(data.uns.get(_AS_GIVEN, ())):
        return
    check_case(labels, "target")
    counts = as_words(labels).value_counts()
    if len(unsure := counts[counts.index.str.casefold().isin(("unknown", "unk", "missing"))]):
        raise InputError(
            f"The target {str(labels.name)!r} is {unsure.index[0]!r} for {unsure.iloc[0]} of the "
            "patients. Is that a class? If so rename it, and if not, leave those cells blank."
        )


def check_case(labels: pd.Series, role: str) -> None:
    """Refuse labels that differ only in case."""
    counts = as_words(labels).value_counts().sort_index().sort_values(kind="stable")
    if len(alike := counts[counts.index.str.casefold().duplicated(keep=False)]):
        ways = {"merge": "fix the spelling", "keep": "rename them"}
        merge, keep = (
            Option("label_case", k, v) if role == "target" else v for k, v in ways.items()
        )
        found = ", ".join(f"{label!r} ({count})" for label, count in alike.head(8).items())
        raise InputError(
            t"The {role} {str(labels.name)!r} has classes that differ only in case, {found}: merge "
            t"them ({merge}) or keep them apart ({keep})."
        )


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

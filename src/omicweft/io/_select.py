"""The patients and classes that the user has chosen."""

import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, Option, examples
from ..words import counted
from ._record import note
from ._tables import as_text

type Classes = Sequence[object] | Mapping[str, object | Sequence[object]]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SIGN = r"\s*(==|!=|<=|>=|=|<|>)\s*|\s+(not in|in)\s+"
_QUOTES = "'\"` "


def choose_patients(
    obs: pd.DataFrame, where: Sequence[str], classes: Mapping[str, Classes]
) -> pd.DataFrame:
    """The rows that meet every condition, and have one of the classes or no label."""
    for condition in (part for text in where for part in _conditions(text, obs)):
        obs = _kept(obs, _meets(obs, condition), f"meet {condition.strip()!r}")
    for name, chosen in classes.items():
        words = _words(_column(obs, name))
        groups = chosen if isinstance(chosen, Mapping) else _groups(words, chosen)
        new = {old: label for label, own in groups.items() for old in _values(words, own)}
        if any(old != label for old, label in new.items()):
            obs = obs.assign(**{name: words.map(new).astype(object)})
        kept = (words.isin(new) | (words == "")).to_numpy()
        obs = _kept(obs, kept, f"have {name!r} among {examples(new, 8)}, or no label")
        if isinstance(obs[name].dtype, pd.CategoricalDtype):
            obs = obs.assign(**{name: obs[name].cat.remove_unused_categories()})
    return obs


def _groups(words: pd.Series, chosen: Sequence[object]) -> dict[str, list[str]]:
    """Each new class with its old ones. "A,B" is two classes, unless it is a class itself."""
    groups: dict[str, list[str]] = {}
    there = set(words)
    for text in map(as_text, [chosen] if isinstance(chosen, str) else chosen):
        label, joined, olds = ("", "", text) if text in there else text.rpartition("=")
        parts = [olds] if olds in there else [part.strip() for part in olds.split(",")]
        groups |= {label.strip(): parts} if joined else {part: [part] for part in parts}
    return groups


def _kept(obs: pd.DataFrame, kept: np.ndarray, why: str) -> pd.DataFrame:
    if not kept.any():
        raise InputError(f"None of the {len(obs)} patients left would {why}: choose more widely.")
    note("chosen", "", f"Kept {kept.sum():,} of {counted(len(obs), 'patient')}, who {why}.")
    return obs[kept]


def _conditions(text: str, obs: pd.DataFrame) -> list[str]:
    """Conditions joined by "and", unless that is part of a value such as "head and neck"."""
    parts = re.split(r"\s+and\s+|\s*&\s*", text)
    return parts if all(_parsed(obs, part) for part in parts) else [text]


def _parsed(obs: pd.DataFrame, condition: str) -> tuple[str, str, str] | None:
    for sign in re.finditer(_SIGN, condition):
        name = condition[: sign.start()].strip(_QUOTES)
        if name in obs or name == "sample":
            return name, sign[1] or sign[2], condition[sign.end() :].strip()
    return None


def _meets(obs: pd.DataFrame, condition: str) -> np.ndarray:
    if not (parsed := _parsed(obs, condition)):
        if other := re.search(_SIGN, condition):
            _column(obs, condition[: other.start()].strip(_QUOTES))
        raise InputError(
            t"{Option('where')} takes a column, one of = != < <= > >=, and values, as 'sex=F', "
            t"'stage=I,II' or 'age>=50', not {condition!r}."
        )
    name, sign, value = parsed
    words = _words(obs[name] if name in obs else obs.index.to_series())
    if sign in _ORDERS:
        numbers, bound = pd.to_numeric(words, errors="coerce"), pd.to_numeric(value, "coerce")
        if pd.isna(bound) or (text := words[numbers.isna() & (words != "")]).size:
            found = value if pd.isna(bound) else text.iloc[0]
            raise InputError(f"{condition!r} compares numbers, but {found!r} is none: use = or !=.")
        return _ORDERS[sign](numbers, bound).to_numpy()
    if value.strip(_QUOTES) in {*words, ""}:
        values = [value.strip(_QUOTES)]
    else:
        values = _values(words, [own.strip(_QUOTES) for own in value.strip("[]()").split(",")])
    found = words.isin(values).to_numpy()
    return ~found & (words != "").to_numpy() if sign in ("!=", "not in") else found


def _column(obs: pd.DataFrame, name: str) -> pd.Series:
    if name not in obs:
        way_out = f"choose from {examples(obs.columns, 12)}" if obs.shape[1] else "add a sheet"
        raise InputError(f"There is no column {name!r} to choose patients by: {way_out}.")
    return obs[name]


def _words(column: pd.Series) -> pd.Series:
    return pd.Series([as_text(cell) for cell in column], column.index, object, column.name)


def _values(words: pd.Series, given: Any) -> list[str]:
    """The values as text. One that nobody has is a slip."""
    values = [as_text(own) for own in ([given] if np.ndim(given) == 0 else given)]
    there = words[words != ""].unique()
    values = [own if own in set(there) else own.removesuffix(".0") for own in values]
    if absent := [value for value in values if value not in set(there)]:
        raise InputError(
            f"No patient has {examples(absent)} in the column {str(words.name or 'sample')!r}: "
            f"choose from {examples(there, 12)}."
        )
    return values

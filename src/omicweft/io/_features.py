"""A layer without what is no feature or no patient, and with its kind of value declared."""

import numpy as np
import pandas as pd

from ..errors import InputError, Option, examples
from ..words import counted
from ._columns import SYMBOL
from ._matrix import Matrix, text_frame
from ._record import note
from .formats import FORMATS, PLAIN, Drop, Format, position

_LARGEST_LOG = 50
_MOST_DATES = 40
_MONTH = "(Jan|Feb|Mar|Apr|Sept?|Oct|Nov|Dec|Mrz|Okt|Dez)"
_DATE = rf"(?i)\d\d?[-. ]+{_MONTH}(-\d\d)?|{_MONTH}[- ]\d\d|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d{{2,4}}"


def with_features_in_rows(matrix: Matrix) -> Matrix:
    """An oriented matrix, turned if need be. The values are not copied."""
    if matrix.patients_in == "rows":
        matrix.text, matrix.columns = text_frame([matrix.columns], [""]), matrix.rows
        matrix.values = matrix.values.T
    return matrix


def refine(matrix: Matrix, entry: Format, wanted: str | None) -> dict[str, object]:
    """Apply the entry, and those that the features' names fit. Returns the layer's ``uns``."""
    names, where = matrix.text.iloc[:, 0], matrix.where
    entries = [entry, *(f for f in FORMATS if f.features and _fits(f, names))]
    if choose := next((f.choose for f in entries if f.choose), None):
        kept, rest = choose(where, names, wanted)
        _keep_features(matrix, kept.to_numpy(bool), rest, loud=False)
    elif wanted and not (matrix.quantity or entry.unlisted):
        raise InputError(t"{where} holds one quantity only: give it no {Option('quantity')}.")
    drops = list(dict.fromkeys(drop for f in entries for drop in f.drops))
    for what in dict.fromkeys(drop.what for drop in drops):
        found = _found(matrix.text, [drop for drop in drops if drop.what == what])
        _keep_features(matrix, ~found, what, loud=True)
    _drop_controls(matrix, entry)
    if not matrix.values.size:
        raise InputError(
            t"{where} has no measurement left without its controls, summaries and the like: leave "
            t"it out with {Option('skip')}."
        )

    said = matrix.kind or next((f.kind for f in entries if f.kind), None)
    kind = _borne_out(said, matrix.values) if said else None
    zeros = 0
    if (kind or said) == "intensities" and any(f.zero_is_missing for f in entries):
        zeros = _zeros_to_missing(matrix.values)
    _add_symbols(matrix, entry)
    _warn_of_dates(matrix)

    name = (entries[1] if entry is PLAIN and entries[1:] else entry).name.replace("`", "")
    parts = [f"{matrix.quantity!r}" if matrix.quantity else "", kind or ""]
    if entry is PLAIN:
        parts.insert(0, f"patients in {matrix.patients_in}")
    details = f" ({', '.join(filter(None, parts))})" if any(parts) else ""
    shape = f"{counted(len(matrix.columns), 'patient')}, {counted(len(matrix.text), 'feature')}"
    role = "was" if where.startswith("Layer ") else f"is the layer {matrix.layer!r},"
    note("read", where, f"{where} {role} read as {name}{details}: {shape}.")
    if zeros:
        note("note", where, f"{where}: {counted(zeros, 'zero')} taken as not detected, so missing.")
    uns: dict[str, object] = {"kind": kind} if kind else {}
    if any(f.lists_found_only for f in entries) and not (matrix.values < 0).any():
        uns["lists_found_only"] = True
    return uns


def _fits(entry: Format, names: pd.Series) -> bool:
    """One name is enough for rows that are to be dropped; else most must fit."""
    if entry.drops:
        return bool(names.str.fullmatch(entry.features).any())
    return bool(names.iloc[:: 1 + len(names) // 1000].str.fullmatch(entry.features).mean() > 0.5)


def _found(text: pd.DataFrame, drops: list[Drop] | tuple[Drop, ...]) -> np.ndarray:
    found = np.zeros(len(text), bool)
    for drop in drops:
        headings = list(text)
        columns = [at for at, h in enumerate(headings) if position([h], drop.column) is not None]
        for at in columns if drop.column else [0]:
            found |= text.iloc[:, at].str.fullmatch(drop.cells).to_numpy(bool)
    return found


def _keep_features(matrix: Matrix, kept: np.ndarray, what: str, *, loud: bool) -> None:
    if kept.all():
        return
    gone = matrix.text.iloc[~kept, 0]
    text = f"left out {what}: {examples(name[:40] for name in gone)}"
    note("left out", matrix.where, f"{matrix.where}: {text}.", loud=loud)
    # Summary rows lie at an end, and then a large matrix need not be copied.
    at = np.flatnonzero(kept)
    rows = slice(at[0], at[-1] + 1) if len(at) and at[-1] - at[0] < len(at) else at
    matrix.text, matrix.values = matrix.text.iloc[rows], matrix.values[rows]


def _drop_controls(matrix: Matrix, entry: Format) -> None:
    if not entry.controls:
        return
    about = text_frame([matrix.columns, *matrix.about.values()], ["", *matrix.about])
    if (found := _found(about, entry.controls)).any():
        text = f"left out control samples: {examples(about.iloc[found, 0].unique())}"
        note("left out", matrix.where, f"{matrix.where}: {text}.", loud=True)
        matrix.columns, matrix.values = about.iloc[~found, 0].tolist(), matrix.values[:, ~found]
        matrix.about = {name: about.loc[~found, name].tolist() for name in matrix.about}


def _borne_out(kind: str, values: np.ndarray) -> str | None:
    """The kind, unless the values were since logged or scaled, as users do to a tool's table."""
    if kind == "normalised":
        return kind
    low, high = (f.reduce(values, axis=None, initial=0) for f in (np.fmin, np.fmax))
    sample = values[:: 1 + values.size // 10**6]
    whole = not (np.abs(sample - np.rint(sample)) > 0).any()
    if kind == "calls":
        return kind if whole and max(-low, high) <= 2 else None
    if low < 0:
        return None
    if kind == "counts or shares":
        kind = "counts" if whole else "shares"
    if kind == "shares":
        return kind if np.nansum(values, axis=0).max() <= 101 else None
    holds = {
        "proportions": high <= 1,
        "counts": whole or high > _LARGEST_LOG,
        "intensities": high > _LARGEST_LOG,
    }
    return kind if holds.get(kind, True) else None


def _zeros_to_missing(values: np.ndarray) -> int:
    zero = values == 0
    values[zero] = np.nan
    return int(zero.sum())


def _add_symbols(matrix: Matrix, entry: Format) -> None:
    headings = list(matrix.text)[1:]
    at = position(headings, entry.symbol, ".*symbol", SYMBOL)
    if "symbol" not in headings and at is not None:
        symbols = matrix.text.iloc[:, at + 1]
        matrix.text = matrix.text.assign(symbol=symbols.mask(symbols.isin(["NA", "-666"]), ""))


def _warn_of_dates(matrix: Matrix) -> None:
    names = matrix.text.iloc[:, 0]
    dated = names.str.fullmatch(_DATE).to_numpy(bool)
    # A date's day number, if the names are not numbers anyway.
    serial = names.str.fullmatch(r"(3[7-9]|4[0-7])\d{3}").to_numpy(bool)
    if serial.any() and names.str.isdigit().sum() == serial.sum() <= _MOST_DATES:
        dated = dated | serial
    dates = names[dated]
    if 0 < len(dates) < len(names):
        text = (
            f"{counted(len(dates), 'feature')} named like a date ({examples(dates)}), as Excel "
            "makes of genes such as MARCH1 and SEPT9; all are kept under these names"
        )
        note("note", matrix.where, f"{matrix.where} has {text}.", loud=True)

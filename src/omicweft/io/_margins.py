"""The margins of an oriented table: annotations, a class beside the IDs, a row of totals."""

import re
from collections.abc import Collection
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import examples
from ._columns import is_text, not_a_number
from ._layout import pattern
from ._matrix import Matrix
from ._numbers import MISSING_MEASUREMENT, Notation
from ._record import note
from ._tables import as_text
from .formats import CLASS

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def settle_margins(matrix: Matrix, patients: Collection[str], *, plain: bool) -> None:
    """`patients` are the sheet's, if there is one. A `plain` table has no format to go by."""
    _settle_text(matrix, patients)
    if matrix.patients_in == "rows":
        if plain and len(matrix.columns) > 1 and pattern(CLASS).match(matrix.columns[0]):
            _to_sheet(matrix, matrix.columns[0], list(map(as_text, matrix.values[:, 0].tolist())))
            matrix.columns, matrix.values = matrix.columns[1:], matrix.values[:, 1:]
    elif _numbers_to_var(matrix, patients) or (plain and matrix.text.shape[1] > 1):
        text = f"what is in {examples(matrix.text.columns[1:])} was kept apart, in var"
        note("note", matrix.where, f"{matrix.where}: {text}.", loud=True)
    last = matrix.text.iloc[-1, 0]
    if len(matrix.text) > 1 and last.lower() in _SUMMARIES and last not in patients:
        text = f"the last row, {last!r}, was left out as a summary"
        note("left out", matrix.where, f"{matrix.where}: {text}.", loud=True)
        matrix.text, matrix.values = matrix.text[:-1], matrix.values[:-1]
        if matrix.patients_in == "rows":
            matrix.about = {heading: cells[:-1] for heading, cells in matrix.about.items()}


def _settle_text(matrix: Matrix, patients: Collection[str]) -> None:
    """Only features have columns of annotations; among patients' values, text is a slip."""
    in_rows, names = matrix.patients_in == "rows", matrix.text.iloc[:, 0]
    kept, measured = [0], []
    for at, (heading, column) in list(enumerate(matrix.text.items()))[1:]:
        if column.equals(names) and heading != "symbol":  # R writes row names and a column of IDs.
            continue
        if not (in_rows or heading in patients):
            kept.append(at)
            continue
        numbers, bad = Notation().parse(pa.array(column, pa.string()), MISSING_MEASUREMENT)
        if bad is None:  # Taken for an annotation by its heading, as "length" is.
            measured.append((heading, numbers))
        elif at == 1 and in_rows and _is_class(heading, column, bool(patients)):
            _to_sheet(matrix, heading, column.tolist())
        else:
            place = f"{matrix.where}, row {names.iloc[bad]!r}, column {heading!r},"
            raise not_a_number(place, column.iloc[bad])
    matrix.text = matrix.text.iloc[:, kept]
    if measured:
        matrix.columns = [*(heading for heading, _ in measured), *matrix.columns]
        matrix.values = np.column_stack([*(numbers for _, numbers in measured), matrix.values])
        if not in_rows:
            matrix.about, matrix.spellings = {}, []


def _is_class(heading: str, column: pd.Series, has_sheet: bool) -> bool:
    """As MetaboAnalyst has it, under any heading."""
    named = bool(pattern(CLASS).match(heading))
    return is_text(column.tolist()) and (named or (not has_sheet and column.nunique() > 1))


def _to_sheet(matrix: Matrix, heading: str, cells: list[str]) -> None:
    matrix.about[heading] = cells
    text = f"the column {heading!r} was moved to the sample sheet"
    note("note", matrix.where, f"{matrix.where}: {text}.", loud=True)


def _numbers_to_var(matrix: Matrix, patients: Collection[str]) -> bool:
    """Where all IDs have digits, columns at the ends that have none describe the features."""
    columns = matrix.columns
    if matrix.about or matrix.spellings:
        return False

    def is_word(at: int) -> bool:
        return not re.search(r"\d", columns[at]) and columns[at] not in patients

    leading = list(takewhile(is_word, range(len(columns))))
    # With no sheet to say otherwise, a last column such as "Control" may well be a sample.
    trailing = list(takewhile(is_word, reversed(range(len(columns))))) if patients else []
    inner = range(len(leading), len(columns) - len(trailing))
    if not (leading or trailing) or len(inner) < 3 or any(map(is_word, inner)):
        return False
    if any(not re.search(r"\d", patient) for patient in patients):
        return False
    for at in (*leading, *trailing):
        cells = pd.array(list(map(as_text, matrix.values[:, at].tolist())), "str")
        matrix.text.insert(matrix.text.shape[1], columns[at], cells, allow_duplicates=True)
    matrix.columns = columns[inner.start : inner.stop]
    matrix.values = matrix.values[:, inner.start : inner.stop]
    return True

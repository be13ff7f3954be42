"""The sample sheet: which column has the IDs, and what type each other column has."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from .. import limits
from ..data.missing import MISSING_NUMBER, MISSING_TEXT
from ..errors import InputError, examples
from ._layout import PATIENT_HEADING, find_body, is_counter, is_name_heading
from ._numbers import NUMBER, Notation
from ._tables import TEXT_CELL_BYTES, Table, as_text

# Leading zeros, or more digits than a float holds, make a code of what looks like a number.
_CODE = re.compile(r"0\d+|\d{16,}")
_FORMULA_ERRORS = ("#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")


@dataclass
class Sheet:
    """A row for each patient, indexed by ID. With a `separator`, its cells are still text."""

    where: str
    frame: pd.DataFrame
    separator: str | None = None

    def typed(self, patients: Collection[str], decimal: str | None) -> pd.DataFrame:
        """The rows of `patients`. Only they decide a column's type: a footnote has no say."""
        frame = self.frame[self.frame.index.isin(patients)]
        if self.separator is None:
            return frame
        frame = frame.mask(frame.isin(_FORMULA_ERRORS), "")
        numeric = [name for name in frame if _holds_numbers(frame[name])]
        cells = pa.array(frame[numeric].to_numpy(object).ravel(), pa.string())
        notation = Notation.of(cells, self.separator, self.where, decimal)
        columns = {}
        for name, text in frame.items():
            numbers = _numbers(text, notation) if name in numeric else None
            columns[name] = text.mask(text.isin(MISSING_TEXT)) if numbers is None else numbers
        return pd.DataFrame(columns, index=frame.index)


def table_sheet(table: Table, names: Collection[str]) -> Sheet:
    """Read a sheet of text. `names` are those of the layers' rows and columns."""
    body = find_body(table, names)
    rows = list(islice(body.rows, limits.MAX_PATIENTS + 1))
    if len(rows) > limits.MAX_PATIENTS:
        raise InputError(f"{table.where} lists over {len(rows) - 1:,} patients: keep fewer.")
    limits.check_values(table.where, len(rows) * len(body.header), TEXT_CELL_BYTES)
    # Rows typed by hand may stop early; a last row that alone does so was cut off.
    ragged = any(len(table.cells(row)) < len(body.header) for row in rows[:-1])
    cells = [
        body.cells(row, pad=ragged or row is not rows[-1] or len(table.cells(row)) == 1)
        for row in rows
    ]
    numbers = [row.number for row in rows]
    frame = pd.DataFrame(cells, index=numbers, columns=body.header, dtype=object)
    return Sheet(table.where, _indexed(table.where, frame, names), table.separator)


def frame_sheet(where: str, frame: pd.DataFrame, names: Collection[str]) -> Sheet:
    """Read a sheet whose columns have their types already."""
    frame = frame.set_axis([as_text(name) for name in frame.columns], axis=1)
    frame = _indexed(where, frame.set_axis(range(1, len(frame) + 1)), names)
    for name, column in frame.items():
        if pd.api.types.infer_dtype(column) == "string":
            text = column.astype(object).map(as_text)
            frame[name] = text.mask(text == "")
    return Sheet(where, frame)


def _indexed(where: str, frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Index the frame by its column of IDs, and drop the columns that say nothing."""
    if frame.empty:
        raise InputError(f"{where} lists no patients: add a row for each, or remove it.")
    headings = list(frame.columns)
    text = [[as_text(cell) for cell in column] for _, column in frame.items()]
    used = [i for i, heading in enumerate(headings) if heading or any(text[i])]

    def merit(i: int) -> tuple[bool, bool, int, bool]:
        matches = len({cell for cell in text[i] if cell in names})
        named = is_name_heading(headings[i])
        # Ages and counts can match numeric names by chance, so they need a heading or first place.
        plausible = named or i == used[0] or not _holds_numbers(text[i])
        counter = is_counter(headings[i], text[i])
        if not (matches and plausible):
            return False, named, 0, not counter
        return True, not counter, matches, bool(PATIENT_HEADING.fullmatch(headings[i]))

    at = max(used, key=merit, default=0)
    if headings[at] in names and not is_name_heading(headings[at]):
        raise InputError(f"{where} starts with patient {headings[at]!r}: add a header row.")
    if "" in text[at]:
        raise InputError(
            f"{where}, row {frame.index[text[at].index('')]}, has no patient ID in column "
            f"{at + 1}: fill it in or remove the row."
        )
    kept = [i for i in used if i != at and (headings[i] or not is_counter("", text[i]))]
    columns = pd.Index([headings[i] or f"column {i + 1}" for i in kept], dtype=object)
    if columns.has_duplicates:
        raise InputError(
            f"{where} has more than one column named "
            f"{examples(columns[columns.duplicated()].unique())}: rename or remove one."
        )
    return frame.iloc[:, kept].set_axis(columns, axis=1).set_axis(pd.Index(text[at]))


def _holds_numbers(cells: Collection[str]) -> bool:
    filled = set(cells) - MISSING_NUMBER
    numbers = all(NUMBER.fullmatch(cell) and not _CODE.fullmatch(cell) for cell in filled)
    return numbers and bool(filled)


def _numbers(text: pd.Series, notation: Notation) -> pd.Series | None:
    if not any(notation.decimal in cell for cell in text):
        notation = replace(notation, grouped=True)  # Days such as 1,200, beside a BMI of 22.5.
    values, bad = notation.parse(pa.array(text.tolist(), pa.string()), MISSING_NUMBER)
    if bad is not None:
        return None
    numbers = pd.Series(values, index=text.index, copy=True)
    known = numbers.dropna()
    # A label 1 must not come back as 1.0, even beside blanks.
    if np.all((known.abs() < 2**53) & (known.round() == known)):
        return numbers.astype("Int64" if numbers.hasnans else "int64")
    return numbers

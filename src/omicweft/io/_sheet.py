"""The sample sheet: which column has the IDs, and what type each other column has."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from .. import limits
from ..data.missing import MISSING_CODES, MISSING_NUMBER, MISSING_TEXT
from ..errors import InputError, examples
from ._layout import PATIENT_HEADING, find_body, is_counter, is_name_heading, pattern
from ._numbers import NUMBER, Notation
from ._spellings import barcode
from ._tables import TEXT_CELL_BYTES, Table, as_text
from .formats import Format, position

# Leading zeros, or more digits than a float holds, make a code of what looks like a number.
_CODE = re.compile(r"0\d+|\d{16,}")
_CORNERS = "attrib name|hybridization ref"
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


def table_sheet(table: Table, entry: Format, names: Collection[str]) -> Sheet:
    """Read a sheet. `names` are those of the layers' rows and columns."""
    if table.frame is not None:
        return _frame_sheet(table.where, table.frame, entry, names)
    body = entry.body(table) if entry.body is not find_body else find_body(table, names)
    body.note_remarks()
    rows = list(islice(body.rows(), limits.MAX_PATIENTS + 1))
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
    if pattern(_CORNERS).match(frame.columns[-1]):
        frame = frame.iloc[:, ::-1]
    if _has_patients_in_columns(frame, names):
        frame = frame.loc[:, (frame.columns != "") | (frame != "").any().to_numpy()]
        frame = pd.DataFrame(
            frame.iloc[:, 1:].T.reset_index().to_numpy(), columns=["sample", *frame.iloc[:, 0]]
        ).astype(object)
    return Sheet(table.where, _indexed(table.where, frame, entry, names), table.separator)


def _has_patients_in_columns(frame: pd.DataFrame, names: Collection[str]) -> bool:
    """As LinkedOmics and Firehose write a sheet."""
    corner, *headings = frame.columns
    if pattern(_CORNERS).match(corner):
        return any(heading in names or barcode(heading) for heading in headings) or (
            not frame.iloc[:, 0].isin(names).any()
        )
    found = sum(heading in names for heading in headings)
    return found > max(2, 0.8 * len(headings)) and not any(
        column.isin(names).any() for _, column in frame.iloc[:, :3].items()
    )


def _frame_sheet(where: str, frame: pd.DataFrame, entry: Format, names: Collection[str]) -> Sheet:
    """Read a sheet whose columns have their types already."""
    frame = frame.set_axis([as_text(name) for name in frame.columns], axis=1)
    frame = _indexed(where, frame.set_axis(range(1, len(frame) + 1)), entry, names)
    for name, column in frame.items():
        if pd.api.types.infer_dtype(column) == "string":
            text = column.astype(object).map(as_text)
            frame[name] = text.mask(text.isin({"", *MISSING_CODES}))
    return Sheet(where, frame)


def _indexed(
    where: str, frame: pd.DataFrame, entry: Format, names: Collection[str]
) -> pd.DataFrame:
    """Index the frame by its column of IDs, and drop the columns that say nothing."""
    if frame.empty:
        raise InputError(f"{where} lists no patients: add a row for each, or remove it.")
    headings = list(frame.columns)
    text = [[as_text(cell) for cell in column] for _, column in frame.items()]
    used = [i for i, heading in enumerate(headings) if heading or any(text[i])]

    if entry.annotations and entry.role == "sheet":
        used = [i for i in used if not pattern(entry.annotations).match(headings[i])]
    at = position(headings, *entry.patient) if entry.role == "sheet" else None
    if at is None or not (all(text[at]) and (entry.repeats_patients or _are_ids(text[at]))):
        at = _id_column(headings, text, used, names)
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
    frame = frame.iloc[:, kept].set_axis(columns, axis=1).set_axis(pd.Index(text[at]))
    if entry.repeats_patients:
        rows = frame.groupby(level=0, sort=False)
        frame = rows.first().where(rows.nunique() == 1, "").astype(object)
    return frame


def _id_column(
    headings: list[str], text: list[list[str]], used: list[int], names: Collection[str]
) -> int:
    def merit(i: int) -> tuple[bool, bool, int, bool, bool]:
        matches = len({cell for cell in text[i] if cell in names})
        named, counter = is_name_heading(headings[i]), is_counter(headings[i], text[i])
        of_patients = bool(PATIENT_HEADING.fullmatch(headings[i]))
        # Ages and counts can match numeric names by chance, so they need a heading or first place.
        plausible = named or i == used[0] or not _holds_numbers(text[i])
        if not (matches and plausible):
            return False, named, named and _are_ids(text[i]), not counter, False
        return True, not counter, matches, of_patients, _are_ids(text[i])

    merits = {i: merit(i) for i in used}
    best = max(used, key=merits.__getitem__, default=0)
    # Where each layer has its own column of IDs, the patients' own column joins them.
    matching = [i for i in used if merits[i][:2] == (True, True)]
    apart = any(text[i] != text[best] for i in matching)
    if matching and not is_name_heading(headings[best]) and (apart or not all(text[best])):
        own = [i for i in used if _are_ids(text[i]) and not is_counter(headings[i], text[i])]
        return max(own, key=lambda i: is_name_heading(headings[i]), default=best)
    return best


def _are_ids(cells: list[str]) -> bool:
    return len(set(cells) - {""}) == len(cells)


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

"""Which way round a table is, and the layer that follows from it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import InputError, examples, warn
from ._columns import not_a_number
from ._guards import quietly
from ._layout import FEATURE_HEADING, PATIENT_HEADING
from ._matrix import Matrix
from ._numbers import MISSING_MEASUREMENT

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}


def orient(
    matrices: Mapping[str, Matrix],
    patients: Collection[str],
    features: Mapping[str, Sequence[str]],
    patients_in: str,
) -> dict[str, AnnData]:
    """Put patients in rows, going by known names, then headings, then the other layers."""
    in_rows = {
        name: patients_in == "rows"
        if patients_in != "auto"
        else _by_evidence(matrix, set(patients), set(features.get(name, ())))
        for name, matrix in matrices.items()
    }
    found = {
        patient
        for name, matrix in matrices.items()
        if in_rows[name] is not None
        for patient in (matrix.rows if in_rows[name] else matrix.columns)
    }
    for name, matrix in matrices.items():
        if in_rows[name] is None:
            in_rows[name] = _by_evidence(matrix, found, set())
    # With a sample sheet, a table that matches nothing is refused when the layers are joined.
    if (guessed := [matrices[n].where for n in matrices if in_rows[n] is None]) and not patients:
        warn(
            f"Nothing says which way round {examples(guessed)} is, so rows were taken as patients; "
            "start the header with 'sample' or 'feature' to say what the rows are."
        )
    for name, matrix in matrices.items():
        matrix.patients_in = "columns" if in_rows[name] is False else "rows"
    return {name: _layer(matrix, patients) for name, matrix in matrices.items()}


def _by_evidence(matrix: Matrix, patients: set[str], features: set[str]) -> bool | None:
    """Whether the patients are in rows, if anything tells."""
    rows, columns = set(matrix.rows), set(matrix.columns)
    for_rows = _likeness(rows, patients) + _likeness(columns, features)
    for_columns = _likeness(columns, patients) + _likeness(rows, features)
    # Names that are mere numbers can match both ways; then only a clear lead counts.
    if max(for_rows, for_columns) > 2 * min(for_rows, for_columns):
        return for_rows > for_columns
    if max(for_rows, for_columns) >= 1 and for_rows != for_columns:
        return for_rows > for_columns
    if PATIENT_HEADING.fullmatch(matrix.corner):
        return True
    if FEATURE_HEADING.fullmatch(matrix.corner):
        return False
    if for_rows:
        raise InputError(
            f"{matrix.where} has known names both in its rows and in its columns: start its header "
            "with 'sample' or 'feature' to say what the rows are."
        )
    return None


def _likeness(names: set[str], known: set[str]) -> float:
    return len(names & known) / max(len(names | known), 1)


def _layer(matrix: Matrix, patients: Collection[str]) -> AnnData:
    in_rows = matrix.patients_in == "rows"
    rows, notes, values = matrix.rows, matrix.text.iloc[:, 1:], matrix.values
    # R writes the IDs twice when they are both the row names and a column.
    notes = notes.iloc[:, [i for i, (_, cells) in enumerate(notes.items()) if list(cells) != rows]]
    for at, heading in enumerate(notes.columns):
        # Only features can have columns of annotations; among patients' values, text is a slip.
        if in_rows or heading in patients:
            cells = notes.iloc[:, at].tolist()
            row = next((i for i, cell in enumerate(cells) if cell not in MISSING_MEASUREMENT), 0)
            place = f"{matrix.where}, row {rows[row]!r}, column {heading!r},"
            raise not_a_number(place, cells[row])
    if len(notes.columns):
        warn(f"{matrix.where}: the text in {examples(notes.columns)} was kept apart, in var.")

    if rows[-1].lower() in _SUMMARIES and rows[-1] not in patients:
        warn(f"{matrix.where}: the last row, {rows[-1]!r}, was left out as a summary.")
        rows, notes, values = rows[:-1], notes[:-1], values[:-1]
    ids, names = (rows, matrix.columns) if in_rows else (matrix.columns, rows)
    values = values if in_rows else values.T
    if np.isinf([f.reduce(values, axis=None, initial=0) for f in (np.fmin, np.fmax)]).any():
        patient, feature = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{matrix.where} has an infinite value for patient {ids[patient]!r}, feature "
            f"{names[feature]!r}: correct it or leave the cell empty."
        )
    var = pd.DataFrame(index=names)
    if not in_rows:
        for at, heading in enumerate(notes.columns):
            var[heading or f"note {at + 1}"] = notes.iloc[:, at].to_numpy()
    with quietly():
        return AnnData(values, obs=pd.DataFrame(index=ids), var=var)

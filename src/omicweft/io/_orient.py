"""Which way round a plain table is."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ..annotation import gene_symbols
from ..errors import InputError, Option, examples
from ._columns import is_text, not_a_number
from ._layout import FEATURE_HEADING, PATIENT_HEADING
from ._matrix import Matrix
from ._numbers import MISSING_MEASUREMENT, Notation
from ._record import note
from ._spellings import NONE, match

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_SAMPLE = re.compile(r"(?i)(TCGA|TARGET|GTEX)[-.].*|(GSM|[SED]R[RXS])\d{4,}.*|.*\.(bam|raw|cel)")
_FEATURE = re.compile(
    r"ENS[A-Z]+\d{6,}.*|(cg|rs|ILMN_)\d{3,}.*|.*_at|hsa-.*|[kdgs]__.*|(sp|tr)\|.*"
)
_FEW = 300


def orient(
    matrices: Mapping[str, Matrix],
    patients: Sequence[Sequence[str]],
    features: Mapping[str, Sequence[str]],
    patients_in: str,
) -> None:
    """Go by known names, then headings, then the other layers. `patients` has lists of IDs."""
    open_ = {name: matrix for name, matrix in matrices.items() if matrix.patients_in == "auto"}
    for name, matrix in open_.items():
        matrix.patients_in = patients_in
        if patients_in == "auto":
            matrix.patients_in = _by_evidence(matrix, patients, set(features.get(name, ())))
    found = [
        matrix.rows if matrix.patients_in == "rows" else matrix.columns
        for matrix in matrices.values()
        if matrix.patients_in != "auto"
    ]
    for matrix in open_.values():
        if matrix.patients_in == "auto":
            matrix.patients_in = _by_evidence(matrix, [[p for own in found for p in own]], set())
    # With a sample sheet, a table that matches nothing is refused when the layers are joined.
    guessed = [matrix for matrix in open_.values() if matrix.patients_in == "auto"]
    for matrix in guessed:
        matrix.patients_in = "rows"
        if not any(patients):
            text = (
                f"Nothing says which way round {matrix.where} is, so it was guessed: rows were "
                "taken as patients; head their column 'sample' or 'feature' to say what they are."
            )
            note("note", matrix.where, text, loud=True)
    listed = set(patients[0] if patients else ())
    for matrix in matrices.values():
        _settle_text(matrix, listed, plain=any(matrix is own for own in open_.values()))


def _by_evidence(matrix: Matrix, patients: Sequence[Sequence[str]], features: set[str]) -> str:
    rows, columns = set(matrix.rows), set(matrix.columns)
    ids = set(patients[0] if patients else ())
    for_rows = _likeness(rows, ids) + _likeness(columns, features)
    for_columns = _likeness(columns, ids) + _likeness(rows, features)
    if not (for_rows or for_columns):
        for_rows, for_columns = (_respelled(own, patients) for own in (matrix.rows, matrix.columns))
    # Names that are mere numbers can match both ways; then only a clear lead counts.
    most = max(for_rows, for_columns)
    if most > 2 * min(for_rows, for_columns) or (most >= 1 and for_rows != for_columns):
        return "rows" if for_rows > for_columns else "columns"
    if FEATURE_HEADING.fullmatch(matrix.corner):
        return "columns"
    # Xena heads its column of features "sample", so the names' looks come before that heading.
    if looks := _looks(matrix.rows) - _looks(matrix.columns):
        return "rows" if looks > 0 else "columns"
    if PATIENT_HEADING.fullmatch(matrix.corner):
        return "rows"
    if for_rows:
        raise InputError(
            t"{matrix.where} has known names both in its rows and in its columns: start its header "
            t"with 'sample' or 'feature' to say what the rows are, or pass {Option('patients_in')}."
        )
    return "auto"


def _likeness(names: set[str], known: set[str]) -> float:
    return len(names & known) / max(len(names | known), 1)


def _some(names: list[str]) -> list[str]:
    return names[:: 1 + len(names) // _FEW]


def _respelled(names: list[str], patients: Sequence[Sequence[str]]) -> float:
    """The largest share of the names that stand for IDs in any one list."""
    return max((np.mean(match(_some(names), own) != NONE) for own in patients), default=0.0)


def _looks(names: list[str]) -> int:
    """1 if most of the names are an archive's samples, and -1 if they are features."""
    names = _some(names)
    for look, sign in ((_SAMPLE, 1), (_FEATURE, -1)):
        if 2 * sum(bool(look.fullmatch(name)) for name in names) > len(names):
            return sign
    # Short IDs such as C1 and F2 are genes too, so it takes many, and of several families.
    lettered = [name for name in names if name[:1].isalpha()]
    if len({name[:2] for name in lettered}) < 10:
        return 0
    return -int(2 * np.count_nonzero(gene_symbols(lettered)) > len(names))


def _settle_text(matrix: Matrix, patients: Collection[str], *, plain: bool) -> None:
    """Only features have columns of annotations; among patients' values, text is a slip."""
    in_rows, rows, where = matrix.patients_in == "rows", matrix.rows, matrix.where
    kept, measured = [0], []
    for at, (heading, column) in list(enumerate(matrix.text.items()))[1:]:
        if in_rows and column.tolist() == rows:  # R writes row names and a column of IDs.
            continue
        if not (in_rows or heading in patients):
            kept += [at] if not (plain and column.tolist() == rows) else []
            continue
        numbers, bad = Notation().parse(pa.array(column, pa.string()), MISSING_MEASUREMENT)
        if bad is None:  # Taken for an annotation by its heading, as "length" is.
            measured.append((heading, numbers))
        elif at == 1 and not patients and is_text(column.tolist()) and column.nunique() > 1:
            matrix.about[heading] = column.tolist()
            text = f"the text in {heading!r} was moved to the sample sheet"
            note("note", where, f"{where}: {text}.", loud=True)
        else:
            raise not_a_number(f"{where}, row {rows[bad]!r}, column {heading!r},", column.iloc[bad])
    matrix.text = matrix.text.iloc[:, kept]
    if measured:
        matrix.columns = [*(heading for heading, _ in measured), *matrix.columns]
        matrix.values = np.column_stack([*(numbers for _, numbers in measured), matrix.values])
        if not in_rows:
            matrix.about, matrix.spellings = {}, []
    if plain and len(kept) > 1:
        text = f"the text in {examples(matrix.text.columns[1:])} was kept apart, in var"
        note("note", where, f"{where}: {text}.", loud=True)
    if len(rows) > 1 and rows[-1].lower() in _SUMMARIES and rows[-1] not in patients:
        text = f"the last row, {rows[-1]!r}, was left out as a summary"
        note("left out", where, f"{where}: {text}.", loud=True)
        matrix.text, matrix.values = matrix.text[:-1], matrix.values[:-1]
        if in_rows:
            matrix.about = {heading: cells[:-1] for heading, cells in matrix.about.items()}

"""Which way round a plain table is."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from ..annotation import gene_symbols
from ..errors import InputError, Option
from ._ids import id_columns
from ._layout import FEATURE_HEADING, PATIENT_HEADING
from ._margins import settle_margins
from ._matrix import Matrix
from ._record import note
from ._spellings import NONE, match

_SAMPLE = re.compile(r"(?i)(TCGA|TARGET|GTEX)[-.].*|(GSM|[SED]R[RXS])\d{4,}.*|.*\.(bam|raw|cel)")
_FEATURE = re.compile(
    r"ENS[A-Z]+\d{6,}.*|(cg|rs|ILMN_)\d{3,}.*|.*_at|hsa-.*|[kdgs]__.*|(sp|tr)\|.*"
)
_FEW = 300
_FEWEST_IN_XENA = 8


def orient(
    matrices: Mapping[str, Matrix],
    sheet: pd.DataFrame,
    features: Mapping[str, Sequence[str]],
    patients_in: str,
) -> None:
    """Go by known names, then headings, then the other layers. The `sheet` may be empty."""
    plain = {name: matrix for name, matrix in matrices.items() if matrix.patients_in == "auto"}
    for name, matrix in plain.items():
        matrix.patients_in = patients_in
        if patients_in == "auto":
            matrix.patients_in = _by_evidence(matrix, sheet, set(features.get(name, ())))
    found = [
        patient
        for matrix in matrices.values()
        if matrix.patients_in != "auto"
        for patient in (matrix.rows if matrix.patients_in == "rows" else matrix.columns)
    ]
    for matrix in plain.values():
        if matrix.patients_in == "auto":
            matrix.patients_in = _by_evidence(matrix, pd.DataFrame(index=found), set())
        if matrix.patients_in != "auto":
            continue
        matrix.patients_in = "rows"
        # With a sample sheet, a table that matches nothing is refused when the layers are joined.
        if not len(sheet):
            text = (
                f"Nothing says which way round {matrix.where} is, so it was guessed: rows were "
                "taken as patients; head their column 'patient' or 'feature' to say what they are."
            )
            note("note", matrix.where, text, loud=True)
    for name, matrix in matrices.items():
        settle_margins(matrix, set(sheet.index), plain=name in plain)


def _by_evidence(matrix: Matrix, sheet: pd.DataFrame, features: set[str]) -> str:
    rows, columns = set(matrix.rows), set(matrix.columns)
    ids = set(sheet.index)
    for_rows = _likeness(rows, ids) + _likeness(columns, features)
    for_columns = _likeness(columns, ids) + _likeness(rows, features)
    if not (for_rows or for_columns):
        lists = [sheet.index.tolist(), *(cells for _, cells in id_columns(sheet))]
        for_rows, for_columns = (_respelled(own, lists) for own in (matrix.rows, matrix.columns))
    # Names that are mere numbers can match both ways; then only a clear lead counts.
    most = max(for_rows, for_columns)
    if most > 2 * min(for_rows, for_columns) or (most >= 1 and for_rows != for_columns):
        return "rows" if for_rows > for_columns else "columns"
    if FEATURE_HEADING.fullmatch(matrix.corner):
        return "columns"
    # Xena heads its column of features "sample", so the names' looks come before that heading.
    if looks := _looks(matrix.rows) - _looks(matrix.columns):
        return "rows" if looks > 0 else "columns"
    may_be_xena = matrix.corner == "sample" and len(rows) > len(columns) >= _FEWEST_IN_XENA
    if PATIENT_HEADING.fullmatch(matrix.corner) and not (may_be_xena and _have_one_form(columns)):
        return "rows"
    if for_rows:
        raise InputError(
            t"{matrix.where} has known names both in its rows and in its columns: start its header "
            t"with 'sample' or 'feature' to say what the rows are, or pass {Option('patients_in')}."
        )
    return "auto"


def _have_one_form(names: Collection[str]) -> bool:
    """Whether the names differ only in their digits, as IDs do."""
    return len({re.sub(r"\d", "0", name) for name in names}) == 1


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

"""A table with a column or a row for each patient, read as its format's entry says."""

from dataclasses import replace

import pandas as pd

from ..errors import InputError, examples
from ..words import counted
from ._columns import ANNOTATION, SYMBOL, Plan, is_text, plan_columns
from ._layout import Body, is_name_heading, pattern
from ._matrix import Matrix, read_matrix
from ._record import note
from .formats import PLAIN, Format, Quantity, chosen, position


def offered(entry: Format, body: Body, wanted: str | None) -> Quantity | None:
    """The quantity to read, if the format has several."""
    there: dict[str, Quantity] = {}
    for quantity in entry.quantities:
        if position(body.header, quantity.heading) is not None:
            there.setdefault(quantity.name, quantity)
    if not there:
        return None
    return there[chosen(body.table.where, None if entry.choose else wanted, there)]


def name_columns(entry: Format, body: Body) -> list[int]:
    found = (position(body.header, heading) for heading in entry.names)
    return list(dict.fromkeys(at for at in found if at is not None))


def plan_wide(entry: Format, body: Body, quantity: Quantity | None) -> Plan:
    """The columns of names, of annotations and of values."""
    if entry is PLAIN:
        return plan_columns(body)
    header, names = body.header, name_columns(entry, body)
    if body.leading is not None:
        return Plan(list(range(body.leading)), list(range(body.leading, len(header))))
    filled = [at for at in range(len(header)) if header[at] or any(body.column(at))]
    likely = (at for at in filled if is_name_heading(header[at]) or is_text(body.column(at)))
    first = names[0] if names else next(likely, filled[0])
    if not names and entry.layout == "sample":
        first = filled[0]
    own = [entry.annotations, entry.about, entry.symbol, *entry.names]
    own += [drop.column for drop in entry.drops]
    if quantity is None:
        plan = plan_columns(body, first, "|".join(filter(None, own)))
    else:
        kept = pattern("|".join(filter(None, [*own, SYMBOL, "(gene )?(bio)?type|chromosome"])))
        described, measured = pattern(ANNOTATION), pattern(quantity.heading)
        text_at = [first, *(at for at, h in enumerate(header) if at != first and kept.match(h))]
        values_at = [
            at
            for at, heading in enumerate(header)
            if measured.match(heading) and at not in text_at and not described.match(heading)
        ]
        if measured.match("any heading"):  # Then only the cells can tell.
            text_at += [at for at in values_at if is_text(body.column(at))]
            values_at = [at for at in values_at if at not in text_at]
        if entry.layout == "sample":
            values_at = values_at[-1:]
        if not values_at:
            raise InputError(
                f"{body.table.where} has no column of {quantity.name}: check the file."
            )
        plan = Plan(text_at, values_at)
    return plan._replace(named=len(names) < 2)


def read_wide(entry: Format, body: Body, wanted: str | None, decimal: str | None) -> Matrix:
    """Read the table. Only a plain one is left without a way round."""
    quantity = offered(entry, body, wanted)
    plan = plan_wide(entry, body, quantity)
    matrix = read_matrix(body, plan, decimal)
    if entry is PLAIN:
        return replace(matrix, patients_in="auto")
    if not plan.named:
        fill_names(matrix, [plan.text_at.index(at) for at in name_columns(entry, body)])
    if entry.layout == "rows":
        about = [at for at, h in enumerate(matrix.text) if at and pattern(entry.about).match(h)]
        matrix.about = {matrix.text.columns[at]: matrix.text.iloc[:, at].tolist() for at in about}
        text = matrix.text.iloc[:, [at for at in range(matrix.text.shape[1]) if at not in about]]
        return replace(matrix, text=text, patients_in="rows")
    if quantity is None:
        return matrix
    matrix.kind, matrix.quantity = quantity.kind, quantity.name
    if entry.layout == "wide":
        matches = map(pattern(quantity.heading).match, matrix.columns)
        matrix.spellings, matrix.columns = (
            matrix.columns,
            [m[m.re.groups].strip() for m in matches if m],
        )
        read = {*plan.text_at, *plan.values_at}
        if others := [heading for at, heading in enumerate(body.header) if at not in read]:
            text = f"{counted(len(others), 'other column')} ({examples(others)})"
            note("left out", matrix.where, f"{matrix.where}: left out {text}.")
    return matrix


def fill_names(matrix: Matrix, positions: list[int]) -> None:
    """Name each feature by the first of these columns of text that is filled for it."""
    names = first_filled([matrix.text.iloc[:, at] for at in positions])
    matrix.text.isetitem(0, names)
    if (blank := (names == "").to_numpy()).any():
        matrix.text, matrix.values = matrix.text[~blank], matrix.values[~blank]
        text = f"left out {counted(int(blank.sum()), 'row')} without a name"
        note("left out", matrix.where, f"{matrix.where}: {text}.", loud=True)


def first_filled(columns: list[pd.Series]) -> pd.Series:
    names = columns[0]
    for other in columns[1:]:
        names = names.mask(names.isin(["", "NA", "unknown", "Unknown"]), other)
    return names

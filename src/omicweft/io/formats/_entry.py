"""What an entry says about a format, and the helpers that entries share.

Headings are given as regular expressions for :func:`.._layout.pattern`.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from ...errors import InputError, Option, examples
from .._columns import is_text
from .._layout import Body, find_body, is_name_heading, pattern
from .._matrix import Matrix
from .._tables import Table


class Quantity(NamedTuple):
    """One of the things that a file gives for each patient and feature."""

    name: str
    heading: str
    """In a wide table, its last group is the patient."""
    kind: str | None = None


class Drop(NamedTuple):
    """Rows or columns that are no features, or no patients."""

    what: str
    cells: str
    """What their names match, or else their cells in `column`."""
    column: str = ""


@dataclass
class File:
    """What a format's own loader is given."""

    path: Path
    table: Table | None
    worksheets: Mapping[str, Table]
    quantity: str | None
    decimal: str | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Format:
    """How a kind of file is recognised, and what its rows and columns mean."""

    name: str
    known_by: str
    taken: str
    """These three are its row in the manual."""
    role: Literal["layer", "sheet", "other", "result"] = "layer"

    # A file is of this format if all of these that are given hold.
    file: str = ""
    worksheets: str = ""
    opening: str = ""
    """Searched for in its first lines."""
    headings: tuple[str, ...] = ()
    test: Callable[[Body], bool] | None = None
    features: str = ""
    """For what tools leave in any table: some feature's name matches this."""

    body: Callable[[Table], Body] = find_body
    load: Callable[[File], Matrix] | None = None
    """For a file that is no table of text."""
    layout: Literal["wide", "rows", "long", "sample"] = "wide"
    """A column for each patient, a row for each, a row for each value, or a file for each."""
    names: tuple[str, ...] = ()
    """The columns of the rows' names. A later one stands in where an earlier one is blank."""
    patient: tuple[str, ...] = ()
    """The column of IDs in a long table or a sheet: the first of these that is there."""
    quantities: tuple[Quantity, ...] = ()
    """The first that is there is read, unless the user chooses."""
    annotations: str = ""
    """Columns that describe features."""
    symbol: str = ""
    about: str = ""
    """Columns that describe patients."""
    layers: str = ""
    """The column of a long table that tells its layers apart."""
    drops: tuple[Drop, ...] = ()
    controls: tuple[Drop, ...] = ()
    unlisted: tuple[Drop, ...] = ()
    """In a list of what was found: rows that do not count; for the quantity "all", the first."""
    repeats_patients: bool = False
    choose: Callable[[str, pd.Series, str | None], tuple[pd.Series, str]] | None = None
    """From the file, its features and the user's quantity: which to keep, and what the rest are."""
    finish: Callable[[Matrix, Path], None] | None = None
    kind: str | None = None
    zero_is_missing: bool = False
    lists_found_only: bool = False
    layer: str = "values"
    """The layer's name, where it is made of a file for each patient."""
    fewest_files: int = 1
    """With fewer, the signs are too weak, and each file is a plain table."""
    companions: str = ""
    """The names of the tool's other files, which are no layers beside this one."""


def position(header: Sequence[str], *choices: str) -> int | None:
    """The first column whose heading matches the first choice that any matches."""
    found = (at for c in choices if c for at, text in enumerate(header) if pattern(c).match(text))
    return next(found, None)


def first_or_last(heading: str) -> Callable[[Body], bool]:
    """For a heading that, further in, would be that of an annotation."""

    def test(body: Body) -> bool:
        if pattern(heading).match(body.header[0]):
            return True
        has_names = is_name_heading(body.header[0]) or not body.header[0] or is_text(body.column(0))
        return not has_names and bool(pattern(heading).match(body.header[-1]))

    return test


def chosen(where: str, wanted: str | None, offered: Collection[str]) -> str:
    """The quantity that the user wants of those that a file offers, or else the first."""
    for name in offered:
        if wanted is None or _letters(wanted) == _letters(name):
            return name
    raise InputError(
        t"{where} has no quantity {wanted!r}: give {Option('quantity')} one of "
        t"{examples(offered, 12)}."
    )


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def body_at(table: Table, heading: str, *, through: str = "") -> Body:
    """The table under the first row with this heading, and under any with a cell like `through`."""
    rows = [(row, table.cells(row)) for row in table.head]
    for at, (top, header) in enumerate(rows):
        if position(header, heading) is not None:
            later = (
                row for row, cells in rows[at + 1 : at + 4] if position(cells, through) is not None
            )
            return Body(table, header, max([top, *later]).number, top.text)
    return find_body(table)


def headerless(*headings: str) -> Callable[[Table], Body]:
    """For a table with no header. The last heading is that of the last column."""

    def body(table: Table) -> Body:
        first = next((row for row in table.head if row.text[0] != "#"), table.head[0])
        width = len(table.cells(first))
        more = [f"column {at}" for at in range(len(headings), width)]
        return Body(table, [*headings[:-1], *more, headings[-1]][-width:], first.number - 1)

    return body

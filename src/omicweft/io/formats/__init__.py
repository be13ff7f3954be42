"""One entry for each format of file. To add a format, add its entry to a module's ``FORMATS``."""

import re
from collections.abc import Iterable
from functools import cache

from .._layout import Body, pattern
from .._tables import Table
from . import archives, general, genetics, metabolites, microbes, proteins, r_objects, rna, sheets
from ._entry import Drop, File, Format, Quantity, chosen, position
from .general import PLAIN, RESULTS
from .metabolites import CLASS
from .r_objects import r_sheet

__all__ = [
    "CLASS",
    "FORMATS",
    "PLAIN",
    "RESULTS",
    "Drop",
    "File",
    "Format",
    "Quantity",
    "by_name",
    "by_worksheets",
    "chosen",
    "position",
    "r_sheet",
    "recognise",
]

# The first that fits is taken, so those with the most telling signs come first.
FORMATS = (
    RESULTS,
    archives.NO_LAYERS,
    *sheets.FORMATS,
    *genetics.MUTATIONS,
    *archives.FORMATS,
    *rna.FORMATS,
    *proteins.FORMATS,
    *genetics.FORMATS,
    *microbes.FORMATS,
    *general.FORMATS,
    *metabolites.FORMATS,
    *r_objects.FORMATS,
    PLAIN,
)
_OPENING_ROWS, _OPENING_CHARACTERS = 60, 4000
_END_HEADINGS = 150


def by_name(file: str) -> Format | None:
    """The format of a file that is no table, if its name tells."""
    return next((f for f in FORMATS if f.load and f.file and _named(f, file)), None)


def by_worksheets(names: Iterable[str]) -> Format | None:
    """The format of a workbook whose sheets belong together."""
    lines = "\n".join(names)
    return next((f for f in FORMATS if f.worksheets and pattern(f.worksheets).search(lines)), None)


def recognise(table: Table, skipped: Iterable[str] = ()) -> tuple[Format, Body | None]:
    """A table's format, of no `skipped` role, and its body unless that has its own loader."""
    rows = table.head[:_OPENING_ROWS] if table.frame is None else []
    opening = "\n".join(row.text[:_OPENING_CHARACTERS] for row in rows)
    body_by = cache(lambda find: find(table))
    for entry in FORMATS:
        if entry.role in skipped or not (entry.opening or entry.headings or entry.test):
            continue
        if entry.file and not (table.path and _named(entry, table.path.name)):
            continue
        if entry.opening and not re.search(entry.opening, opening, re.MULTILINE):
            continue
        if entry.load or entry.role == "result":
            return entry, None
        if _fits(entry, body := body_by(entry.body)):
            return entry, body
    return PLAIN, body_by(PLAIN.body)


def _named(entry: Format, file: str) -> bool:
    return bool(re.fullmatch(entry.file, file, re.IGNORECASE))


def _fits(entry: Format, body: Body) -> bool:
    # The telling headings of a wide table are at its ends.
    ends = "\n".join(body.header[:_END_HEADINGS] + body.header[_END_HEADINGS:][-_END_HEADINGS:])
    if not all(pattern(heading).search(ends) for heading in entry.headings):
        return False
    if entry.test and not entry.test(body):
        return False
    offered = (position(body.header, quantity.heading) is not None for quantity in entry.quantities)
    return not entry.quantities or any(offered)

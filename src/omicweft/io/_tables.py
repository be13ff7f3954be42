"""Text files, worksheets and data frames as one thing: a stream of rows of text."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .. import limits
from ..errors import InputError
from ._guards import reading

# Stands for a separator inside a quoted cell, so that splitting a row needs no parser.
SHIELD = "\x1f"
_PADDING = " \t\r\n\xa0\u2009\u202f\u3000\u200b\ufeff"
TEXT_CELL_BYTES = 60
_FEW_CELLS = 2**22
_CHECK_EVERY = 2**16
_QUOTED_NAME = re.compile(r'"([^"]*)"')


class Row(NamedTuple):
    """A row's number in its file, and its cells joined by the table's separator."""

    number: int
    text: str


@dataclass
class Table:
    """Rows that can be gone through once. `where` names them in messages."""

    where: str
    separator: str
    rows: Iterator[Row]
    size: int = 0
    """The bytes of its file, if it has one to itself."""

    def cells(self, row: Row) -> list[str]:
        cells = row.text.split(self.separator)
        return [as_text(cell.replace(SHIELD, self.separator)) for cell in cells]


def as_text(value: object) -> str:
    """A cell as a spreadsheet shows it, without the spaces around it."""
    if isinstance(value, str):
        # Accents have two encodings, and a Mac often uses the other one.
        return normalize("NFC", value.strip(_PADDING))
    if isinstance(value, bool):
        return str(value).upper()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).removesuffix(".0")


def peek(rows: Iterator[Row]) -> list[Row]:
    """Take enough rows to tell a layout by: many if they are short, a few if they are long."""
    head, size = [], 0
    for row in rows:
        head.append(row)
        size += len(row.text)
        if len(head) >= 300 or (size > 500_000 and len(head) >= 10):
            break
    return head


def text_table(path: Path) -> Table:
    """A delimited file, compressed or not."""
    lines = _lines(path)
    head = peek(lines)
    if any("\0" in line.text for line in head):
        raise InputError(f"{path.name} is not UTF-8 text: save it as CSV UTF-8.")
    separator = _separator([line.text for line in head])
    for line in head:
        limits.check_lines(path.name, line.text.count(separator), "columns")
    rows = _unquoted(chain(head, lines), separator, path.name)
    return Table(path.name, separator, rows, path.stat().st_size)


def workbook_tables(path: Path) -> dict[str, Table]:
    """The visible sheets of a workbook that hold anything, by name."""
    merges = path.suffix.lower() != ".ods"
    with reading(path, "an Excel workbook"), _workbook(path) as book:
        sheets = {
            sheet.name: _grid(
                path, book.get_sheet_by_name(sheet.name, load_merged_cells=merges), merges
            )
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    return {
        name: cell_table(f"{path.name} (sheet {name!r})", rows)
        for name, rows in sheets.items()
        if rows
    }


def cell_table(where: str, rows: Iterable[Sequence[object]]) -> Table:
    """Rows whose cells are already apart."""
    texts = (SHIELD.join(map(as_text, cells)) for cells in rows)
    return Table(where, SHIELD, (Row(number, text) for number, text in enumerate(texts, 1)))


def _workbook(path: Path) -> CalamineWorkbook:
    packed = path.stat().st_size
    limits.check_file_size(path.name, packed)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_packing(path.name, packed, sum(m.file_size for m in archive.infolist()))
    return CalamineWorkbook.from_path(str(path))


def _grid(path: Path, sheet: CalamineSheet, merges: bool) -> list[list]:
    """A sheet's cells. One merged down a column, as a diagnosis may be, holds for each row."""
    last_row, last_column = sheet.end or (0, 0)
    cells = (last_row + 1) * (last_column + 1)
    if cells > max(_FEW_CELLS, limits.MAX_PACKING * path.stat().st_size):
        raise InputError(
            f"{path.name} (sheet {sheet.name!r}) is nearly empty but reaches row {last_row + 1:,} "
            f"and column {last_column + 1:,}: delete the stray cells far from the table."
        )
    limits.check_values(path.name, cells, TEXT_CELL_BYTES)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in (merges and sheet.merged_cell_ranges) or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _lines(path: Path) -> Iterator[Row]:
    longest = limits.MAX_LINE_CHARACTERS
    with (
        reading(path, "CSV in UTF-8"),
        io.TextIOWrapper(pa.input_stream(path, buffer_size=2**20), encoding="utf-8-sig") as file,
    ):
        packed, unpacked, check_at = path.stat().st_size, 0, 0
        limits.check_file_size(path.name, packed)
        for number, line in enumerate(iter(partial(file.readline, longest), ""), 1):
            if (unpacked := unpacked + len(line)) > check_at:
                check_at = unpacked + _CHECK_EVERY
                limits.check_packing(path.name, packed, unpacked)
                limits.check_lines(path.name, number, "rows")
                if len(line) == longest:
                    raise InputError(
                        f"{path.name}, row {number}, has over {longest:,} characters: check that "
                        "it is a table, with a line for each row."
                    )
            yield Row(number, line)


def _separator(lines: list[str]) -> str:
    """The separator that gives most lines the same number of cells."""
    lines = [re.sub(r'"[^"]*"', "x", line) for line in lines if line.strip()]
    lines = [line for line in lines if line[0] not in "#!"] or lines

    def agreeing(separator: str) -> int:
        if separator == " ":
            counts = [len(line.split()) - 1 for line in lines]
        else:
            counts = [line.count(separator) for line in lines]
        if not any(counts):
            return 0
        usual, n_lines = Counter(filter(None, counts)).most_common(1)[0]
        first = counts.index(usual)
        short_header = first > 0 and counts[first - 1] == usual - 1 > 0
        return n_lines + short_header

    # Ties go to the first: commas may be decimal marks, and names often hold bars and spaces.
    best = max("\t;,", key=agreeing)
    if 2 * agreeing(best) >= len(lines):
        return best
    rare = max("| ", key=agreeing)
    return rare if 2 * agreeing(rare) >= len(lines) else best


def _unquoted(lines: Iterator[Row], separator: str, where: str) -> Iterator[Row]:
    """Resolve quotes, sparing the CSV parser the lines that have none, or just R's quoted name."""
    for number, line in lines:
        name = _QUOTED_NAME.match(line)
        start = name.end() if name else 0
        if separator != " " and line.find('"', start) < 0:
            if name:
                line = name[1].replace(separator, SHIELD) + line[start:]
            yield Row(number, line.removesuffix("\n"))
            continue
        # A quoted cell may run on over the next lines. The end mark shows if it never closes.
        source = chain([line.strip() + "\n" if separator == " " else line], _texts(lines), "\0")
        try:
            cells = next(csv.reader(source, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = ["\0"]
        if cells and cells[-1].endswith("\0"):
            raise InputError(
                f"{where}, row {number}, opens a quote that is never closed: close it, or copy "
                "the file again if it was cut short."
            )
        yield Row(number, separator.join(cell.replace(separator, SHIELD) for cell in cells))


def _texts(lines: Iterator[Row]) -> Iterator[str]:
    return (line.text for line in lines)

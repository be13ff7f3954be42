"""Text files, worksheets and data frames as one thing: a stream of rows of text."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .. import limits
from ..errors import InputError
from ._guards import reading

# Stands for a separator inside a quoted cell, so that splitting a row needs no parser.
SHIELD = "\x1f"
PADDING = " \t\r\n\xa0\u2009\u202f\u3000\u200b\ufeff"
TEXT_CELL_BYTES = 60
FENCE = r"```\w*"
"""Around a table that was copied from a web page."""
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_FEW_CELLS = 2**22
_CHECK_EVERY = 2**16
_QUOTED_NAME = re.compile(r'"([^"]*)"')


class Row(NamedTuple):
    """A row's number in its file, and its cells joined by the table's separator."""

    number: int
    text: str
    ended: bool = True
    """False for a last line that has no line end, and so may be cut short."""


@dataclass
class Table:
    """Rows of text, which `rows` goes through afresh. `where` names them in messages."""

    where: str
    separator: str
    rows: Callable[[], Iterator[Row]]
    path: Path | None = None
    """The file, if the table is all of a file of text."""
    frame: pd.DataFrame | None = None
    """The same cells, if they came with types."""

    def filled_rows(self) -> Iterator[Row]:
        blank = re.compile(rf"({FENCE})?[\s{re.escape(self.separator)}]*")
        return (row for row in self.rows() if not blank.fullmatch(row.text))

    @cached_property
    def head(self) -> list[Row]:
        """The first rows that hold anything."""
        return peek(self.filled_rows())

    def cells(self, row: Row) -> list[str]:
        cells, special = row.text.split(self.separator), {*" \t\r\n", SHIELD} - {self.separator}
        if row.text.isascii() and not any(character in row.text for character in special):
            return cells
        return [as_text(cell.replace(SHIELD, self.separator)) for cell in cells]


def as_text(value: object) -> str:
    """A cell as a spreadsheet shows it, without the spaces around it."""
    if isinstance(value, str):
        # Accents have two encodings, and a Mac often uses the other one.
        return normalize("NFC", value.strip(PADDING))
    if isinstance(value, bool):
        return str(value).upper()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).removesuffix(".0")


def as_texts(cells: pa.Array | pa.ChunkedArray) -> pd.Series:
    """`as_text` for a whole column."""
    cells = pc.utf8_trim(cells, PADDING)
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pa.array(map(as_text, cells.to_pylist()), pa.string())
    return pd.Series(cells, dtype="str")


def peek(rows: Iterator[Row]) -> list[Row]:
    """Take enough rows to tell a layout by: many if they are short, a few if they are long."""
    head, size = [], 0
    for row in rows:
        head.append(row)
        size += len(row.text)
        if len(head) >= 300 or (size > 500_000 and len(head) >= 10):
            break
    return head


def unpacked(path: Path) -> io.BufferedReader:
    """A file's bytes, uncompressed if its ending says that they are compressed."""
    compression = COMPRESSIONS.get(path.suffix.lower())
    return io.BufferedReader(pa.input_stream(path, compression))


def text_table(path: Path, where: str) -> Table:
    """A delimited file, compressed or not."""
    head = peek(_lines(path, where))
    if any("\0" in line.text for line in head):
        raise _not_utf8(where)
    separator = _separator([line.text for line in head])
    for line in head:
        limits.check_lines(where, line.text.count(separator), "columns")
    return separated_table(path, where, separator)


def separated_table(path: Path, where: str, separator: str) -> Table:
    return Table(where, separator, lambda: _unquoted(_lines(path, where), separator, where), path)


def _not_utf8(where: str) -> InputError:
    return InputError(
        f"{where} is not in the encoding UTF-8 (Excel also saves Windows-1252 and UTF-16): save it "
        "as CSV UTF-8."
    )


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


def cell_table(where: str, rows: Sequence[Sequence[object]]) -> Table:
    """Rows whose cells are already apart."""
    return Table(where, SHIELD, lambda: _joined(rows))


def frame_table(where: str, frame: pd.DataFrame) -> Table:
    """A table whose columns have types, so that its numbers need no parsing."""

    def rows() -> Iterator[Row]:
        parts = (frame.iloc[at : at + 300].to_numpy(object) for at in range(0, len(frame), 300))
        return _joined(chain([frame.columns], chain.from_iterable(parts)))

    return Table(where, SHIELD, rows, frame=frame)


def _joined(rows: Iterable[Sequence[object]]) -> Iterator[Row]:
    return (Row(number, SHIELD.join(map(as_text, cells))) for number, cells in enumerate(rows, 1))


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


def _lines(path: Path, where: str) -> Iterator[Row]:
    longest = limits.MAX_LINE_CHARACTERS
    with reading(path, "CSV in UTF-8"), io.TextIOWrapper(unpacked(path), "utf-8-sig") as file:
        # Each read lets other threads run, which is dear for the usual 8 kB.
        file._CHUNK_SIZE = 2**17  # type: ignore[attr-defined]
        packed, size, check_at = path.stat().st_size, 0, 0
        limits.check_file_size(where, packed)
        try:
            for number, line in enumerate(iter(partial(file.readline, longest), ""), 1):
                if (size := size + len(line)) > check_at:
                    check_at = size + _CHECK_EVERY
                    limits.check_packing(where, packed, size)
                    limits.check_lines(where, number, "rows")
                    if len(line) == longest:
                        raise InputError(
                            f"{where}, row {number}, has over {longest:,} characters: check that "
                            "it is a table, with a line for each row."
                        )
                yield Row(number, line)
        except UnicodeDecodeError:
            raise _not_utf8(where) from None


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
        if separator == "\t" and all(counts) and min(counts) > 1:
            return len(counts)  # Text holds no tabs, so these are rows that end early.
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
    for number, line, _ in lines:
        name = _QUOTED_NAME.match(line)
        start = name.end() if name else 0
        if separator != " " and line.find('"', start) < 0:
            if name:
                line = name[1].replace(separator, SHIELD) + line[start:]
            yield Row(number, line.removesuffix("\n"), line.endswith("\n"))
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
        text = separator.join(cell.replace(separator, SHIELD) for cell in cells)
        yield Row(number, text, line.endswith("\n"))


def _texts(lines: Iterator[Row]) -> Iterator[str]:
    return (line.text for line in lines)

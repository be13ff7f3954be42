"""Find the table among titles, notes and empty rows, for layers and sample sheets alike."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import mode

from ..errors import InputError
from ._numbers import NUMBER
from ._record import note
from ._tables import FENCE, Row, Table, as_text, peek

_SUFFIX = r"s?([\W_]*(ids?|names?|symbol|barcode|ref|no|number))?"
PATIENT_HEADING = re.compile(
    rf"(?i)\W*(sample|patient|subject|participant|case|donor|individual|barcode){_SUFFIX}"
)
FEATURE_HEADING = re.compile(
    r"(?i)\W*(id_ref|((ensembl|entrez|hugo)[\W_]*)?(gene|feature|probe|protein|transcript|mirna|"
    rf"metabolite|compound|taxon|otu|cpg|symbol|ensembl|entrez){_SUFFIX})"
)
_COUNTER_HEADING = re.compile(r"(?i)|unnamed: 0|\.\.\.1|x|#|no\.?|nr\.?|row|index")
COMMENT = ("#", "!")
_NEVER_DATA = ("#!{", "!series_matrix_table_end")  # The first gives Perseus' types of column.
PROSE = re.compile(r"\*.*|.*:( .*)?|\S+( +\S+){2,}", re.DOTALL)


@cache
def pattern(words: str) -> re.Pattern[str]:
    """Headings in any case. A space stands for what tools and R put between words, or nothing.

    R may have put "X." in front, and Perseus the column's type.
    """
    gap = r"[ ._:/#-]*"
    return re.compile(rf"(?im)^(?:#|X\.|[CNT]:\s)?{gap}(?:{words.replace(' ', gap)})[ .]*$")


def is_name_heading(heading: str) -> bool:
    """Whether a column's heading says that it holds IDs or feature names."""
    known = PATIENT_HEADING.fullmatch(heading) or FEATURE_HEADING.fullmatch(heading)
    return bool(known) or heading.lower() == "id"


def is_counter(heading: str, cells: Collection[str]) -> bool:
    """Whether a column is the row numbers that pandas and R add."""
    return bool(_COUNTER_HEADING.fullmatch(heading)) and all(cell.isdigit() for cell in cells)


@dataclass
class Body:
    """A table's header, and the rows of data under it."""

    table: Table
    header: list[str]
    after: int
    """The number of the last row above the data."""
    headings: str | None = None
    """The header's text, as joined files repeat it."""
    about: dict[str, list[str]] = field(default_factory=dict)
    """What rows above the data say of each column, by the rows' names."""
    remarks: list[str] = field(default_factory=list)
    leading: int | None = None
    """How many columns come before the values, if the file says."""

    def rows(self) -> Iterator[Row]:
        """The rows of data. What is left out among them is noted."""
        return self._data(self.table.rows(), quiet=False)

    def _data(self, rows: Iterable[Row], *, quiet: bool) -> Iterator[Row]:
        table, width = self.table, len(self.header)
        separator = re.escape(table.separator)
        lone_cell = re.compile(rf"[\s{separator}]*+([^{separator}]*+)[\s{separator}]*+")
        for row in rows:
            if row.number <= self.after or row.text == self.headings:
                continue
            if row.text.startswith(_NEVER_DATA):
                continue
            lone = lone_cell.fullmatch(row.text)
            if lone and re.fullmatch(f"({FENCE})?", lone[1]):
                continue
            if row.text.startswith(COMMENT) and (lone or len(table.cells(row)) < width):
                continue
            if lone and width > 1 and PROSE.fullmatch(lone[1].strip()):
                if not quiet:
                    text = f"row {row.number}, was left out as a note: {lone[1][:60]!r}."
                    note("left out", table.where, f"{table.where}, {text}", loud=True)
                continue
            yield row

    def note_remarks(self) -> None:
        for remark in self.remarks:
            note("left out", self.table.where, remark, loud=True)

    @cached_property
    def first_rows(self) -> list[Row]:
        seen = list(self._data(self.table.head, quiet=True))
        if 2 * len(seen) > len(self.table.head):
            return seen
        return peek(self._data(self.table.rows(), quiet=True))

    @cached_property
    def head(self) -> list[list[str]]:
        """The cells of the first rows, one for each column."""
        return [_fit(self.table.cells(row), len(self.header)) for row in self.first_rows]

    def column(self, at: int) -> list[str]:
        """The first cells of a column."""
        return [row[at] for row in self.head]

    def cells(self, row: Row, *, pad: bool = False) -> list[str]:
        """One cell for each column. Only with `pad` may a row end early."""
        return self.table.cells(row._replace(text=self.fitted(row, pad=pad)))

    def fitted(self, row: Row, *, pad: bool = False) -> str:
        """The row's text, with as many cells as there are columns."""
        cells, width = row.text.split(self.table.separator), len(self.header)
        place = f"{self.table.where}, row {row.number}, has {len(cells)} cells for {width} columns"
        if any(map(as_text, cells[width:])):
            raise InputError(f"{place}: name every column, and quote cells that hold separators.")
        if len(cells) < width and not pad:
            raise InputError(f"{place}: complete it, or copy the file again if it was cut short.")
        return self.table.separator.join(_fit(cells, width))


def find_body(table: Table, ids: Collection[str] = ()) -> Body:
    """Find the header and the rows under it. A row that holds one of `ids` is data."""
    if table.frame is not None:
        return Body(table, [as_text(name) for name in table.frame.columns], 1)
    if not table.head:
        raise InputError(f"{table.where} is empty: fill it or remove it.")
    cells = [table.cells(row) for row in table.head]
    at = _header_position(cells, ids)
    header, top = cells[at], table.head[at]
    body = Body(table, header, top.number, top.text)

    first = list(body.first_rows)
    known = {row.number: own for row, own in zip(table.head, cells, strict=True)}
    below = [known.get(row.number) or table.cells(row) for row in first]
    if len(below) > 1 and _is_subheader(below[0], below[1], ids):
        body.after = first[0].number
        body.remarks.append(f"{table.where}, row {body.after}, was left out as a second header.")
        del first[0], below[0]
    if below and mode(map(len, below)) == len(header) + 1:
        named = max((i + 1 for i, cell in enumerate(header) if cell), default=0)
        if any(any(row[named:]) for row in below):
            header.insert(0, "")  # R's write.table has no heading for the row names.
    # Separators at the end of the header alone add no column.
    while len(header) > max(map(len, below), default=1) and not header[-1]:
        header.pop()
    body.first_rows, body.head = first, [_fit(row, len(header)) for row in below]
    return body


def _header_position(rows: list[list[str]], ids: Collection[str]) -> int:
    """The first row wide enough for a header, unless a better one comes before any data."""
    filled = [len(row) - row.count("") for row in rows]
    widest = max(filled)
    wide = [i for i, count in enumerate(filled) if 2 * count >= widest]
    at = wide[0]
    for candidate in wide[1:]:
        current, row = rows[at], rows[candidate]
        # Above one column of values, a header with an empty corner is as short as a title.
        under_title = filled[at] == 1 and bool(current[0]) and not row[0]
        better = filled[candidate] > filled[at] or under_title
        if not _is_remark(current) and (_is_remark(row) or not better):
            break
        # Some tools put a # before the header itself, as in "#OTU ID".
        marked = re.fullmatch(r"#(\S.*[^:]|\w)?", current[0]) or is_name_heading(current[0])
        could_head = marked or not _is_remark(current)
        if could_head and not _is_remark(row) and _is_data(row, rows[candidate + 1 :], ids):
            break
        at = candidate
    return at


def _is_remark(row: list[str]) -> bool:
    """Whether a row is a comment or a label with its value. "#12" is a patient."""
    return bool(re.fullmatch(r"(?s)[#!](?!\d+$).*|.*:", row[0]))


def _has_values(row: list[str], ids: Collection[str]) -> bool:
    return any(cell in ids or NUMBER.fullmatch(cell) for cell in row)


def _is_data(row: list[str], below: list[list[str]], ids: Collection[str]) -> bool:
    if is_name_heading(row[0]):
        return False
    if _has_values(row, ids):
        return True
    # Values recur down a column, and headings do not.
    pairs = (pair for other in below if other != row for pair in zip(row, other, strict=False))
    return any(a and a == b for a, b in pairs)


def _is_subheader(row: list[str], following: list[str], ids: Collection[str]) -> bool:
    """Whether a row under the header gives units, or names the measure as TCGA's files do."""
    if _has_values(row, ids):
        return False
    unnamed = not row[0] and bool(following[0])
    return unnamed or row[0] == "Composite Element REF" or is_name_heading(row[0])


def _fit(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))

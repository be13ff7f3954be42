"""A layer's table as names and numbers, before anyone knows which way round it is."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..limits import check_values
from ._cells import Cells
from ._columns import no_heading, not_a_number, plan_columns
from ._layout import Body, find_body
from ._numbers import MISSING_MEASUREMENT, Notation
from ._tables import Row, Table, as_text, cell_table

_BLOCK_CHARACTERS = 2**20  # Larger blocks fall out of the cache, and cost fresh pages.
_MAX_THREADS = 4


@dataclass
class Matrix:
    """Rows of numbers. `text` has the rows' names, then any other columns of text."""

    where: str
    columns: list[str]
    text: pd.DataFrame
    values: np.ndarray
    patients_in: str = "rows"
    """Set when the table is oriented."""

    @property
    def rows(self) -> list[str]:
        return self.text.iloc[:, 0].tolist()

    @property
    def corner(self) -> str:
        return self.text.columns[0]


def table_matrix(table: Table, decimal: str | None) -> Matrix:
    """Read a table of measurements, a block of rows at a time."""
    body = find_body(table)
    text_at, values_at = plan_columns(table.where, body.header, body.head)
    # Arrow releases the interpreter, so blocks convert side by side while the next are read.
    n_threads = min(pa.cpu_count(), _MAX_THREADS)
    converter = _Converter(body, text_at, values_at)
    text: list[list[str]] = []
    # One buffer that grows in place: fresh memory costs as much time as the parsing does.
    values = bytearray()
    pending: deque[Future] = deque()

    def collect() -> None:
        names, numbers = pending.popleft().result()
        text.extend(names)
        values.extend(numbers.data)

    n_rows = n_characters = 0
    with ThreadPoolExecutor(n_threads) as pool:
        for rows in _blocks(body.rows):
            if not n_rows:
                converter.learn_notation(rows, decimal)
            n_rows += len(rows)
            n_characters += sum(len(row.text) for row in rows)
            # The rows so far tell how many there are, give or take half.
            expected = max(1, table.size / n_characters / 2) * n_rows
            check_values(table.where, expected * len(values_at))
            pending.append(pool.submit(converter.convert, rows))
            if len(pending) > n_threads:
                collect()
        while pending:
            collect()
    return Matrix(
        table.where,
        [body.header[i] for i in values_at],
        pd.DataFrame(text, columns=[body.header[i] for i in text_at], dtype=object),
        np.frombuffer(values).reshape(n_rows, len(values_at)),
    )


def frame_matrix(where: str, frame: pd.DataFrame, decimal: str | None) -> Matrix:
    """Read a typed table. Its numbers need no parsing, unless text is mixed in with them."""
    header = [as_text(name) for name in frame.columns]
    head = [[as_text(cell) for cell in row] for row in frame.head(10).to_numpy(object)]
    text_at, values_at = plan_columns(where, header, head)
    values = frame.iloc[:, values_at]
    if not all(map(pd.api.types.is_numeric_dtype, set(values.dtypes))):
        return table_matrix(cell_table(where, chain([header], frame.to_numpy(object))), decimal)
    text = frame.iloc[:, text_at].astype(object).map(as_text)
    return Matrix(
        where,
        [header[i] for i in values_at],
        text.set_axis([header[i] for i in text_at], axis=1),
        values.to_numpy(float, copy=True, na_value=np.nan),
    )


def _blocks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        size += len(row.text)
        if size >= _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block


class _Converter:
    """Converts all the numbers in a block of rows as one array, so width costs nothing."""

    def __init__(self, body: Body, text_at: list[int], values_at: list[int]) -> None:
        self.body, self.text_at, self.values_at = body, text_at, np.array(values_at)
        unused = set(range(len(body.header))) - {*text_at, *values_at}
        self.blank_at = [i for i in sorted(unused) if not any(row[i] for row in body.head)]
        self.notation = Notation()

    def learn_notation(self, rows: list[Row], decimal: str | None) -> None:
        table = self.body.table
        cells = Cells(self.body, rows).columns(self.values_at)
        self.notation = Notation.of(cells, table.separator, table.where, decimal)

    def convert(self, rows: list[Row]) -> tuple[list[list[str]], np.ndarray]:
        where, header = self.body.table.where, self.body.header
        cells = Cells(self.body, rows)
        text = [_names(cells, i) for i in self.text_at]
        if "" in text[0]:
            raise InputError(
                f"{where}, row {rows[text[0].index('')].number}, has no name in column "
                f"{self.text_at[0] + 1}: fill it in or remove the row."
            )
        for i in self.blank_at:
            if any(_names(cells, i)):
                raise no_heading(where, i)
        numbers = cells.columns(self.values_at)
        values, bad = self.notation.parse(numbers, MISSING_MEASUREMENT)
        if bad is not None:
            row, column = divmod(bad, len(self.values_at))
            raise not_a_number(
                f"{where}, row {rows[row].number} ({text[0][row]!r}), column "
                f"{header[self.values_at[column]]!r},",
                numbers[bad].as_py().strip(),
            )
        return [list(row) for row in zip(*text, strict=True)], values


def _names(cells: Cells, at: int) -> list[str]:
    return [as_text(cell) for cell in cells.columns([at]).to_pylist()]

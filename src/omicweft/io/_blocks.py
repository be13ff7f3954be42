"""The reader that all tables share: some columns as text and some as numbers, block by block."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from .. import limits
from ..errors import InputError, examples
from ..words import counted
from ._cells import Cells
from ._columns import Plan, no_heading, not_a_number
from ._guards import reading
from ._layout import COMMENT, PROSE, Body
from ._numbers import MISSING_MEASUREMENT, Notation, points_group_thousands
from ._record import note
from ._tables import PADDING, Row, as_text, as_texts, unpacked

_BLOCK_CHARACTERS = 2**20  # Larger blocks fall out of the cache, and cost fresh pages.
_TIDY_BLOCK_BYTES = 2**21
_TIDY_COLUMNS = 150
"""Arrow's parser pays for each column of each block, so wider tables are quicker without it."""
_MAX_THREADS = 4
_MISSING = sorted(MISSING_MEASUREMENT, key=len)


class Block(NamedTuple):
    text: list[pa.Array]
    values: np.ndarray


def read_columns(body: Body, plan: Plan, decimal: str | None) -> tuple[list[pd.Series], np.ndarray]:
    """The columns of text, and a matrix of the columns of numbers."""
    body.note_remarks()
    text: list[list[pa.Array]] = [[] for _ in plan.text_at]
    # One buffer that grows in place: fresh memory costs as much time as the parsing does.
    values, n_rows = bytearray(), 0
    for block in _blocks(body, plan, decimal):
        for column, cells in zip(text, block.text, strict=True):
            column.append(cells)
        n_rows += len(block.values)
        limits.check_values(body.table.where, n_rows * len(plan.values_at))
        values.extend(np.ascontiguousarray(block.values).ravel().data)
    columns = [as_texts(pa.chunked_array(column, pa.string())) for column in text]
    return columns, np.frombuffer(values).reshape(n_rows, len(plan.values_at))


def in_order[T, R](convert: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Convert side by side, as Arrow releases the interpreter, while the next items are read."""
    n_threads = min(pa.cpu_count(), _MAX_THREADS)
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        for item in items:
            pending.append(pool.submit(convert, item))
            if len(pending) > n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _blocks(body: Body, plan: Plan, decimal: str | None) -> Iterator[Block]:
    table, done = body.table, 0
    if table.frame is not None and (typed := _typed(table.frame, plan)):
        yield typed
        return
    converter = _Converter(body, plan, decimal)
    first = [body.column(at) for at in plan.values_at[:40]] if table.separator == "\t" else []
    if points_group_thousands(table.where, first, decimal):
        converter.notation = Notation(",", grouped=True)
    if table.path and body.first_rows:
        # The first rows tell how many there are, give or take half.
        usual = np.mean([len(row.text) + 1 for row in body.first_rows])
        expected = max(len(body.first_rows), table.path.stat().st_size / usual / 2)
        limits.check_values(table.where, expected * len(plan.values_at))
        if may_be_tidy(body) and not converter.notation:
            for block in in_order(partial(parse_tidy, body, plan), chunks(table.path, body.after)):
                if block is None:
                    break
                done += len(block.values)
                yield block
            else:
                return
    yield from converter.blocks(done)


def _typed(frame: pd.DataFrame, plan: Plan) -> Block | None:
    """A typed table's numbers need no parsing, unless text is mixed in with them."""
    values = frame.iloc[:, plan.values_at]
    if not all(map(pd.api.types.is_numeric_dtype, set(values.dtypes))):
        return None
    text = []
    for at in plan.text_at:
        codes, distinct = pd.factorize(frame.iloc[:, at].map(_hashable), use_na_sentinel=False)
        text.append(pa.array([as_text(cell) for cell in distinct], pa.string()).take(codes))
    if plan.named and _has_blank(text[0]):
        return None
    return Block(text, values.to_numpy(float, na_value=np.nan))


def _hashable(cell: object) -> object:
    return str(cell) if isinstance(cell, np.ndarray | list | dict) else cell


def may_be_tidy(body: Body) -> bool:
    return body.table.separator in "\t," and 1 < len(body.header) <= _TIDY_COLUMNS


def chunks(path: Path, after: int) -> Iterator[bytes | None]:
    """Whole lines of a file, from the one that follows `after`. None if they cannot be told."""
    packed, size, longest = path.stat().st_size, 0, limits.MAX_LINE_CHARACTERS
    with reading(path, "CSV in UTF-8"), unpacked(path) as file:
        if any(b"\r" in file.readline(longest)[:-2] for _ in range(after)):
            yield None
        while chunk := _chunk(file, longest):
            limits.check_packing(path.name, packed, size := size + len(chunk))
            yield chunk if len(chunk) < longest else None


def _chunk(file: io.BufferedReader, longest: int) -> bytes:
    return file.read(_TIDY_BLOCK_BYTES) + file.readline(longest)


def parse_tidy(body: Body, plan: Plan, chunk: bytes | None) -> Block | None:
    """Lines as a program writes them, by Arrow's parser. None for any that need a closer look."""
    if chunk is None:
        return None
    width, n_text = len(body.header), len(plan.text_at) + len(plan.blank_at)
    wanted = [str(at) for at in (*plan.text_at, *plan.blank_at, *plan.values_at)]
    types = dict.fromkeys(wanted[:n_text], pa.string()) | dict.fromkeys(
        wanted[n_text:], pa.float64()
    )
    start = chunk.rfind(b"\n", 0, -1) + 1
    if chunk[start:].startswith(b"!") and body.table.separator.encode() not in chunk[start:]:
        chunk = chunk[:start]  # GEO marks the end of its table.
    try:
        table = csv.read_csv(
            pa.py_buffer(chunk),
            csv.ReadOptions(
                use_threads=False,
                block_size=len(chunk) + 1,
                column_names=list(map(str, range(width))),
            ),
            csv.ParseOptions(delimiter=body.table.separator),
            csv.ConvertOptions(column_types=types, include_columns=wanted, null_values=_MISSING),
        )
    except pa.ArrowInvalid:
        return None
    if not len(table) or (b'"' in chunk and len(table) < chunk.count(b"\n") - 1):
        return None  # A quote that never closes swallows lines.
    batch = table.combine_chunks().to_batches()[0]
    text = batch.columns[: len(plan.text_at)]
    if any(pc.max(pc.binary_length(batch[at])).as_py() for at in range(len(text), n_text)):
        return None
    numbers = batch.select(range(n_text, len(wanted)))
    if plan.values_at:
        values = numbers.to_tensor(null_to_nan=True).to_numpy()
    else:
        values = np.empty((len(batch), 0))
    if b'"' in chunk and any(pc.any(pc.match_substring(cells, '"')).as_py() for cells in text):
        return None
    return None if _has_other_rows(body, plan, text, values) else Block(text, values)


def _has_other_rows(body: Body, plan: Plan, text: list[pa.Array], values: np.ndarray) -> bool:
    """Whether some row may be empty, a note or the header again, or lacks its name."""
    if plan.named and _has_blank(text[0]):
        return True
    unmeasured = np.flatnonzero(np.isnan(values[:, :1]).all(axis=1))
    unmeasured = unmeasured[np.isnan(values[unmeasured]).all(axis=1)]
    return any(
        not name.strip()
        or name.startswith(COMMENT)
        or name == body.header[plan.text_at[0]]
        or PROSE.fullmatch(name.strip())
        for name in text[0].take(unmeasured).unique().to_pylist()
    )


def _has_blank(cells: pa.Array) -> bool:
    return bool(len(cells)) and not pc.min(pc.binary_length(pc.utf8_ltrim(cells, PADDING))).as_py()


class _Converter:
    """Rows as people save them. All of a block's numbers are one array, so width costs nothing."""

    def __init__(self, body: Body, plan: Plan, decimal: str | None) -> None:
        self.body, self.plan, self.decimal = body, plan, decimal
        self.values_at = np.array(plan.values_at, int)
        self.notation: Notation | None = None
        # Editors and some programs strip the tabs from the end of a line.
        self.pad = body.table.separator == "\t"
        self.short: list[Row] = []
        self.ends_blank = False

    def blocks(self, done: int) -> Iterator[Block]:
        """The rows that follow the first `done`."""
        yield from in_order(self.convert, self._batches(islice(self._rows(), done, None)))
        if not self.short:
            return
        where, numbers = self.body.table.where, sorted(row.number for row in self.short)
        if self.ends_blank:  # Then nothing was stripped, and any of the cells may be the lost one.
            self.body.fitted(min(self.short))
        note(
            "note",
            where,
            f"{where} has {counted(len(numbers), 'short row')} (row {examples(numbers)}): the "
            "cells that are absent at the end count as missing.",
            loud=True,
        )

    def _rows(self) -> Iterator[Row]:
        for row in self.body.rows():
            self.ends_blank |= row.text[-1] == "\t"
            yield row

    def _batches(self, rows: Iterator[Row]) -> Iterator[list[Row]]:
        while batch := _batch(rows):
            if self.notation is None:
                table, cells = self.body.table, Cells(self.body, batch, pad=self.pad)
                numbers = cells.columns(self.values_at)
                self.notation = Notation.of(numbers, table.separator, table.where, self.decimal)
            yield batch

    def convert(self, rows: list[Row]) -> Block:
        where, header, plan = self.body.table.where, self.body.header, self.plan
        cells = Cells(self.body, rows, pad=self.pad)
        self.short += cells.short
        text = [cells.columns([at]) for at in plan.text_at]
        if plan.named and _has_blank(text[0]):
            blank = np.flatnonzero(as_texts(text[0]) == "")
            raise InputError(
                f"{where}, row {rows[blank[0]].number}, has no name in column "
                f"{plan.text_at[0] + 1}: fill it in or remove the row."
            )
        for at in plan.blank_at:
            if (as_texts(cells.columns([at])) != "").any():
                raise no_heading(where, at)
        numbers = cells.columns(self.values_at)
        assert self.notation
        values, bad = self.notation.parse(numbers, MISSING_MEASUREMENT)
        if bad is not None:
            row, column = divmod(bad, len(self.values_at))
            raise not_a_number(
                f"{where}, row {rows[row].number} ({as_text(text[0][row].as_py())!r}), column "
                f"{header[self.values_at[column]]!r},",
                numbers[bad].as_py().strip(),
            )
        return Block(text, values.reshape(len(rows), len(self.values_at)))


def _batch(rows: Iterator[Row]) -> list[Row]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        if (size := size + len(row.text)) >= _BLOCK_CHARACTERS:
            break
    return batch

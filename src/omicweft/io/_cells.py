"""A block of rows as one Arrow array, so that no Python code runs for each cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._layout import Body
from ._tables import SHIELD, Row


class Cells:
    """The cells of some rows, found in place: only those that are asked for get copied."""

    def __init__(self, body: Body, rows: list[Row], *, pad: bool) -> None:
        self.separator, self.n_rows, self.width = body.table.separator, len(rows), len(body.header)
        texts = [row.text for row in rows]
        pieces = self._pieces(texts)
        self.short: list[Row] = []
        if pieces is None:
            texts = [body.fitted(row, pad=pad and row.ended) for row in rows]
            self.short = [row for row in rows if row.text.count(self.separator) < self.width - 1]
            pieces = self._pieces(texts)
        self.pieces = pieces
        self.shielded = self.separator != SHIELD and any(SHIELD in text for text in texts)

    def columns(self, positions: np.ndarray | list[int]) -> pa.Array:
        """The cells of these columns, row after row."""
        starts = np.arange(self.n_rows, dtype=np.int32)[:, None] * (2 * self.width)
        cells = pc.take(self.pieces, (starts + 2 * np.asarray(positions, np.int32)).ravel())
        return pc.replace_substring(cells, SHIELD, self.separator) if self.shielded else cells

    def _pieces(self, texts: list[str]) -> pa.Array | None:
        """Cell, separator, cell, and so on, unless some row has the wrong number of cells."""
        lines = pa.array([text + self.separator for text in texts], pa.string())
        _, line_offsets, data = lines.buffers()
        line_ends = np.frombuffer(line_offsets, np.int32, len(lines) + 1)[1:]
        ends = np.flatnonzero(np.frombuffer(data, np.uint8, line_ends[-1]) == ord(self.separator))
        if not np.array_equal(ends[self.width - 1 :: self.width] + 1, line_ends):
            return None
        offsets = np.zeros(2 * len(ends) + 1, np.int32)
        offsets[1::2] = ends
        offsets[2::2] = offsets[1::2] + 1
        return pa.StringArray.from_buffers(2 * len(ends), pa.py_buffer(offsets), data)

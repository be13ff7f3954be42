"""Blocks as the templates take them."""

import base64
import gzip
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..errors import InputError, warn
from ..get.records import Data
from ..io import table_bytes
from . import _svg
from ._blocks import Block, Plot, Table, Text
from ._reasons import Group

ROWS_IN_HTML = 500
"""A table's further rows are packed, and only made into HTML when a reader asks for them."""
WIDTHS = range(18, 79, 3)
"""In ems. Where there is less room than a table needs, each of its rows becomes a paragraph."""
_LONGEST_WORD = 22
"""A longer one may break anywhere."""
_EMS_A_LETTER, _EMS_A_CAPITAL, _EMS_OF_PADDING = 0.49, 0.66, 0.9
_EMS_IF_LONG = 10

type View = dict[str, Any]


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"widths": WIDTHS, "pairs": zip}
    return environment


def packed(content: bytes) -> str:
    """For the page's script to unpack."""
    return base64.b64encode(gzip.compress(content, 4, mtime=0)).decode()


def failure(what: str, error: Exception) -> str:
    """What the page says in the place of a part that failed. A defect is also warned of."""
    if isinstance(error, InputError):
        return f"{what} could not be drawn. {error}"
    text = f"{what} could not be drawn, because of an error in omicweft: {error!r:.300}"
    warn(f"In the report, {text[0].lower()}{text[1:]}")
    return text


@dataclass
class Renderer:
    """Draws the blocks, and keeps each figure's files."""

    data: Data
    files: dict[str, bytes] = field(default_factory=dict)

    def views(self, blocks: Iterable[Block]) -> Iterator[View]:
        """Figures that follow each other share a grid."""
        for kind, run in groupby(map(self._view, blocks), lambda view: view["kind"]):
            views = list(run)
            yield from [{"kind": "plots", "plots": views}] if kind == "plot" else views

    def _view(self, block: Block) -> View:
        if isinstance(block, Plot | Table):
            try:
                return self._plot(block) if isinstance(block, Plot) else _table(block)
            except Exception as error:
                block = Text(failure(f"“{block.title}”", error), warning=True)
        return {"kind": type(block).__name__.lower(), **vars(block)}

    def _plot(self, plot: Plot) -> View:
        svg, drawn = _svg.draw(plot, self.data)
        csv = table_bytes(drawn)
        self.files |= {f"{plot.name}.svg": svg, f"{plot.name}.csv": csv}
        source = "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
        return {"kind": "plot", **vars(plot), "source": source, "csv": packed(csv)}


def _table(table: Table) -> View:
    heads = [str(head) for head in table.cells.columns]
    rows = [list(map(str, row)) for row in table.cells.to_numpy(object)]
    classes, width = [], 0.0
    for at, column in enumerate(zip(heads, *rows, strict=True)):
        pieces = {word for cell in set(column) for word in cell.split(" ")}
        longest = max(map(len, pieces))
        kinds = {"n": at >= table.words, "long": longest > _LONGEST_WORD}
        classes.append(" ".join(kind for kind, applies in kinds.items() if applies))
        width += _EMS_OF_PADDING + (_EMS_IF_LONG if kinds["long"] else max(map(_ems, pieces)))
    # It is not worth a click to see the last few rows.
    shown = table.shown or Table.shown
    return {
        "kind": "table",
        **vars(table),
        "folded": not table.shown,
        "shown": len(rows) if len(rows) <= 1.5 * shown else shown,
        "heads": heads,
        "columns": list(zip(heads, classes, strict=True)),
        "width": next((ems for ems in WIDTHS if ems >= width), WIDTHS[-1]),
        "count": len(rows),
        "rows": rows[:ROWS_IN_HTML],
        "rest": packed(json.dumps(rows[ROWS_IN_HTML:]).encode()),
        "first_details": table.details[0] if table.details else None,
        "details": packed(_details(table.details)),
        "csv": packed(table_bytes(table.cells if table.data is None else table.data)),
    }


def _ems(word: str) -> float:
    capitals = sum(map(str.isupper, word))
    return _EMS_A_CAPITAL * capitals + _EMS_A_LETTER * (len(word) - capitals)


def _details(rows: Sequence[list[Group]]) -> bytes:
    """As JSON, in which each label is spelled once, however long and common it is."""
    labels: dict[str, int] = {}

    def index(label: str) -> int:
        return labels.setdefault(label, len(labels))

    coded = [
        [
            (index(title), kind, [(index(label), *rest) for label, *rest in bars])
            for title, kind, bars in groups
        ]
        for groups in rows
    ]
    return json.dumps({"labels": list(labels), "rows": coded}, separators=(",", ":")).encode()

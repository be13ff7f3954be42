"""Cells of text to numbers, however a locale writes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.missing import MISSING_NUMBER
from ..errors import InputError, Option

MISSING_MEASUREMENT = MISSING_NUMBER | {"None", "Filtered"}  # Python and Spectronaut

_GAP = "[ '’\xa0\u2009\u202f]"
NUMBER = re.compile(rf"[-+−]?[.,]?[0-9]([0-9.,]|{_GAP})*([eE][-+−]?[0-9]+)?")
_PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan))$"
_GROUPED_BY_POINTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_OTHER_MARK = {".": ",", ",": "."}


def _grouped(gap: str, tail: str = "", times: str = "+") -> str:
    return rf"^[-+−]?[1-9]\d{{0,2}}({gap}\d{{3}}){times}{tail}$"


def _matching(cells: pa.Array, pattern: str) -> pa.Array:
    return cells.filter(pc.match_substring_regex(cells, pattern))


def _has(cells: pa.Array, text: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, text)).as_py())


def _ambiguous(where: str, cell: str) -> InputError:
    return InputError(
        t"{where} has numbers such as {cell!r}, whose mark may be a decimal one or group "
        t"thousands: save them with no grouping, in a comma-separated file with decimal points, "
        t"or pass {Option('decimal', '.')} or {Option('decimal', ',')}."
    )


def points_group_thousands(where: str, columns: list[list[str]], decimal: str | None) -> bool:
    """Whether whole numbers were written as 1.234, which tabs between the cells do not rule out."""
    dotted = [cell for column in columns for cell in column if "." in cell]
    if decimal == "." or not dotted or not all(map(_GROUPED_BY_POINTS.fullmatch, dotted)):
        return False
    if decimal == "," or any(cell.count(".") > 1 for cell in dotted):
        return True
    # Fractions with three decimals would not stand beside whole numbers in column after column.
    small = re.compile(r"[1-9]\d{0,2}")
    mixed = [own for own in columns if any(map(small.fullmatch, own)) and "." in "".join(own)]
    if len(dotted) >= 20 and 2 * len(mixed) > len(columns):
        raise _ambiguous(where, dotted[0])
    return False


@dataclass(frozen=True)
class Notation:
    """A table's decimal mark, and whether the other mark is known to group thousands."""

    decimal: str = "."
    grouped: bool = False

    @classmethod
    def of(cls, cells: pa.Array, separator: str, where: str, decimal: str | None) -> Notation:
        """Tell the notation from the cells. `decimal` settles what they leave open."""
        if separator != ";" and not _has(cells, ","):
            return cls()
        cells = pc.utf8_trim_whitespace(cells)
        fractions = {}
        for mark, other in _OTHER_MARK.items():
            # 1,234.5 and 1,234,567 can be read only one way.
            both = _grouped(f"[{other}]", rf"[{mark}]\d*")
            if len(_matching(cells, f"{both}|{_grouped(f'[{other}]', times='{2,}')}")):
                return cls(mark, grouped=True)
            marked = _matching(cells, rf"^[-+−]?(\d|{_GAP})*[{mark}]\d+([eE][-+−]?\d+)?$")
            fractions[mark] = len(marked) - len(_matching(marked, _grouped(f"[{mark}]")))
        if any(fractions.values()):
            mark = max(fractions, key=fractions.__getitem__)
            return cls(mark, grouped=decimal == mark)
        if decimal:
            return cls(decimal, grouped=True)
        # Only cells such as 1,234 are left. Semicolons come from locales with decimal commas.
        usual = "," if separator == ";" else "."
        doubtful = _matching(cells, _grouped(f"[{_OTHER_MARK[usual]}]"))
        if not len(doubtful):
            return cls(usual)
        # With thousands grouped, some numbers would be below 1000, and have no mark.
        if usual == "," and not len(_matching(cells, r"^[-+−]?\d{1,3}$")):
            return cls(".")
        raise _ambiguous(where, doubtful[0].as_py())

    def parse(self, cells: pa.Array, missing: frozenset[str]) -> tuple[np.ndarray, int | None]:
        """The cells' values, or else the position of the first cell that is no number."""
        for plain in self._spellings(cells, missing):
            try:
                # Arrow is slow to fail on many cells, so a few go first.
                plain[:2000].cast(pa.float64())
                return plain.cast(pa.float64()).to_numpy(zero_copy_only=False), None
            except pa.ArrowInvalid:
                continue
        return np.empty(0), pc.index(pc.match_substring_regex(plain, _PLAIN), False).as_py()

    def _spellings(self, cells: pa.Array, missing: frozenset[str]) -> Iterator[pa.Array]:
        """The cells, ever more plainly spelled. Each step is dearer, and most tables need none."""
        if self.decimal == ".":
            yield cells
        cells = pc.utf8_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(cells, pa.array(missing)), None, cells)
        if self.decimal == ".":
            yield cells
        if _has(cells, other := _OTHER_MARK[self.decimal]):
            # A stray 1,5 among decimal points is plain enough, but 1,234 could be a thousand.
            cells = self._ungrouped(cells, f"[{other}]", allowed=self.grouped)
        yield pc.replace_substring(cells, ",", ".")
        cells = self._ungrouped(pc.replace_substring(cells, "−", "-"), _GAP)
        for word, digit in (("true", "1"), ("false", "0")):
            cells = pc.replace_substring_regex(cells, f"(?i)^{word}$", digit)
        yield pc.replace_substring(cells, ",", ".")

    def _ungrouped(self, cells: pa.Array, gap: str, *, allowed: bool = True) -> pa.Array:
        grouped = pc.match_substring_regex(cells, _grouped(gap, rf"([{self.decimal}]\d*)?"))
        plain = pc.replace_substring_regex(cells, gap, "") if allowed else "ambiguous"
        return pc.if_else(grouped, plain, cells)

"""Cells of text to numbers, however a locale writes them."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError

# "None" is a class in clinical sheets, and "-" the result of a test.
MISSING_TEXT = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"})
MISSING_NUMBER = MISSING_TEXT | {"na", "n.a.", "NAN", "null", "#NV", ".", "-", "–", "—", "?"}
MISSING_MEASUREMENT = MISSING_NUMBER | {"None"}

_GAP = "[ '’\xa0\u2009\u202f]"
NUMBER = re.compile(rf"[-+−]?[.,]?[0-9]([0-9.,]|{_GAP})*([eE][-+−]?[0-9]+)?")
_PLAIN = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_OTHER_MARK = {".": ",", ",": "."}


def _grouped(gap: str, tail: str = "", times: str = "+") -> str:
    return rf"^[-+−]?[1-9]\d{{0,2}}({gap}\d{{3}}){times}{tail}$"


def _first(cells: pa.Array, pattern: str, unless: str = "^$") -> str | None:
    found = cells.filter(pc.match_substring_regex(cells, pattern))
    found = found.filter(pc.invert(pc.match_substring_regex(found, unless)))
    return found[0].as_py() if len(found) else None


@dataclass(frozen=True)
class Notation:
    """A table's decimal mark, and whether the other mark is known to group thousands."""

    decimal: str = "."
    grouped: bool = False

    @classmethod
    def of(cls, cells: pa.Array, separator: str, where: str, decimal: str | None) -> "Notation":
        """Tell the notation from the cells. `decimal` settles what they leave open."""
        if separator != ";" and not pc.any(pc.match_substring(cells, ",")).as_py():
            return cls()
        cells = pc.utf8_trim_whitespace(cells)
        for mark, other in _OTHER_MARK.items():
            both = _grouped(f"[{other}]", rf"[{mark}]\d*")
            if _first(cells, f"{both}|{_grouped(f'[{other}]', times='{2,}')}"):
                return cls(mark, grouped=True)
        for mark in ".,":
            fraction = rf"^[-+−]?(\d|{_GAP})*[{mark}]\d+([eE][-+−]?\d+)?$"
            if _first(cells, fraction, unless=_grouped(f"[{mark}]")):
                return cls(mark, grouped=decimal == mark)
        if decimal:
            return cls(decimal, grouped=True)
        # Only cells such as 1,234 are left. Semicolons come from locales with decimal commas.
        usual = "," if separator == ";" else "."
        doubtful = _first(cells, _grouped(f"[{_OTHER_MARK[usual]}]"))
        if not doubtful:
            return cls(usual)
        # With thousands grouped, some numbers would be below 1000, and have no mark.
        if usual == "," and not _first(cells, r"^[-+−]?\d{1,3}$"):
            return cls(".")
        raise InputError(
            f"{where} has numbers such as {doubtful!r}, whose mark may be a decimal one or group "
            "thousands: save them with a decimal point and no grouping, or pass decimal='.' or ','."
        )

    def parse(self, cells: pa.Array, missing: frozenset[str]) -> tuple[np.ndarray, int | None]:
        """The cells' values, or else the position of the first cell that is no number."""
        # Each step is dearer than the last, and most tables need only the first.
        if self.decimal == "." and (values := _cast(cells)) is not None:
            return values, None
        cells = pc.utf8_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(cells, pa.array(missing)), None, cells)
        if self.grouped:
            cells = self._ungrouped(cells, f"[{_OTHER_MARK[self.decimal]}]")
        if self.decimal == ",":
            # A stray 1.5 is plain enough, but 1.234 among decimal commas could be a thousand.
            if pc.any(pc.match_substring(cells, ".")).as_py():
                cells = pc.if_else(pc.match_substring_regex(cells, _grouped("[.]")), "?", cells)
            plain = pc.replace_substring(cells, ",", ".")
        else:
            plain = cells
        if (values := _cast(plain)) is not None:
            return values, None
        plain = Notation()._ungrouped(pc.replace_substring(plain, "−", "-"), _GAP)
        for word, digit in (("true", "1"), ("false", "0")):
            plain = pc.replace_substring_regex(plain, f"(?i)^{word}$", digit)
        if (values := _cast(plain)) is not None:
            return values, None
        return np.empty(0), pc.index(pc.match_substring_regex(plain, _PLAIN), False).as_py()

    def _ungrouped(self, cells: pa.Array, gap: str) -> pa.Array:
        grouped = pc.match_substring_regex(cells, _grouped(gap, rf"([{self.decimal}]\d*)?"))
        return pc.if_else(grouped, pc.replace_substring_regex(cells, gap, ""), cells)


def _cast(cells: pa.Array) -> np.ndarray | None:
    try:
        # Arrow reports a failure only at the end, and slowly: try a few cells first.
        cells[:2000].cast(pa.float64())
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None

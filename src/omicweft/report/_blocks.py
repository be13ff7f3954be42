"""What a section of the page is made of. All text is escaped when the page is written."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import pandas as pd

from ._reasons import Group


@dataclass(frozen=True)
class Text:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Items:
    """A list with bullets."""

    items: Sequence[str]


@dataclass(frozen=True)
class Formula:
    """Text whose lines and spaces count."""

    text: str


@dataclass(frozen=True)
class Plot:
    """A figure. Its vector file and its data are saved under `name`."""

    name: str
    title: str
    caption: str
    draw: Callable[..., object]
    """A function of `omicweft.pl`, which is called with the data and ``ax``."""


@dataclass(frozen=True)
class Table:
    """A table that can be searched, and saved under `name`."""

    name: str
    title: str
    caption: str
    cells: pd.DataFrame
    """As they are shown, under plain headings."""
    words: int
    """How many of the first columns hold words; the rest are numbers."""
    _: KW_ONLY
    data: pd.DataFrame | None = None
    """What is saved, if that is more exact or more complete than `cells`."""
    shown: int = 10
    """The rows that are shown at first; with 0, only the title is. Up to 60 are printed whole."""
    details: Sequence[list[Group]] = ()
    """For each row, what a reader who picks it is shown."""


type Block = Text | Items | Formula | Plot | Table

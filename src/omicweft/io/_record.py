"""The record of what each file was taken for, and of what was left out."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import warn

type Step = Literal["read", "left out", "passed over", "ignored", "matched", "chosen", "note"]


RECORD = "reading"


class Entry(NamedTuple):
    step: Step
    file: str
    note: str
    warned: bool


_entries: ContextVar[list[Entry]] = ContextVar("entries")


@contextmanager
def recording() -> Iterator[list[Entry]]:
    """Gather what is noted within this block."""
    entries: list[Entry] = []
    with _entries.set(entries):
        yield entries


def note(step: Step, file: str, sentence: str, *, loud: bool = False) -> None:
    """Record a sentence about a file. What a user would not expect is `loud`: a warning too."""
    _entries.get([]).append(Entry(step, file, sentence, loud))
    if loud:
        warn(sentence)


def as_table(entries: list[Entry]) -> pd.DataFrame:
    """The entries of each file together, led by what it was taken for."""
    files = (entry.file for entry in sorted(entries, key=lambda entry: entry.step != "read"))
    first = {file: at for at, file in enumerate(dict.fromkeys(files))}
    last: tuple[Step, ...] = ("passed over", "ignored", "chosen")
    ordered = sorted(
        dict.fromkeys(entries),
        key=lambda e: (e.step in last and 1 + last.index(e.step), first[e.file], e.step != "read"),
    )
    table = pd.DataFrame(ordered, columns=list(Entry._fields), dtype=object)
    return table.astype({"warned": bool})


def reading_notes(data: MuData | AnnData) -> pd.DataFrame:
    """Tell what :func:`omicweft.read` took each file for, and what it left out.

    Parameters
    ----------
    data
        A cohort.

    Returns
    -------
    A row for each sentence, in ``note``, with its ``file``, whether it was also ``warned`` of, and
    its ``step``: ``read``, ``left out``, ``matched``, ``note``, ``passed over``, ``ignored`` or
    ``chosen``. It is empty for a cohort that was not read from files.

    Examples
    --------
    >>> ow.io.reading_notes(ow.read("cohort/"))["note"]  # doctest: +SKIP
    """
    record = data.uns.get(RECORD)
    if not isinstance(record, pd.DataFrame) or list(record) != list(Entry._fields):
        record = as_table([])
    return record.reset_index(drop=True)

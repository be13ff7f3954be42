"""What each file was taken for, and what was left out of it."""

from collections.abc import Iterator

import pandas as pd

from ...io import reading_notes
from .._analysis import Analysis
from .._blocks import Block, Table
from .._tasks import Task
from .base import Section


def _notes(analysis: Analysis) -> pd.DataFrame:
    notes = reading_notes(analysis.data)
    # A validation that is kept with the training data was not read from these files.
    elsewhere = analysis.is_validation and "model" in analysis.data.uns.get("ensemble", {})
    return notes[:0] if elsewhere else notes


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if len(notes := _notes(analysis)):
        cells = notes[["step", "note"]].set_axis(["Step", "What was done"], axis=1)
        caption = "What each file was taken for, and what was left out or respelled."
        yield Table("files", "How the files were read", caption, cells, 2, data=notes)


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    notes = _notes(analysis)
    if len(chosen := notes.loc[notes["step"] == "chosen", "note"]):
        yield f"In reading the files, these choices were made. {' '.join(chosen)}"


SECTION = Section("The data", blocks, methods=methods, topic="Data", folded=True)

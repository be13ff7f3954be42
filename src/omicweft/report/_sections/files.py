"""What each file was taken for, and what was left out of it."""

from collections.abc import Iterator

from ...io import reading_notes
from .._analysis import Analysis
from .._blocks import Block, Table
from .._tasks import Task
from .base import Section


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    # A validation that is kept with the training data was not read from these files.
    if analysis.is_validation and "model" in analysis.data.uns.get("ensemble", {}):
        return
    if len(notes := reading_notes(analysis.data)):
        cells = notes[["step", "note"]].set_axis(["Step", "What was done"], axis=1)
        caption = "What each file was taken for, and what was left out or respelled."
        yield Table("files", "How the files were read", caption, cells, 2, data=notes)


SECTION = Section("The data", blocks, folded=True)

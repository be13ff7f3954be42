"""TRIPOD+AI, item by item."""

from collections.abc import Iterator

from ... import get
from .._analysis import Analysis
from .._blocks import Block, Table
from .._tasks import Task
from .base import Section

_HEADS = {"item": "Item", "topic": "Topic", "where": "Given in", "author_adds": "You supply"}


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if "flow" in analysis.data.uns[analysis.key]:
        items = get.checklist(analysis.data, analysis.key)
        caption = (
            f"These results answer {(items['from'] != 'author').sum()} of the {len(items)} items "
            "that apply, in whole or in part. The rest only the authors can supply."
        )
        cells = items[list(_HEADS)].rename(columns=_HEADS)
        yield Table("checklist", "TRIPOD+AI checklist", caption, cells, 4, data=items)


SECTION = Section("For the paper", blocks, folded=True)

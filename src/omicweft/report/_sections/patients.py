"""Each patient's prediction, and the reasons for it."""

from collections.abc import Iterator

import pandas as pd

from ...pl.formats import number
from .._analysis import Analysis
from .._blocks import Block, Table, Text
from .._tasks import Task
from .base import Section


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if not analysis.beats_chance:
        yield Text(
            "The model does not clearly beat chance, so these predictions should not be used.",
            warning=True,
        )
    cells = [
        {"Patient": row["sample"], **task.patient(row), "Uncertainty": number(row["uncertainty"])}
        for row in analysis.predictions.to_dict("records")
    ]
    yield Table(
        "patients",
        "Predictions",
        f"No prediction comes from a model that was trained on that patient. {task.guide}",
        pd.DataFrame(cells, dtype=object),
        1 + task.words,
        data=analysis.predictions,
    )


SECTION = Section("Patients", blocks)

"""Who the patients were, and who took part in what."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ... import get
from ...pl.formats import number, three_digits
from .._analysis import Analysis
from .._blocks import Block, Table
from .._tasks import Task
from .base import Section


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    data, key = analysis.data, analysis.key
    if "flow" not in data.uns[key]:
        return
    steps = get.flow(data, key)
    cells = steps[["step", "outcomes", "patients"]].rename(columns=str.capitalize)
    yield Table("flow", "The flow of patients", "", cells, 2, data=steps)

    rows = get.characteristics(data, key)
    shown = rows.assign(
        cell=[_cell(row) for row in rows.itertuples()],
        set=[f"{row.set} ({row.patients:,})" for row in rows.itertuples()],
    ).rename(columns=str.capitalize)
    wide = shown.groupby(["Characteristic", "Level", "Set"], sort=False)["Cell"].first()
    order = wide.index.droplevel("Set").unique()
    yield Table(
        "characteristics",
        "The patients' characteristics",
        "Patients (share), or the median (quartiles).",
        wide.unstack(fill_value="–").loc[order, shown["Set"].unique()].reset_index(),
        2,
        data=rows,
    )


def _cell(row: Any) -> str:
    if row.level:
        return f"{row.count:,} ({number(row.count / row.patients, '.0%')})"
    if pd.isna(row.median):
        return "–"
    median, q1, q3 = (number(x, three_digits(row.median)) for x in (row.median, row.q1, row.q3))
    return median if pd.isna(row.q1) else f"{median} ({q1} to {q3})"


SECTION = Section("The data", blocks, folded=True)

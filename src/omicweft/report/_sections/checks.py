"""What the checks found, and the scores within groups, batches and confounders."""

from collections.abc import Iterator

import pandas as pd

from ... import get
from ...evaluation.metrics import title
from ...words import counted, listed
from .._analysis import Analysis
from .._blocks import Block, Table
from .._tasks import Task
from .._words import with_interval
from .base import Section


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if "checks" not in analysis.result:  # results of 0.1.0
        return
    rows = get.checks(analysis.data, analysis.key)
    cells = rows[["check", "level", "finding"]].assign(check=rows["check"].str.replace("_", " "))
    yield Table(
        "checks",
        _tally(rows["level"]),
        "A serious finding means that the data or the scores cannot be taken at face value.",
        cells.rename(columns=str.capitalize),
        3,
        data=rows,
        shown=int((rows["level"] != "ok").sum()),
    )
    if len(rows := get.within(analysis.data, analysis.key)):
        metric = title(rows["metric"].iloc[0])
        models = {"Model": rows["model"]} if rows["model"].nunique() > 1 else {}
        scores = models | {
            "Column": rows["column"],
            "Levels": rows["levels"].map("{:,}".format),
            "Patients": rows["patients"].map("{:,}".format),
            f"{metric[0].upper()}{metric[1:]} (95% interval)": [
                with_interval(row) for _, row in rows.iterrows()
            ],
        }
        yield Table(
            "within",
            f"Scores within each {listed(rows['column'].unique(), 3)}",
            "Each patient is compared only with those of the same level; 0.5 is chance. Levels "
            "whose patients all have one outcome take no part.",
            pd.DataFrame(scores),
            1 + len(models),
            data=rows,
        )


def _tally(levels: pd.Series) -> str:
    serious, notes, passed = ((levels == level).sum() for level in ("serious", "note", "ok"))
    worst = counted(serious, "serious finding") if serious else "No serious finding"
    return f"{worst}; {counted(notes, 'note')}; {counted(passed, 'check')} passed"


def findings(analysis: Analysis, task: Task) -> Iterator[str]:
    yield from map(str, analysis.result.get("cautions", ()))


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    if "checks" not in analysis.result:
        return
    rows = get.checks(analysis.data, analysis.key)
    yield (
        "The cohort was checked for replicates, confounding columns, missingness that follows the "
        "outcome, leaks of the outcome, swapped samples and outliers."
    )
    if (rows.loc[rows["check"] == "replicates", "level"] != "ok").any():
        yield "No patient was scored by a fit that had seen a replicate of that patient."


SECTION = Section("What was checked", blocks, findings, methods, topic="Data")

"""The frozen model on another cohort, as it is and adapted."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from ... import get
from ...evaluation.metrics import KEY_METRICS
from ...get.records import table
from ...pl.formats import form_of, metric_name
from .._analysis import Analysis
from .._blocks import Block, Table, Text
from .._tasks import Task
from .._words import with_interval
from .base import Section

_HEADS = {"frozen": "As it is", "adapted": "Adapted"}
_ADAPTED = (
    "The adapted model was aligned to the new cohort on the values of its patients, the scored "
    "ones among them, and saw none of their outcomes."
)


def _validation(analysis: Analysis) -> tuple[str, Mapping[str, Any]]:
    """The page's own result or, in a run with a test cohort, that cohort's; else nothing."""
    key = analysis.data.uns[analysis.key].get("tested_under", analysis.key)
    result = analysis.data.uns.get(key, {})
    return key, result if "validated" in result else {}


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    key, result = _validation(analysis)
    if not result:
        return
    if key != analysis.key:
        yield Text(f"The final model was scored on {result['design']}. {result['verdict']}")
    rows, main = get.metrics(analysis.data, key), KEY_METRICS[result["task"]]
    wanted = [*main.shown, "coverage", "calibration_slope", "calibration_intercept"]
    cells: dict[str, dict[str, str]] = {}
    for row in rows[rows["metric"].isin(wanted)].to_dict("records"):
        score = cells.setdefault(metric_name(row["metric"], result["task"]), {})
        score[_HEADS[row["model"]]] = with_interval(row, form_of(row["metric"], row["value"]))
    yield Table(
        "external",
        "The model in the new cohort",
        "With 95% intervals." + (f" {_ADAPTED}" if "adaptation" in result else ""),
        pd.DataFrame(cells).T.fillna("–").reset_index(names="Score"),
        1,
        data=rows,
    )
    if "adaptation" in result:
        layers = table(analysis.data, key, "adaptation")
        shown = layers.loc[:, layers.ne("").any()]
        words = shown.select_dtypes(exclude="number")
        shown = pd.concat([words, shown.select_dtypes("number")], axis=1)
        shown = shown.rename(columns=lambda name: name.replace("_", " ").capitalize())
        title = "How each layer was adapted"
        yield Table("adaptation", title, "", shown, words.shape[1], data=layers, shown=0)


def findings(analysis: Analysis, task: Task) -> Iterator[str]:
    key, result = _validation(analysis)
    if key != analysis.key:
        yield from (f"In the test cohort: {caution}" for caution in result.get("cautions", ()))


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    key, result = _validation(analysis)
    if result and key != analysis.key:
        yield f"The final model was then frozen, and scored on {result['design']}."
    if "adaptation" in result:
        yield _ADAPTED


SECTION = Section("Another cohort", blocks, findings, methods)

"""What the clinical covariates do, and what the omics add to them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ... import get, pl
from ...evaluation.metrics import title
from ...pl.formats import axis_name, form_of, number
from .._analysis import Analysis
from .._blocks import Block, Plot, Table, Text
from .._tasks import Task
from .._words import q_value, with_interval
from .base import Section

_INPUTS = {"clinical": "Clinical alone", "omics": "Omics alone", "both": "Both"}


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if "covariate_effects" not in analysis.result:
        return
    if analysis.added_value is not None:
        yield Text(
            "The same patients were predicted from the covariates alone, the omics alone and both."
        )
        metrics = analysis.key_metrics
        for metric, better in ((metrics.headline, "right"), (metrics.loss, "left")):
            yield Plot(
                f"added_value_{metric}",
                f"What the omics add: {title(metric)}",
                f"They add clearly if the gain's 95% interval lies {better} of the dashed line.",
                partial(pl.added_value, key=analysis.key, metric=metric),
            )
        yield _gains(analysis.added_value, analysis.task)
    yield _effects(analysis, task)


def _gains(table: pd.DataFrame, task: str) -> Table:
    rows = []
    for metric in table.index.unique("metric"):
        scores = table.loc[metric]
        gain, form = scores.loc["gain from omics"], form_of(metric, scores["value"].max(), ".3f")
        rows.append(
            {
                "Score": axis_name(metric, task),
                **{head: number(scores.loc[name, "value"], form) for name, head in _INPUTS.items()},
                "Gain from the omics (95% interval)": with_interval(gain, f"+{form}"),
                "p": q_value(gain["p"]),
            }
        )
    cells = pd.DataFrame(rows)
    return Table("gains", "The gain in each score", "", cells, 1, data=table.reset_index())


def _effects(analysis: Analysis, task: Task) -> Table:
    rows = get.covariates(analysis.data, analysis.key)
    cells = {"Covariate": rows["covariate"], "Level": rows["level"].replace("", "each unit")}
    if task.has_classes:
        cells["Towards"] = rows["towards"]
    words = len(cells)
    cells[f"Effect on {task.score}"] = [number(value, "+.3g") for value in rows["effect"]]
    if task.ratio and len(analysis.classes) == 2:
        cells[task.ratio] = [number(value, ".3f") for value in np.exp(rows["effect"])]
    return Table(
        "covariates",
        "What each covariate does in the model",
        "A level is set against the average patient. The effects are shrunk for prediction and "
        "weighed against the omics: they show how the model works, and are no estimates to test.",
        pd.DataFrame(cells),
        words,
        data=rows,
    )


SECTION = Section("Clinical covariates", blocks)

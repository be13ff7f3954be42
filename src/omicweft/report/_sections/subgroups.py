"""The scores within centres and other subgroups."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ... import get, pl
from ...evaluation.metrics import KEY_METRICS, title
from ...pl.formats import form_of, metric_name, number
from ...words import listed
from .._analysis import Analysis
from .._blocks import Block, Plot, Table
from .._tasks import Task
from .._words import span, with_interval
from .base import Section


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    data, key = analysis.data, analysis.key
    if "subgroups" not in (result := data.uns[key]):
        return
    rows, headline = get.subgroups(data, key), KEY_METRICS[result["task"]].headline
    pooled = get.pooled(data, key) if "pooled" in result else rows[:0]
    several = rows["model"].nunique() > 1
    scored = rows[rows["metric"] == headline].dropna(subset="value")
    for at, (by, model) in enumerate(scored[["column", "model"]].drop_duplicates().to_numpy()):
        whole = pooled.query("column == @by and model == @model and metric == @headline")
        yield Plot(
            "forest" + (f"_{at + 1}" if at else ""),
            f"By {by}" + (f": {model}" if several else ""),
            " ".join(["Patients are counted in brackets.", *_spread(whole, title(headline))]),
            partial(pl.forest, key=key, by=by, model=model),
        )
    cells = {"Model": rows["model"]} if several else {}
    cells |= {
        "Column": rows["column"],
        "Level": rows["level"],
        "Score": [metric_name(metric, result["task"]) for metric in rows["metric"]],
        "Patients": rows["patients"],
        "Value (95% interval)": [
            with_interval(row, form_of(row["metric"], row["value"], ".3f"))
            for row in rows.to_dict("records")
        ],
    }
    words = len(cells) - 2
    heading = "All scores by subgroup"
    yield Table("subgroups", heading, "", pd.DataFrame(cells), words, data=rows, shown=0)


def _spread(pooled: pd.DataFrame, metric: str) -> Iterator[str]:
    for row in pooled.to_dict("records"):
        differ = "differ by more" if row["p"] < 0.05 else "do not clearly differ by more"
        yield (
            f"The pooled {metric} is {with_interval(row)}. The levels {differ} than chance "
            f"(I² = {number(row['i2'], '.0%')})."
        )
        if pd.notna(row["next_low"]):
            further = span({"low": row["next_low"], "high": row["next_high"]})
            yield f"Another level like these would score {further}."


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    if "subgroups" in (result := analysis.data.uns[analysis.key]):
        columns = get.subgroups(analysis.data, analysis.key)["column"].unique()
        yield f"The same predictions were scored within each level of {listed(columns)}."
    if "pooled" in result:
        yield (
            "The levels were pooled by random-effects meta-analysis, with Paule and Mandel's "
            "variance between levels and Hartung and Knapp's interval (Wald's for two levels)."
        )


SECTION = Section("Subgroups", blocks, methods=methods)

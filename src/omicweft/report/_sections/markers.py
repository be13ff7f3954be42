"""The features that the model relies on."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ... import get, pl
from ...pl.formats import number
from ...words import listed
from .._analysis import Analysis
from .._blocks import Block, Plot, Table, Text
from .._tasks import Task
from .base import Section

MOST_FEATURES = 500


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if (markers := analysis.markers) is None:
        return
    key, result = analysis.key, analysis.result
    yield Text(
        f"These features help to predict {task.subject}. That does not make them causes, and "
        "features that vary together can stand in for each other."
    )
    if analysis.covariates:
        yield Text("The ranking is not adjusted for the covariates, and may reflect them.")
    yield Plot(
        "markers",
        "The leading features",
        "Importance is how much a feature moves held-out predictions.",
        partial(pl.biomarkers, key=key, n_features=15),
    )
    if "panel_curve" in result:
        yield Plot(
            "panel_curve",
            "How few features would do",
            "Each panel was chosen without the patients that score it. The chosen one holds "
            f"{listed(get.panel(analysis.data, key)['feature'], 15)}.",
            partial(pl.panel_curve, key=key),
        )
    if "attention" in result:
        yield Plot(
            "attention",
            "Features that the model reads together",
            "The attention between the features of the leading marker's layer.",
            partial(pl.feature_network, layer=markers["layer"].iloc[0], key=key),
        )
    yield _ranking(markers, task)
    if "enrichment" in result:
        yield _gene_sets(analysis)


def _ranking(markers: pd.DataFrame, task: Task) -> Table:
    rows, caption = markers.head(MOST_FEATURES), ""
    cells = {
        "Feature": rows["feature"],
        "Layer": rows["layer"],
        task.direction: [task.end(str(name)) for name in rows["higher_in"]],
        "Rank": rows.index + 1,
        "Importance": [number(value, "#.3g") for value in rows["importance"]],
    }
    if rows["stability"].notna().any():
        cells["Stability"] = [number(value, ".0%") for value in rows["stability"]]
        cells["Expected by luck"] = [number(value, ".1f") for value in rows["false_discoveries"]]
        caption = (
            "Stability is how often a feature ranks high in refits on half of the patients. "
            "“Expected by luck” counts the features down to that row. "
        )
    if len(rows) < len(markers):
        caption += f"The first {len(rows):,} of the {len(markers):,} features that the model uses."
    return Table("features", "The ranking", caption, pd.DataFrame(cells), 3, data=rows)


def _gene_sets(analysis: Analysis) -> Table:
    rows = get.enrichment(analysis.data, analysis.key).head(MOST_FEATURES)
    cells = {
        "Gene set": rows["gene_set"],
        "Layer": rows["layer"],
        "Measured": rows["size"],
        "In the top": rows["overlap"],
        "Expected": [number(value, ".1f") for value in rows["expected"]],
        "q": [number(value, ".2g") for value in rows["q"]],
    }
    return Table(
        "gene_sets",
        "Gene sets",
        "How many of each set's measured members lead their layer, against the number expected by "
        "chance. A q below 0.05 is the usual mark of enrichment.",
        pd.DataFrame(cells),
        2,
        data=rows,
    )


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    if analysis.markers is not None:
        yield from get.biomarker_methods(analysis.data, analysis.key)


SECTION = Section("Markers", blocks, methods=methods)

"""A compact panel of markers, with its equation."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ... import get, pl
from ...evaluation.metrics import title
from ...pl.marker_names import shown_names
from ...words import counted, listed
from .._analysis import Analysis
from .._blocks import Block, Formula, Plot, Table, Text
from .._tasks import Task
from .._words import with_interval
from .base import Section


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    data, key, result = analysis.data, analysis.key, analysis.result
    if analysis.markers is None or "panel_curve" not in result:
        return
    panel, metric = get.panel(data, key), analysis.key_metrics.headline
    sentences = [f"It holds {counted(len(panel), 'feature')}: {listed(shown_names(panel), 15)}."]
    if "panel_score" in result:
        score = get.panel_score(data, key).set_index("metric").loc[metric]
        sentences.append(
            f"Its {title(metric)} is {with_interval(score)}, in patients who took no part in "
            "choosing its features or its size."
        )
    if analysis.covariates:
        sentences.append("It uses no covariate.")
    yield Text(" ".join(sentences))
    if "panel_score" in result:
        yield Formula(get.panel_equation(data, key))
        blanks = [f"{value:g}" for value in panel["if_blank"]]
        cells = {"Feature": panel["feature"], "Layer": panel["layer"], "If blank": blanks}
        yield Table(
            "panel", "The table of the panel", "", pd.DataFrame(cells), 2, data=panel, shown=0
        )
    yield Plot(
        "panel_curve",
        "How few features would do",
        "Each panel was chosen without the patients that score it.",
        partial(pl.panel_curve, key=key),
    )


SECTION = Section("A compact panel", blocks)

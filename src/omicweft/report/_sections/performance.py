"""How well the held-out patients were predicted."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ... import get, pl
from ...evaluation.metrics import title
from ...pl.formats import form_of, metric_name, number
from .._analysis import Analysis
from .._blocks import Block, Plot, Table
from .._tasks import Task
from .._words import with_interval
from .base import Section


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if analysis.rivals:
        ranking, errors, of_errors = task.comparisons
        metrics = analysis.key_metrics
        compare = partial(pl.comparison, key=analysis.evaluation_key)
        scored = f"Each model's {title(metrics.headline)} on {analysis.evaluation['design']}."
        yield Plot("models_ranking", ranking, scored, compare)
        yield Plot("models_error", errors, of_errors, partial(compare, metric=metrics.loss))
    yield from task.performance()
    if "permutation_test" in analysis.evaluation:
        yield _permutations(analysis, task)
    yield _scores(analysis)


def _scores(analysis: Analysis) -> Table:
    others = get.metrics(analysis.data, analysis.evaluation_key)
    rows = pd.concat([analysis.scores.reset_index(), others[others["model"].isin(analysis.others)]])
    cells = {
        "Model": rows["model"],
        "Score": [metric_name(metric, analysis.task) for metric in rows["metric"]],
        "Value (95% interval)": [
            with_interval(row, form_of(row["metric"], row["value"], ".3f"))
            for row in rows.to_dict("records")
        ],
    }
    return Table("scores", "All scores", "", pd.DataFrame(cells), 2, data=rows, shown=0)


def _permutations(analysis: Analysis, task: Task) -> Table:
    rows = get.permutation_test(analysis.data, analysis.evaluation_key)
    metric = analysis.key_metrics.headline
    heads = {
        metric: metric_name(metric, analysis.task),
        f"shuffled_{metric}": "With shuffled outcomes",
        "p": "p",
    }
    cells = {head: [number(value, ".3f") for value in rows[name]] for name, head in heads.items()}
    return Table(
        "permutations",
        "Permutation test",
        "p is how often shuffled outcomes scored as well as the true ones.",
        pd.DataFrame({"Model": rows["model"], **cells}),
        1,
        data=rows,
    )


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    if "permutation_test" in analysis.evaluation:
        yield "The evaluation was repeated with shuffled outcomes for a permutation test."


SECTION = Section("How well it predicts", blocks, methods=methods)

"""Putting the page together."""

import os

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..atomic import replacing
from ..get.records import Data
from . import _answer, _figures, _methods, _tables
from ._analysis import Analysis
from ._tasks import task_of


def write(
    data: Data,
    path: str | os.PathLike[str],
    *,
    key: str = "ensemble",
    evaluation_key: str = "evaluation",
) -> None:
    """Write a model's results as one HTML file that opens offline.

    The page leads with the answer in plain words. Plots, searchable tables, what was done to the
    data and a methods paragraph follow; whatever has not been computed is left out. Unless the
    model beats chance, and does so from the omics alone, no feature is shown as a marker. The page
    names patients by their IDs.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.ensemble` or its like.
    path
        The file. An earlier one is replaced only once the new one is whole.
    key
        The model's key.
    evaluation_key
        The key of :func:`omicweft.tl.evaluate`. Its models are shown beside this one if it exists
        and has the same outcome and covariates.
    """
    analysis = Analysis(data, key, evaluation_key)
    task = task_of(analysis)
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        analysis=analysis,
        task=task,
        answer=_answer.answer(analysis, task),
        figures=_figures.figures(analysis, task),
        tables=_tables.tables(analysis, task),
        preparation=_methods.preparation(analysis),
        methods=_methods.methods(analysis, task),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")

"""The files of a job, each from the results in the data. They are named before any training."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import pandas as pd
from anndata import AnnData
from mudata import MuData

from .. import get, io
from ..data.cohort import modalities
from ..get.records import Data, table
from .folder import Writer

VALIDATION = "validation"
_RECORDED = ("comparisons", "thresholds", "characteristics", "flow", "checks", "within")
"""The tables of any job that are written as they are recorded."""
_OF_TASK = {
    "classification": ("decision_curve",),
    "survival": ("decision_curve", "risk_groups"),
}


def of_run(
    data: Data,
    key: str,
    task: str,
    *,
    by: bool,
    gains: bool,
    panel: bool,
    tested: bool,
    model: bool,
) -> dict[str, Writer]:
    more = ["added_value"] if gains else []
    writers: dict[str, Writer] = {
        "report.html": partial(_report, data, key),
        "metrics.csv": partial(_table, partial(_metrics, data, tested)),
        "predictions.csv": partial(_table, partial(get.predictions, data, key)),
        "biomarkers.csv": partial(_table, partial(get.biomarkers, data, key)),
        "enrichment.csv": partial(_enrichment, data, key),
        **_tables(data, "evaluation", task, by, more),
        "results.h5mu": lambda path: io.write_h5mu(_as_mudata(data), path),
    }
    if panel:
        writers["panel.csv"] = partial(_table, partial(get.panel, data, key))
        writers["panel.txt"] = partial(_equation, data, key)
    if model:
        writers["model.omicweft"] = lambda path: get.model(data, key).save(path)
    return writers


def of_validation(data: Data, task: str, *, by: bool, under: str = "") -> dict[str, Writer]:
    writers: dict[str, Writer] = {
        "report.html": partial(_report, data, VALIDATION),
        "metrics.csv": partial(_table, partial(get.metrics, data, VALIDATION)),
        "predictions.csv": partial(_table, partial(_held_out, data)),
        **_tables(data, VALIDATION, task, by, ["adaptation"]),
    }
    return {under + name: writer for name, writer in writers.items()}


def _tables(data: Data, key: str, task: str, by: bool, more: Collection[str]) -> dict[str, Writer]:
    def write(name: str, path: Path) -> None:
        if len(data.uns[key].get(name, ())):
            io.write_table(table(data, key, name), path)

    names = [*_RECORDED, *_OF_TASK.get(task, ()), *(("subgroups", "pooled") if by else ()), *more]
    return {
        **{f"{name}.csv": partial(write, name) for name in names},
        "checklist.csv": partial(_table, partial(get.checklist, data, key)),
    }


def _table(frame: Callable[[], pd.DataFrame], path: Path) -> None:
    io.write_table(frame(), path)


def _enrichment(data: Data, key: str, path: Path) -> None:
    if "enrichment" in data.uns[key]:
        io.write_table(get.enrichment(data, key), path)


def _equation(data: Data, key: str, path: Path) -> None:
    path.write_text(f"{get.panel_equation(data, key)}\n", encoding="utf-8")


def _metrics(data: Data, tested: bool) -> pd.DataFrame:
    if not tested:
        return get.metrics(data)
    cohorts = {"training": get.metrics(data), "test": get.metrics(data, VALIDATION)}
    return pd.concat(scores.assign(cohort=name) for name, scores in cohorts.items())


def _held_out(data: Data) -> pd.DataFrame:
    rows = get.held_out(data, VALIDATION).drop(columns="repeat")
    return rows.set_index("sample").reset_index()


def _report(data: Data, key: str, path: Path) -> None:
    from .. import report  # loads matplotlib

    report.write(data, path, key=key, figures=path.parent / "figures")


def _as_mudata(data: MuData | AnnData) -> MuData:
    if isinstance(data, MuData):
        return data
    [name] = modalities(data)
    whole = MuData({name: data})
    whole.obs, whole.uns = data.obs, data.uns
    whole.obsm.update(data.obsm)
    return whole

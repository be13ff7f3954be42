"""What was understood of a cohort, without training."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from mudata import MuData

from ..data.cohort import Cohort
from ..data.columns import column
from ..errors import InputError
from ..io._read import Origin, read_with_origins
from ..preprocessing.settings import Preprocessing
from ..tasks import Labels
from ..tasks.survival import CODINGS
from ..tasks.target import inferred_task
from ..workflow.text import headcount, indented
from ._reading import reading_options

_TIME_WORDS = (
    r"(?i)time|surv|follow|duration|day|week|month|year|(^|[\W_])(os|pfs|dfs|rfs)($|[\W_])"
)


def findings(options: Mapping[str, Any]) -> str:
    data, origins = read_with_origins(**reading_options(options))
    cohort = Cohort.of(data)
    sections = [f"{headcount(cohort)}\n{indented(_layers(cohort, origins))}"]
    if len(cohort.layers) > 1:
        sections.append(f"Patients in both layers\n{indented(_overlap(cohort))}")
    sections += _columns(data)
    if options["target"] is not None:
        from ._checks import checks_made  # loads the models

        sections.append(checks_made(data, options))
    return "\n\n".join(sections)


def _layers(cohort: Cohort, origins: Mapping[str, Origin]) -> pd.DataFrame:
    table = Preprocessing().overview(cohort, cohort)
    table["patients in"] = [origins[name].patients_in for name in table["layer"]]
    table["from"] = [origins[name].where for name in table["layer"]]
    return table


def _overlap(cohort: Cohort) -> pd.DataFrame:
    present = pd.DataFrame(
        {name: layer.present for name, layer in cohort.layers.items()}, dtype=int
    )
    return (present.T @ present).reset_index(names="", allow_duplicates=True)


def _columns(data: MuData) -> list[str]:
    columns = {name: column(data, name, "target").dropna() for name in data.obs if name}
    if not columns:
        return ["There is no sample sheet, so no target: add samples.csv, or pass --samples."]
    rows = []
    for name, values in columns.items():
        kind, holds = _judged(values)
        rows.append({"column": name, "known": len(values), "as": kind, "holds": holds})
    targets, others = [r for r in rows if r["as"]], [r for r in rows if not r["as"]]
    sections = [
        f"Possible targets\n{_listed(targets)}" if targets else "No column can be a target."
    ]
    if survival := _survival(columns):
        sections.append(survival)
    if others:
        sections.append(f"Other columns\n{_listed(others)}")
    return sections


def _judged(values: pd.Series) -> tuple[str, str]:
    """What kind of target the column can be, if any, and what it holds."""
    distinct = values.nunique()
    if distinct < 2:
        return "", "one value" if distinct else "nothing"
    if _is_measurement(values):
        low, middle, high = values.astype(float).quantile([0, 0.5, 1])
        return "number", f"{low:.4g} to {high:.4g}, median {middle:.4g}"
    # As a categorical, so that classes which differ in case are shown, not refused.
    labels = Labels.of(values.astype("category"))
    try:
        labels.check_learnable(1, "")
    except InputError:
        return "", f"{distinct} different values"
    if _is_split(values):
        return "", f"{labels.summary()}, for --split"
    return "event or classes" if _is_event(values) else "classes", labels.summary()


def _is_measurement(values: pd.Series) -> bool:
    try:
        return inferred_task(values) == "regression"
    except InputError:  # Numbers that leave it open can be predicted with --task.
        return values.dtype.kind in "iuf"


def _words(values: pd.Series) -> set[str]:
    return {str(value).casefold().removesuffix(".0") for value in values.unique()}


def _is_event(values: pd.Series) -> bool:
    return _words(values) in map(set, CODINGS)


def _is_split(values: pd.Series) -> bool:
    return _words(values) == {"train", "test"}


def _survival(columns: Mapping[str, pd.Series]) -> str:
    events = [name for name, values in columns.items() if _is_event(values)]
    times = [name for name, own in columns.items() if _is_measurement(own) and own.min() >= 0]
    if not (events and times):
        return ""
    named = [name for name in times if re.search(_TIME_WORDS, name)]
    return (
        "For survival, pair an event with a time\n"
        f"  --target  {', '.join(events)}\n  --time    {', '.join(named or times)}"
    )


def _listed(rows: list[dict[str, Any]]) -> str:
    """Aligned on the left, as the last column varies much in length."""
    names, kinds = (max(len(row[field]) for row in rows) for field in ("column", "as"))
    return "\n".join(
        f"  {row['column']:<{names}}  {row['known']:>5} known  {row['as']:<{kinds}}"
        f"{'  ' * bool(kinds)}{row['holds']}"
        for row in rows
    )

"""Which of the sheet's columns could be predicted, and the command that would do it."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from ..data.columns import column
from ..errors import InputError
from ..tasks import Labels
from ..tasks.follow_up import read_status
from ..tasks.target import inferred_task
from ._reading import as_typed

_TIME_WORDS = (
    r"(?i)time|surv|follow|duration|day|week|month|year|(^|[\W_])(os|pfs|dfs|rfs)($|[\W_])"
)
_NO_FOLLOW_UP = r"(?i)birth|(^|[\W_])age($|[\W_])|smok|year.of|diagnosis$|collect"
_EVENT_WORDS = r"(?i)vital|status|dead|death|event|relapse|recur|progress|(^|[\W_])(os|pf[si]|dss)$"
_OUTCOME_WORDS = (
    r"(?i)outcome|diagnos|label|class|disease|respon|subtype|condition|phenotype|group|^y$|^dx$"
)
_PERSON = r"(?i)[\W_]*(patient|subject|participant|case|donor|individual)[\W_]*(id)?"
_CHOICES = (
    "target",
    "classes",
    "time",
    "event",
    "task",
    "covariate",
    "split",
    "group",
    "categorical",
    "label_case",
    "entry",
    "batch",
)


class Columns:
    """The sheet's columns, and what kind of target each can be."""

    def __init__(self, data: MuData) -> None:
        self.values = {name: column(data, name, "target").dropna() for name in data.obs if name}
        self.rows = []
        for name, values in self.values.items():
            kind, holds = _judged(values)
            self.rows.append({"column": name, "known": len(values), "as": kind, "holds": holds})
        self.events = [row["column"] for row in self.rows if row["as"] == "event or classes"]
        times = [
            n for n, own in self.values.items() if own.dtype.kind in "iuf" and own.nunique() > 2
        ]
        named = [n for n in times if re.search(_TIME_WORDS, n) and not re.search(_NO_FOLLOW_UP, n)]
        self.times = named or [
            n for n in times if _is_measurement(self.values[n]) and self.values[n].min() >= 0
        ]
        self.has_named_times = bool(named)

    def sections(self) -> list[str]:
        if not self.rows:
            return ["There is no sample sheet, so no target: add samples.csv, or pass --samples."]
        targets, others = (
            [row for row in self.rows if bool(row["as"]) is can] for can in (True, False)
        )
        sections = [
            f"Possible targets\n{_listed(targets)}" if targets else "No column can be a target."
        ]
        if pairs := [" ".join(flags) for flags in map(self.survival, self.events) if flags]:
            sections.append("\n  ".join(["For survival, pair an event with its time", *pairs]))
        if others:
            sections.append(f"Other columns\n{_listed(others)}")
        return sections

    def survival(self, event: str) -> list[str]:
        """The options for an event. TCGA keeps the times of the dead and of the living apart."""
        patients = self.values[event].index
        if not self.times:
            return []

        def known(*times: str) -> int:
            return sum(any(patient in self.values[t].index for t in times) for patient in patients)

        def words(name: str) -> set[str]:
            return set(re.findall(r"[a-z]+", name.casefold()))

        def merit(time: str) -> tuple[int, int]:
            return len(words(time) & words(event)), known(time)

        times = [max(self.times, key=merit)]
        deaths = [time for time in self.times if re.search(r"(?i)death", time)]
        contacts = [time for time in self.times if re.search(r"(?i)last.*(follow|contact)", time)]
        if deaths and contacts and times[0] in deaths + contacts:
            both = [max(deaths, key=known), max(contacts, key=known)]
            times = both if known(*both) > known(*times) else times
        if deaths and times[0] in deaths and known(*times) <= _events(self.values[event]).sum():
            return []  # Only the dead have a time.
        flags = [("--target", event), *(("--time", time) for time in times)]
        return [shlex.join(flag) for flag in flags]

    def next_commands(self, options: Mapping[str, Any]) -> str:
        """The run that the options ask for, or else those that the columns suggest."""
        if options["target"]:
            return f"Next\n  omicweft run {as_typed(options, *_CHOICES)}"
        events = [name for name in self.events if re.search(_EVENT_WORDS, name)]
        events = list(filter(self.survival, events))[:1] if self.has_named_times else []
        targets = [row for row in self.rows if row["as"] and row["column"] not in events]
        targets = [row for row in targets if not (events and row["column"] in self.times)]
        targets.sort(
            key=lambda row: (row["as"] == "number", not re.search(_OUTCOME_WORDS, row["column"]))
        )
        runs = [[shlex.join(["--target", row["column"]])] for row in targets[:1]]
        runs += filter(None, map(self.survival, events))
        split = [shlex.join(["--split", n]) for n, own in self.values.items() if _is_split(own)][:1]
        people = (
            n
            for n, own in self.values.items()
            if re.fullmatch(_PERSON, n) and own.duplicated().any()
        )
        design = split + [shlex.join(["--group", name]) for name in people][:1]
        lines = (" ".join(["omicweft run", as_typed(options), *run, *design]) for run in runs)
        return "\n  ".join(["Next, for example", *lines]) if runs else ""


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
    return "event or classes" if 0 < _events(values).mean() < 1 else "classes", labels.summary()


def _is_measurement(values: pd.Series) -> bool:
    try:
        return inferred_task(values) == "regression"
    except InputError:  # Numbers that leave it open can be predicted with --task.
        return values.dtype.kind in "iuf"


def _words(values: pd.Series) -> set[str]:
    return {str(value).casefold().removesuffix(".0") for value in values.unique()}


def _events(values: pd.Series) -> np.ndarray:
    """Who had the event, if the column can be one."""
    try:
        return read_status(values, str(values.name), (), ())[0]
    except InputError:
        return np.zeros(len(values), bool)


def _is_split(values: pd.Series) -> bool:
    return _words(values) == {"train", "test"}


def _listed(rows: list[dict[str, Any]]) -> str:
    """Aligned on the left, as the last column varies much in length."""
    names, kinds = (max(len(row[field]) for row in rows) for field in ("column", "as"))
    return "\n".join(
        f"  {row['column']:<{names}}  {row['known']:>5} known  {row['as']:<{kinds}}"
        f"{'  ' * bool(kinds)}{row['holds']}"
        for row in rows
    )

"""What the user asks to have predicted, and from which clinical columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.columns import (
    Column,
    check_labels,
    check_no_missing_code,
    check_no_stray_text,
    column,
    has_column,
)
from ..errors import InputError, Option, check_choice, examples
from . import TASKS, Labels, Numbers, Outcome, Times
from .follow_up import read_times

MOST_NUMBERED_CLASSES = 10
_OR = " or "
"""Between the names of columns of times that were merged."""


@dataclass(frozen=True, eq=False)
class Target:
    column: Column
    time: Column | None = None
    event: object = None
    task: str = "auto"
    times: Sequence[float] | float | None = None
    covariates: Sequence[str] | str | None = ()
    entry: Column | None = None
    competing: tuple[str, ...] = ()
    """The values of the target that a fitted model took for competing events."""

    @classmethod
    def of(cls, target: Column | Target) -> Target:
        return target if isinstance(target, Target) else cls(target)

    def __post_init__(self) -> None:
        # scikit-survival's form of an outcome, which scikit-learn's splitters keep together.
        fields: Any = getattr(getattr(self.column, "dtype", None), "names", None) or ()
        if len(fields) == 2:
            table = pd.DataFrame(self.column)
            object.__setattr__(self, "column", table[fields[0]])
            object.__setattr__(self, "time", table[fields[1]])

    @property
    def names(self) -> list[str]:
        """The sheet's columns that hold the outcome."""
        times = self.time if isinstance(self.time, list | tuple) else [self.time]
        return [name for name in (self.column, *times, self.entry) if isinstance(name, str)]

    @property
    def covariate_names(self) -> list[str]:
        given = [self.covariates] if isinstance(self.covariates, str) else self.covariates
        given = () if given is None else given
        if not np.iterable(given) or not all(isinstance(name, str) for name in given):
            raise InputError("covariates must be the names of columns in the sample sheet.")
        if leaked := [name for name in given if name in self.names]:
            raise InputError(
                f"The covariate {examples(leaked)} is the outcome itself: leave it out."
            )
        return sorted(set(given))

    def outcome(self, data: MuData | AnnData) -> Outcome:
        check_choice("task", self.task, ("auto", *TASKS))
        values = column(data, self.column, "target")
        if self.time is not None:
            if self.task not in ("auto", "survival"):
                raise InputError(f"A time makes the task survival, not {self.task}: drop one.")
            check_labels(data, values.astype(object).map(_folded, na_action="ignore"))
            time = self._follow_up(data)
            entry = None if self.entry is None else column(data, self.entry, "entry")
            _check_all_are_timed(data, values, time)
            return Times.of(values, time, self.event, self.times, entry, self.competing)
        if self.task == "survival" or any(
            x is not None for x in (self.event, self.times, self.entry)
        ):
            raise InputError(
                t"Survival needs the column of follow-up times: give it ({Option('time')})."
            )
        if pd.api.types.is_any_real_numeric_dtype(
            known := values.dropna().astype(object).infer_objects()
        ):
            check_no_missing_code(known, f"The target {str(values.name)!r}")
        if (inferred_task(values) if self.task == "auto" else self.task) == "regression":
            return Numbers.of(values)
        check_labels(data, values)
        return Labels.of(values)

    def _follow_up(self, data: MuData | AnnData) -> pd.Series:
        """From one column, or the latest of several: TCGA has days to death and to last contact."""
        names: Any = self.time
        if isinstance(names, str) and not has_column(data, names):
            names = names.split(_OR)
        several = isinstance(names, list | tuple) and 0 < len(names) < min(data.n_obs, 5)
        if not (several and all(isinstance(name, str) for name in names)):
            return column(data, names, "time")
        each = [read_times(column(data, name, "time"), name) for name in names]
        return pd.Series(np.fmax.reduce(each), data.obs_names, name=_OR.join(names))


def _folded(label: object) -> object:
    return label.casefold() if isinstance(label, str) else label


def _check_all_are_timed(data: MuData | AnnData, status: pd.Series, time: pd.Series) -> None:
    """Refuse times that only the dead, or only the living, have."""
    untimed = time.isna().groupby(status.astype(object)).agg(["mean", "size"])
    lacking = untimed.index[(untimed["mean"] > 0.5) & (untimed["size"] >= 5)]
    if not len(lacking) or untimed["mean"].min() > 0.25:
        return
    theirs = status.isin(lacking).to_numpy()

    def likeness(name: str) -> float:
        known = pd.to_numeric(data.obs[name].astype(object), errors="coerce").notna()
        timely = bool(re.search("follow|contact|death|last", str(name).casefold()))
        share = known[theirs].mean()
        return 0 if share < 0.5 else share - known[~theirs].mean() + timely

    other = max(data.obs.columns, key=likeness, default=None)
    second = repr(other) if other is not None and likeness(other) > 0.5 else "their column"
    raise InputError(
        t"Most patients whose {str(status.name)!r} is {examples(lacking)} have no "
        t"{str(time.name)!r}, and would be dropped: give {second} as a second {Option('time')}."
    )


def inferred_task(values: pd.Series) -> str:
    """Classification or regression, where the values make it plain."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "classification"
    known = values.dropna().infer_objects()
    if not pd.api.types.is_any_real_numeric_dtype(known):
        check_no_stray_text(known)
        return "classification"
    distinct = np.unique(known.to_numpy(float))
    if len(distinct) <= 2 or len(distinct) <= min(MOST_NUMBERED_CLASSES, len(known) / 2):
        return "classification"
    numbered = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    if (distinct == distinct.round()).all() and (numbered or len(distinct) == len(known)):
        raise InputError(
            t"The target {str(values.name)!r} has {len(distinct)} different values in {len(known)} "
            t"patients, whole numbers that could be IDs, classes or a measurement: choose another "
            t"column, or say which ({Option('task', 'classification')}, or regression)."
        )
    return "regression"

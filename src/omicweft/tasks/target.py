"""What the user asks to have predicted, and from which clinical columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.columns import Column, check_no_stray_text, column
from ..errors import InputError, check_choice, examples
from . import TASKS, Labels, Numbers, Outcome, Times

MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True, eq=False)
class Target:
    column: Column
    time: Column | None = None
    event: object = None
    task: str = "auto"
    times: Sequence[float] | float | None = None
    covariates: Sequence[str] | str | None = ()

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
        return [name for name in (self.column, self.time) if isinstance(name, str)]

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
            return Times.of(values, column(data, self.time, "time"), self.event, self.times)
        if self.task == "survival" or self.event is not None or self.times is not None:
            raise InputError("Survival needs the column of follow-up times: give it (--time).")
        task = inferred_task(values) if self.task == "auto" else self.task
        return Numbers.of(values) if task == "regression" else Labels.of(values)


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
            f"The target {str(values.name)!r} has {len(distinct)} different values in {len(known)} "
            "patients, whole numbers that could be IDs, classes or a measurement: choose another "
            "column, or say which (--task classification, or regression)."
        )
    return "regression"

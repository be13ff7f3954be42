"""Every score again, within each level of a column such as the centre or sex."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.columns import as_words
from ..errors import InputError, Option
from ..evaluation.evaluate import Evaluation
from .kinds import Scored

MOST_LEVELS = 100
MOST_NUMBERS = 10
"""A column with more different numbers than these is a measurement, unless they count up from 1."""
MISSING = "(missing)"
COLUMNS = ["model", "column", "level", "patients", "metric", "value", "low", "high"]


def is_measurement(values: pd.Series) -> bool:
    known = values.dropna().infer_objects()
    if not pd.api.types.is_any_real_numeric_dtype(known):
        return False
    distinct = np.unique(known.to_numpy(float))
    if len(distinct) <= MOST_NUMBERS:
        return bool((distinct != distinct.round()).any())
    return not (distinct[0] in (0, 1) and (np.diff(distinct) == 1).all())


def levels_of(values: pd.Series) -> pd.Series:
    """Each patient's level, as an ordered categorical. A measurement is cut into thirds."""
    if is_measurement(values) and values.nunique() > MOST_NUMBERS:
        numbers = values.astype(float)
        thirds = numbers.groupby(pd.qcut(numbers, 3, labels=False, duplicates="drop"))
        low, high = thirds.transform("min"), thirds.transform("max")
        words = (low.map("{:g} to ".format) + high.map("{:g}".format)).where(numbers.notna())
    else:
        words = as_words(values)
    known = values.dropna()
    mixed = known.dtype == object and len({isinstance(value, str) for value in known}) > 1
    order = words[(words if mixed else known).dropna().sort_values().index].dropna().unique()
    levels = pd.Categorical(words.fillna(MISSING), [*dict.fromkeys([*order, MISSING])], True)
    return pd.Series(levels.remove_unused_categories(), values.index, name=values.name)


def checked_levels(values: pd.Series) -> pd.Series:
    levels = levels_of(values)
    if not are_few(levels):
        raise InputError(
            t"{str(values.name)!r} has {levels.nunique()} levels in {len(levels)} scored patients: "
            t"give {Option('by')} a column with at most {MOST_LEVELS}, each of several patients."
        )
    return levels


def are_few(levels: pd.Series) -> bool:
    return levels.nunique() <= min(MOST_LEVELS, max(len(levels) // 2, 2))


def calibration_rows(model: str, scored: Scored) -> pd.DataFrame:
    """The slope and the intercept as rows of a table of metrics, where they exist."""
    names = ["calibration_slope", "calibration_intercept"]
    table = pd.DataFrame(scored.calibration(), columns=["value", "low", "high"])
    table.insert(0, "metric", names)
    table.insert(0, "model", model)
    return table.dropna(subset="value")


def subgroup_scores(
    evaluation: Evaluation, scored: Mapping[str, Scored], by: Mapping[str, pd.Series]
) -> pd.DataFrame:
    """`by` has the levels of the evaluation's scored patients."""
    frames = [
        table.assign(column=column, level=level)[COLUMNS]
        for column, levels in by.items()
        for level in levels.cat.categories
        for table in _within(evaluation, scored, (levels == level).to_numpy())
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=COLUMNS)


def _within(
    evaluation: Evaluation, scored: Mapping[str, Scored], among: np.ndarray
) -> Iterator[pd.DataFrame]:
    for model, whole in scored.items():
        rows = np.flatnonzero(among & (evaluation.held_out[model][0].codes >= 0))
        if not len(rows):
            continue
        study = evaluation.design.scored.take(rows)
        if study.units == 1:  # the level is one of the groups, such as a centre
            study = replace(study, groups=None)
        held_out = {model: [repeat.take(rows) for repeat in evaluation.held_out[model]]}
        part = replace(
            evaluation, design=replace(evaluation.design, scored=study), held_out=held_out
        )
        here = whole.take(whole.predictions.patients.get_indexer(study.cohort.patients))
        # A small level may lack what a metric needs, which leaves that NaN.
        with np.errstate(divide="ignore", invalid="ignore"):
            tables = [part.metrics, calibration_rows(model, replace(here, groups=study.groups))]
        yield pd.concat(tables).assign(patients=len(rows))

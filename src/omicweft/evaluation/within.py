"""Scores within the levels of a column: patients are compared only with others of their level.

That takes away what a plate or a centre gives for free, and what hides a change within a donor.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..checks.sheet import levels_of
from ..tasks import Outcome
from ..tasks.predictions import Predictions
from .design import Design

MIXED = 0.25
"""The share of the patients who must be in groups of mixed outcome, to score within groups."""


@dataclass(frozen=True, eq=False)
class Strata:
    column: str
    role: Literal["group", "batch", "serious", "note"]
    """Why to score within it: it was given as such, or it is a confounder of that level."""
    members: list[np.ndarray]
    """The scored patients of each level in which the outcome varies."""


def strata_of(design: Design) -> Iterator[Strata]:
    scored, named = design.scored, set()

    def mixed(levels: np.ndarray | None) -> list[np.ndarray]:
        positions = pd.Series(np.arange(len(scored)))
        members = (
            [positions.to_numpy()] if levels is None else positions.groupby(levels).indices.values()
        )
        return [rows for rows in members if len(rows) > 1 and scored.outcome.take(rows).varies]

    groups = scored.groups if scored.given_groups is None else scored.given_groups
    members = mixed(groups) if groups is not None and len(np.unique(groups)) > 1 else []
    if sum(map(len, members)) >= MIXED * len(scored):
        named.add(scored.group_name)
        yield Strata(scored.group_name, "group", members)
    batch = scored.cohort.batch
    if batch is not None and batch.nunique() > 1 and (name := str(batch.name)) not in named:
        named.add(name)
        yield Strata(name, "batch", mixed(scored.batches))
    sheet = scored.cohort.sheet.rename(columns=str)
    for finding in design.findings:
        if finding.column in sheet and finding.column not in named and finding.level != "ok":
            levels = levels_of(sheet[finding.column], finding.banded)
            yield Strata(finding.column, finding.level, mixed(levels))


def score_within(
    repeats: Sequence[Predictions], truth: Outcome, weights: np.ndarray, strata: Strata
) -> np.ndarray:
    """The AUC or concordance for each row of `weights`; NaN if no level has patients to compare.

    A level counts by the outcome's sum of squares in it, as in van Elteren's test.
    """
    indicators, each = truth.indicators, []
    for predictions in repeats:
        total, counted, answered = *np.zeros((2, len(weights))), predictions.codes >= 0
        for rows in strata.members:
            rows = rows[answered[rows]]
            if len(rows) < 2 or not (level := truth.take(rows)).varies:
                continue
            share, values = weights[:, rows], indicators[rows]
            means = np.square(share @ values).sum(axis=1) / share.sum(axis=1)
            squares = share @ np.square(values).sum(axis=1) - means
            total += squares * level.rank_score(predictions.take(rows), share)
            counted += squares
        each.append(total / np.where(counted > 0, counted, np.nan))
    return np.mean(each, axis=0)

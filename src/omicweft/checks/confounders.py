"""A plate, a centre or a date that follows the outcome and shows in the omics."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from ..data.columns import as_words
from ..errors import examples
from .association import Association, basis, level_means, of_levels
from .base import Finding, Level, Subject, check
from .leaks import leading_features
from .sheet import is_prediction, levels_of, words_in
from .sketches import Sketch

FALSE_ALARMS = 0.01
"""For all columns together."""
NOTED, SERIOUS, SERIOUS_IF_TECHNICAL = 0.02, 0.2, 0.08
"""The share of the outcome's variance that a column explains."""
UNNAMED = ("target", "event")
TECHNICAL = words_in(
    "array assay batch center centre chip clinic cohort country date flowcell hospital instrument "
    "kit lab lane library machine operator plate platform plex processing run scanner sequencing "
    "site slide source storage study tss"
)
OF_THE_DISEASE = words_in(
    "alive cancer case class cluster cms condition days dead death dfs diagnosis disease dss dx "
    "efs er event followup gleason grade group her histology ighv label leiden louvain metastasis "
    "mmr module msi mutation mutated os outcome pam pfi pfs phenotype pr progression purity "
    "recurrence relapse responder response rfs risk score severity stage state status subtype "
    "survival target tmb tp treated ttp ttt tumor tumour vital"
)
"""No test can tell a batch from biology that follows the outcome; only the name can."""


@check("No column of the sample sheet both follows the outcome and shows in the omics.")
def confounders(subject: Subject) -> Iterator[Finding]:
    study, among = subject.study, subject.independent
    sheet, covariates = study.cohort.sheet, study.cohort.covariates
    names = [
        name
        for name in sheet.columns[~sheet.columns.duplicated(keep=False)]
        if not is_prediction(str(name), sheet.columns)
        and (covariates is None or name not in covariates)
    ]
    for name in names:
        tried = [
            (of_levels(subject.response[among], levels[among]), banded, levels)
            for banded in (True, False)
            if (levels := levels_of(sheet[name], banded)) is not None
        ]
        if not tried:
            continue
        follows, banded, levels = min(tried, key=lambda each: each[0].p)
        if follows.p * len(tried) * len(names) > FALSE_ALARMS or follows.share < NOTED:
            continue
        if _restates_outcome(subject, sheet[name]) or _is_held_out(subject, levels):
            continue
        if finding := _finding(subject, str(name), levels, banded, follows):
            yield finding


def _finding(
    subject: Subject, name: str, levels: np.ndarray, banded: bool, follows: Association
) -> Finding | None:
    outcome = subject.study.outcome
    words = words_in(name)
    clinical = not words & {*TECHNICAL, "age"} and bool(words & OF_THE_DISEASE)
    decides = follows.share > 0.999
    # An outcome that was given as an array was most likely made from this very column.
    if decides and outcome.name in UNNAMED and not words & TECHNICAL:
        return None
    layers = [
        layer
        for layer, sketch in subject.sketches.items()
        if _shows(subject, sketch, levels, beyond_outcome=follows.share < 0.8)
    ]
    if not layers:
        return None
    link = "decides" if decides else f"explains {follows.share:.0%} of"
    start = f"The column {name!r} {link} {outcome.name!r}, and shows in {examples(layers, 5)}"
    if clinical:
        end = ". By its name it describes the disease, so that is expected."
        return Finding("note", start + end, ", ".join(layers))
    end = (
        ": unless it restates the outcome, nothing can tell its effect from the outcome's."
        if decides
        else ": a model may learn it in place of the outcome."
    )
    batch = subject.study.cohort.batch
    aligned = batch is not None and batch.name == name and not decides
    serious = follows.share >= (SERIOUS_IF_TECHNICAL if words & TECHNICAL else SERIOUS)
    level: Level = "serious" if serious and not aligned else "note"
    return Finding(level, start + end, ", ".join(layers), name, banded)


def _shows(subject: Subject, sketch: Sketch, levels: np.ndarray, beyond_outcome: bool) -> bool:
    """Whether the levels differ in the layer's main axes, or in what a model would pick from it.

    If the column all but decides the outcome, no patient is left to show a difference beyond it.
    """
    present = sketch.layer.present
    among, response = subject.independent[present], subject.response[present]
    picked = Sketch.at(sketch.layer, sketch.transform, leading_features(subject, sketch.layer))
    axes = [sketch.components, picked.values]
    if beyond_outcome:  # the residuals owe nothing to how the features were picked
        axes.append(picked.values @ (picked.values.T @ basis(response)))
    tests = sketch.components.shape[1] + (
        picked.values.shape[1] + response.shape[1] if beyond_outcome else len(sketch.layer.features)
    )
    values, response = np.hstack(axes)[among], response[among]
    levels = np.unique(levels[present][among], return_inverse=True)[1]
    values = values - values.mean(axis=0)
    before = basis(response) if beyond_outcome else np.empty((len(values), 0))
    within = values - level_means(values, levels)
    after = basis(before - level_means(before, levels)) if before.size else before
    reduced = np.square(values).sum(axis=0) - np.square(before.T @ values).sum(axis=0)
    full = np.square(within).sum(axis=0) - np.square(after.T @ within).sum(axis=0)
    gained = levels.max() + after.shape[1] - before.shape[1]
    left = len(values) - levels.max() - 1 - after.shape[1]
    if min(gained, left) < 1 or not (reduced > 1e-6).any():
        return False
    explained = (1 - full[reduced > 1e-6] / reduced[reduced > 1e-6]).max()
    p = stats.beta.sf(explained, gained / 2, left / 2)
    return bool(p * tests * len(subject.sketches) < FALSE_ALARMS)


def _restates_outcome(subject: Subject, values: pd.Series) -> bool:
    """Whether the column is the outcome itself, in the same words or order."""
    outcome = subject.study.outcome
    if outcome.has_classes:
        own = as_words(pd.Series(outcome.classes[outcome.array])).to_numpy()
        return bool(np.mean(as_words(values).to_numpy() == own) > 0.9 and not own[0].isdigit())
    numbers = pd.to_numeric(values.astype(object), errors="coerce").reset_index(drop=True)
    if numbers.nunique() < 2:
        return False
    columns = (pd.Series(column, dtype=float) for column in outcome.columns.values())
    return any(numbers.astype(float).rank().equals(column.rank()) for column in columns)


def _is_held_out(subject: Subject, levels: np.ndarray) -> bool:
    """Whether each level lies in one group, so that no model is tested on a level that it saw."""
    groups = subject.study.groups
    return groups is not None and pd.Series(groups).groupby(levels).nunique().max() == 1

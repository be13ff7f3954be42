"""The same patient under several IDs, which lets a model be tested on its own training data."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..annotation import match_features
from ..data.cohort import Cohort
from ..preprocessing.transforms import Transform
from ..tasks.study import Study
from ..words import counted
from .base import Finding, Subject, check
from .neighbours import close_pairs
from .sketches import Sketch, sketches_of

_FEW = 20
_NARROW = 100
"""Layers with fewer features may show a replicate only together."""
_OWN_SCALE = 10
"""The patients that a cohort needs to be standardised on its own."""


@check("No patient is nearly identical to another.")
def replicates(subject: Subject) -> Iterator[Finding]:
    study, by_layer = subject.study, _pairs_by_layer(subject.study.cohort)
    pairs = _all(by_layer)
    given = study.groups if study.given_groups is None else study.given_groups
    if given is not None:  # the user knows of these
        pairs = pairs[given[pairs[:, 0]] != given[pairs[:, 1]]]
    if not len(pairs):
        return
    outcomes = study.outcome.array.reshape(len(study), -1)
    differing = (outcomes[pairs[:, 0]] != outcomes[pairs[:, 1]]).any(axis=1).sum()
    yield Finding(
        "serious",
        f"{counted(len(np.unique(pairs)), 'patient')} are nearly identical to another, as "
        f"replicates are ({quoted_pairs(study.cohort.patients.to_numpy()[pairs])})"
        + (f"; the outcomes differ in {counted(differing, 'pair')}" if differing else "")
        + ". Each set is kept on one side of every split, and counts once in the intervals.",
        ", ".join(name for name, found in by_layer.items() if len(found)),
    )


def quoted_pairs(pairs: np.ndarray, most: int = 3) -> str:
    """The first few pairs of IDs, for a message."""
    rest = f"; {len(pairs) - most:,} more pairs" if len(pairs) > most else ""
    return "; ".join(f"{first!r} and {second!r}" for first, second in pairs[:most]) + rest


def of_test_patients(shared: pd.DataFrame) -> Finding:
    """The finding on what `shared_patients` gave."""
    return Finding(
        "serious",
        f"Of the test patients, {shared['test'].nunique():,} nearly repeat a training patient "
        f"({quoted_pairs(shared[['test', 'training']].to_numpy())}), and are not scored.",
        check=replicates.name,
    )


def with_replicates_grouped(study: Study) -> Study:
    """The study, in which a patient's replicates, and all of their groups, are one group."""
    pairs = _all(_pairs_by_layer(study.cohort))
    given = np.arange(len(study)) if study.groups is None else study.groups
    groups = np.unique(given, return_inverse=True)[1]
    if (groups[pairs[:, 0]] == groups[pairs[:, 1]]).all():
        return study
    links = sparse.coo_array((np.ones(len(pairs)), groups[pairs].T), (len(study),) * 2)
    joined = connected_components(links, directed=False)[1][groups]
    return replace(study, groups=joined, given_groups=given)


def shared_patients(training: Cohort, test: Cohort) -> pd.DataFrame:
    """The IDs, as ``training`` and ``test``, of patients whose omics are nearly identical.

    The test cohort is compared as it is, and standardised on its own in case it has another scale.
    """
    found = [np.empty((0, 2), object)]
    for name, sketch in _telling(sketches_of(training)).items():
        if (other := test.layers.get(name)) is None or not other.present.any():
            continue
        positions = match_features(sketch.layer.features[sketch.positions], other.features)
        positions, columns = positions[positions >= 0], np.flatnonzero(positions >= 0)
        if not len(columns):
            continue
        views = [sketch.standardise(sketch.transform.read(other, positions), columns)]
        if other.present.sum() >= _OWN_SCALE:
            views.append(Sketch.at(other, Transform.fit(other), positions).values)
        ids = training.patients[sketch.layer.present].append(test.patients[other.present])
        for view in views:
            pairs = close_pairs(np.vstack([sketch.values[:, columns], view]))
            across = (pairs < len(sketch.values)).sum(axis=1) == 1
            found.append(ids.to_numpy(object)[pairs[across]])
    table = pd.DataFrame(np.vstack(found), columns=["training", "test"], dtype=object)
    return table.drop_duplicates().sort_values(["test", "training"], ignore_index=True)


def _telling(sketches: dict[str, Sketch]) -> dict[str, Sketch]:
    """Strangers can agree in calls or in a few features, so those count only without better."""
    wide = {name: sketch for name, sketch in sketches.items() if len(sketch.positions) >= _FEW}
    measured = {name: sketch for name, sketch in wide.items() if not sketch.transform.of_calls}
    if measured:
        return measured
    return wide if any(len(sketch.positions) >= _NARROW for sketch in wide.values()) else sketches


def _pairs_by_layer(cohort: Cohort) -> dict[str, np.ndarray]:
    sketches, found = _telling(sketches_of(cohort)), {}
    for name, sketch in sketches.items():
        pairs = sketch.layer.once("replicates", partial(close_pairs, sketch.values))
        found[name] = np.flatnonzero(sketch.layer.present)[pairs]
    narrow = [sketch for sketch in sketches.values() if len(sketch.positions) < _NARROW]
    if len(narrow) > 1:
        complete = np.all([sketch.layer.present for sketch in narrow], axis=0)
        pairs = close_pairs(np.hstack([p.values[complete[p.layer.present]] for p in narrow]))
        for sketch in narrow:
            name = sketch.layer.name
            found[name] = np.vstack([found[name], np.flatnonzero(complete)[pairs]])
    return found


def _all(by_layer: dict[str, np.ndarray]) -> np.ndarray:
    return np.unique(np.vstack([np.empty((0, 2), int), *by_layer.values()]), axis=0)

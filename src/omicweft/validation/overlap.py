"""Which patients of a new cohort a model has already seen."""

import numpy as np
import pandas as pd

from .. import checks
from ..annotation import match_features
from ..checks import Finding
from ..data.cohort import Cohort
from ..errors import examples
from ..words import counted

CHECK = "shared_patients"
_FEATURES = 500
_ALIKE = 0.2
"""The mean rank correlation of a feature between two measurements of the same people, at least."""
_FEWEST = 8


def seen_before(training: Cohort, new: Cohort) -> tuple[pd.Index, Finding]:
    """Those with a training patient's ID or nearly their omics, and the finding on them."""
    by_id = new.patients.intersection(training.patients)
    by_omics = pd.Index(checks.shared_patients(training, new)["test"].unique())
    renumbered = _only_numbered_alike(training, new, by_id)
    if len(seen := by_omics if renumbered else by_id.union(by_omics)):
        text = (
            f"The model was trained on {counted(len(seen), 'patient')} of the new cohort "
            f"({examples(seen)}), by their IDs or their omics; they are left out of its scores."
        )
        return seen, Finding("serious", text, check=CHECK)
    if renumbered:
        text = (
            f"{len(by_id):,} patients have the ID of a training patient ({examples(by_id)}) but "
            "unrelated omics, and are taken to be other people."
        )
        return seen, Finding("note", text, check=CHECK)
    return seen, Finding("ok", "No patient was among the training patients.", check=CHECK)


def _only_numbered_alike(training: Cohort, new: Cohort, ids: pd.Index) -> bool:
    """Whether both cohorts just count their patients from 1: most IDs are shared, and no omics."""
    if len(ids) < max(_FEWEST, min(len(training), len(new)) / 2):
        return False
    first, second = (cohort.take(cohort.patients.get_indexer(ids)) for cohort in (training, new))
    correlations = []
    for name in first.layers.keys() & second.layers.keys():
        a, b = first.layers[name], second.layers[name]
        lacking = ~(a.present & b.present)
        chosen = np.unique(np.linspace(0, len(a.features) - 1, _FEATURES).astype(int))
        matched = match_features(a.features[chosen], b.features)
        if (matched >= 0).any() and (~lacking).sum() >= _FEWEST:
            ours = pd.DataFrame(a.without(lacking).values(chosen[matched >= 0])).rank()
            theirs = pd.DataFrame(b.without(lacking).values(matched[matched >= 0])).rank()
            products = ((ours - ours.mean()) * (theirs - theirs.mean())).sum().sum()
            squares = [((x - x.mean()) ** 2).sum().sum() for x in (ours, theirs)]
            correlations.append(products / (np.sqrt(np.prod(squares)) or np.nan))
    return bool(correlations) and max(correlations) < _ALIKE

"""What in a cohort would make its results mislead: data in, findings out.

A check is a function in a file of its own, and a line in `CHECKS`.
"""

from collections.abc import Iterable

import pandas as pd

from ..errors import warn
from ..preprocessing.settings import Preprocessing
from ..tasks.study import Study
from .base import Check, Finding, Subject, check
from .confounders import confounders
from .events import events
from .leaks import leaks
from .missingness import missingness
from .outliers import outliers
from .replicates import of_test_patients, replicates, shared_patients, with_replicates_grouped
from .sentinels import sentinels
from .swaps import swaps
from .unusable import unusable

__all__ = [
    "CHECKS",
    "Check",
    "Finding",
    "Subject",
    "check",
    "of_test_patients",
    "run_checks",
    "shared_patients",
    "table",
    "warn_of",
    "with_replicates_grouped",
]

CHECKS = [
    replicates,
    leaks,
    confounders,
    missingness,
    sentinels,
    unusable,
    swaps,
    outliers,
    events,
]


def run_checks(training: Study, preprocessing: Preprocessing | None = None) -> list[Finding]:
    """Every check's findings on the training patients, or its word that it found nothing."""
    if not isinstance(preprocessing, Preprocessing):  # a model refuses anything else itself
        preprocessing = Preprocessing()
    preprocessing.check(training.cohort.layers)
    subject = Subject(training, preprocessing)
    return [finding for each in CHECKS for finding in each(subject)]


def table(findings: Iterable[Finding]) -> pd.DataFrame:
    """A row for each finding, the serious ones first."""
    order = ["serious", "note", "ok"]
    rows = [(f.check, f.layer, f.level, f.text) for f in findings]
    rows.sort(key=lambda row: order.index(row[2]))
    return pd.DataFrame(rows, columns=["check", "layer", "level", "finding"], dtype=object)


def warn_of(findings: Iterable[Finding]) -> None:
    """Issue a warning for each serious finding."""
    for finding in findings:
        if finding.level == "serious":
            warn(finding.text)

"""Too few patients or events for what is asked."""

from collections.abc import Iterator

import numpy as np

from .base import Finding, Subject, check

TOO_FEW, FEW = 8, 20
PER_COVARIATE = 10


@check("There are enough patients of each kind.")
def events(subject: Subject) -> Iterator[Finding]:
    study, outcome = subject.study, subject.study.outcome
    counts = np.sort([np.count_nonzero(kind & subject.independent) for kind in outcome.kinds])
    has = f"The outcome {outcome.name!r} has {outcome.summary()}"
    if not subject.independent.all():
        has += f", in {study.units} groups"
    # One rare class among several spoils only its own results.
    limiting = counts[-2:][0]
    if limiting < TOO_FEW:
        yield Finding("serious", f"{has}: too few to learn from, or to judge a model by.")
    elif counts[0] < FEW:
        yield Finding("note", f"{has}: what rests on fewer than {FEW} of a kind is imprecise.")
    elif (sheet := study.cohort.covariates) is not None and limiting < PER_COVARIATE * sheet.shape[
        1
    ]:
        yield Finding(
            "note", f"{has}: fewer than {PER_COVARIATE} for each of {sheet.shape[1]} covariates."
        )

"""A layer of which no feature passes the filters."""

from collections.abc import Iterator

import numpy as np

from ..errors import examples
from ..words import counted
from .base import Finding, Subject, check


@check("Every layer has usable features.")
def unusable(subject: Subject) -> Iterator[Finding]:
    cohort, layers = subject.study.cohort, subject.layers
    empty = [n for n, layer in layers.items() if not subject.preprocessing.usable(layer)[1].any()]
    scored = np.zeros(len(cohort), bool)
    for name in layers.keys() - empty:
        scored |= layers[name].present
    for name in empty:
        alone = cohort.patients[layers[name].present & ~scored]
        who = f"{counted(len(alone), 'patient')} ({examples(alone)})"
        rest = f" Nothing else is known of {who}, who cannot be scored."
        yield Finding(
            "serious" if len(alone) else "note",
            f"Layer {name!r} is not used: each of its features is constant, mostly missing or "
            "nearly always zero." + (rest if len(alone) else ""),
            name,
        )

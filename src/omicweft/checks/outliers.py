"""Patients far from all others, as a failed or contaminated sample is."""

from collections.abc import Iterator

import numpy as np

from ..errors import examples
from ..words import counted
from .base import Finding, Subject, check

DEVIATIONS = 5
"""Robust standard deviations, of the log distance from the average patient."""
BATCH = 0.05
"""So large a share of outliers is hardly one of failed samples."""
FACTOR = 1.8
"""The least that the distance is, as a multiple of the median patient's."""


@check("No patient lies far from all others.")
def outliers(subject: Subject) -> Iterator[Finding]:
    for name, sketch in subject.sketches.items():
        if sketch.transform.of_calls or len(sketch.values) < 10:
            continue
        distances = np.log(np.maximum(np.square(sketch.values).mean(axis=1), 1e-6)) / 2
        excess = distances - np.median(distances)
        far = excess > max(DEVIATIONS * 1.4826 * np.median(np.abs(excess)), np.log(FACTOR))
        if far.any():
            patients = subject.study.cohort.patients[sketch.layer.present]
            many = far.sum() > 5 and far.mean() > BATCH
            way_out = "they may be another batch" if many else "check that the samples did not fail"
            yield Finding(
                "note",
                f"Layer {name!r} has {counted(far.sum(), 'outlying patient')} "
                f"({examples(patients[np.argsort(-excess)[: far.sum()]], 5)}), up to "
                f"{np.exp(excess.max()):.1f} times as far from the average as is usual: "
                f"{way_out}.",
                name,
            )

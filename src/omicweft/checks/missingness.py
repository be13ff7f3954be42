"""Missing values that follow the outcome, from which a model can learn it without any signal."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from ..data.blocks import dense
from ..data.cohort import Layer, feature_name
from ..errors import examples
from .association import of_columns
from ..words import counted
from .base import Finding, Subject, check

FALSE_ALARMS = 0.002
SERIOUS = 0.2
"""The share of the variance in missingness that the outcome explains."""


@check("Neither missing values nor absent layers follow the outcome.")
def missingness(subject: Subject) -> Iterator[Finding]:
    level = FALSE_ALARMS / len(subject.layers)
    for name, layer in subject.layers.items():
        among = subject.independent
        [share], [p] = of_columns(subject.response[among], 1.0 * layer.present[among, None])
        if p < level:
            yield Finding(
                "serious" if share > SERIOUS else "note",
                f"Who lacks layer {name!r} follows the outcome "
                f"({_by_outcome(subject, ~layer.present, np.ones(len(among), bool))}): a model "
                "may learn from its absence.",
                name,
            )
        if layer.stats.missing.any():
            yield from _of_values(subject, layer, level)


def _of_values(subject: Subject, layer: Layer, level: float) -> Iterator[Finding]:
    among = subject.independent[layer.present]
    response, missing = subject.response[layer.present][among], np.zeros(len(among))
    shares, chances = np.zeros(len(layer.features)), np.ones(len(layer.features))
    for positions, block in layer.scan():
        if (gaps := layer.stats.missing[positions] > 0).any():
            blank = np.isnan(dense(block[:, gaps]))
            missing += blank.sum(axis=1) / len(layer.features)
            shares[positions[gaps]], chances[positions[gaps]] = of_columns(response, blank[among])
    [share], [p] = of_columns(response, rankdata(missing[among])[:, None])
    # A feature that few patients lack would follow a rare class by chance.
    gaps = np.minimum(layer.stats.missing, len(among) - layer.stats.missing)
    following = (chances * len(chances) < level) & (gaps >= 8) & (shares > SERIOUS)
    if p < level:
        yield Finding(
            "serious" if share > SERIOUS else "note",
            f"The share of missing values in layer {layer.name!r} follows the outcome "
            f"({_by_outcome(subject, missing, layer.present)}): a model may learn what is missing "
            "in place of what was measured.",
            layer.name,
        )
    elif following.any():
        features = layer.features[np.argsort(-shares * following)[: following.sum()]]
        yield Finding(
            "serious" if shares[following].max() > 2 * SERIOUS else "note",
            f"In layer {layer.name!r}, whether a value is missing follows the outcome in "
            f"{counted(len(features), 'feature')} ({examples(map(feature_name, features))}): a "
            "model may learn what is missing in place of what was measured.",
            layer.name,
        )


def _by_outcome(subject: Subject, missing: np.ndarray, patients: np.ndarray) -> str:
    """The mean of `missing` at the two ends of the outcome."""
    outcome, response = subject.study.outcome, subject.response[patients, 0]
    sides = outcome.array[patients] if outcome.has_classes else 1 * (response > np.median(response))
    means = sorted((missing[sides == k].mean(), str(outcome.classes[k])) for k in np.unique(sides))
    return " and ".join(
        f"{100 * mean:.2g}% in {label!r}".replace("1e+02", "100")
        for mean, label in (means[-1], means[0])
    )

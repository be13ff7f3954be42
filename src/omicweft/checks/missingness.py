"""Missing values that follow the outcome, from which a model can learn it without any signal."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from ..data.blocks import dense
from ..data.cohort import Layer, feature_name
from ..errors import examples
from ..words import counted
from .association import of_columns
from .base import Finding, Subject, check

FALSE_ALARMS = 0.002
SERIOUS = 0.2
"""The share of the variance in missingness that the outcome explains."""


@check("Neither missing values nor absent layers follow the outcome.")
def missingness(subject: Subject) -> Iterator[Finding]:
    level = FALSE_ALARMS / max(len(subject.layers), 1)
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
        codes = subject.transform(name).missing_codes
        if codes or layer.stats.missing.any():
            yield from _of_values(subject, layer, codes, level)


def _of_values(
    subject: Subject, layer: Layer, codes: tuple[float, ...], level: float
) -> Iterator[Finding]:
    among = subject.independent[layer.present]
    response, missing = subject.response[layer.present][among], np.zeros(len(among))
    shares, chances = np.zeros(len(layer.features)), np.ones(len(layer.features))
    for positions, block in layer.scan():
        blank = np.isnan(values := dense(block))
        for code in codes:
            blank |= values == code
        missing += blank.sum(axis=1) / len(layer.features)
        # A feature that few patients lack would follow a rare class by chance.
        lacking = blank.sum(axis=0)
        if (gaps := np.minimum(lacking, len(blank) - lacking) >= 8).any():
            found = of_columns(response, blank[among][:, gaps])
            shares[positions[gaps]], chances[positions[gaps]] = found
    [share], [p] = of_columns(response, rankdata(missing[among])[:, None])
    following = (chances * len(chances) < level) & (shares > SERIOUS)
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

"""One layer of a new site, brought to what a fitted model knows. No outcome is used."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..data.cohort import Layer, feature_name
from ..errors import InputError, examples
from ..guard.expectation import Expectation
from ..guard.names import respellings, with_zeros
from ..guard.profile import SMALLEST_SET, Profile
from ..storage import stored
from .batches import holds_calls

LEAST_RECOVERED = 0.25
"""Of what a layer tells, the share that the site must measure, or let be inferred."""
LEAST_MATCHED = 0.1


@stored("site_layer")
@dataclass(frozen=True, eq=False)
class SiteLayer:
    """How a site's layer differs from the model's, apart from its scale."""

    patients: int
    names: dict[str, str]
    """The site's name of each feature that it spells otherwise, with the model's."""
    made_up: list[str]
    """The model's features that the site does not measure."""
    recovered: float
    """The share of what the layer tells that is measured or made up for."""
    structure: float = 1.0
    """The share of the training features' joint structure that the site's show."""

    @classmethod
    def fit(cls, layer: Layer, expectation: Expectation, anchors: list[str]) -> Self:
        """Refuses, with the reason as a phrase that follows the layer's name."""
        features, profile = expectation.features, expectation.profile
        assert profile is not None
        if (patients := int(layer.present.sum())) < SMALLEST_SET:
            raise InputError(
                f"has {patients} reference patients, and adapting needs at least {SMALLEST_SET} "
                "(30 or more for good probabilities): bring more"
            )
        names = respellings(expectation, anchors, layer, across_types=True)
        layer = with_zeros(layer.renamed(names), expectation)
        given = (~np.isnan(layer.named(features))).sum(axis=0) >= min(patients / 2, SMALLEST_SET)
        lacking = np.argsort(given - expectation.weights, kind="stable")[: (~given).sum()]
        made_up, recovered = [features[at] for at in lacking], profile.recovered(given)
        if given.mean() < LEAST_MATCHED or recovered < LEAST_RECOVERED:
            raise InputError(
                f"lacks {len(made_up)} of the model's {len(features)} features, and the rest make "
                f"up for too little: the model wants names like "
                f"{examples(map(feature_name, made_up))}, and the layer has "
                f"{examples(map(feature_name, layer.features))}; rename them to match, or train "
                "on the features that both sites measure"
            )
        return cls(patients, names, sorted(made_up), recovered)

    def completed(self, layer: Layer, profile: Profile) -> Layer:
        """With each made-up feature at its expectation, given the patient's other features."""
        if not self.made_up:
            return layer
        features = profile.scores.features_in
        values = layer.named(features)
        lacking = np.isin(np.array(profile.scores.features, object), self.made_up)
        given = ~lacking[profile.watched]
        to_factors, loadings = profile.factors.regression(given)
        scores = np.tile(profile.centre.astype(float), (len(values), 1))
        seen = np.nan_to_num(profile.read(layer))[:, given]
        scores[:, profile.watched] += seen @ to_factors @ loadings / profile.emphasis
        at, depth = np.flatnonzero(lacking), profile.scores.transform.depth(layer)
        values[:, at] = profile.scores.take(at).inverse(scores[:, at]) * depth
        return layer.holding(values, features)


def has_moved(layer: Layer, expectation: Expectation) -> bool:
    """Whether a site's layer needs aligning, for a model that was trained on one scale."""
    profile = expectation.profile
    assert profile is not None
    values = layer.named(expectation.features)
    if holds_calls(layer) and profile.scores.transform.of_calls:
        ends = np.nanmin(values), np.nanmax(values)
        return bool(ends[0] < np.nanmin(expectation.low) or ends[1] > np.nanmax(expectation.high))
    scores = profile.read(layer)
    return (
        not profile.has_structure
        or profile.shows(profile.shift(scores))
        or profile.has_stray_feature(scores)
        or bool(expectation.judge(layer).unfamiliar.mean() > 0.25)
    )


def on_training_scale(layer: Layer, profile: Profile) -> Layer:
    """From a site's normal scores to the values that have those ranks in training."""
    features = profile.scores.features
    values = profile.scores.inverse(layer.named(features) + profile.centre)
    return replace(layer.holding(values, features), aligned=False)

"""Finding a model's layers and features, by name, in new data."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..annotation import gene_symbols, match_features
from ..data.cohort import Cohort, Layer, feature_name
from ..errors import Function, InputError, examples, warn
from .expectation import Expectation

_LEAST_KNOWN = 0.2
"""Of the names in a list of what was found, the share that shows it to be in the model's scheme."""
_FEWEST_FOR_BLANK = 5
"""In fewer patients, a column without values is just some missing values."""


def known_layers(cohort: Cohort, names: Collection[str]) -> Cohort:
    """The cohort with just the layers that a model knows."""
    known = cohort.only(names)
    if not known.layers:
        raise InputError(
            f"The model knows the layers {examples(names, 20)}, but the data have "
            f"{examples(cohort.layers, 20)}: rename them to match."
        )
    unknown = [name for name in cohort.layers if name not in names]
    if unknown and (absent := [name for name in names if name not in known.layers]):
        warn(
            f"The model does not know the layer {examples(unknown)}, "
            f"and finds no {examples(absent)}."
        )
    return known


def respellings(
    expectation: Expectation, also_read: Sequence[str], layer: Layer, across_types: bool = False
) -> dict[str, str]:
    """The layer's name of each feature that it spells otherwise, with the model's."""
    wanted = list(dict.fromkeys([*expectation.features, *also_read, *expectation.listed]))
    if (layer.positions(wanted) >= 0).all():
        return {}
    found = match_features(wanted, layer.features, across_types=across_types)
    pairs = zip(
        layer.features[found[found >= 0]], np.array(wanted, object)[found >= 0], strict=True
    )
    return {theirs: ours for theirs, ours in pairs if theirs != ours}


def with_zeros(layer: Layer, expectation: Expectation) -> Layer:
    """A list of what was found, with a zero for each name from training that it omits."""
    omitted = np.array(expectation.listed, object)[layer.positions(expectation.listed) < 0]
    if not (len(omitted) and _same_scheme(layer, expectation.listed)):
        return layer
    values = np.hstack([layer.values(), np.zeros((layer.present.sum(), len(omitted)))])
    return layer.holding(values, [*layer.features, *omitted])


def _same_scheme(layer: Layer, listed: list[str]) -> bool:
    if layer.features.isin(listed).mean() >= _LEAST_KNOWN:
        return True
    # A tumour may have mutations only in genes that no training tumour had.
    sides = layer.features.to_numpy(), np.array(listed, object)
    return all(np.mean(gene_symbols(names) == names) > 0.5 for names in sides)


def matched(
    cohort: Cohort,
    expectations: Mapping[str, Expectation],
    also_read: Mapping[str, list[str]],
    made_up: Mapping[str, list[str]],
) -> Cohort:
    """The cohort under the model's feature names, and those that its alignment has `also_read`.

    It is not expected to have the features that are `made_up`.
    """
    layers = {}
    for name, layer in cohort.layers.items():
        expectation = expectations[name]
        if expectation.features and layer.present.any():
            if names := respellings(expectation, also_read.get(name, []), layer):
                layer = layer.renamed(names)
            features = np.array(expectation.features, object)
            omitted = features[layer.positions(features) < 0]
            if layer is not (layer := with_zeros(layer, expectation)) and len(omitted):
                warn(
                    f"Layer {name!r} does not list {len(omitted)} of the model's {len(features)} "
                    f"features ({examples(map(feature_name, omitted))}); it names only what was "
                    "found, so they count as zero."
                )
            _check_lacking(layer, expectation, set(made_up.get(name, ())))
        layers[name] = layer
    return replace(cohort, layers=layers)


def _check_lacking(layer: Layer, expectation: Expectation, made_up: set[str]) -> None:
    needed = np.array([key not in made_up for key in expectation.features])
    features = np.array(expectation.features, object)[needed]
    absent = layer.positions(features) < 0
    if 2 * absent.sum() > len(features):
        raise InputError(
            t"Layer {layer.name!r} lacks {absent.sum()} of the model's {len(features)} features: "
            t"the model wants names like {examples(map(feature_name, features[absent]))}, and the "
            t"layer has {examples(map(feature_name, layer.features))}; rename them to match, or "
            t"let {Function('Model.adapt')} match gene IDs and make up for the rest."
        )
    if layer.present.sum() >= _FEWEST_FOR_BLANK:
        absent = np.isnan(layer.named(features)).all(axis=0)
    if absent.any():
        weights = expectation.weights[needed][absent]
        names = features[absent][np.argsort(-weights, kind="stable")]
        warn(
            f"Layer {layer.name!r} lacks {absent.sum()} of the model's {len(features)} features "
            f"({examples(map(feature_name, names))}), which hold {weights.sum():.0%} of what the "
            "layer tells; they are filled from training values."
        )

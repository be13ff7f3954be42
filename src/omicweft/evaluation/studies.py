"""Variants of a model on the same folds: its components, its layers, the PSN's choices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import comb
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..data.cohort import Cohort
from ..errors import InputError, check_number, examples, warn
from ..models import Model
from ..tasks.study import Study
from .design import Design, Split
from .evaluate import evaluate

MOST_SUBSETS = 63
COMPONENTS = {
    "NN": {"graph_attention": False, "fusion": "concatenate"},
    "NN + trust": {"graph_attention": False, "fusion": "trust"},
    "GAT + NN": {"graph_attention": True, "fusion": "concatenate"},
    "GAT + trust": {"graph_attention": True, "fusion": "trust"},
}
PSN_FEATURES = ("centrality", "modularity", "both", "abridged")
PSN_FUSIONS = ("feature", "network")
PSN_LEARNERS = ("svm", "random_forest", "logistic", "tree")


@dataclass(frozen=True)
class Variant:
    model: Model
    layers: tuple[str, ...] | None = None
    """None for all."""

    def changed(self, **settings: Any) -> Self:
        return replace(self, model=clone(self.model).set_params(**settings))


def component_variants(teminet: Model) -> dict[str, Variant]:
    return {name: Variant(teminet).changed(**own) for name, own in COMPONENTS.items()}


def layer_variants(model: Model, layers: Sequence[str], max_size: int | None) -> dict[str, Variant]:
    """Each subset of up to `max_size` layers, and all layers together."""
    max_size = len(layers) if max_size is None else max_size
    check_number("max_size", max_size, 1, whole=True)
    sizes = sorted({*range(1, min(max_size, len(layers)) + 1), len(layers)})
    if max_size > 1 and (count := sum(comb(len(layers), size) for size in sizes)) > MOST_SUBSETS:
        raise InputError(
            f"{len(layers)} layers give {count} subsets, and at most {MOST_SUBSETS} are studied: "
            "set a smaller max_size."
        )
    subsets = (subset for size in sizes for subset in combinations(layers, size))
    return {" + ".join(subset): Variant(model, subset) for subset in subsets}


def psn_variants(psn: Model, training: Study) -> dict[str, Variant]:
    layers = list(training.cohort.layers)
    learners = PSN_LEARNERS if training.outcome.has_classes else ()
    # The paper's variants differ in their network features, so nothing else may carry them.
    plain = Variant(psn).changed(propagate=False)
    network = plain.changed(classifier="network", eliminate=False)
    sources = {layer: replace(network, layers=(layer,)) for layer in layers}
    if len(layers) > 1:
        sources |= {f"{fusion} fusion": network.changed(fusion=fusion) for fusion in PSN_FUSIONS}
    variants = {
        f"{name}: {features}": source.changed(features=features)
        for (name, source), features in product(sources.items(), PSN_FEATURES)
    }
    for learner, eliminate in product(learners, (False, True)):
        variants[learner + " + elimination" * eliminate] = plain.changed(
            features="both", classifier=learner, eliminate=eliminate
        )
    return variants


def score_variants(
    design: Design,
    variants: Mapping[str, Variant],
    *,
    positive: object = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """A row for each variant and metric, with its `value`. The design's seed seeds the models."""
    rows, scores = [], {}
    for layers in dict.fromkeys(variant.layers for variant in variants.values()):
        models = {
            name: variant.changed(random_state=design.seed).model
            for name, variant in variants.items()
            if variant.layers == layers
        }
        own = design if layers is None else with_layers(design, layers)
        if own is None:
            warn(f"Too few patients have the layer {examples(layers or ())} to study it alone.")
            continue
        # F1 must refer to one class in all variants, whoever is left in each.
        position = design.training.outcome.positive_class(positive)
        label = None if position is None else design.training.outcome.classes[position]
        result = evaluate(own, models, positive=label, n_jobs=n_jobs)
        for name, repeats in result.held_out.items():
            patients = np.mean([np.count_nonzero(repeat.codes >= 0) for repeat in repeats])
            scores[name] = result.values(name) | {"patients": patients}
    for name in variants:
        rows += [(name, *pair) for pair in scores.get(name, {}).items()]
    return pd.DataFrame(rows, columns=["variant", "metric", "value"])


def with_layers(design: Design, layers: Iterable[str]) -> Design | None:
    """The same folds, of those who have one of `layers`; None if they are too few to be used."""
    kept = set(layers)

    def blanked(cohort: Cohort) -> Cohort:
        # The other layers stay, empty, so that settings which name them remain valid.
        own = {n: x.without(np.full(len(cohort), n not in kept)) for n, x in cohort.layers.items()}
        return replace(cohort, layers=own)

    def narrowed(study: Study) -> Study:
        study = replace(study, cohort=blanked(study.cohort))
        return study.take(np.flatnonzero(study.cohort.measured))

    cohort = blanked(design.cohort)
    measured = cohort.measured
    position = np.cumsum(measured) - 1
    splits = [
        Split(split.repeat, narrowed(split.training), position[test])
        for split in design.splits
        if len(test := split.test[measured[split.test]])
    ]
    if not splits or not all(_learnable(split.training) for split in splits):
        return None
    return replace(
        design,
        cohort=cohort.take(np.flatnonzero(measured)),
        training=narrowed(design.training),
        scored=narrowed(design.scored),
        splits=splits,
    )


def _learnable(training: Study) -> bool:
    outcome = training.outcome
    enough = sum(kind.sum() >= 2 for kind in outcome.kinds) >= min(2, len(outcome.kinds))
    return training.units >= 2 and enough and outcome.varies


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """The `mean` and `sd` of `value` over `seed`, for each combination of the other columns."""
    keys = [name for name in runs.columns if name not in ("seed", "value")]
    return runs.groupby(keys, sort=False)["value"].agg(mean="mean", sd="std").reset_index()

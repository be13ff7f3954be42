"""How fitted models fare as the held-out patients lose a growing share of one layer's values."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..data.cohort import Cohort
from ..errors import InputError, check_number
from ..models import Model
from ..tasks.predictions import Predictions
from .design import Design, Split
from .evaluate import fitted_splits, prepared
from .metrics import point_metrics

SHARES: tuple[float, ...] = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9)


def masked(cohort: Cohort, name: str, share: float, seed: Sequence[int]) -> Cohort:
    """The cohort with each value of one layer missing by this chance.

    With one seed, a larger share masks all that a smaller one does. A patient left with no value
    lacks the layer.
    """
    layer = cohort.layers.get(name)
    if layer is None:
        return cohort
    values = np.full((len(cohort), len(layer.features)), np.nan)
    values[layer.present] = layer.values()
    values[np.random.default_rng(seed).random(values.shape, np.float32) < share] = np.nan
    rows, columns = map(np.arange, values.shape)
    layer = replace(layer, matrix=values, rows=rows, columns=columns)
    return replace(cohort, layers=cohort.layers | {name: layer.without(np.isnan(values).all(1))})


def score_masked(
    design: Design,
    fitted: Iterable[tuple[Split, Mapping[str, Model]]],
    shares: Sequence[float] = SHARES,
    *,
    positive: object = None,
) -> pd.DataFrame:
    """A row for each model (`variant`), `layer`, share (`masked`) and `metric`, with its `value`.

    `fitted` gives each split of the design with the models fitted to it. All get the same masks.
    """
    shares, position = _checked(shares), design.training.outcome.positive_class(positive)
    scored = design.scored
    layers = [name for name, layer in scored.cohort.layers.items() if layer.present.any()]
    folds: dict[tuple[str, str, float], list[list[Predictions]]] = defaultdict(
        lambda: [[] for _ in range(design.repeats)]
    )
    for fold, (split, models) in enumerate(fitted):
        for name, model in models.items():
            cohort = prepared(model, design.cohort, split.test)
            whole = model.assess(cohort)
            for (index, layer), share in product(enumerate(layers), shares):
                seed = (design.seed, fold, index)
                own = model.assess(masked(cohort, layer, share, seed)) if share else whole
                folds[name, layer, share][split.repeat].append(own)

    rows = []
    for key, parts in folds.items():
        repeats = [Predictions.join(own).reindex(scored.cohort.patients) for own in parts]
        every = Predictions.join(repeats)
        if (every.codes < 0).all():
            continue  # the only layer is gone
        values = point_metrics(repeats, scored.outcome, position)
        values["uncertainty"] = pd.Series(every["uncertainty"]).mean()
        rows += [(*key, *pair) for pair in values.items()]
    return pd.DataFrame(rows, columns=["variant", "layer", "masked", "metric", "value"])


def fit_and_mask(
    design: Design,
    models: Mapping[str, Model],
    shares: Sequence[float] = SHARES,
    *,
    positive: object = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """`score_masked`, of models fitted once to each split with the design's seed."""
    seeded = [clone(model).set_params(random_state=design.seed) for model in models.values()]
    fitted = (
        (split, {name: own.model for name, own in zip(models, trained, strict=True)})
        for split, trained in fitted_splits(design, seeded, n_jobs, progress=False)
        if split is not None
    )
    return score_masked(design, fitted, shares, positive=positive)


def _checked(shares: Sequence[float]) -> list[float]:
    if np.ndim(shares) != 1 or not len(shares):
        raise InputError(f"shares must be a list of numbers from 0 to 1, not {shares!r}.")
    for share in shares:
        check_number("Each of the shares", share, 0, 1)
    return sorted(set(map(float, shares)))

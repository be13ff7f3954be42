"""A permutation test: the whole evaluation again, with the training labels shuffled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from ..models import Model
from ..tasks.study import Study
from .design import Design
from .evaluate import Evaluation, evaluate


def shuffled(study: Study, rng: np.random.Generator) -> Study:
    """Shuffle the labels: of whole groups if each has one label, else within the groups."""
    values, patients = study.outcome.array, np.arange(len(study))
    groups = patients if study.groups is None else pd.factorize(study.groups)[0]
    first = np.unique(groups, return_index=True)[1]
    if (values[first][groups] == values).all():
        order = rng.permutation(first)[groups]
    else:
        order = pd.Series(patients).groupby(groups).transform(rng.permutation).to_numpy()
    return replace(study, outcome=study.outcome.take(order))


def permutation_test(
    observed: Evaluation,
    models: Mapping[str, Model],
    count: int,
    n_jobs: int | None,
    progress: bool,
) -> pd.DataFrame:
    """For each model, how often shuffled labels reach its AUC, R² or concordance."""
    design, rng = observed.design, np.random.default_rng(observed.design.seed)
    metric, null = observed.bootstrap.key_metrics.headline, []

    def scores(evaluation: Evaluation) -> np.ndarray:
        return np.array([evaluation.values(name)[metric] for name in models])

    for _ in tqdm(range(count), "Permuting", disable=not progress):
        if design.folds:
            labels = shuffled(design.training, rng)
            again = Design.in_folds(
                design.cohort, labels, design.folds, design.repeats, design.seed
            )
            null.append(scores(evaluate(again, models, n_jobs=n_jobs)))
        else:
            # The fitted models owe nothing to the test labels, so those can be shuffled instead.
            again = replace(design, scored=shuffled(design.scored, rng))
            null.append(scores(replace(observed, design=again)))
    score, nulls = scores(observed), np.array(null)
    return pd.DataFrame(
        {
            "model": list(models),
            metric: score,
            f"shuffled_{metric}": nulls.mean(axis=0),
            # Test patients of one class have no AUC, which must not pass for an unmatched one.
            "p": (1 + (~(nulls < score - 1e-12)).sum(axis=0)) / (1 + count),
        }
    )

"""A permutation test: the whole evaluation again, with the training labels shuffled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from ..data.study import Study
from ..models._base import Model
from .design import Design
from .evaluate import Evaluation, evaluate


def shuffled(study: Study, rng: np.random.Generator) -> Study:
    """Shuffle the labels: of whole groups if each has one label, else within the groups."""
    codes = study.outcome.codes
    groups = np.arange(len(study)) if study.groups is None else pd.factorize(study.groups)[0]
    of_group = codes[np.unique(groups, return_index=True)[1]]
    if (of_group[groups] == codes).all():
        codes = rng.permutation(of_group)[groups]
    else:
        codes = pd.Series(codes).groupby(groups).transform(rng.permutation).to_numpy()
    return replace(study, outcome=replace(study.outcome, codes=codes))


def permutation_test(
    observed: Evaluation,
    models: Mapping[str, Model],
    count: int,
    n_jobs: int | None,
    progress: bool,
) -> pd.DataFrame:
    """For each model, how often shuffled labels reach its AUC."""
    design, rng = observed.design, np.random.default_rng(observed.design.seed)
    null = []
    for _ in tqdm(range(count), "Permuting", disable=not progress):
        if design.folds:
            labels = shuffled(design.training, rng)
            again = Design.in_folds(
                design.cohort, labels, design.folds, design.repeats, design.seed
            )
            null.append(_aucs(evaluate(again, models, n_jobs=n_jobs)))
        else:
            # The fitted models owe nothing to the test labels, so those can be shuffled instead.
            again = replace(design, scored=shuffled(design.scored, rng))
            null.append(_aucs(replace(observed, design=again)))
    auc, nulls = _aucs(observed), np.array(null)
    return pd.DataFrame(
        {
            "model": list(models),
            "auc": auc,
            "shuffled_auc": nulls.mean(axis=0),
            # Test patients of one class have no AUC, which must not pass for an unmatched one.
            "p": (1 + (~(nulls < auc - 1e-12)).sum(axis=0)) / (1 + count),
        }
    )


def _aucs(evaluation: Evaluation) -> np.ndarray:
    return np.array([evaluation.values(name)["auc"] for name in evaluation.held_out])

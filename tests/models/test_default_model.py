"""What the default ensemble must find, and what must not fool it."""

import numpy as np
import pandas as pd
import pytest
from cohorts import mudata
from sklearn.metrics import roc_auc_score

import omicweft as ow


def auc(layers, cases, trained, **options):
    """Of the default model, on the patients after the first `trained`."""
    ids = [f"P{i:04}" for i in range(len(cases))]
    frames = {name: pd.DataFrame(x, ids).add_prefix(name) for name, x in layers.items()}
    columns = [pd.Series(x, ids, name=name) for name, x in options.items()]
    data = mudata(frames, pd.Series(np.where(cases, "ill", "well"), ids, name="y"), *columns)
    model = ow.models.Ensemble(n_jobs=1).fit(data[:trained], "y", covariates=list(options) or None)
    return roc_auc_score(cases[trained:], model.predict_proba(data[trained:])[:, 0])


def test_a_pair_that_matters_only_together_is_found_among_many():
    values = np.random.default_rng(0).normal(size=(400, 600))
    assert auc({"rna": values}, values[:, 17] * values[:, 400] > 0, 200) > 0.85


@pytest.mark.parametrize("seed", range(2))
def test_blanks_that_follow_the_outcome_are_not_learned(seed):
    rng = np.random.default_rng(seed)
    values, cases = rng.normal(size=(750, 150)), np.arange(750) % 2 == 0
    values[cases[:, None] & (rng.random(values.shape) < 0.4)] = np.nan
    assert auc({"protein": values}, cases, 150) < 0.58


@pytest.mark.parametrize("as_covariate", [False, True])
def test_wide_layers_of_noise_do_not_drown_what_is_narrow(as_covariate):
    rng = np.random.default_rng(0)
    cases = np.arange(600) % 2 == 0
    narrow = rng.normal(size=(600, 5)) + np.outer(cases, [1.5, 0, 0, 0, 0])
    noise = {name: rng.normal(size=(600, 400)) for name in ("a", "b", "c")}
    if as_covariate:
        found = auc(noise, cases, 120, age=narrow[:, 0])
    else:
        found = auc(noise | {"narrow": narrow}, cases, 120)
    assert found > roc_auc_score(cases[120:], narrow[120:, 0]) - 0.04

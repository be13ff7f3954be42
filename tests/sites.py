"""Simulated labs, for the tests of the guard, of batches and of adapting."""

import warnings

import numpy as np
import pandas as pd
from cohorts import mudata
from sklearn.metrics import roc_auc_score

import omicweft as ow

MARKERS = 4


def site(patients=100, seed=0, features=60, cases=0.5, effect=1.5, prefix="P", layer="g"):
    """Log2 values in modules, with means of their own. The first features are higher in cases."""
    fixed, rng = np.random.default_rng(features), np.random.default_rng([seed, 1])
    means, spreads = fixed.uniform(6, 12, features), fixed.uniform(0.5, 1.2, features)
    case = rng.permutation(np.arange(patients) < round(cases * patients))
    values = 0.7 * rng.normal(size=(patients, 5))[:, np.arange(features) % 5]
    values += 0.7 * rng.normal(size=values.shape)
    values[:, :MARKERS] += effect * case[:, None]
    ids = [f"{prefix}{i:03}" for i in range(patients)]
    frame = pd.DataFrame(means + spreads * values, ids, [f"{layer}{j}" for j in range(features)])
    return frame, pd.Series(np.where(case, "case", "well"), ids, name="y")


def data(frame, *columns):
    return mudata({"rna": frame}, *columns)


def pooled(*sites):
    """Several labs in one table, with a column ``lab``."""
    frames, labels = zip(*sites, strict=True)
    lab = pd.concat([pd.Series(f"lab{i}", y.index, name="lab") for i, y in enumerate(labels)])
    return data(pd.concat(frames), pd.concat(labels), lab)


def ridge(**settings):
    """A quick model that can be stored."""
    return ow.models.Ensemble(learners=[("ridge", ow.learners.Ridge())], inner_folds=3, **settings)


def risk(model, cohort):
    """Each patient's probability of being a case, by ID."""
    return pd.Series(model.predict_proba(cohort)[:, 0], list(cohort.obs_names))


def auc(model, frame, y):
    return roc_auc_score(y == "case", risk(model, data(frame))[y.index])


def quietly(function, *args, **options):
    with warnings.catch_warnings(action="ignore", category=ow.DataWarning):
        return function(*args, **options)

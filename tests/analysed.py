"""Cohorts with results, computed once for the tests of the plots and the report."""

from functools import cache

import numpy as np
from cohorts import frames, mudata

import omicweft as ow

SCRIPT = "<script>window.ran = 1</script>"
DOLLARS = r"$\frac$ or $5"
LONG = "x" * 200
QUICK = {"epochs": 2, "hidden": (8,), "inner_folds": 2, "backend": "python"}
# Small batches give two epochs enough steps to learn.
LEARNS = {**QUICK, "batch_size": 4, "learning_rate": 0.02}
SETS = {"key": "teminet", "top": 3, "min_size": 2}
RUN = {"folds": 2, "verbose": False}


@cache
def full():
    """Every result, for 40 patients of the class `SCRIPT`, 20 of `DOLLARS` and 4 without."""
    layers, y = frames(64, 8, (SCRIPT, DOLLARS), effect=0)
    y[:] = np.where(np.arange(64) % 3 == 2, DOLLARS, SCRIPT)
    for layer in layers.values():
        layer.iloc[:, :3] += 3.5 * (y == DOLLARS).to_numpy()[:, None]
    y.iloc[[0, 1, 2, 3]] = None
    layers["rna"] = layers["rna"].rename(columns={"rna0": SCRIPT, "rna1": DOLLARS, "rna2": LONG})
    layers["protein"] = layers["protein"].iloc[10:]
    data = mudata(layers, y.astype("category"))
    ow.tl.teminet(data, "y", **RUN, **LEARNS)
    models = [ow.models.TEMINET(**LEARNS), "ridge", "majority"]
    ow.tl.evaluate(data, "y", models, **RUN)
    ow.tl.stability(data, "teminet", n_pairs=1, verbose=False)
    ow.tl.attention(data, "teminet")
    ow.tl.enrich(data, {"odd": [SCRIPT, DOLLARS, LONG], LONG: ["rna3", "rna4", "rna5"]}, **SETS)
    ow.tl.panel(data, "teminet", sizes=[1, 2, 4], **RUN)
    ow.tl.study_layers(data, "y", "ridge", seeds=2, **RUN)
    ow.tl.study_masking(data, "y", ["ridge", "majority"], shares=[0, 0.5], seeds=1, **RUN)
    ow.pp.coexpression(data, threshold=0.001, backend="python")
    ow.pp.patient_network(data, backend="python")
    ow.pp.snf(data, backend="python")
    return data


@cache
def three():
    """Three classes that are numbers, a balanced decision, and two repeats."""
    data = mudata(*frames(45, 6, (1, 2, 3), effect=5))
    data.obs["y"] = data.obs["y"].astype("Int64").mask(np.arange(45) % 9 == 0)
    ow.tl.teminet(data, "y", repeats=2, decision="balanced", **RUN, **LEARNS)
    ow.tl.evaluate(data, "y", ["ridge", "majority"], repeats=2, **RUN)
    ow.tl.attribute(data, "teminet")
    return data


@cache
def noise():
    data = mudata(*frames(40, 6, effect=0))
    ow.tl.teminet(data, "y", **RUN, **QUICK)
    ow.tl.attribute(data, "teminet")
    return data


def _simulated(task):
    """With an age that tells a little, and a covariate of odd name and levels that does not."""
    sizes = {"protein": 6, "rna": 6}
    data = ow.datasets.simulate(160, sizes, task=task, n_markers=3, effect=2.5, missing_layers=0.1)
    rng = np.random.default_rng(0)
    data.obs[SCRIPT] = rng.choice([DOLLARS, "<b>II</b>"], 160)
    if task == "survival":
        data.obs["time"] = (data.obs["time"] * 900).round(-1)
    elif task == "regression":
        data.obs["outcome"] = (500 + 200 * data.obs["outcome"]).mask(np.arange(160) < 2)
    tells = data.obs["time" if task == "survival" else "outcome"].astype(object).rank(pct=True)
    data.obs["age"] = (70 - 10 * tells + rng.normal(0, 6, 160)).astype(float)
    return data


def _explained(task, repeats=1, **options):
    data = _simulated(task)
    ow.tl.teminet(data, "outcome", repeats=repeats, **options, **RUN, **LEARNS)
    ow.tl.evaluate(data, "outcome", ["ridge", "majority"], repeats=repeats, **options, **RUN)
    ow.tl.attribute(data, "teminet")
    ow.tl.panel(data, "teminet", sizes=[1, 3], **RUN)
    ow.tl.study_layers(data, "outcome", "ridge", seeds=1, **options, **RUN)
    ow.pp.patient_network(data, backend="python")
    ow.pp.snf(data, backend="python")
    return data


@cache
def survival():
    """Tied times and covariates."""
    return _explained("survival", time="time", times=[200, 600], covariates=["age", SCRIPT])


@cache
def regression():
    """Two repeats, two unlabelled patients, and no covariate."""
    return _explained("regression", repeats=2)


def _long(name):
    return f"{name}_".ljust(200, "W")


def long_named(task, patients=90):
    """Every name is 200 characters long: patients, layers, features, classes and columns."""
    sizes = {_long("protein"): 12, _long("rna"): 20}
    more = {"n_classes": 3} if task == "classification" else {}
    data = ow.datasets.simulate(
        patients, sizes, task=task, n_markers=4, effect=3, missing_layers=0.1, **more
    )
    layers = {
        name: mod.to_df().rename(
            index=_long, columns=lambda feature: _long(feature.replace("W", ""))
        )
        for name, mod in data.mod.items()
    }
    sheet = data.obs.filter(["outcome", "time"]).rename(index=_long)
    if task == "classification":
        sheet["outcome"] = sheet["outcome"].astype(str).map(_long)
    sheet["site"] = [_long(at % 2) for at in range(patients)]
    data = mudata(layers, *(column for _, column in sheet.rename(columns=_long).items()))
    question = {"time": _long("time")} if task == "survival" else {}
    question |= {"covariates": [_long("site")], "folds": 2, "verbose": False}
    ridge = [("ridge", ow.learners.Ridge())]
    ow.tl.ensemble(data, _long("outcome"), learners=ridge, inner_folds=2, **question)
    ow.tl.attribute(data)
    return data


@cache
def whole_job():
    """Survival, with scores by a column of odd name and levels."""
    data = _simulated("survival")
    ow.run(
        data, "outcome", time="time", by=[SCRIPT], models=["ridge"], stability=0, n_jobs=1, **RUN
    )
    return data

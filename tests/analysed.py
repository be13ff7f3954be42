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

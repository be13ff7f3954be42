"""Simulated cohorts that are large in one way each. Nothing was tuned on them."""

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse, special

import omicweft as ow


def _one_layer(name, values, classes):
    patients, features = values.shape
    obs = pd.DataFrame(index=[f"P{i}" for i in range(patients)])
    var = pd.DataFrame(index=[f"{name}_{j}" for j in range(features)])
    data = MuData({name: AnnData(values, obs=obs, var=var)})
    data.obs["outcome"] = pd.Categorical([f"class_{k}" for k in classes])
    return data


def probes(patients=500, features=450_000):
    """Methylation's beta values, as doubles, which is how a table of text is read."""
    rng, classes = np.random.default_rng(7), np.arange(patients) % 2
    values, level = np.empty((patients, features)), rng.normal(0, 1.5, features)
    shift = 0.5 * (rng.random(features) < 0.001)
    for row, own in zip(values, classes, strict=True):
        special.expit(level + own * shift + rng.standard_normal(features), out=row)
    return _one_layer("methylation", values, classes)


def cells(count=50_000, genes=20_000, detected=1000):
    """Sparse counts of five cell types; a few genes are in most cells, and most in few."""
    rng, classes = np.random.default_rng(7), np.arange(count) % 5
    rates = rng.lognormal(0, 1.5, genes) * np.where(rng.random((5, genes)) < 0.01, 3, 1)
    reach = rates.cumsum(axis=1) / rates.sum(axis=1, keepdims=True)
    reads = np.concatenate([reach[k].searchsorted(rng.random(detected)) for k in classes])
    rows = np.arange(count + 1) * detected
    counts = sparse.csr_matrix((np.ones(len(reads), np.float32), reads, rows), (count, genes))
    counts.sum_duplicates()
    return _one_layer("rna", counts, classes)


def _simulated(patients, features, **options):
    return lambda: ow.datasets.simulate(patients, features, random_state=7, **options)


SHAPES = {
    "small": _simulated(100, 300),
    "patients": _simulated(5000, 500),
    "probes": probes,
    "layers": _simulated(200, {f"layer{i}": 500 for i in range(10)}, missing_layers=0.1),
    "classes": _simulated(600, 500, n_classes=30, n_markers=60, effect=2),
    "cells": cells,
}

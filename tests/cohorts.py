"""Small cohorts and quick models for the tests."""

import warnings

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

import omicweft as ow
from omicweft.tasks import Labels

QUICK = {"epochs": 3, "hidden": (8,), "learning_rate": 0.01, "inner_folds": 3, "backend": "python"}


def quick_teminet(**changes):
    return ow.models.TEMINET(**QUICK | changes)


def quick_ensemble(**changes):
    return ow.models.Ensemble(teminet=quick_teminet(), inner_folds=3, **changes)


def labels(codes):
    return Labels("y", np.arange(max(codes) + 1), np.asarray(codes))


def frames(patients=48, features=12, classes=("AD", "Control"), effect=1.5, seed=0):
    """Two layers as DataFrames, whose first three features carry the class, and the labels."""
    rng = np.random.default_rng(seed)
    ids = [f"P{i:03}" for i in range(patients)]
    codes = np.arange(patients) % len(classes)
    layers = {}
    for name in ("protein", "rna"):
        values = rng.normal(size=(patients, features)) + rng.normal(size=(patients, 1))
        values[:, :3] += effect * (codes[:, None] == np.arange(3) % len(classes))
        layers[name] = pd.DataFrame(values, ids, [f"{name}{j}" for j in range(features)])
    return layers, pd.Series([classes[code] for code in codes], ids, name="y")


def mudata(layers, *columns):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        data = MuData({k: v if isinstance(v, AnnData) else AnnData(v) for k, v in layers.items()})
    for column in columns:
        data.obs[column.name] = column
    return data


def cohort(**options):
    return mudata(*frames(**options))


def from_arrays(layers, **sheet):
    """Patients P0000 and on; a row of NaN lacks the layer. One array is the layer ``rna``."""
    layers = layers if isinstance(layers, dict) else {"rna": layers}
    frames = {
        name: pd.DataFrame(x).rename(index="P{:04}".format, columns="f{}".format).dropna(how="all")
        for name, x in layers.items()
    }
    data = mudata(frames)
    for name, values in sheet.items():
        data.obs[name] = pd.Series(values).rename("P{:04}".format)
    return data


def proba(model, data):
    """Probabilities by patient ID, sorted."""
    return pd.DataFrame(model.predict_proba(data), list(data.obs_names)).sort_index()


def write_folder(folder, layers, *columns):
    folder.mkdir(parents=True)
    for name, frame in layers.items():
        frame.to_csv(folder / f"{name}.csv", index_label="sample")
    if columns:
        pd.concat(columns, axis=1).to_csv(folder / "samples.csv", index_label="sample")
    return folder


def quick_psn(**changes):
    return ow.models.PSN(**{"backend": "python", "inner_folds": 3, "epochs": 15} | changes)


MODELS = {"teminet": quick_teminet, "ensemble": quick_ensemble, "psn": quick_psn}

"""Reading back what the models and `tl.evaluate` wrote."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import InputError, examples
from ..models._base import Model
from ..models._loading import restore
from ..models._predictions import Predictions

Data: TypeAlias = MuData | AnnData


def entry(data: Data, key: str, field: str) -> Any:
    """``uns[key][field]``, or a refusal that names the keys which have that field."""
    found = [name for name, own in data.uns.items() if isinstance(own, Mapping) and field in own]
    if key not in found:
        way_out = f"try {examples(found, 8)}" if found else "run the omicweft.tl step first"
        raise InputError(f"There is no {field.replace('_', ' ')} under the key {key!r}: {way_out}.")
    return data.uns[key][field]


def table(data: Data, key: str, field: str) -> pd.DataFrame:
    """A stored table, the same whether or not it has been through a file."""
    frame = entry(data, key, field).reset_index(drop=True)
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude=["number", "bool"]), object))


def model(data: Data, key: str = "ensemble") -> Model:
    """The fitted model of :func:`omicweft.tl.ensemble` and its like, to predict with or save."""
    return restore(entry(data, key, "model"))


def predictions(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """A row for each patient: role, class, probabilities, prediction set and uncertainty."""
    entry(data, key, "layers")
    classes = np.asarray(entry(data, key, "classes"))
    arrays = {
        "decision": pd.Index(classes).get_indexer(data.obs[key].astype(object)),
        "uncertainty": data.obs[f"{key}_uncertainty"].to_numpy(),
        **{name: data.obsm[f"{key}_{name}"] for name in ("proba", "set")},
    }
    frame = Predictions(data.obs_names, classes, arrays).table()
    frame.insert(1, "role", data.obs[f"{key}_role"].to_numpy(dtype=object))
    if len(absent := data.uns.get("patients_without_layers", ())):
        blank = pd.DataFrame({"sample": absent, "role": "no layers", "prediction_set": ""})
        frame = pd.concat([frame.astype({"prediction": object}), blank], ignore_index=True)
    return frame


def opinions(data: Data, key: str = "teminet") -> pd.DataFrame:
    """A row for each patient and layer: TEMINET's belief in each class, and its uncertainty.

    They sum to 1. A layer that the patient lacks has no belief, and an uncertainty of 1.
    """
    layers, classes = entry(data, key, "layers"), entry(data, key, "classes")
    if f"{key}_layer_belief" not in data.obsm:
        raise InputError(f"{key!r} has no opinions: only TEMINET, fused by trust, gives them.")
    belief = data.obsm[f"{key}_layer_belief"].reshape(-1, len(classes))
    return pd.DataFrame(
        {
            "sample": data.obs_names.repeat(len(layers)),
            "layer": np.tile(layers, data.n_obs),
            **{f"belief_{label}": own for label, own in zip(classes, belief.T, strict=True)},
            "uncertainty": data.obsm[f"{key}_layer_uncertainty"].ravel(),
        }
    )


def metrics(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """A row for each model and metric, with its 95% interval. `key` may also be a model's."""
    return table(data, key, "metrics")


def comparisons(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """The first model minus each other one: the difference, its 95% interval and its p-value."""
    return table(data, key, "comparisons")


def by_class(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """A row for each model and true class: recall, and the coverage and size of the sets."""
    return table(data, key, "by_class")


def permutation_test(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """A row for each model: its AUC, the mean AUC with shuffled labels, and the p-value."""
    return table(data, key, "permutation_test")


def held_out(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """A row for each model, repeat and scored patient: the truth and the held-out prediction."""
    arrays, result = entry(data, key, "held_out"), data.uns[key]
    patients = pd.Index(result["samples"])
    classes = np.array([str(label) for label in result["classes"]], dtype=object)
    frames = []
    for m, r in np.ndindex(arrays["proba"].shape[:2]):
        frame = Predictions(patients, classes, {k: v[m, r] for k, v in arrays.items()}).table()
        frame.insert(1, "truth", result["truth"])
        frame.insert(0, "repeat", r)
        frame.insert(0, "model", result["models"][m])
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)

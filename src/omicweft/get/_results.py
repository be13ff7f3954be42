"""Reading back what the models and `tl.evaluate` wrote."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..models import Model
from ..models.loading import recall, restore
from ..tasks.predictions import Predictions
from .records import Data, decisions, entry, remembered, table

_MATRICES = {
    "classification": ("proba", "set"),
    "regression": ("interval",),
    "survival": ("survival",),
}


def model(data: Data, key: str = "ensemble") -> Model:
    """The fitted model of :func:`omicweft.tl.ensemble` and its like, to predict with or save."""
    if "unstored" in data.uns.get(key, ()):
        return recall(entry(data, key, "unstored"))
    return restore(entry(data, key, "model"))


@remembered
def predictions(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """A row for each patient, with ``role``, ``prediction`` and ``uncertainty``.

    Classes add ``p_<class>`` and ``prediction_set``; numbers the interval's ``low`` and ``high``.
    For survival the prediction is the risk group, beside ``risk`` and each ``survival_<time>``.
    """
    entry(data, key, "layers")
    result, task = data.uns[key], entry(data, key, "task")
    arrays = {
        "decision": decisions(data, key),
        "uncertainty": data.obs[f"{key}_uncertainty"].to_numpy(),
        **{name: data.obsm[f"{key}_{name}"] for name in _MATRICES[task]},
    }
    if task == "regression":
        arrays["value"] = data.obs[key].to_numpy()
    elif task == "survival":
        arrays["risk"] = data.obs[f"{key}_risk"].to_numpy()
    classes, times = np.asarray(result["classes"]), tuple(result.get("times", ()))
    frame = Predictions(data.obs_names, classes, arrays, times).table()
    frame.insert(1, "role", data.obs[f"{key}_role"].to_numpy(dtype=object))
    if len(absent := data.uns.get("patients_without_layers", ())):
        blank = pd.DataFrame({"sample": absent, "role": "no layers"})
        if task == "classification":
            frame, blank = frame.astype({"prediction": object}), blank.assign(prediction_set="")
        frame = pd.concat([frame, blank], ignore_index=True)
    return frame


def opinions(data: Data, key: str = "teminet") -> pd.DataFrame:
    """A row for each patient and layer: TEMINET's belief in each class, and its uncertainty.

    They sum to 1. A layer that the patient lacks has no belief, and an uncertainty of 1. For
    numbers and survival, ``uncertainty`` is the share of the outcome's variance that the layer
    leaves unexplained in held-out patients, and ``weight`` its share in the patient's fusion.
    """
    layers, classes = entry(data, key, "layers"), entry(data, key, "classes")
    if f"{key}_layer_uncertainty" not in data.obsm:
        raise InputError(f"{key!r} has no opinions: only TEMINET, fused by trust, gives them.")
    if f"{key}_layer_weight" in data.obsm:
        columns = {"weight": data.obsm[f"{key}_layer_weight"].ravel()}
    else:
        belief = data.obsm[f"{key}_layer_belief"].reshape(-1, len(classes))
        columns = {f"belief_{label}": own for label, own in zip(classes, belief.T, strict=True)}
    return pd.DataFrame(
        {
            "sample": data.obs_names.repeat(len(layers)),
            "layer": np.tile(layers, data.n_obs),
            **columns,
            "uncertainty": data.obsm[f"{key}_layer_uncertainty"].ravel(),
        }
    )


def added_value(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """What the omics add to the covariates. `key` may also be a model's.

    For each ``metric``, ``inputs`` is ``omics``, ``clinical`` or ``both``, or ``gain from omics``
    (both less clinical) or ``gain from clinical``. Each has its ``value`` and 95% interval; the
    gains, which are paired, also have a ``p``. In a loss, a gain is negative.
    """
    return table(data, key, "added_value")


def covariates(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """What each ``covariate`` adds to the model's score, beside the omics.

    The ``effect`` is that of a ``level`` against the average patient, or of one unit of a number.
    It is on the log-odds of the class ``towards``, on the value, or on the log hazard. Effects are
    shrunk for prediction, and are no estimates to test.
    """
    return table(data, key, "covariate_effects")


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
    """A row for each model: its AUC, R² or concordance, the mean after shuffling, and ``p``."""
    return table(data, key, "permutation_test")


@remembered
def held_out(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """A row for each model, repeat and scored patient: the truth and the held-out prediction.

    For survival, ``truth`` is whether the event happened, at ``time``.
    """
    arrays, result = entry(data, key, "held_out"), data.uns[key]
    patients = pd.Index(result["samples"])
    classes = np.array([str(label) for label in result["classes"]], dtype=object)
    frames = []
    for m, r in np.ndindex(arrays["decision"].shape[:2]):
        own = {name: array[m, r] for name, array in arrays.items()}
        frame = Predictions(patients, classes, own, tuple(result.get("times", ()))).table()
        if "truth_time" in result:
            frame.insert(1, "time", result["truth_time"])
        frame.insert(1, "truth", result["truth"])
        frame.insert(0, "repeat", r)
        frame.insert(0, "model", result["models"][m])
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def answered(data: Data, key: str, task: str) -> pd.DataFrame:
    """The rows of :func:`held_out` with a prediction, for what only suits one `task`."""
    if (found := entry(data, key, "task")) != task:
        raise InputError(f"That is for {task}, and {key!r} holds results for {found}.")
    return held_out(data, key).dropna(subset="prediction")

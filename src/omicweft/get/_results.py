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


@remembered
def model(data: Data, key: str = "ensemble") -> Model:
    """Restore the fitted model from the results, to predict with or to save.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.ensemble` or its like.
    key
        The model's key.

    Returns
    -------
    The :class:`~omicweft.models.Model`, trained on all labelled patients, or on the training ones
    of a split.

    Examples
    --------
    >>> ow.get.model(mdata).predict_table(mdata)  # doctest: +SKIP
    """
    if "unstored" in data.uns.get(key, ()):
        return recall(entry(data, key, "unstored"))
    return restore(entry(data, key, "model"))


@remembered
def predictions(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Tabulate a model's prediction for every patient.

    No labelled patient's prediction comes from a fit that saw that patient.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.ensemble` or its like.
    key
        The model's key.

    Returns
    -------
    A row for each ``sample``, with its ``role``, ``prediction``, ``uncertainty`` and the ``layers``
    that were used. Classes add
    ``p_<class>`` and ``prediction_set``; numbers the interval's ``low`` and ``high``. For survival
    the prediction is the risk group, beside ``risk`` and each ``survival_<time>``.

    Examples
    --------
    >>> ow.get.predictions(mdata).nlargest(5, "uncertainty")  # doctest: +SKIP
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
    if f"{key}_layers" in data.obs:
        frame["layers"] = data.obs[f"{key}_layers"].to_numpy(dtype=object)
    if len(absent := data.uns.get("patients_without_layers", ())):
        blank = pd.DataFrame({"sample": absent, "role": "no layers"})
        if task == "classification":
            frame, blank = frame.astype({"prediction": object}), blank.assign(prediction_set="")
        frame = pd.concat([frame, blank], ignore_index=True)
    return frame


def opinions(data: Data, key: str = "teminet") -> pd.DataFrame:
    """Tabulate what each layer says of each patient in TEMINET, and how unsure it is.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.teminet`.
    key
        The model's key.

    Returns
    -------
    A row for each ``sample`` and ``layer``: each ``belief_<class>`` and the ``uncertainty``, which
    sum to 1. A layer that the patient lacks has an uncertainty of 1. For numbers and survival,
    ``uncertainty`` is the share of the outcome's variance that the layer leaves unexplained in
    held-out patients, and ``weight`` its share in the patient's fusion.

    Examples
    --------
    >>> ow.get.opinions(mdata).groupby("layer")["uncertainty"].mean()  # doctest: +SKIP
    """
    layers, classes = entry(data, key, "layers"), entry(data, key, "classes")
    if f"{key}_layer_uncertainty" not in data.obsm:
        raise InputError(f"{key!r} has no opinions: only TEMINET, fused by trust, gives them.")
    if f"{key}_layer_weight" in data.obsm:
        columns = {"weight": data.obsm[f"{key}_layer_weight"].ravel()}
    else:
        belief = data.obsm[f"{key}_layer_belief"].reshape(-1, len(classes))
        columns = {f"belief_{label}": belief[:, k] for k, label in enumerate(classes)}
    return pd.DataFrame(
        {
            "sample": data.obs_names.repeat(len(layers)),
            "layer": np.tile(layers, data.n_obs),
            **columns,
            "uncertainty": data.obsm[f"{key}_layer_uncertainty"].ravel(),
        }
    )


def added_value(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Tell how much the omics add to the clinical covariates.

    It needs a run with ``covariates``.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.tl.evaluate`, or that of a model.

    Returns
    -------
    A row for each ``metric`` and ``inputs``: ``omics``, ``clinical``, ``both``, ``gain from omics``
    (both less clinical) or ``gain from clinical``. Each has its ``value`` and 95% interval
    (``low``, ``high``); the gains, which are paired, also have a ``p``. In a loss, a gain is
    negative.

    Examples
    --------
    >>> ow.get.added_value(mdata).query("inputs == 'gain from omics'")  # doctest: +SKIP
    """
    return table(data, key, "added_value")


def covariates(data: Data, key: str = "ensemble") -> pd.DataFrame:
    """Tell what each clinical covariate adds to a model's score, beside the omics.

    Effects are shrunk for prediction, and are no estimates to test.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.ensemble` or its like.
    key
        The model's key.

    Returns
    -------
    A row for each ``covariate`` and ``level``. The ``effect`` is that of the level against the
    average patient, or of one unit of a number. It is on the log-odds of the class ``towards``, on
    the value, or on the log hazard.

    Examples
    --------
    >>> ow.get.covariates(mdata)  # doctest: +SKIP
    """
    return table(data, key, "covariate_effects")


def metrics(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Tabulate the scores on held-out patients, such as the AUC, with their intervals.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.tl.evaluate`, or that of a model.

    Returns
    -------
    A row for each ``model`` and ``metric``: its ``value``, and the 95% interval, ``low`` to
    ``high``.

    Examples
    --------
    >>> ow.get.metrics(mdata).query("metric == 'auc'")  # doctest: +SKIP
    """
    return table(data, key, "metrics")


def comparisons(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Compare the first model of an evaluation with each other one, on the same patients.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.evaluate`.
    key
        The evaluation's key.

    Returns
    -------
    A row for each other model and metric: the first model's score less the other's, with its 95%
    interval and p-value.

    Examples
    --------
    >>> ow.get.comparisons(mdata)  # doctest: +SKIP
    """
    return table(data, key, "comparisons")


def by_class(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Tell how well each class was recognised.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.evaluate`.
    key
        The evaluation's key.

    Returns
    -------
    A row for each model and true class: the recall, and the coverage and size of the prediction
    sets.

    Examples
    --------
    >>> ow.get.by_class(mdata)  # doctest: +SKIP
    """
    return table(data, key, "by_class")


def permutation_test(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Tell how often shuffled outcomes scored as well as the true ones.

    It needs an evaluation with ``permutations``.

    Parameters
    ----------
    data
        A MuData or an AnnData, after :func:`omicweft.tl.evaluate`.
    key
        The evaluation's key.

    Returns
    -------
    A row for each model: its AUC, R² or concordance, the mean after shuffling, and ``p``.

    Examples
    --------
    >>> ow.get.permutation_test(mdata)  # doctest: +SKIP
    """
    return table(data, key, "permutation_test")


@remembered
def held_out(data: Data, key: str = "evaluation") -> pd.DataFrame:
    """Tabulate each scored patient's true outcome beside the held-out prediction.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    key
        The key of :func:`omicweft.tl.evaluate`, or that of a model.

    Returns
    -------
    A row for each ``model``, ``repeat`` and ``sample``, with the ``truth`` and the columns of
    :func:`predictions`. For survival, ``truth`` is whether the event happened, at ``time``;
    ``entry`` and ``competing`` follow if the study has them.

    Examples
    --------
    >>> ow.get.held_out(mdata).query("truth != prediction")  # doctest: +SKIP
    """
    arrays, result = entry(data, key, "held_out"), data.uns[key]
    patients = pd.Index(result["samples"])
    classes = np.array([str(label) for label in result["classes"]], dtype=object)
    frames = []
    for m, r in np.ndindex(arrays["decision"].shape[:2]):
        repeat = {name: array[m, r] for name, array in arrays.items()}
        frame = Predictions(patients, classes, repeat, tuple(result.get("times", ()))).table()
        for name in ("competing", "entry", "time"):
            if f"truth_{name}" in result:
                frame.insert(1, name, result[f"truth_{name}"])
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

"""The patients' measurements and outcomes, as figures show them."""

import json
import warnings

import numpy as np
import pandas as pd

from ..data.cohort import Cohort
from ..data.columns import batch_labels, has_column
from ..errors import DataWarning
from ..preprocessing.scaling import column_means
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform
from ._results import model
from .records import Data, class_names, entry, remembered


@remembered
def cohort_of(data: Data) -> Cohort:
    # Whatever is odd about the layers is said when a model uses them.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return Cohort.of(data)


@remembered
def training_cohort(data: Data, key: str) -> Cohort:
    return cohort_of(data).take((data.obs[f"{key}_role"] == "out-of-fold").to_numpy(bool))


def preprocessing_of(data: Data, key: str) -> Preprocessing:
    """The settings that the model under `key` was given."""
    return Preprocessing(**json.loads(entry(data, key, "params")["preprocessing"]) or {})


def transform_of(data: Data, key: str, layer: str) -> Transform:
    """What all the training patients together lead to."""
    training, settings = training_cohort(data, key), preprocessing_of(data, key).of_layer(layer)
    cohort = training if training.layers[layer].present.any() else cohort_of(data)
    return Transform.fit(cohort.layers[layer], settings["transform"])


def z_scores(data: Data, key: str, layer: str, columns: np.ndarray) -> pd.DataFrame:
    """Some `columns` of a layer's matrix, transformed as the model does and standardised.

    There is a row for each patient who has the layer. Missing values stay missing. Any batches
    are standardised apart.
    """
    cohort = cohort_of(data)
    measured = cohort.layers[layer]
    positions = pd.Index(measured.columns).get_indexer(columns)
    values = transform_of(data, key, layer).read(measured, positions).copy()
    batches = np.zeros(len(values), int)
    if (batch := batch_of(data, key)) is not None:
        batches = pd.factorize(batch_labels(data, batch))[0][measured.present]
    for rows in (batches == code for code in np.unique(batches)):
        centred = values[rows] - column_means(values[rows])
        spread = np.sqrt(column_means(centred**2))
        values[rows] = centred / np.where(spread > 0, spread, 1)
    return pd.DataFrame(values, cohort.patients[measured.present])


def batch_of(data: Data, key: str) -> str | None:
    """The column of the batches that the model under `key` aligns."""
    batch = model(data, key).batch_ if "model" in data.uns[key] else None
    return batch if batch is not None and has_column(data, batch) else None


def survival_groups(data: Data, key: str) -> list[str]:
    """What can have become of a patient by the middle one of the model's times."""
    when = f"{entry(data, key, 'time')} {_middle_time(data, key):g}"
    return [f"no event by {when}", f"event by {when}"]


def _middle_time(data: Data, key: str) -> float:
    times = entry(data, key, "times")
    return float(times[len(times) // 2])


@remembered
def truths(data: Data, key: str) -> pd.DataFrame:
    """By labelled patient: the ``truth`` as it was read, and any ``time`` and ``competing``."""
    training, result = entry(data, key, "training"), data.uns[key]
    outcome = np.asarray(training["outcome"])
    trained, scored = {"truth": outcome}, {"truth": result["truth"]}
    if result["task"] == "survival":
        trained = {"truth": outcome[:, 1] == 1, "time": outcome[:, 0]}
        scored["time"] = result["truth_time"]
        if "truth_competing" in result:
            trained["competing"], scored["competing"] = (
                outcome[:, 1] == 2,
                result["truth_competing"],
            )
    elif result["task"] == "classification":
        trained = {"truth": np.array(class_names(data, key), dtype=object)[outcome]}
    both = pd.concat(
        [pd.DataFrame(scored, result["samples"]), pd.DataFrame(trained, training["samples"])]
    )
    return both[~both.index.duplicated()]


def outcomes(data: Data, key: str) -> pd.Series:
    """By labelled patient: the class, the value, or one of `survival_groups` if that is known."""
    known = truths(data, key)
    if "time" not in known:
        return known["truth"]
    time, (free, event) = _middle_time(data, key), survival_groups(data, key)
    groups = pd.Series(None, known.index, dtype=object)
    groups = groups.mask((known["time"] >= time) | known.get("competing", False), free)
    return groups.mask(known["truth"] & (known["time"] <= time), event)

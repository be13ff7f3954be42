"""The patients' measurements and outcomes, as figures show them."""

import json
import warnings

import numpy as np
import pandas as pd

from ..data.cohort import Cohort
from ..errors import DataWarning
from ..preprocessing.scaling import column_means
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform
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

    There is a row for each patient who has the layer. Missing values stay missing.
    """
    cohort = cohort_of(data)
    measured = cohort.layers[layer]
    positions = pd.Index(measured.columns).get_indexer(columns)
    values = transform_of(data, key, layer).read(measured, positions)
    values = values - column_means(values)
    spread = np.sqrt(column_means(values**2))
    return pd.DataFrame(values / np.where(spread > 0, spread, 1), cohort.patients[measured.present])


def survival_groups(data: Data, key: str) -> list[str]:
    """What can have become of a patient by the middle one of the model's times."""
    when = f"{entry(data, key, 'time')} {_middle_time(data, key):g}"
    return [f"no event by {when}", f"event by {when}"]


def _middle_time(data: Data, key: str) -> float:
    times = entry(data, key, "times")
    return float(times[len(times) // 2])


@remembered
def truths(data: Data, key: str) -> pd.DataFrame:
    """By training or scored patient: the ``truth`` as the model read it, and any ``time``."""
    training, result = entry(data, key, "training"), data.uns[key]
    outcome = np.asarray(training["outcome"])
    trained, scored = {"truth": outcome}, {"truth": result["truth"]}
    if result["task"] == "survival":
        trained = {"truth": outcome[:, 1] > 0, "time": outcome[:, 0]}
        scored["time"] = result["truth_time"]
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
    groups = pd.Series(None, known.index, dtype=object).mask(known["time"] >= time, free)
    return groups.mask(known["truth"] & (known["time"] <= time), event)

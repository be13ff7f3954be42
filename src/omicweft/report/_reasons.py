"""Why a patient got their prediction, as groups of bars."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..pl.formats import number, three_digits

FEATURES = 8
_MOST_CLASSES = 6
_PATIENTS_AT_ONCE = 512
_LEVELS = {1: "high", -1: "low", 0: "not measured"}

type Bar = tuple[str, int, str]
"""A label; a length in percent, negative to the left; and the number as text."""
type Group = tuple[str, str, list[Bar]]
"""A title; ``"shares"``, or ``"pushes"``, which have two sides; and the bars."""


@dataclass(frozen=True)
class Pushes:
    """One layer's part in each patient's score."""

    used: np.ndarray
    """Masks the patients for whom the layer counted."""
    total: np.ndarray
    """Each patient's sum over the features."""
    largest: np.ndarray
    """Patients × `FEATURES` at most: the attributions of largest size."""
    names: np.ndarray
    """Likewise, their features."""
    levels: np.ndarray
    """Likewise, the sign of the feature's value against the mean; 0 where it is missing."""


def largest(attributions: np.ndarray) -> np.ndarray:
    """For each patient, the columns of the attributions of largest size."""
    count = min(FEATURES, attributions.shape[1])
    blocks = np.array_split(attributions, 1 + len(attributions) // _PATIENTS_AT_ONCE)
    return np.vstack([np.argpartition(-np.abs(b), count - 1, axis=1)[:, :count] for b in blocks])


def reasons(
    predictions: pd.DataFrame, layers: Mapping[str, Pushes], sides: list[str], features: bool
) -> Iterator[list[Group]]:
    """Each patient's groups. `sides` says for each what a push to the right means."""
    classes = [name[2:] for name in predictions if name.startswith("p_")]
    proba = predictions[[f"p_{name}" for name in classes]].to_numpy(float)
    likeliest = np.argsort(-proba, axis=1, kind="stable")[:, :_MOST_CLASSES]
    totals = np.array([layer.total for layer in layers.values()]).reshape(-1, len(predictions))
    form = "+" + three_digits(np.abs(totals).max(initial=0))
    top = _leading(layers) if features and layers else [[]] * len(predictions)
    for patient, answered in enumerate(predictions["prediction"].notna()):
        groups: list[Group] = []
        if answered and classes:
            shares = [(classes[k], proba[patient, k]) for k in likeliest[patient]]
            bars = [(name, round(100 * p), number(p, ".0%")) for name, p in shares]
            groups.append(("Probability of each class", "shares", bars))
        if answered and layers:
            used = [layer.used[patient] for layer in layers.values()]
            pushes = list(zip(layers, np.where(used, totals[:, patient], np.nan), strict=True))
            groups.append((f"From each layer ({sides[patient]})", "pushes", _bars(pushes, form)))
        if answered and top[patient]:
            groups.append(("The features that weigh most", "pushes", _bars(top[patient], "+#.3g")))
        yield groups


def _leading(layers: Mapping[str, Pushes]) -> list[list[tuple[str, float]]]:
    """Each patient's features of most weight, over all layers."""
    values = np.hstack([layer.largest * layer.used[:, None] for layer in layers.values()])
    order = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :FEATURES]
    names = np.hstack([layer.names for layer in layers.values()])
    levels = np.hstack([layer.levels for layer in layers.values()])
    of_layer = np.array([n for n, layer in layers.items() for _ in layer.names.T], dtype=object)
    chosen = [np.take_along_axis(cells, order, 1).tolist() for cells in (names, levels, values)]
    return [
        [
            (f"{name} ({layer}): {_LEVELS[level]}", value)
            for layer, name, level, value in zip(*patient, strict=True)
            if value
        ]
        for patient in zip(of_layer[order].tolist(), *chosen, strict=True)
    ]


def _bars(pushes: list[tuple[str, float]], form: str) -> list[Bar]:
    """NaN stands for a layer that did not count."""
    longest = max((abs(push) for _, push in pushes if push == push), default=0) or 1
    return [
        (name, round(100 * push / longest), number(push, form))
        if push == push
        else (name, 0, "not used")
        for name, push in pushes
    ]

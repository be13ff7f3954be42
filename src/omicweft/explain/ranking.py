"""From patients' attributions to a ranking of the features."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from ..data.cohort import feature_name
from .attribution import Attribution
from .fitted import HeldOutModel

_FEATURES_AT_ONCE = 512


def reference_patients(fitted: HeldOutModel, attribution: Attribution) -> dict[str, np.ndarray]:
    """Whom each layer is judged on: test patients if any has it, else held-out training ones."""
    trained = np.isin(np.arange(len(fitted.cohort)), fitted.trained)
    return {
        name: has & (fitted.tested if (has & fitted.tested).any() else trained)
        for name, has in attribution.present.items()
    }


def summarise(attribution: Attribution, among: dict[str, np.ndarray]) -> pd.DataFrame:
    """By layer and feature key: the mean size of the attribution, and `higher_in`, a class code."""
    tables = {}
    for name, features in attribution.features.items():
        values = attribution.values[name][among[name]]
        size = np.abs(values).sum(axis=0, dtype=float).mean(axis=1) / max(len(values), 1)
        trend = np.einsum("ij,ijk->jk", attribution.deviations[name][among[name]], values)
        higher_in = np.where(size > 0, trend.argmax(axis=1), -1)
        tables[name] = pd.DataFrame({"importance": size, "higher_in": higher_in}, features)
    return pd.concat(tables)


def layer_shares(attribution: Attribution, among: dict[str, np.ndarray]) -> pd.Series:
    """Each layer's net push, in which its features may cancel, as a share of all layers'."""
    pushes = pd.Series(
        {
            name: np.abs(values.sum(axis=1, dtype=float)[among[name]]).sum()
            / max(among[name].sum(), 1)
            for name, values in attribution.values.items()
        }
    )
    return pushes / (pushes.sum() or 1)


def omics_scores(fitted: HeldOutModel, attribution: Attribution) -> np.ndarray:
    """What the features alone say of each training patient, who is held out: patients × classes."""
    outcome, rows = fitted.training.outcome, fitted.trained
    pushes = sum(values.sum(axis=1, dtype=float)[rows] for values in attribution.values.values())
    classes = len(outcome.classes)
    logits = outcome.prior + pushes * (classes - 1) / classes
    return softmax(logits, axis=1) if outcome.has_classes else logits


def fall_in_f1(fitted: HeldOutModel, ablation: Attribution, positive: int | None) -> pd.DataFrame:
    """TEMINET's published importance, on the held-out training patients, and its tie-break.

    F1 is the `positive` class's, or the mean over the classes.
    """
    known = ablation.explained[fitted.trained]
    calibrator: Any = fitted.model.fit_.calibrator
    rows, truth = fitted.trained[known], fitted.training.outcome.array[known]
    classes = ablation.proba.shape[1]
    logits = np.log(ablation.proba[rows])[:, None]
    balanced = fitted.model.decision == "balanced"
    handicap = np.log(calibrator.shares) * balanced
    actual = np.eye(classes)[truth]

    def scores(falls: np.ndarray) -> np.ndarray:
        ablated = logits - falls * (classes - 1) / classes
        called = np.eye(classes)[(ablated - handicap).argmax(axis=2)]
        either = actual.sum(axis=0) + called.sum(axis=0)
        f1 = 2 * np.einsum("ijk,ik->jk", called, actual) / np.maximum(either, 1)
        f1 = f1.sum(axis=1) / (either > 0).sum(axis=1) if positive is None else f1[:, positive]
        likelihood = log_softmax(ablated, axis=2)[np.arange(len(rows)), :, truth].mean(axis=0)
        return np.column_stack([f1, likelihood])

    whole, tables = scores(np.zeros((len(rows), 1, classes))), {}
    for name, features in ablation.features.items():
        values = ablation.values[name][rows]
        blocks = np.array_split(values, 1 + len(features) // _FEATURES_AT_ONCE, axis=1)
        change = whole - np.concatenate([scores(block) for block in blocks])
        # Rounding lets equal falls tie, and leaves an unused feature at exactly 0.
        tables[name] = pd.DataFrame(change.round(12), features, ["importance", "log_loss_rise"])
    return pd.concat(tables)


def reasons(
    attribution: Attribution, patients: pd.Index, predicted: np.ndarray, count: int
) -> pd.DataFrame:
    """The features that push each patient hardest towards the `predicted` class."""
    layers = [name for name, own in attribution.features.items() for _ in own]
    names = [feature_name(key) for own in attribution.features.values() for key in own]
    rows = []
    for i in np.flatnonzero(predicted >= 0):
        pushes = np.concatenate([own[i, :, predicted[i]] for own in attribution.values.values()])
        high = np.concatenate([own[i] for own in attribution.deviations.values()]) > 0
        rows += [
            (patients[i], layers[j], names[j], "high" if high[j] else "low", float(pushes[j]))
            for j in np.argsort(-pushes, kind="stable")[:count]
            if pushes[j] > 0
        ]
    return pd.DataFrame(rows, columns=["sample", "layer", "feature", "level", "attribution"])

"""Cohorts whose markers are known."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import InputError, check_choice
from ..io.join import join
from ..tasks.target import TASKS

_LAYERS = ("mrna", "methylation", "mirna")
_MODULE_SIZE = 20


def simulate(
    n_patients: int = 200,
    n_features: int | Mapping[str, int] = 200,
    *,
    task: str = "classification",
    n_classes: int = 2,
    n_markers: int = 10,
    effect: float = 0.8,
    correlation: float = 0.5,
    missing_layers: float = 0.0,
    random_state: int | np.random.Generator | None = 0,
) -> MuData:
    """Simulate a cohort with correlated features and planted markers.

    Within a class every feature is normal with variance 1. Features come in modules of about 20,
    which share a factor that has nothing to do with the outcome.

    Parameters
    ----------
    n_patients
        The number of patients. Classes are as equal in size as it allows.
    n_features
        The number of features in each of ``mrna``, ``methylation`` and ``mirna``, or numbers by
        layer name.
    task
        For ``"regression"`` and ``"survival"`` each patient has a standard normal state, by which
        the markers shift. It is the number to predict, or the log hazard of an exponential time.
    n_classes
        The number of classes, named ``class_0``, ``class_1`` and so on.
    n_markers
        The markers in each layer; all its features, if it has fewer. Each is shifted up or down
        in one class, and the classes take turns.
    effect
        That shift, in standard deviations. With 0 the cohort is pure noise and has no markers.
    correlation
        The correlation between two features of one module.
    missing_layers
        The chance that a patient lacks a layer. Every patient keeps at least one.
    random_state
        A seed or a generator.

    Returns
    -------
    A MuData with ``obs["outcome"]``, and ``var["marker"]`` and ``var["module"]`` in each layer.
    For survival the outcome is the event, at ``obs["time"]``; about 40% are censored.

    Examples
    --------
    >>> int(simulate(60, {"rna": 100}, n_markers=5)["rna"].var["marker"].sum())
    5
    """
    sizes = n_features if isinstance(n_features, Mapping) else dict.fromkeys(_LAYERS, n_features)
    for holds, rule in (
        (2 <= n_classes <= n_patients, "n_classes must be between 2 and n_patients"),
        (min(sizes.values(), default=0) >= 1, "n_features must be at least 1 in every layer"),
        (n_markers >= 0, "n_markers must not be negative"),
        (0 <= correlation <= 1, "correlation must be between 0 and 1"),
        (0 <= missing_layers < 1, "missing_layers must be at least 0 and below 1"),
    ):
        if not holds:
            raise InputError(f"{rule}.")
    check_choice("task", task, TASKS)

    rng = np.random.default_rng(random_state)
    classes = rng.permutation(np.arange(n_patients) % n_classes)
    state = None if task == "classification" else rng.normal(size=n_patients)
    ids = _numbered("P", n_patients)
    layers = {}
    for name, size in sizes.items():
        n_modules = max(size // _MODULE_SIZE, 1)
        modules = rng.permutation(np.arange(size) % n_modules)
        values = np.sqrt(correlation) * rng.normal(size=(n_patients, n_modules))[:, modules]
        values += np.sqrt(1 - correlation) * rng.normal(size=values.shape)
        markers = rng.permutation(size)[:n_markers]
        shifted = classes[:, None] == np.arange(len(markers)) % n_classes
        shifted = shifted if state is None else state[:, None]
        values[:, markers] += effect * shifted * rng.choice([-1, 1], len(markers))
        var = pd.DataFrame(
            {"marker": np.isin(np.arange(size), markers) & (effect != 0), "module": modules},
            index=_numbered(f"{name}_", size),
        )
        layers[name] = np.ascontiguousarray(values), var

    present = rng.random((n_patients, len(layers))) >= missing_layers
    bare = np.flatnonzero(~present.any(axis=1))
    present[bare, rng.integers(len(layers), size=len(bare))] = True
    mods = {
        name: AnnData(values[has], obs=pd.DataFrame(index=ids[has]), var=var)
        for (name, (values, var)), has in zip(layers.items(), present.T, strict=True)
    }
    outcome = pd.Categorical.from_codes(classes, [f"class_{k}" for k in range(n_classes)])
    sheet = pd.DataFrame({"outcome": outcome if state is None else state}, index=ids)
    if state is not None and task == "survival":
        death, last_seen = rng.exponential(np.exp(-state)), rng.exponential(1.6, n_patients)
        sheet["outcome"], sheet["time"] = (death <= last_seen) * 1, np.minimum(death, last_seen)
    return join(mods, sheet)


def _numbered(prefix: str, count: int) -> pd.Index:
    """Names that sort in the order of their numbers."""
    return pd.Index([f"{prefix}{i:0{len(str(count))}}" for i in range(1, count + 1)])

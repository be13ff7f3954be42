"""R's ``Surv`` objects as a target and its times. ``R/R/target.R`` takes them apart."""

from typing import Any

import pandas as pd
from mudata import MuData

from ..data.columns import column, has_column
from ..errors import InputError, examples, warn
from ..io._join import check_unique


def without_surv(data: MuData, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with a ``target`` that is a Surv object, or names one, in Python's terms."""
    target = settings.get("target")
    if isinstance(target, dict):
        _check_censoring("The target", target["censoring"])
        parts = _by_patient(data, target["parts"], target["named"])
        event, time = parts["event"], parts["time"]
    elif isinstance(target, str) and _is_surv_column(data, target):
        if has_column(data, kind := f"{target} (censoring)"):
            _check_censoring(
                f"The target {target!r}", column(data, kind, "target").dropna().iloc[0]
            )
        event, time = f"{target} (event)", f"{target} (time)"
    else:
        return settings
    if given := [name for name in ("time", "event") if settings.get(name) is not None]:
        raise InputError(f"A Surv object has its own times and events: drop {examples(given)}.")
    return settings | {"target": event, "time": time}


def _is_surv_column(data: MuData, name: str) -> bool:
    parts = (f"{name} (event)", f"{name} (censoring)")
    return not has_column(data, name) and any(has_column(data, part) for part in parts)


def _check_censoring(what: str, kind: str) -> None:
    if kind != "right":
        raise InputError(
            f"{what} is a Surv object of the type {kind!r}, but only right-censored times can be "
            "predicted: make it with Surv(time, event), from an event that is 0/1 or logical."
        )


def _by_patient(data: MuData, parts: pd.DataFrame, named: bool) -> pd.DataFrame:
    patients = data.obs_names
    if named:
        check_unique("The Surv object", parts.index)
        if not parts.index.isin(patients).any():
            raise InputError(
                f"The Surv object is named {examples(parts.index)}, but the patients are "
                f"{examples(patients)}: set its names() to the patients' IDs."
            )
        if len(unlisted := patients.difference(parts.index, sort=False)):
            warn(f"The Surv object has no time for {examples(unlisted)}: kept, without a label.")
        return parts.reindex(patients)
    # With rows of the sheet left out, even the right length may be the wrong patients.
    if len(parts) != len(patients) or len(data.uns.get("patients_without_layers", ())):
        raise InputError(
            f"The Surv object's {len(parts)} times cannot be matched by position to the "
            f"{len(patients)} patients who have a layer: set its names() to the patients' IDs."
        )
    return parts.set_axis(patients)

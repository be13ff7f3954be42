"""A column of R's ``Surv`` objects as a target and its times. ``R/R/target.R`` takes them apart."""

from typing import Any

from mudata import MuData

from ..data.columns import column, has_column
from ..errors import InputError, examples


def without_surv(data: MuData, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with a ``target`` that names a Surv column in Python's terms."""
    target = settings.get("target")
    if not isinstance(target, str) or has_column(data, target):
        return settings
    if has_column(data, censoring := f"{target} (censoring)"):
        kind = column(data, censoring, "target").dropna().iloc[0]
        raise InputError(
            f"The target {target!r} is a Surv object of the type {kind!r}, but only right-censored "
            "times can be predicted: make it with Surv(time, event) or Surv(entry, time, event)."
        )
    roles = {"target": "event", "time": "time", "entry": "entry"}
    parts = {role: f"{target} ({part})" for role, part in roles.items()}
    parts = {role: name for role, name in parts.items() if has_column(data, name)}
    if "target" not in parts:
        return settings
    if given := [role for role in ("time", "entry") if settings.get(role) is not None]:
        raise InputError(f"A Surv object has its own times: drop {examples(given)}.")
    return settings | parts

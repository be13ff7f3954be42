"""R's settings as Python's arguments. A name from R is only ever looked up in a list."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import InputError, check_choice, examples
from ..models import Model, Preprocessing
from ..models.registry import resolve
from ._objects import open_cohort

KIND = ".omicweft"
"""Marks a dict that stands for an object."""


def public(role: str, name: str, *modules: Any) -> Callable[..., Any]:
    """One of the functions that the modules export."""
    homes = {own: module for module in modules for own in module.__all__}
    check_choice(role, name, homes)
    return getattr(homes[name], name)


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: own.default for name, own in inspect.signature(function).parameters.items()}


def apply(function: Callable[..., Any], *first: Any, settings: Mapping[str, Any]) -> Any:
    """Call `function`, refusing settings that it lacks or that it needs and has not got."""
    try:
        inspect.signature(function).bind(*first, **settings)
    except TypeError as error:
        known = examples(list(defaults_of(function))[len(first) :], 20) or "none"
        raise InputError(f"{function.__name__}: {error}; its settings are {known}.") from error
    return function(*first, **built(settings, defaults_of(function)))


def built(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with their objects made. R cannot tell one value from a sequence of one."""
    return {
        name: (value,)
        if isinstance(defaults.get(name), tuple) and not isinstance(value, list | tuple | dict)
        else value
        for name, value in _objects(dict(settings)).items()
    }


def estimator(model: str | Model, settings: Mapping[str, Any]) -> Model:
    made = resolve(_objects(model))
    known = made.get_params()
    for name in settings:
        check_choice(f"A setting of {made.name}", name, known)
    return made.set_params(**built(settings, known))


def _objects(value: Any) -> Any:
    if isinstance(value, list):
        return [_objects(item) for item in value]
    if not isinstance(value, dict):
        return value
    match value.get(KIND):
        case "estimator":
            return estimator(value["name"], value["settings"])
        case "preprocessing":
            return apply(Preprocessing, settings=value["settings"])
        case "cohort":
            return open_cohort(value["source"])
    return {name: _objects(item) for name, item in value.items()}

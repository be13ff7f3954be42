"""Calls with R's settings. A name from R is only ever looked up in a list."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import InputError, check_choice, examples


def public(role: str, name: str, *modules: Any) -> Callable[..., Any]:
    """One of the functions that the modules export."""
    homes = {own: module for module in modules for own in module.__all__}
    check_choice(role, name, homes)
    return getattr(homes[name], name)


def defaults_of(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: own.default for name, own in inspect.signature(function).parameters.items()}


def apply(function: Callable[..., Any], *first: Any, settings: Mapping[str, Any]) -> Any:
    """Call `function` with R's settings."""
    return function(*first, **checked(function, *first, settings=settings))


def checked(function: Callable[..., Any], *first: Any, settings: Mapping[str, Any]) -> Any:
    """The settings, unless `function` lacks one, or needs one that it has not got."""
    try:
        inspect.signature(function).bind(*first, **settings)
    except TypeError as error:
        known = examples(list(defaults_of(function))[len(first) :], 30) or "none"
        raise InputError(f"{function.__name__}: {error}; its settings are {known}.") from error
    return in_sequences(settings, defaults_of(function))


def in_sequences(settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """R cannot tell one value from a sequence of one, so the default says which is meant."""
    return {
        name: (value,)
        if isinstance(defaults.get(name), tuple)
        and not isinstance(value, list | tuple | dict | None)
        else value
        for name, value in settings.items()
    }

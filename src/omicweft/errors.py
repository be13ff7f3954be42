"""How omicweft tells users about their input."""

import math
import numbers
import warnings
from collections.abc import Collection, Iterable


class InputError(ValueError):
    """The input cannot be used. The message is one sentence: what is at fault, and the way out."""


class DataWarning(UserWarning):
    """The input was used, but something was done to it that the user should know."""


def warn(message: str) -> None:
    """Issue a :class:`DataWarning`."""
    warnings.warn(message, DataWarning, stacklevel=3)


def examples(names: Iterable[object], most: int = 3) -> str:
    """Quote the first few names for a message: ``'a', 'b', 'c' and 7 more``."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is not one of its choices."""
    if value not in choices:
        raise InputError(f"{name} must be one of {examples(choices, 20)}, not {value!r}.")


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, whole: bool = False
) -> None:
    """Refuse a setting that is not a number from `low` to `high`."""
    kind = numbers.Integral if whole else numbers.Real
    if not (isinstance(value, kind) and low <= float(value) <= high):
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise InputError(f"{name} must be a {'whole ' * whole}number {bounds}, not {value!r}.")

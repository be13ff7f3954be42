"""How omicweft tells users about their input.

A message that names an option or a function is a t-string, so that Python, the command line and R
can each spell the name their own way:

>>> error = InputError(t"Say which: {Option('task', 'regression')}.")
>>> str(error)
"Say which: task='regression'."
"""

import math
import numbers
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from string.templatelib import Template, convert


@dataclass(frozen=True)
class Option:
    """An option by its name in Python, perhaps with a value to give it."""

    name: str
    value: object = None
    otherwise: str = ""
    """For an option that only the command line has: what the others say in its place."""

    def __str__(self) -> str:
        if self.otherwise:
            return self.otherwise
        return f"`{self.name}`" if self.value is None else f"{self.name}={self.value!r}"


@dataclass(frozen=True)
class Function:
    """A public function by its path within the package, as ``pp.snf`` or ``Model.adapt``."""

    path: str

    def __str__(self) -> str:
        return self.path if self.path[0].isupper() else f"omicweft.{self.path}"


type Name = Option | Function


class Message(Exception):
    """Text for users, in which options and functions are kept as data."""

    def __init__(self, text: str | Template) -> None:
        self.parts = tuple(_parts(text))
        super().__init__(self.spelled(str))

    def spelled(self, spell: Callable[[Name], str]) -> str:
        """The text, with each option and function as `spell` writes it."""
        return "".join(part if isinstance(part, str) else spell(part) for part in self.parts)


def _parts(text: str | Template) -> Iterator[str | Name]:
    for piece in [text] if isinstance(text, str) else text:
        if isinstance(piece, str):
            yield piece
        elif isinstance(piece.value, Option | Function):
            yield piece.value
        elif isinstance(piece.value, Message):
            yield from piece.value.parts
        elif isinstance(piece.value, Template):
            yield from _parts(piece.value)
        else:
            yield format(convert(piece.value, piece.conversion), piece.format_spec)


class InputError(Message, ValueError):
    """The input cannot be used. The message is one sentence: what is at fault, and the way out."""


class DataWarning(Message, UserWarning):
    """The input was used, but something was done to it that the user should know."""


def warn(message: str | Template) -> None:
    """Issue a :class:`DataWarning`."""
    warnings.warn(DataWarning(message), stacklevel=3)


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
        noun = "whole number" if whole else "number"
        raise InputError(f"{name} must be a {noun} {bounds}, not {value!r}.")

"""Numbers and lists as they read in a sentence."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..pl.formats import number, three_digits

type Score = Mapping[Any, Any] | pd.Series
"""A ``value`` with its interval, ``low`` to ``high``."""


def with_article(noun: str) -> str:
    """For a metric's name, in which a capital is read as a letter."""
    return f"{'an' if noun[0] in 'ARaeiou' else 'a'} {noun}"


def span(score: Score, form: str = ".2f") -> str:
    return f"{number(score['low'], form)} to {number(score['high'], form)}"


def with_interval(score: Score, form: str = ".2f") -> str:
    value = number(score["value"], form)
    unbroken = span(score, form).replace(" ", "\N{NO-BREAK SPACE}")
    return value if pd.isna(score["low"]) else f"{value} ({unbroken})"


def effect(marker: Score, named: bool, prefix: str = "") -> str:
    """A marker's effect with its interval, after the name of its measure if `named`."""
    value, low, high = (marker[prefix + field] for field in ("effect", "low", "high"))
    if pd.isna(value):
        return "–"
    size = abs(value) or 1
    form = ".2f" if 0.1 <= size < 10 else three_digits(size)
    text = with_interval({"value": value, "low": low, "high": high}, form)
    return f"{marker['measure']} {text}" if named else text


def q_value(q: float) -> str:
    return "<0.001" if q < 0.001 else number(q, ".3f")

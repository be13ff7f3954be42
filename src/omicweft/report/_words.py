"""Numbers and lists as they read in a sentence."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..pl.formats import number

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

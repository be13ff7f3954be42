"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable

import pandas as pd


def listed(names: Iterable[object], most: int = 12) -> str:
    """``a, b and c``, or ``a, b and 7 more``."""
    words = [str(name) for name in names]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def number(value: float, form: str = ".2f") -> str:
    if pd.isna(value):
        return "–"
    # Rounding must not turn a near miss into a certainty.
    if form == ".0%" and (0 < value < 0.005 or 0.995 <= value < 1):
        return "<1%" if value < 0.5 else ">99%"
    return format(value, form).replace("-", "−")


def span(score: pd.Series, form: str = ".2f") -> str:
    return f"{number(score['low'], form)} to {number(score['high'], form)}"


def with_interval(score: pd.Series, form: str = ".2f") -> str:
    value = number(score["value"], form)
    unbroken = span(score, form).replace(" ", "\N{NO-BREAK SPACE}")
    return value if pd.isna(score["low"]) else f"{value} ({unbroken})"

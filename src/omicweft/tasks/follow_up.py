"""What the sheet's columns of status and of follow-up mean."""

import re

import numpy as np
import pandas as pd

from ..data.columns import as_words, check_no_missing_code, numbers
from ..errors import InputError, Option, examples

_NO, _YES = {"0", "false", "f", "n", "no"}, {"1", "true", "t", "y", "yes"}
_CENSORED = _NO | {
    *("alive", "living", "censored", "none", "no event", "event free", "disease free"),
    *("diseasefree", "progression free", "lost", "lost to follow up"),
}
_EVENT = _YES | {"dead", "deceased", "died", "death", "event"}
_NAMED_FOR_NO_EVENT = re.compile(r"alive|living|cens(or|$|\W|_)|surviv(ed|or)|^survival$|free$")


def read_status(
    status: pd.Series, name: str, event: tuple[str, ...], competing: tuple[str, ...]
) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Masks of the events and of the competing ones, and the values that compete.

    `event` and `competing` are the values already known to mean those.
    """
    words = as_words(status).map(str.casefold, na_action="ignore")
    found, chosen = set(words.dropna()), {word.casefold() for word in event}
    if not chosen:
        chosen = _events(name, found)
    # A value such as "1:DECEASED" can be named by either half.
    chosen = {word for word in found if chosen & {word, *word.split(":", 1)}}
    if event and not chosen and len(found - set(competing)) > 1:
        raise InputError(
            f"The event {examples(event)} does not occur in {name!r}, which holds "
            f"{examples(sorted(found), 5)}: name one of those."
        )
    others = found - chosen
    if len(others - set(competing)) > 1:
        if not any(_plain(word) in _CENSORED for word in others):
            raise InputError(
                f"In {name!r}, which of {examples(sorted(others), 5)} means censored, and which an "
                "event that competes? Code the censored patients as 0."
            )
        competing = tuple(sorted(word for word in others if _plain(word) not in _CENSORED))
    return words.isin(chosen).to_numpy(bool), words.isin(competing).to_numpy(bool), competing


def _plain(word: str) -> str:
    """cBioPortal's ``1:deceased`` is its number."""
    return re.sub(r"[-_ ]+", " ", re.sub(r"^(\d+):.*", r"\1", word))


def _events(name: str, found: set[str]) -> set[str]:
    plain = set(map(_plain, found))
    if not plain <= _CENSORED | _EVENT:
        raise InputError(
            t"The target {name!r} holds {examples(sorted(found), 5)}, which is not 0/1, "
            t"true/false, Y/N or alive/dead: name the value that means the event "
            t"({Option('event')})."
        )
    if found <= _NO | _YES and _NAMED_FOR_NO_EVENT.search(name.casefold()):
        raise InputError(
            t"By its name, {name!r} may mark the patients without the event: name the value that "
            t"means the event ({Option('event')}), of {examples(sorted(found))}."
        )
    return {word for word in found if _plain(word) in _EVENT}


def read_times(time: pd.Series, name: str, from_zero: bool = True) -> np.ndarray:
    """Durations, NaN where unknown. Unless they count `from_zero`, they may be ages or years."""
    known = time.dropna()
    dated = pd.api.types.infer_dtype(known).startswith(("date", "period"))
    elapsed = np.zeros(0) if dated else numbers(time, f"The time {name!r}")
    if dated or _are_dates(elapsed[~np.isnan(elapsed)], from_zero):
        raise InputError(
            f"The time {name!r} holds dates ({examples(as_words(known), 2)}), not lengths of "
            "follow-up: subtract each patient's starting date, and give the number of days."
        )
    if (negative := elapsed < 0).any():
        raise InputError(
            f"The time {name!r} is negative for patient {examples(time.index[negative])}: "
            "correct it, or leave it blank."
        )
    check_no_missing_code(pd.Series(elapsed, time.index), f"The time {name!r}")
    return elapsed


def _are_dates(values: np.ndarray, from_zero: bool) -> bool:
    def mostly(low: float, high: float) -> bool:
        return len(values) > 2 and bool(np.mean((values >= low) & (values <= high)) >= 0.9)

    # As 20170415 or 201704; then as a year, a spreadsheet's serial day, or seconds since 1970.
    written = mostly(19000101, 21001231) or mostly(190001, 210012)
    return written or (
        from_zero and (mostly(1950, 2050) or mostly(32874, 51136) or mostly(6e8, 2.2e9))
    )

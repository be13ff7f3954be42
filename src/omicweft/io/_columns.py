"""Which columns of a layer's table hold names, and which hold numbers."""

import re
from itertools import chain

from ..errors import InputError
from ._layout import is_counter, is_name_heading
from ._numbers import MISSING_MEASUREMENT, NUMBER

# Meant as a measurement, though perhaps unusable: never a name or an annotation.
_MEASUREMENT = re.compile(rf"[<>≤≥].*|(?i:true|false|-?inf)|{NUMBER.pattern} ?%?")
_BELOW_ONE = re.compile(r"-\d|0[.,]\d")


def not_a_number(place: str, cell: str) -> InputError:
    return InputError(
        f"{place} holds {cell[:60]!r}, which is not a number as this table writes them: correct "
        "it or leave it empty (clinical columns belong in the table named 'samples')."
    )


def no_heading(where: str, at: int) -> InputError:
    return InputError(f"{where}, column {at + 1}, has values but no heading: name it or remove it.")


def plan_columns(
    where: str, header: list[str], head: list[list[str]]
) -> tuple[list[int], list[int]]:
    """The positions of the columns of text, that of the rows' names first, and of numbers."""
    columns = list(zip(*head, strict=True)) or [()] * len(header)
    used = [i for i, heading in enumerate(header) if heading or any(columns[i])]
    first = used[0] if used else 0
    after_counter = first + 1 if is_counter(header[first], columns[first]) else None

    def holds_names(i: int) -> bool:
        if not is_name_heading(header[i]):
            return _is_text(columns[i])
        # Numbers further along, under a heading such as "protein", are a feature's values.
        return (
            i == first
            or header[i].lower().endswith("id")
            or (i == after_counter and all(map(str.isdigit, columns[i])))
            or any(_is_text((cell,)) for cell in columns[i])
        )

    text_at = list(filter(holds_names, used))
    if first not in text_at:
        # Names that are numbers come first. Any other first column of numbers is not the names.
        distinct = [i for i in text_at if len(set(columns[i])) == len(head) > 1]
        named = [i for i in text_at if is_name_heading(header[i])] or distinct
        if not named:
            if any(map(_BELOW_ONE.match, columns[first])):
                raise InputError(
                    f"{where} starts with measurements such as {columns[first][0]!r}: put the "
                    "patient IDs or the feature names in its first column."
                )
            named = [first]
        elif after_counter:
            used.remove(first)
        text_at = [named[0], *(i for i in text_at if i != named[0])]

    values_at = sorted(set(used) - set(text_at))
    if not values_at:
        if len(text_at) > 1 and head:
            raise not_a_number(f"{where}, column {header[text_at[1]]!r},", head[0][text_at[1]])
        raise InputError(
            f"{where} has no columns of numbers: separate its cells with commas, tabs or "
            "semicolons, or remove it if it is not a layer."
        )
    names = [header[i] for i in values_at]
    if "" in names:
        raise no_heading(where, values_at[names.index("")])
    corner = header[text_at[0]]
    if corner and not is_name_heading(corner) and _are_measurements(names):
        raise InputError(f"{where} starts with values such as {names[0]!r}: add a header row.")
    return text_at, values_at


def _is_text(cells: tuple[str, ...]) -> bool:
    filled = (cell for cell in cells if cell not in MISSING_MEASUREMENT)
    first = next(filled, None)
    return first is not None and not any(map(_MEASUREMENT.fullmatch, chain([first], filled)))


def _are_measurements(names: list[str]) -> bool:
    """Whether a header is really a row of data. Masses and numeric IDs are above 1 and distinct."""
    if not all(NUMBER.fullmatch(name) or name in MISSING_MEASUREMENT for name in names):
        return False
    return any(map(_BELOW_ONE.match, names)) or 2 * len(set(names)) <= len(names)

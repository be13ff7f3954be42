"""Which columns of a layer's table hold names, and which hold numbers."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from ..errors import InputError, Option
from ._layout import PATIENT_HEADING, Body, is_counter, is_name_heading, pattern
from ._numbers import MISSING_MEASUREMENT, NUMBER

# Meant as a measurement, though perhaps unusable: never a name or an annotation.
_MEASUREMENT = re.compile(rf"[<>≤≥].*|(?i:true|false|-?inf)|{NUMBER.pattern} ?%?")
SYMBOL = "(pr |hgnc |hugo |entrez |external |pg )?(gene )?symbols?|(pg |external )?gene( name)?s?"
ANNOTATION = (
    f"{SYMBOL}|(entrez|ncbi|ensembl|locus|pr)( gene)? id|entrez( gene)?|(ncbi )?tax(on|onomy)? id|"
    "((gene|transcript|exon|protein|sequence|effective|eff) )?(length|width)|gc( content)?|"
    "(gene |chrom )?(start|end|stop)( position)?|chr(om(osome)?)?( name)?|seqnames|strand|"
    "pos(ition)?|map info|genomic coordinate|cytoband|(gene )?(bio)?type|description|taxonomy|"
    "confidence|(row |average )?(m z(med)?|rt(med)?|retention time)|mass( to charge)?|charge|"
    "base mean|log2? (fc|fold change)|lfc se|p val(ue)?|p adj|adj p val|fdr|q value|"
    "reverse|(potential )?contaminant|only identified by site"
)
"""Headings of columns that describe features, even in numbers."""
_BELOW_ONE = re.compile(r"-\d|0[.,]\d")


def not_a_number(place: str, cell: str) -> InputError:
    return InputError(
        f"{place} holds {cell[:60]!r}, which is not a number as this table writes them: correct "
        "it or leave it empty (clinical columns belong in the table named 'samples')."
    )


def no_heading(where: str, at: int) -> InputError:
    return InputError(f"{where}, column {at + 1}, has values but no heading: name it or remove it.")


class Plan(NamedTuple):
    """The positions of the columns to read."""

    text_at: list[int]
    """That of the rows' names is first."""
    values_at: list[int]
    blank_at: Sequence[int] = ()
    """Columns that must stay as empty as they begin."""
    named: bool = True
    """Whether every row must have a name in the first column of text."""


def plan_columns(body: Body, names_at: int | None = None, annotations: str = "") -> Plan:
    """Tell names and annotations from numbers. A format may know the names, and more headings."""
    where, header, head = body.table.where, body.header, body.head
    columns = list(zip(*head, strict=True)) or [()] * len(header)
    used = [i for i, heading in enumerate(header) if heading or any(columns[i])]
    first = used[0] if used else 0
    after_counter = first + 1 if is_counter(header[first], columns[first]) else None

    def holds_names(i: int) -> bool:
        if not is_name_heading(header[i]):
            return is_text(columns[i])
        # Numbers further along, under a heading such as "protein", are a feature's values.
        return (
            i == first
            or header[i].lower().endswith("id")
            or (i == after_counter and all(map(str.isdigit, columns[i])))
            or any(is_text((cell,)) for cell in columns[i])
        )

    text_at = list(filter(holds_names, used))
    if names_at is not None:
        text_at = [names_at, *(i for i in text_at if i != names_at)]
    elif first not in text_at:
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
    if names_at is not None or not PATIENT_HEADING.fullmatch(header[text_at[0]]):
        described = pattern(f"{ANNOTATION}|{annotations}" if annotations else ANNOTATION)
        ends = _at_the_ends(values_at, lambda i: bool(header[i] and described.match(header[i])))
        if len(ends) < len(values_at) or names_at is not None:
            text_at = [text_at[0], *sorted({*text_at[1:], *ends})]
            values_at = [i for i in values_at if i not in ends]
    if not values_at:
        if len(text_at) > 1 and head:
            raise not_a_number(f"{where}, column {header[text_at[1]]!r},", head[0][text_at[1]])
        raise InputError(
            t"{where} has no columns of numbers: separate its cells with commas, tabs or "
            t"semicolons, or leave it out with {Option('skip')} if it is not a layer."
        )
    names = [header[i] for i in values_at]
    if "" in names:
        raise no_heading(where, values_at[names.index("")])
    corner = header[text_at[0]]
    if corner and not is_name_heading(corner) and _are_measurements(names):
        raise InputError(f"{where} starts with values such as {names[0]!r}: add a header row.")
    blank_at = [i for i, heading in enumerate(header) if not (heading or any(columns[i]))]
    return Plan(text_at, values_at, blank_at)


def _at_the_ends(positions: list[int], holds: Callable[[int], bool]) -> set[int]:
    return {*takewhile(holds, positions), *takewhile(holds, reversed(positions))}


def is_text(cells: Sequence[str]) -> bool:
    filled = (cell for cell in cells if cell not in MISSING_MEASUREMENT)
    first = next(filled, None)
    if first is None or _MEASUREMENT.fullmatch(first):
        return False
    return not any(map(_MEASUREMENT.fullmatch, filled))


def _are_measurements(names: list[str]) -> bool:
    """Whether a header is really a row of data. Masses and numeric IDs are above 1 and distinct."""
    if not all(NUMBER.fullmatch(name) or name in MISSING_MEASUREMENT for name in names):
        return False
    return any(map(_BELOW_ONE.match, names)) or 2 * len(set(names)) <= len(names)

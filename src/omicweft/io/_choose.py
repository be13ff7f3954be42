"""The files and layers that the user has chosen."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ..errors import InputError, Option, examples
from ._columns import is_text
from ._files import SAMPLES, names_an_outcome
from ._layers import Part
from ._matrix import Matrix
from ._record import Step, note
from ._sources import NO_TABLE, Source, given_layer


def _is_named(source: Source, names: Collection[str]) -> bool:
    return not {source.name, source.where, source.path.name}.isdisjoint(names)


_WIDEST_SHEET_OF_NUMBERS = 100


def wanted_sources(
    found: list[Source], given: list[Source], only: Collection[str], skip: Collection[str]
) -> list[Source]:
    """The sources to read. What the user gives replaces what was found for the same part."""
    files = {(own.path.resolve(), own.table and own.table.where) for own in _flat(given)}
    names, has_sheet = {own.name for own in given if not own.is_sheet}, _any_sheet(given)
    has_samples = has_sheet or any(own.name.lower() == SAMPLES for own in found)
    passed: dict[str, dict[str, None]] = defaultdict(dict)
    wanted: dict[str, Source] = {}
    for source in found:
        is_book = source.table is not None and not source.table.path and source.table.frame is None
        if any(
            path == source.path.resolve() and (not is_book or table == source.where)
            for path, table in files
        ):
            continue
        if source.is_sheet and _is_layer_after_all(source, has_samples):
            source.is_sheet = False
        if source.passed_over and _is_named(source, only) and source.format.role != "result":
            source = replace(given_layer(source.name, source.path), name=source.name)
        why = source.passed_over
        if not why and (_is_named(source, skip) or (only and _is_other_layer(source, only))):
            why = "files that were not chosen"
        if not why and (has_sheet if source.is_sheet else source.name in names):
            why = "files in whose place others were given"
        if why:
            inside = why == "folders" and source.where.partition("/")[0]
            passed[why][inside or source.where] = None
        elif (other := wanted.setdefault(source.name.lower(), source)) is not source:
            raise InputError(
                t"There are both {other.where} and {source.where} for {source.name!r}: rename "
                t"one, or leave it out with {Option('skip')}."
            )
    for why, wheres in passed.items():
        step: Step = "ignored" if why == NO_TABLE else "passed over"
        note(step, next(iter(wheres)), f"Passed over as {why}: {examples(wheres, 4)}.")
    check_named("skip", skip, _all_names([*found, *given]), lenient=_may_hold_several(found))
    return [*wanted.values(), *given]


def _flat(sources: Iterable[Source]) -> list[Source]:
    return [member for own in sources for member in own.members or [own]]


def _any_sheet(sources: Iterable[Source]) -> bool:
    return any(own.is_sheet for own in sources)


def _all_names(sources: Iterable[Source]) -> list[str]:
    return [name for own in sources for name in (own.name, own.where, own.path.name)]


def _may_hold_several(sources: Iterable[Source]) -> bool:
    """Whether layers' names are known only once one of these is read."""
    return any(own.format.layers or own.path.suffix in (".h5mu", ".zarr") for own in sources)


def _is_other_layer(source: Source, only: Collection[str]) -> bool:
    return not (source.is_sheet or _is_named(source, only) or _may_hold_several([source]))


def _is_layer_after_all(source: Source, has_samples: bool) -> bool:
    """A table of numbers called 'clinical' may be blood values, if it is not the only sheet."""
    body = source.body
    if body is None or source.format.role == "sheet" or names_an_outcome(source.name):
        return False
    width = len(body.header)
    if not has_samples and width <= _WIDEST_SHEET_OF_NUMBERS:
        return False
    return not any(is_text(body.column(at)) for at in range(1, width))


def check_named(
    option: str, names: Iterable[str], known: Iterable[str], *, lenient: bool = False
) -> None:
    known = dict.fromkeys(known)
    if not lenient and (unknown := [name for name in names if name not in known]):
        raise InputError(
            t"{Option(option)} names {examples(unknown)}, but there are {examples(known, 20)}."
        )


def wanted_layers(
    parts: dict[str, Part], sources: list[Source], only: Collection[str], skip: Collection[str]
) -> dict[str, Part]:
    """Choose among the layers whose names were known only once their file was read."""
    by_file = {own.name for own in sources if _is_named(own, only)}
    if unknown := [name for name in only if name not in {*parts, *_all_names(sources)}]:
        raise InputError(
            t"{Option('only')} names {examples(unknown)}, which is no layer or file of this "
            t"cohort: `omicweft inspect` lists them."
        )
    kept = {
        name: part
        for name, part in parts.items()
        if name not in skip and (not only or name in only or name in by_file)
    }
    if others := [name for name in parts if name not in kept]:
        note("chosen", "", f"Left out the layer {examples(others, 12)}, as it was not chosen.")
    return kept


def under_the_models_names(
    parts: dict[str, Part], features: Mapping[str, Sequence[str]], given: Collection[str]
) -> dict[str, Part]:
    """A layer named after its study or its folder is the model's layer with the same features."""
    renamed: dict[str, Part] = {}
    for name, part in parts.items():
        by_chance = re.search(r"GSE\d|GDS\d|MTBLS\d", name) or part.format.layout == "sample"
        fits = []
        if by_chance and name not in (*features, *given) and isinstance(part.content, Matrix):
            own = set(part.content.rows)
            absent = (other for other in features if other not in (*parts, *renamed))
            fits = [o for o in absent if 2 * len(own.intersection(features[o])) > len(features[o])]
        if len(fits) == 1:
            text = f"{part.where} was taken for the model's layer {fits[0]!r}, by its features."
            note("matched", part.where, text, loud=True)
        renamed[fits[0] if len(fits) == 1 else name] = part
    return renamed

"""A file for each patient, stacked into one matrix."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from .. import limits
from ..errors import InputError, Option, examples
from ..words import counted
from ._blocks import chunks, in_order, may_be_tidy, parse_tidy
from ._columns import Plan
from ._matrix import Matrix
from ._record import note
from ._sources import Source
from ._spellings import stem
from ._tables import as_texts
from ._wide import offered, plan_wide

_SAME_IN_EACH_FOLDER = re.compile(
    r"(?i)(quant|abundance|ReadsPerGene|counts?|profile|rsem|genes|htseq|metaphlan)\..*"
)


def read_stack(
    where: str, files: Sequence[Source], read: Callable[[Source], Matrix], wanted: str | None
) -> Matrix:
    """Read the files with `read`, but those that only repeat the first one's rows more quickly."""
    first, entry = read(files[0]), files[0].format
    if entry.layout == "long":
        return _united(where, [first, *map(read, files[1:])], entry.lists_found_only)
    names = pa.array(first.rows, pa.string())
    limits.check_values(where, len(files) * len(names))
    plans: dict[tuple[str, ...], Plan] = {}

    def planned(file: Source) -> tuple[Source, Plan]:
        assert file.body
        if (key := tuple(file.body.header)) not in plans:
            plan = plan_wide(entry, file.body, offered(entry, file.body, wanted))
            plans[key] = Plan(plan.text_at[:1], plan.values_at, named=False)
        return file, plans[key]

    def alike(task: tuple[Source, Plan]) -> np.ndarray | None:
        file, plan = task
        assert file.body
        if not may_be_tidy(file.body) or not file.body.table.path:
            return None
        blocks = [parse_tidy(file.body, plan, own) for own in chunks(file.path, file.body.after)]
        whole = [block for block in blocks if block]
        if not whole or len(whole) < len(blocks):
            return None
        own = pa.chunked_array([block.text[0] for block in whole])
        if not own.equals(pa.chunked_array([names])) and as_texts(own).tolist() != first.rows:
            return None
        return np.concatenate([block.values[:, 0] for block in whole])

    values = np.empty((len(files), len(names)))
    others: dict[int, Matrix] = {}
    for at, column in enumerate(in_order(alike, map(planned, files))):
        if column is None:
            matrix = read(files[at]) if at else first
            if matrix.rows != first.rows:
                others[at] = matrix
                continue
            column = matrix.values[:, 0]
        values[at] = column

    if entry.layout == "sample":
        ids, spellings = _ids([file.path for file in files]), [file.where for file in files]
    else:
        headings = (file.body.header[planned(file)[1].values_at[0]] for file in files if file.body)
        ids, spellings = list(headings), [file.where for file in files]
    stacked = replace(first, where=where, columns=ids, values=values.T, spellings=spellings)
    if not others:
        return stacked
    parts = [others.get(at) or replace(first, values=values[at, :, None]) for at in range(len(ids))]
    united = _united(where, parts, entry.lists_found_only)
    return replace(stacked, text=united.text, values=united.values)


def _united(where: str, parts: list[Matrix], found_only: bool) -> Matrix:
    """Matrices of different features. What a file lacks is 0 in a list of findings."""
    text = pd.concat([part.text.iloc[:, :1].set_axis([parts[0].corner], axis=1) for part in parts])
    if all(list(part.text) == list(parts[0].text) for part in parts):
        text = pd.concat([part.text for part in parts])
    text = text[~text.iloc[:, 0].duplicated().to_numpy()].reset_index(drop=True)
    names = pd.Index(text.iloc[:, 0])
    columns = [patient for part in parts for patient in part.columns]
    limits.check_values(where, len(names) * len(columns))
    values, start = np.full((len(names), len(columns)), 0.0 if found_only else np.nan), 0
    for part in parts:
        if len(set(part.rows)) < len(part.rows):
            raise InputError(f"{part.where} repeats a feature's name: keep one row for each.")
        values[names.get_indexer(part.rows), start : start + len(part.columns)] = part.values
        start += len(part.columns)
    short = [part for part in parts if len(part.text) < len(names) and not found_only]
    if short and 2 * len(fewest := min(short, key=lambda part: len(part.text)).text) <= len(names):
        place = next(part.where for part in short if part.text is fewest)
        raise InputError(
            t"{place} has only {len(fewest):,} of the {len(names):,} features of {where}: copy it "
            t"again if it was cut short, or give each layer's files apart with {Option('layers')}."
        )
    if short:
        files = f"{counted(len(short), 'file')} ({examples(part.where for part in short)})"
        note("note", where, f"{where}: features absent from {files} are missing.", loud=True)
    return replace(parts[0], where=where, columns=columns, text=text, values=values, about={})


def _ids(paths: list[Path]) -> list[str]:
    """The part of each path that is the patient's own."""
    levels = [path.absolute().parts[::-1] for path in paths]
    if len(paths) == 1:
        return [stem(levels[0][bool(_SAME_IN_EACH_FOLDER.fullmatch(paths[0].name))])]
    varying = (own for own in zip(*levels, strict=False) if len(set(own)) > 1)
    names = list(next(varying, [path.name for path in paths]))
    ending = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
    ending = ending[ending.find(".") :] if "." in ending else ""
    return [stem(name.removesuffix(ending)) for name in names]

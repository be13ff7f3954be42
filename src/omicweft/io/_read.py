"""From files to one MuData."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import InputError, check_choice, examples, warn
from ..limits import check_shape
from ._join import all_patients, check_shared, check_unique, join
from ._matrix import Matrix, frame_matrix, table_matrix
from ._orient import orient
from ._sheet import Sheet, frame_sheet, table_sheet
from ._sources import (
    SAMPLES,
    Source,
    StrPath,
    describe,
    existing,
    find_sources,
    only_worksheet,
    split_name,
)
from ._stores import Cohort, load_parquet, load_store
from ._tables import Table, text_table


def read(
    path: StrPath | None = None,
    *,
    layers: Mapping[str, StrPath] | None = None,
    samples: StrPath | None = None,
    features: Mapping[str, Sequence[str]] | None = None,
    patients_in: str = "auto",
    decimal: str | None = None,
) -> MuData:
    """Read a cohort, and join its layers by patient ID.

    Parameters
    ----------
    path
        A folder with a file for each layer, a workbook with a sheet for each, an ``.h5mu`` file, a
        Zarr store, or a single layer's file. The file or sheet called ``samples`` is the sample
        sheet, and is optional.
    layers
        Files by layer name, with or without `path`. They replace its layers of the same name.
    samples
        The sample sheet, in place of the one in `path`.
    features
        A fitted model's feature names by layer. Like the sample sheet's IDs, they tell which way
        round a table is.
    patients_in
        ``"rows"`` or ``"columns"`` to say which way round all the tables are.
    decimal
        ``"."`` or ``","``: the decimal mark of tables whose numbers, such as ``1,234``, leave it
        open.

    Returns
    -------
    A MuData with these fields.

    ``mod[layer]``
        The layer's own patients by its features. Tables give 64-bit floats, with NaN for missing.
    ``obs``
        The sample sheet in its order, then the patients that only layers have. Columns are text,
        floats, or whole numbers (``Int64`` if some are missing).
    ``uns["patients_without_layers"]``
        The sheet's patients that are in no layer, if any. A MuData has no row for them.

    Raises
    ------
    InputError
        If a file is damaged or ambiguous, an ID is repeated, or a layer and the sheet share none.

    Examples
    --------
    >>> mdata = ow.read("cohort/")  # doctest: +SKIP
    >>> mdata = ow.read(layers={"rna": "counts.tsv"}, samples="clinical.xlsx")  # doctest: +SKIP
    """
    return read_with_origins(path, layers, samples, patients_in, decimal, features)[0]


class Origin(NamedTuple):
    """Where a layer came from, and whether its patients were in rows or columns there."""

    where: str
    patients_in: str


def read_with_origins(
    path: StrPath | None,
    layers: Mapping[str, StrPath] | None,
    samples: StrPath | None,
    patients_in: str,
    decimal: str | None,
    features: Mapping[str, Sequence[str]] | None = None,
) -> tuple[MuData, dict[str, Origin]]:
    check_choice("patients_in", patients_in, ("auto", "rows", "columns"))
    check_choice("decimal", decimal, (None, ".", ","))
    if path is None and not layers:
        raise InputError("There is nothing to read: give a cohort's path, or its layers' files.")
    sources = {} if path is None else find_sources(existing(path))
    sheet_source = sources.pop(SAMPLES, None)
    sheet_source = existing(samples) if samples else sheet_source
    given = {name: existing(file) for name, file in (layers or {}).items()}
    # A file that is named for a part does not count again under its own name.
    named = [file for file in (sheet_source, *given.values()) if isinstance(file, Path)]
    sources = {
        name: source
        for name, source in sources.items()
        if not (isinstance(source, Path) and any(map(source.samefile, named)))
    }

    parts: dict[str, Matrix | AnnData] = {}
    wheres: dict[str, str] = {}
    stored = None
    for name, source in (sources | given).items():
        part = _read_layer(name, source, decimal)
        if not isinstance(part, Cohort):
            parts[name], wheres[name] = part, describe(source)
            continue
        if name in given or len(sources) > 1:
            raise InputError(
                f"{describe(source)} is a whole cohort, not one layer: read it on its own, or "
                "move it out of the folder."
            )
        stored = part
        check_unique(describe(source), stored.slots["obs"].index)
        for key, layer in part.layers.items():
            parts[key], wheres[key] = layer, f"{describe(source)} (layer {key!r})"
    parts = _with_data(parts, wheres, path)

    sheet = None if sheet_source is None else _read_sheet(sheet_source, _names(parts))
    oriented = checked_layers(parts, wheres, sheet, features or {}, patients_in)
    if sheet:
        mdata = joined_with_sheet(oriented, sheet, decimal)
    else:
        obs = stored.slots["obs"] if stored is not None else pd.DataFrame()
        mdata = join(oriented, obs[obs.index.isin(all_patients(oriented))])
    if stored is not None:
        _copy_annotations(stored, mdata)
    return mdata, {
        name: Origin(wheres[name], part.patients_in if isinstance(part, Matrix) else "rows")
        for name, part in parts.items()
    }


def _open(name: str, source: Source) -> Table | pd.DataFrame | AnnData | Cohort:
    if not isinstance(source, Path):
        return source
    kind = split_name(source)[1]
    if kind == "store":
        return load_store(source)
    if kind == "parquet":
        return load_parquet(source)
    if source.is_dir():
        raise InputError(f"{source} is a folder: give the file that holds {name!r}.")
    return only_worksheet(source, name) if kind == "workbook" else text_table(source)


def _read_layer(name: str, source: Source, decimal: str | None) -> Matrix | AnnData | Cohort:
    content = _open(name, source)
    if isinstance(content, Table):
        return table_matrix(content, decimal)
    if isinstance(content, pd.DataFrame):
        return frame_matrix(describe(source), content, decimal)
    return content


def _read_sheet(source: Source, names: set[str]) -> Sheet:
    content = _open(SAMPLES, source)
    if isinstance(content, Table):
        sheet = table_sheet(content, names)
    elif isinstance(content, pd.DataFrame):
        sheet = frame_sheet(describe(source), content, names)
    else:
        obs = content.slots["obs"] if isinstance(content, Cohort) else content.obs
        sheet = Sheet(describe(source), obs)
    check_unique(sheet.where, sheet.frame.index)
    return sheet


def _with_data(
    parts: dict[str, Matrix | AnnData], wheres: dict[str, str], path: StrPath | None
) -> dict[str, Matrix | AnnData]:
    """Leave out layers that have a header and nothing else, as when no new patient has them."""
    full = {
        name: part
        for name, part in parts.items()
        if len(part.text if isinstance(part, Matrix) else part.obs)
    }
    if not full:
        raise InputError(
            f"{path or next(iter(wheres.values()))} holds no layer with data: add a table for each "
            "layer, such as rna.csv, with a row for each patient."
        )
    for name in parts:
        if name not in full:
            warn(f"{wheres[name]} has no rows, so the layer was left out.")
    return full


def _names(parts: dict[str, Matrix | AnnData]) -> set[str]:
    """Every name that could be a patient's."""
    names: set[str] = set()
    for part in parts.values():
        names.update(part.rows + part.columns if isinstance(part, Matrix) else part.obs_names)
    return names


def checked_layers(
    parts: Mapping[str, Matrix | AnnData],
    wheres: Mapping[str, str],
    sheet: Sheet | None,
    features: Mapping[str, Sequence[str]],
    patients_in: str,
) -> dict[str, AnnData]:
    """The layers with patients in rows, whose IDs are unique and spelled as the sheet's are."""
    matrices = {name: part for name, part in parts.items() if isinstance(part, Matrix)}
    ready = {name: part for name, part in parts.items() if isinstance(part, AnnData)}
    patients = sheet.frame.index if sheet else all_patients(ready)
    ready |= orient(matrices, set(patients), features, patients_in)
    for name in parts:
        check_shape(wheres[name], *ready[name].shape)
        check_unique(wheres[name], ready[name].obs_names)
        if sheet:
            check_shared(wheres[name], ready[name], sheet.where, sheet.frame.index)
    return {name: ready[name] for name in parts}


def joined_with_sheet(layers: dict[str, AnnData], sheet: Sheet, decimal: str | None) -> MuData:
    """Join the layers, and warn of patients whom only they, or only the sheet, have."""
    patients, listed = all_patients(layers), sheet.frame.index
    mdata = join(layers, sheet.typed(patients, decimal))
    if len(unlisted := patients.difference(listed, sort=False)):
        warn(f"{sheet.where} has no row for {examples(unlisted)}: kept, without a label.")
    if len(absent := listed.difference(patients, sort=False)):
        warn(f"{sheet.where} lists {examples(absent)}, but no layer does: left out.")
        mdata.uns["patients_without_layers"] = np.array(absent, dtype=object)
    return mdata


def _copy_annotations(stored: Cohort, mdata: MuData) -> None:
    """Bring along what an ``.h5mu`` holds besides its layers, where the rows are still the same."""
    mdata.uns = stored.slots.get("uns", {}) | dict(mdata.uns)
    for axis in ("obs", "var"):
        frame = stored.slots.get(axis)
        if frame is None or list(frame.index) != list(getattr(mdata, axis).index):
            continue
        if axis == "var":
            mdata.var = frame
        for slot in (f"{axis}m", f"{axis}p"):
            for key, value in stored.slots.get(slot, {}).items():
                if key not in mdata.mod:
                    getattr(mdata, slot)[key] = value

"""From files to one MuData."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.columns import accept_labels
from ..errors import InputError, check_choice
from ._assemble import Choices, assemble
from ._choose import check_named, under_the_models_names, wanted_layers, wanted_sources
from ._files import StrPath, matching, split_name
from ._layers import Part, load
from ._matrix import Matrix
from ._record import RECORD, Entry, as_table, note, reading_notes, recording
from ._select import Classes
from ._sheet import Sheet
from ._sheets import read_sheets
from ._sources import Source, find_sources, given_layer, given_sheet
from ._stores import Cohort, copy_annotations
from .join import check_unique


def read(
    path: StrPath | Sequence[StrPath] | None = None,
    *,
    layers: Mapping[str, StrPath | pd.DataFrame | AnnData] | None = None,
    samples: StrPath | Sequence[StrPath] | pd.DataFrame | None = None,
    only: str | Sequence[str] = (),
    skip: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    classes: Mapping[str, Classes] | None = None,
    quantity: Mapping[str, str] | None = None,
    ids: Mapping[str, str] | None = None,
    sample_type: str | Sequence[str] = (),
    replicates: str | None = None,
    features: Mapping[str, Sequence[str]] | None = None,
    patients_in: str = "auto",
    decimal: str | None = None,
) -> MuData:
    """Read a cohort from the files that its tools wrote, and join its layers by patient ID.

    Parameters
    ----------
    path
        A folder, a workbook with a sheet for each layer, an ``.h5mu`` file, a Zarr store or a
        layer's file; or several of them. The file or worksheet called ``samples`` (or ``clinical``,
        ``metadata`` and the like) is the sample sheet, and is optional.
    layers
        Files by layer name, with or without `path`. They replace its layers of the same name. Each
        may also be ``"book.xlsx:Sheet"``, or a folder or pattern with a file for each patient, or
        a data frame of numbers or an AnnData.
    samples
        The sample sheet, or several, in place of those in `path`; or a data frame indexed by ID.
    only
        The layers to read, by name or file name.
    skip
        Layers or files to leave out.
    where
        Conditions that patients must all meet, as ``"sex=F"``, ``"stage=I,II"``, ``"site!=Oslo"``
        or ``"age>=50"``.
    classes
        By column, the classes to keep, as ``{"subtype": ["LumA", "Basal"]}``; or new classes and
        the old ones that make each, as ``{"subtype": {"Lum": ["LumA", "LumB"], "B": "Basal"}}``.
        In a list, ``"Lum=LumA,LumB"`` does the same. Patients without a label stay.
    quantity
        By layer, what to read of a file that offers several, as ``"TPM"``, ``"iBAQ"`` or
        ``"genus"``.
    ids
        By layer, the sheet's column that holds its own IDs, if that is not found unaided.
    sample_type
        Of samples whose IDs tell their tissue, those to keep: ``"tumour"``, ``"normal"``, or
        TCGA's codes such as ``"01"``.
    replicates
        ``"mean"`` or ``"first"``, for several samples of one patient in a layer. By default they
        are refused.
    features
        A fitted model's feature names by layer. Like the sample sheet's IDs, they tell which way
        round a table is.
    patients_in
        ``"rows"`` or ``"columns"`` to say which way round all the plain tables are.
    decimal
        ``"."`` or ``","``: the decimal mark of tables whose numbers, such as ``1,234``, leave it
        open.

    Returns
    -------
    A MuData with these fields.

    ``mod[layer]``
        The layer's own patients by its features. Tables give 64-bit floats, with NaN for missing.
        ``var`` has the features' annotations, with gene symbols in ``symbol``. Where the format
        tells, ``uns`` has the ``kind`` of value, and ``lists_found_only``.
    ``obs``
        The sample sheet in its order, then the patients that only layers have. Columns are text,
        floats, or whole numbers (``Int64`` if some are missing).
    ``uns["reading"]``
        A table of what each file was taken for and what was left out: ``step``, ``file``, a
        sentence in ``note``, and whether it was also ``warned`` of.
    ``uns["patients_without_layers"]``
        The sheet's patients that are in no layer, if any. A MuData has no row for them.

    Raises
    ------
    InputError
        If a file is damaged or ambiguous, an ID is repeated, or a layer and the sheet share none.

    Examples
    --------
    >>> mdata = ow.read("cohort/")  # doctest: +SKIP
    >>> mdata = ow.read(layers={"rna": "salmon/"}, samples="clinical.xlsx")  # doctest: +SKIP
    >>> mdata = ow.read("brca_tcga/", only=["cna", "mutations"], where="AGE>=50")  # doctest: +SKIP
    """
    check_choice("patients_in", patients_in, ("auto", "rows", "columns"))
    check_choice("decimal", decimal, (None, ".", ","))
    check_choice("replicates", replicates, (None, "mean", "first"))
    paths = [file for own in _several(path) for file in matching(own)]
    if not paths and not layers:
        raise InputError("There is nothing to read: give a cohort's path, or its layers' files.")
    choices = Choices(
        features or {},
        patients_in,
        decimal,
        _several(where),
        classes or {},
        ids or {},
        [str(code) for code in _several(sample_type)],
        replicates,
    )
    only, skip, quantity = _several(only), _several(skip), quantity or {}
    with recording() as record:
        given = [given_layer(name, file) for name, file in (layers or {}).items()]
        given += [given_sheet(file) for file in _several(samples)]
        sources = wanted_sources(find_sources(paths, choices.features), given, only, skip)
        parts, stored = _loaded([own for own in sources if not own.is_sheet], quantity, choices)
        parts = wanted_layers(parts, sources, only, skip)
        check_named("quantity", quantity, [*parts, *(own.name for own in sources)])
        parts = under_the_models_names(parts, choices.features, layers or ())
        check_named("ids", choices.ids, parts)
        sheets = read_sheets([own for own in sources if own.is_sheet], parts)
        parts = _with_data(parts, sheets, paths[0] if paths else None, record)
        mdata = assemble(parts, sheets, choices, stored.slots["obs"] if stored else None)
    if stored:
        copy_annotations(stored, mdata)
    for name in choices.classes:
        accept_labels(mdata, name)
    table = pd.concat([reading_notes(mdata), as_table(record)]).drop_duplicates()
    if len(table):
        mdata.uns[RECORD] = table.set_axis([str(at) for at in range(len(table))])
    return mdata


def _several(value: Any) -> list[Any]:
    if value is None:
        return []
    return [value] if isinstance(value, str | int | os.PathLike | pd.DataFrame) else list(value)


def _loaded(
    sources: list[Source], quantity: Mapping[str, str], choices: Choices
) -> tuple[dict[str, Part], Cohort | None]:
    parts: dict[str, Part] = {}
    stored = None
    for source in sources:
        try:
            loaded = load(source, quantity.get(source.name), choices.decimal, choices.replicates)
        except InputError as error:
            if not source.doubtful:
                raise
            text = f"{source.where} was passed over, as it cannot be read as a layer."
            if split_name(source.path)[1] is None:
                text += f" {str(error).rpartition(': ')[0]}."
            note("passed over", source.where, text, loud=True)
            continue
        if isinstance(loaded, Cohort):
            if source.given or sum(not own.given for own in sources) > 1:
                raise InputError(
                    f"{source.where} is a whole cohort, not one layer: read it on its own, or "
                    "move it out of the folder."
                )
            stored = loaded
            check_unique(source.where, stored.slots["obs"].index)
            places = {name: f"{source.where} (layer {name!r})" for name in stored.layers}
            loaded = {name: Part(places[name], layer) for name, layer in stored.layers.items()}
        if not source.given and (twice := [name for name in loaded if name in parts]):
            raise InputError(f"{source.where} and another file both hold the layer {twice[0]!r}.")
        parts |= loaded
    return parts, stored


def _with_data(
    parts: dict[str, Part], sheets: list[Sheet], path: StrPath | None, record: list[Entry]
) -> dict[str, Part]:
    """Leave out layers that have a header and nothing else, as when no new patient has them."""
    full = {
        name: part
        for name, part in parts.items()
        if len(part.content.text if isinstance(part.content, Matrix) else part.content.obs)
    }
    if not full:
        passed = "".join(f" {own.note}" for own in record if own.step == "passed over")
        first = ", ".join([own.where for own in parts.values()] or [own.where for own in sheets])
        raise InputError(
            f"{path or first} holds no layer with data: add a table for each layer, such as "
            f"rna.csv, with a row for each patient.{passed}"
        )
    for name, part in parts.items():
        if name not in full:
            text = f"{part.where} has no rows, so the layer was left out."
            note("left out", part.where, text, loud=True)
    return full

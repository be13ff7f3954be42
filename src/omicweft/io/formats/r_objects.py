"""Objects saved by R's saveRDS. They are parsed, so no code in them runs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ... import limits
from ...errors import InputError
from .._columns import plan_columns
from .._guards import quietly, reading
from .._layout import find_body
from .._matrix import Matrix, read_matrix, text_frame
from .._tables import as_text, frame_table
from ._entry import File, Format, chosen

_KINDS = {"counts": "counts", "tpm": "abundances", "fpkm": "abundances", "logcounts": "normalised"}


def _load_rds(file: File) -> Matrix:
    import rdata

    where = file.path.name
    limits.check_file_size(where, file.path.stat().st_size)
    with reading(file.path, "an R object from saveRDS"), quietly():
        try:
            value = rdata.read_rds(file.path)
            if isinstance(value, pd.DataFrame):
                return _plain(where, value, file.decimal)
            if hasattr(value, "to_pandas"):
                return _plain(where, value.to_pandas(), file.decimal)
            assays, names, samples, features = _parts(value)
            name = chosen(where, file.quantity, sorted(assays, key=lambda name: name != "counts"))
            assay = assays[name]
            rows, columns = names or [assay.indexes[dim] for dim in assay.dims]
            values = np.ma.asarray(getattr(assay, "values", assay), float).filled(np.nan)
            values = values.reshape(len(rows), len(columns))
        except (AttributeError, KeyError, NotImplementedError, TypeError) as error:
            raise InputError(
                f"{where} holds no matrix with names, data frame, SummarizedExperiment, DGEList or "
                "ExpressionSet that can be read without R: give the object to omicweft's R "
                "package, or save its table with write.csv."
            ) from error
    described = _as_text(features, len(rows))
    text = text_frame([list(map(str, rows)), *described.values()], ["feature", *described])
    about = _as_text(samples, len(columns))
    kind = _KINDS.get(name.lower())
    return Matrix(where, list(map(str, columns)), text, values, "columns", about, [], kind, name)


def _plain(where: str, frame: pd.DataFrame, decimal: str | None) -> Matrix:
    if not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names="", allow_duplicates=True)
    body = find_body(frame_table(where, frame))
    return replace(read_matrix(body, plan_columns(body), decimal), patients_in="auto")


def _parts(value: Any) -> tuple[Mapping[str, Any], tuple[Any, Any] | None, Any, Any]:
    """The assays; the names of rows and columns, if kept apart; and what is said of each."""
    if isinstance(value, Mapping):  # DGEList
        return {"counts": value["counts"]}, None, value.get("samples"), value.get("genes")
    if hasattr(value, "assayData"):  # ExpressionSet
        assays = {"exprs": value.assayData["exprs"]}
        return assays, None, value.phenoData.data, value.featureData.data
    assays = value.assays.data.listData
    if not isinstance(assays, Mapping):
        assays = {str(at): assay for at, assay in enumerate(assays, 1)}
    names = value.NAMES
    if isinstance(names, str):  # NULL, as the ranges have the names.
        ranges = value.rowRanges
        names = getattr(ranges, "partitioning", None) or ranges.ranges
        names = names.NAMES
    both = (names, value.colData.rownames)
    apart = None if any(isinstance(own, str) for own in both) else both
    return assays, apart, value.colData.listData, value.elementMetadata.listData


def _as_text(columns: Any, length: int) -> dict[str, list[str]]:
    """The columns that have one plain value for each row."""
    return {
        str(name): [as_text(cell) for cell in pd.Series(cells, dtype=object)]
        for name, cells in (columns.items() if hasattr(columns, "items") else ())
        if getattr(cells, "shape", None) == (length,)
    }


FORMATS = (
    Format(
        name="an R object",
        known_by="`.rds`",
        taken="a matrix or data frame; or `counts`, else the first assay, of a "
        "SummarizedExperiment, DGEList or ExpressionSet, with what it says of samples",
        file=r".*\.rds",
        load=_load_rds,
    ),
)

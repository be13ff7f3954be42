"""Objects saved by R's saveRDS. They are parsed, so no code in them runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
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


@contextmanager
def _from_r(path: Path) -> Iterator[Any]:
    """The object. Whatever fails on it within this block is the object's fault."""
    import rdata

    limits.check_file_size(path.name, path.stat().st_size)
    with reading(path, "an R object"), quietly():
        try:
            yield rdata.read_rds(path)
        except InputError, MemoryError, PermissionError:
            raise
        except Exception as error:
            raise InputError(
                f"{path.name} holds no matrix with names, data frame, SummarizedExperiment, "
                "DGEList or ExpressionSet that can be read without R: give the object to "
                "omicweft's R package, or save its table with write.csv."
            ) from error


def r_sheet(path: Path) -> pd.DataFrame:
    """A saved data frame, with any row names as its first column."""
    with _from_r(path) as frame:
        return _with_row_names(frame)


def _with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    if pd.api.types.is_integer_dtype(frame.index):
        return frame
    return frame.reset_index(names="", allow_duplicates=True)


def _load_rds(file: File) -> Matrix:
    where = file.path.name
    with _from_r(file.path) as value:
        if isinstance(value, pd.DataFrame) or hasattr(value, "to_pandas"):
            frame = value if isinstance(value, pd.DataFrame) else value.to_pandas()
            body = find_body(frame_table(where, _with_row_names(frame)))
            return replace(read_matrix(body, plan_columns(body), file.decimal), patients_in="auto")
        assays, names, samples, features = _parts(value)
        name = chosen(where, file.quantity, sorted(assays, key=lambda name: name != "counts"))
        assay = assays[name]
        rows, columns = (list(map(str, own)) for own in names or map(assay.indexes.get, assay.dims))
        values = np.ma.asarray(getattr(assay, "values", assay), float).filled(np.nan)
        described = _as_text(features, len(rows))
        return Matrix(
            where,
            columns,
            text_frame([rows, *described.values()], ["feature", *described]),
            values.reshape(len(rows), len(columns)),
            about=_as_text(samples, len(columns)),
            kind=_KINDS.get(name.lower()),
            quantity=str(name),
        )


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

"""Results to files, whole or not at all."""

import os
import re
from importlib.metadata import version
from io import FileIO
from typing import Any

import anndata
import h5py
import pandas as pd
from anndata.io import write_elem
from mudata import MuData

from ..atomic import replacing
from ._guards import quietly
from ._stores import ANNOTATIONS, SLASH, STORED_SLASH, renamed

_FORMAT = "0.1.0"
_USER_BLOCK = 512
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?![\d.,]*([eE][-+]?\d+)?$|[-+]+$)|[\t\r]")


def write_h5mu(mdata: MuData, path: str | os.PathLike[str]) -> None:
    """Write a MuData to an ``.h5mu`` file, replacing an earlier one only on success.

    Parameters
    ----------
    mdata
        The cohort. It is left unchanged.
    path
        The file. Missing folders are made.

    Notes
    -----
    HDF5 allows no ``/`` in the name of a layer, column or key. It is stored as ``∕`` (U+2215),
    which :func:`read` changes back. A column of text with missing values is stored as a
    categorical, and dates as text.
    """
    # mudata's own writer changes the object that it is given, so the parts are written one by one.
    with replacing(path) as scratch, quietly():
        with (
            _LateErrors(scratch, "w+") as raw,
            h5py.File(raw, "w", userblock_size=_USER_BLOCK) as file,
        ):
            _write_slots(file, mdata, (*ANNOTATIONS, "obsmap", "varmap"), "MuData")
            file.attrs["axis"] = mdata.axis
            layers = file.create_group("mod")
            layers.attrs["mod-order"] = [_stored_name(name) for name in mdata.mod]
            for name, layer in mdata.mod.items():
                group = layers.create_group(_stored_name(name))
                _write_slots(group, layer, (*ANNOTATIONS, "X", "layers", "raw"), "anndata")
        with scratch.open("rb+") as file:
            creator = f"creator=mudata;creator-version={version('mudata')}"
            file.write(f"MuData (format-version={_FORMAT};{creator})".encode())


class _LateErrors(FileIO):
    """A file that reports a full disk only as it closes: HDF5 crashes if a write fails."""

    error: OSError | None = None

    def write(self, content: Any) -> int:
        rest = memoryview(content).cast("B")
        size = len(rest)
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return size or 0

    def __exit__(self, *_: object) -> None:
        self.close()
        if self.error:
            raise self.error from None


def _write_slots(group: h5py.Group, data: Any, slots: tuple[str, ...], encoding: str) -> None:
    group.attrs.update({"encoding-type": encoding, "encoding-version": _FORMAT})
    for slot in slots:
        value = getattr(data, slot)
        if slot == "layers":  # Newer anndata lists X among the layers, under None.
            value = {key: matrix for key, matrix in value.items() if key is not None}
        if value is not None:
            with anndata.settings.override(allow_write_nullable_strings=True):
                write_elem(group, slot, renamed(value, _stored_name, _storable))


def _stored_name(name: str) -> str:
    # HDF5 and anndata keep these three for themselves.
    return f"{name}_" if name in {"", ".", "_index"} else name.replace(SLASH, STORED_SLASH)


def _storable(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame in types that every reader of the format knows, R's among them."""
    index = frame.index.astype(object) if frame.index.dtype.kind == "O" else frame.index
    if not isinstance(index.name, str) or index.name in frame or SLASH in index.name:
        index = index.rename(None)
    columns = {name: _storable_column(column).array for name, column in frame.items()}
    return pd.DataFrame(
        {name: pd.Series(values, index, values.dtype) for name, values in columns.items()}, index
    )


def _storable_column(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        categories = column.cat.categories
        if categories.dtype.kind in "iufb":
            return column
        text = pd.Index(categories.astype(str), dtype=object)
        return column.cat.rename_categories(text)
    if column.dtype == object:
        column = column.convert_dtypes(convert_string=False)
    if column.dtype.kind == "f":
        return column.astype(getattr(column.dtype, "numpy_dtype", column.dtype))
    if column.dtype.kind in "iub":
        return column
    text = column.astype(object).map(str, na_action="ignore").astype(object)
    return _storable_column(text.astype("category")) if text.hasnans else text


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table as CSV that spreadsheets open safely, replacing a file only on success.

    Parameters
    ----------
    frame
        The table. Its index is not written.
    path
        The file. Missing folders are made.

    Notes
    -----
    The file is UTF-8 with a byte-order mark, which Excel needs. A cell or heading that a
    spreadsheet would run as a formula gets a leading apostrophe. Numbers, and labels such as
    ``-1`` or ``++``, are written as they are.
    """
    with replacing(path) as scratch:
        scratch.write_bytes(table_bytes(frame))


def table_bytes(frame: pd.DataFrame) -> bytes:
    r"""The CSV that :func:`write_table` would write, in memory.

    Parameters
    ----------
    frame
        The table. Its index is left out.

    Returns
    -------
    The content of the file.

    Examples
    --------
    >>> table_bytes(pd.DataFrame({"gene": ["=A1"]})).decode("utf-8-sig")
    "gene\r\n'=A1\r\n"
    """
    safe = frame.rename(columns=_inert)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            cells = [_inert(cell) for cell in frame.iloc[:, at]]
            safe.isetitem(at, pd.Series(cells, frame.index, dtype=object))
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

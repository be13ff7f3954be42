"""Values on their way between R and Python; ``R/R/values.R`` is the other half.

An assay crosses as a view of R's own memory. All else is text, single numbers, lists and bytes,
since reticulate does not keep R's ``NA``. A column is doubles with NaN for missing: for text and
factors, the positions in its ``levels``. Every dict is a node that names its ``type``.
"""

from typing import Any

import numpy as np
import pandas as pd

_NA_INTEGER = -(2**31)


def decode(node: Any) -> Any:
    """The Python value of what R sent."""
    match node:
        case {"type": "dict", "names": names, "items": items}:
            return dict(zip(names, map(decode, items), strict=True))
        case {"type": "table", "rows": rows, "columns": columns}:
            return pd.DataFrame(decode(columns), range(len(rows))).set_axis(pd.Index(rows))
        case {"type": "assay", "values": values}:
            return _assay(values)
        case {"type": kind, "bytes": raw}:
            return _column(kind, np.frombuffer(raw), node)
        case list():
            return [decode(item) for item in node]
        case float() if node.is_integer():  # R users type 5, not 5L
            return int(node)
    return node


def _assay(values: np.ndarray) -> np.ndarray:
    """Doubles as they lie in R, read-only. Integers, and doubles with gaps, take one copy."""
    if values.dtype.kind == "i":
        doubles = values.astype(np.float64)
        doubles[values == _NA_INTEGER] = np.nan
    else:
        # R's NA is a signalling NaN, of which NumPy would warn at every step. Arithmetic quiets it.
        with np.errstate(all="ignore"):
            doubles = values * 1.0 if np.isnan(values.sum()) else values
    doubles.flags.writeable = False
    return doubles


def _column(kind: str, values: np.ndarray, node: dict[str, Any]) -> pd.Series:
    if kind in {"factor", "character"}:
        codes = np.nan_to_num(values, nan=-1).astype(int)
        levels = pd.Index(node["levels"], dtype=object)
        labels = pd.Series(pd.Categorical.from_codes(codes, levels, ordered=node["ordered"]))
        return labels if kind == "factor" else labels.astype(object)
    known = values[~np.isnan(values)]
    # As in a file, whole numbers are integers: the classes are 0 and 1, not 0.0 and 1.0.
    if not ((known == np.trunc(known)) & (abs(known) < 2**53)).all():
        return pd.Series(values, copy=True)
    full, gappy = ("bool", "boolean") if kind == "logical" else ("int64", "Int64")
    return pd.Series(values).astype(full if len(known) == len(values) else gappy)


def encode(value: Any) -> Any:
    """What to send for a dict, table, column or single value. A named index makes a matrix."""
    match value:
        case dict():
            items = [encode(item) for item in value.values()]
            return {"type": "dict", "names": _texts(value), "items": items}
        case pd.DataFrame() if value.index.name:
            names = {"rows": _texts(value.index), "columns": _texts(value.columns)}
            return {"type": "matrix", **names, "bytes": _doubles(value.to_numpy(float))}
        case pd.DataFrame():
            return {"type": "table", "columns": encode(dict(value.items()))}
        case pd.Series() | np.ndarray() | list():
            return _encode_column(pd.Series(value))
        case bytes():
            return bytearray(value)
        case np.generic():
            return value.item()
    return value


def _encode_column(column: pd.Series) -> dict[str, Any]:
    if column.dtype == object and column.notna().any():
        column = column.convert_dtypes(convert_string=False)
    if kind := {"b": "logical", "i": "integer", "u": "integer", "f": "double"}.get(
        column.dtype.kind
    ):
        return {"type": kind, "bytes": _doubles(column.to_numpy(float, na_value=np.nan))}
    labels = pd.Categorical(column)
    return {
        "type": "factor" if isinstance(column.dtype, pd.CategoricalDtype) else "character",
        "levels": _texts(labels.categories),
        "ordered": bool(labels.ordered),
        "bytes": _doubles(np.where(labels.codes < 0, np.nan, labels.codes)),
    }


def _texts(names: Any) -> list[str]:
    return [str(name) for name in names]


def _doubles(values: np.ndarray) -> bytearray:
    return bytearray(values.astype(np.float64).tobytes(order="F"))

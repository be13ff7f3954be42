"""The records that `tl` leaves in ``uns``, for the packages that read them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..annotation import gene_symbols
from ..errors import InputError, examples
from ..storage import FORMAT

type Data = MuData | AnnData

_REMEMBERED: ContextVar[dict[object, Any] | None] = ContextVar("remembered", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Compute each `remembered` result once, while the caller leaves the data unchanged."""
    with _REMEMBERED.set({}):
        yield


def remembered[**P, T](read: Callable[P, T]) -> Callable[P, T]:
    """Mark a function of the data and of plain arguments that many figures call."""

    @wraps(read)
    def once(*args: P.args, **options: P.kwargs) -> T:
        if (results := _REMEMBERED.get()) is None or not args:
            return read(*args, **options)
        if (call := (read, id(args[0]), *args[1:], *options.items())) not in results:
            results[call] = read(*args, **options)
        found = results[call]
        return found.copy(deep=False) if isinstance(found, pd.DataFrame) else found

    return once


def entry(data: Data, key: str, field: str) -> Any:
    """``uns[key][field]``, or a refusal that names the keys which have that field."""
    found = [
        name for name, record in data.uns.items() if isinstance(record, Mapping) and field in record
    ]
    if key not in found:
        way_out = f"try {examples(found, 8)}" if found else "run the step that adds it first"
        raise InputError(f"There is no {field.replace('_', ' ')} under the key {key!r}: {way_out}.")
    if (written := data.uns[key].get("format", FORMAT)) > FORMAT:
        raise InputError(
            f"The results {key!r} have format {written}, and this omicweft reads up to {FORMAT}: "
            "upgrade omicweft."
        )
    return data.uns[key][field]


def table(data: Data, key: str, field: str) -> pd.DataFrame:
    """A stored table, the same whether or not it has been through a file."""
    frame = entry(data, key, field).reset_index(drop=True)
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude=["number", "bool"]), object))


def class_names(data: Data, key: str) -> list[str]:
    """The classes as text, in the order of the probabilities."""
    return [str(label) for label in entry(data, key, "classes")]


def decisions(data: Data, key: str) -> np.ndarray:
    """Each patient's class or risk group, as a position in the classes; -1 for none."""
    return pd.Index(entry(data, key, "classes")).get_indexer(data.obs[key].astype(object))


def ranked_by(data: Data, key: str) -> list[str]:
    """The fields that order the features: the importance, and any tie-break."""
    by_f1 = entry(data, key, "attribution")["method"] == "f1"
    return ["importance", "log_loss_rise"] if by_f1 else ["importance"]


def symbols(mod: AnnData) -> np.ndarray:
    """Each feature's gene symbol, or an empty text."""
    if "symbol" in mod.var:
        return mod.var["symbol"].astype(object).fillna("").map(str).to_numpy(object)
    return gene_symbols(mod.var_names)

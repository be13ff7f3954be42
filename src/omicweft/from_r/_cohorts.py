"""Cohorts as R holds them, which survive saveRDS: R's own assays, and an .h5mu of all else."""

import functools
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from .. import io
from ..data.cohort import modalities
from ..errors import InputError, examples, warn
from ..io.trusted import read_h5mu_bytes
from . import _origin
from ._calls import apply

type Source = dict[str, Any]
"""What R gives for a cohort: options to ``read`` and any ``layers``, or what `pack_cohort` made.

``values`` holds R's assays. ``columns`` are for the sheet, and ``terms`` names those of a formula.
"""
type Features = Mapping[str, Sequence[str]] | None


def open_cohort(source: Source, features: Features = None) -> MuData:
    """A MuData of the caller's own. A model's `features` tell which way round a table is."""
    if "read" in source:
        data = _read(source, features)
    else:
        data = _with_assays(_unpack(source["h5mu"], source["text"]), source)
    for given in source.get("columns", ()):
        for name, column in _by_patient(data, **given).items():
            data.obs[name] = column
    terms = _origin.read(data.uns.get(_origin.KEY)).get("terms", [])
    _origin.note(
        data, assays=source.get("assays"), terms=sorted({*terms, *source.get("terms", ())})
    )
    return data


def view_cohort(source: Source, features: Features = None) -> MuData:
    """A MuData only to read from. The last one is kept, as one result gives many tables."""
    if "h5mu" not in source or source.get("columns"):
        return open_cohort(source, features)
    return _with_assays(_last_viewed(bytes(source["h5mu"]), tuple(source["text"])), source)


def _unpack(h5mu: bytes | bytearray, text: Sequence[str]) -> MuData:
    data = read_h5mu_bytes(h5mu)
    # The file holds text with gaps as categoricals.
    for name in text:
        data.obs[name] = data.obs[name].astype(object)
    return data


_last_viewed = functools.lru_cache(1)(_unpack)


def _with_assays(data: MuData, source: Source) -> MuData:
    for name, patients_in in source["held"].items():
        values = source["values"][name]
        data.mod[name].X = values if patients_in == "rows" else values.T
    return data


def _read(source: Source, features: Features) -> MuData:
    options, layers = dict(source["read"]), source.get("layers", {})
    if layers:
        options["layers"] = {n: _layer(source["values"][n], layer) for n, layer in layers.items()}
    data = apply(io.read, settings=options | {"features": features})
    for name, mod in data.mod.items():
        if symbols := layers.get(name, {}).get("symbols"):
            known = dict(zip(layers[name]["rows"], symbols, strict=True))
            mod.var["symbol"] = [known.get(feature, "") for feature in mod.var_names]
    return data


def _layer(values: np.ndarray, layer: dict[str, Any]) -> pd.DataFrame | AnnData:
    rows = pd.Index(layer["rows"], name=layer["rows_are"])
    if layer["sheet"] is None:
        return pd.DataFrame(values, rows, layer["columns"], copy=False)
    return _annotated(values.T, layer["sheet"], pd.DataFrame(index=layer["rows"]))


def _annotated(*parts: Any) -> AnnData:
    # Reading has its own words for names that repeat.
    with warnings.catch_warnings(action="ignore"):
        return AnnData(*parts)


def _by_patient(data: MuData, what: str, table: pd.DataFrame, named: bool) -> pd.DataFrame:
    """Values that R gave beside the data, matched to the patients."""
    patients = data.obs_names
    if named:
        if len(repeated := table.index[table.index.duplicated()]):
            raise InputError(f"{what} repeats the name {examples(repeated)}: keep one value each.")
        if not table.index.isin(patients).any():
            raise InputError(
                f"{what} is named {examples(table.index)}, but the patients are "
                f"{examples(patients)}: set its names() to the patients' IDs."
            )
        if len(unlisted := patients.difference(table.index, sort=False)):
            warn(f"{what} has no value for {examples(unlisted)}, so it is missing there.")
            exact = [name for name, dtype in table.dtypes.items() if dtype.kind in "iub"]
            table = table.assign(**{name: table[name].convert_dtypes() for name in exact})
        return table.reindex(patients)
    # With rows of the sheet left out, even the right length may be the wrong patients.
    if len(table) != len(patients) or len(data.uns.get("patients_without_layers", ())):
        raise InputError(
            f"{what} has {len(table)} values, which cannot be matched by position to the "
            f"{len(patients)} patients who have a layer: set its names() to the patients' IDs."
        )
    return table.set_axis(patients)


def pack_cohort(data: MuData, source: Source) -> dict[str, Any]:
    """The cohort with all its results, and enough about it for R to print without Python."""
    mods = modalities(data)
    held = {
        name: patients_in
        for name, values in source.get("values", {}).items()
        for patients_in, lent in (("rows", values), ("columns", values.T))
        if name in mods and _same_memory(mods[name].X, lent)
    }
    for name in held:
        mods[name].X = sparse.csr_matrix(mods[name].shape)
    h5mu = to_bytes(functools.partial(io.write_h5mu, data))
    _with_assays(data, source | {"held": held})
    sizes = [(name, *mod.shape) for name, mod in mods.items()]
    return {
        "h5mu": h5mu,
        "held": held,
        "text": [name for name, dtype in data.obs.dtypes.items() if _is_text(dtype)],
        "patients": data.n_obs,
        "layers": pd.DataFrame(sizes, columns=["layer", "patients", "features"]),
    }


def _same_memory(matrix: object, lent: np.ndarray) -> bool:
    def layout(array: np.ndarray) -> tuple:
        return array.ctypes.data, array.shape, array.strides, array.dtype

    return isinstance(matrix, np.ndarray) and layout(matrix) == layout(lent)


def _is_text(dtype: Any) -> bool:
    return dtype.kind == "O" and not isinstance(dtype, pd.CategoricalDtype)


def subset(
    data: MuData, features: list[str] | None, patients: list[str], layers: list[str]
) -> MuData:
    """The measurements of these patients and features, without any result."""
    fits = [key for key, value in data.uns.items() if is_result(value) and "training" in value]
    mods = {}
    for name in layers:
        mod = data.mod[name]
        rows = mod.obs_names.get_indexer_for(pd.Index(patients).intersection(mod.obs_names))
        kept = np.ones(mod.n_vars, bool) if features is None else mod.var_names.isin(features)
        if len(rows) and kept.any():
            obs, var = _without(mod.obs.iloc[rows], fits), _without(mod.var[kept], fits)
            # A step's results are mappings; what was read from the file is not.
            uns = {key: value for key, value in mod.uns.items() if not isinstance(value, Mapping)}
            mods[name] = _annotated(mod.X[rows][:, kept], obs, var, uns)
    if not mods:
        raise InputError("No measurement is left in this subset.")
    measured = {patient for mod in mods.values() for patient in mod.obs_names}
    sheet = _without(data.obs.loc[[p for p in patients if p in measured]], fits)
    part = io.read(layers=mods, samples=sheet)
    _origin.note(part, **_origin.read(data.uns.get(_origin.KEY)))
    return part


def is_result(entry: object) -> bool:
    """Whether an entry of ``uns`` is a fit, an evaluation or a study."""
    return isinstance(entry, Mapping) and "design" in entry


def _without(frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    made = [name for name in frame for key in keys if name == key or name.startswith(f"{key}_")]
    return frame.drop(columns=made)


def to_bytes(write: Callable[[Path], object]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "file")
        return path.read_bytes()

"""Layers aligned by patient ID, with a mask of who has which."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from ..errors import InputError, examples, warn
from ..limits import check_shape
from .blocks import Block, ColumnStats, dense, entries, entrywise

BLOCK_VALUES = 2_000_000
_CACHED_BLOCKS = 8
"""A dense block in a scan is this many times smaller, so as to stay in the processor's cache."""
SINGLE_LAYER = "X"
_REPEAT = "\x1f"


def feature_keys(names: Iterable[object]) -> pd.Index:
    """Make feature names unique, so that repeats match by order of occurrence."""
    keys = pd.Series([str(name) for name in names], dtype=object)
    if not keys.is_unique:
        occurrence = keys.groupby(keys).cumcount()
        keys = keys.where(occurrence == 0, keys + _REPEAT + occurrence.astype(str).astype(object))
    return pd.Index(keys, dtype=object)


def feature_name(key: str) -> str:
    """The name that the user gave to the feature with this key."""
    return key.partition(_REPEAT)[0]


def modalities(data: MuData | AnnData) -> dict[str, AnnData]:
    """The layers of `data`, sorted by name. An AnnData is a single layer."""
    if isinstance(data, MuData):
        if data.axis == 1:
            raise InputError(
                "This MuData has axis=1, so its parts are sets of patients, not omics layers: join "
                "them with anndata.concat(mdata.mod, label='site'), and give that column as batch."
            )
        return {name: data.mod[name] for name in sorted(data.mod)}
    if isinstance(data, AnnData):
        return {SINGLE_LAYER: data}
    raise InputError(
        f"Expected a MuData or an AnnData, not a {type(data).__name__}: see omicweft.read."
    )


def check_layer_names(setting: str, value: object, layers: Iterable[str]) -> None:
    """Refuse a per-layer setting that names a layer which is not there."""
    layers = list(layers)
    if isinstance(value, Mapping) and (unknown := [name for name in value if name not in layers]):
        raise InputError(
            f"{setting} names the layer {examples(unknown)}, but the layers are "
            f"{examples(layers, 20)}."
        )


def for_layer[T](value: T | Mapping[str, T], layer: str, default: T) -> T:
    """A setting's value for one layer: a mapping binds by name, anything else holds for all."""
    return value.get(layer, default) if isinstance(value, Mapping) else value


@dataclass(frozen=True, eq=False)
class Layer:
    """A view of one matrix with its features sorted by name. The matrix is never changed."""

    name: str
    matrix: Any
    features: pd.Index
    columns: np.ndarray
    """The matrix column of each feature."""
    rows: np.ndarray
    """The matrix row of each patient; -1 for a patient who lacks the layer."""
    aligned: bool = field(default=False, kw_only=True)
    """Whether the values are normal scores within each batch, which need no transform."""
    kind: str | None = None
    """The kind of value, if the file declared it."""
    lists_found_only: bool = False
    _found: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def blank(cls, name: str, features: Sequence[str]) -> Self:
        """One patient who has the layer, with every value missing."""
        count = len(features)
        matrix, rows = np.full((1, count), np.nan), np.zeros(1, int)
        return cls(name, matrix, pd.Index(features, dtype=object), np.arange(count), rows)

    @property
    def present(self) -> np.ndarray:
        return self.rows >= 0

    def values(self, positions: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A dense copy of some features, for the patients who have the layer."""
        rows, columns = self.rows[self.present], self.columns[positions]
        if sparse.issparse(self.matrix):
            return self.matrix[:, columns].tocsr()[rows].astype(float, copy=False).toarray()
        if 4 * len(columns) > self.matrix.shape[1] and self.matrix.flags.c_contiguous:
            return self.matrix.take(rows, 0).take(columns, 1).astype(float, copy=False)
        return self.matrix[np.ix_(rows, columns)].astype(float, order="C", copy=False)

    def positions(self, features: Sequence[str] | pd.Index) -> np.ndarray:
        """Of these feature keys; -1 for one that the layer lacks."""
        return self.features.get_indexer(pd.Index(features, dtype=object))

    def holding(self, values: np.ndarray, features: Sequence[str] | pd.Index) -> Self:
        """The layer with other `values`, which have a row for each patient who has it."""
        keys = pd.Index(features, dtype=object)
        columns, rows = keys.argsort(), np.where(self.present, self.present.cumsum() - 1, -1)
        return replace(self, matrix=values, features=keys[columns], columns=columns, rows=rows)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The layer with new keys for some features; one that already has such a key is lost."""
        kept = self.features.isin(list(names)) | ~self.features.isin(list(names.values()))
        keys = pd.Index([names.get(key, key) for key in self.features[kept]], dtype=object)
        order = keys.argsort()
        return replace(self, features=keys[order], columns=self.columns[kept][order])

    def named(self, features: Sequence[str] | pd.Index) -> np.ndarray:
        """Like `values`, by feature key; a feature that the layer lacks is all NaN."""
        positions = self.positions(features)
        values = self.values(positions)
        values[:, positions < 0] = np.nan
        return values

    def blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """All of `values`, a few features at a time, so that a wide layer is never copied."""
        width = max(1, BLOCK_VALUES // max(1, int(self.present.sum())))
        for start in range(0, len(self.features), width):
            positions = slice(start, start + width)
            yield positions, self.values(positions)

    def scan(self) -> Iterator[tuple[np.ndarray, Block]]:
        """Like `blocks`, but quick: in the matrix's own order and type, and sparse if it is."""
        rows, order = self.rows[self.present], self.columns.argsort()
        if sparse.issparse(self.matrix):
            width = BLOCK_VALUES * self.matrix.shape[1] // max(self.matrix.nnz, 1)
        else:
            width = max(BLOCK_VALUES // _CACHED_BLOCKS // max(len(rows), 1), 64)
        for start in range(0, len(order), max(width, 1)):
            positions = order[start : start + max(width, 1)]
            columns = self.columns[positions]
            run = columns[-1] - columns[0] < len(columns)
            yield (
                positions,
                self.matrix[:, slice(columns[0], columns[-1] + 1) if run else columns][rows],
            )

    def once[T](self, question: Hashable, answer: Callable[[], T]) -> T:
        """Learners of the same patients ask the same of a layer, which takes a pass over it."""
        if question not in self._found:
            self._found[question] = answer()
        return self._found[question]

    @property
    def stats(self) -> ColumnStats:
        return self.once("stats", lambda: ColumnStats.joined(self.scan()))

    def without(self, patients: np.ndarray) -> Self:
        """The layer, as if the patients in this mask lacked it."""
        return replace(self, rows=np.where(patients, -1, self.rows))


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients and their layers. Taking a subset copies no measurements."""

    patients: pd.Index
    layers: dict[str, Layer]
    covariates: pd.DataFrame | None = None
    sheet: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The patients' rows of the sample sheet, less the outcome; it may have no columns."""
    batch: pd.Series | None = None
    """Each patient's batch as text, or None; the series has the column's name."""
    origin: str = ""
    """``uns["r_origin"]``: how R made the data, which a model keeps for new patients."""

    def __post_init__(self) -> None:
        if len(self.sheet) != len(self.patients):
            object.__setattr__(self, "sheet", pd.DataFrame(index=self.patients))

    @classmethod
    def of(cls, data: MuData | AnnData, matrix: str | None = None) -> Self:
        """Check and align `data`, in the order of its ``obs``; `matrix` names one of `.layers`."""
        mods = modalities(data)
        patients = _patient_ids(data.obs_names, "the data")
        layers = {
            name: _align(name, mod, matrix, patients)
            for name, mod in mods.items()
            if mod.n_obs and mod.n_vars
        }
        if not layers:
            raise InputError("The data hold no measurements: give at least one layer.")
        origin = data.uns.get("r_origin")
        sheet = data.obs.set_axis(patients)
        return cls(patients, layers, sheet=sheet, origin=origin if isinstance(origin, str) else "")

    def __len__(self) -> int:
        return len(self.patients)

    @property
    def measured(self) -> np.ndarray:
        """Which patients have any layer at all."""
        return sum((layer.present for layer in self.layers.values()), np.zeros(len(self))) > 0

    def take(self, positions: np.ndarray) -> Self:
        layers = {
            name: replace(layer, rows=layer.rows[positions]) for name, layer in self.layers.items()
        }
        covariates = None if self.covariates is None else self.covariates.iloc[positions]
        batch = None if self.batch is None else self.batch.iloc[positions]
        sheet = self.sheet.iloc[positions]
        return type(self)(self.patients[positions], layers, covariates, sheet, batch, self.origin)

    def hiding(self, columns: Iterable[str]) -> Self:
        """The cohort without these columns of its sheet, so that no fit or step can read them."""
        return replace(self, sheet=self.sheet.drop(columns=list(columns), errors="ignore"))

    def with_covariates(self, columns: Mapping[str, pd.Series]) -> Self:
        sheet = {name: values.set_axis(self.patients) for name, values in columns.items()}
        return replace(self, covariates=pd.DataFrame(sheet) if sheet else None)

    def only(self, names: Iterable[str]) -> Self:
        """The cohort with just these layers."""
        names = set(names)
        return replace(self, layers={n: layer for n, layer in self.layers.items() if n in names})


def _patient_ids(names: pd.Index, where: str) -> pd.Index:
    ids = pd.Index([str(name) for name in names], dtype=object)
    if not ids.is_unique:
        raise InputError(
            f"The patient ID {examples(ids[ids.duplicated()].unique())} is repeated in {where}: "
            "give each sample its own ID, and keep a patient's samples together with a group."
        )
    return ids


def _numeric_matrix(name: str, mod: AnnData, matrix: str | None) -> Any:
    values = mod.X if matrix is None else mod.layers.get(matrix)
    if values is None:
        slot = ".X" if matrix is None else f".layers[{matrix!r}]"
        raise InputError(f"Layer {name!r} has no {slot}: put its measurements there.")
    if hasattr(values, "to_memory"):
        values = values.to_memory()
    if np.ma.is_masked(values):
        values = values.astype(float).filled(np.nan)
    if not sparse.issparse(values):
        values = np.asarray(values)
    elif not (values := sparse.csc_array(values)).has_canonical_format:
        values = sparse.csc_array(values.tocoo())  # sums repeats, in a copy
    if values.dtype.kind not in "biuf":
        raise InputError(f"Layer {name!r} holds {values.dtype} values: convert them to numbers.")
    return values


def _align(name: str, mod: AnnData, matrix: str | None, patients: pd.Index) -> Layer:
    check_shape(f"Layer {name!r}", mod.n_obs, mod.n_vars)
    rows = _patient_ids(mod.obs_names, f"layer {name!r}").get_indexer(patients)
    if (rows >= 0).sum() < mod.n_obs:
        raise InputError(
            f"Layer {name!r} has patients ({examples(mod.obs_names.difference(patients))}) that "
            "the MuData does not list: call its update() after adding or changing a layer."
        )
    keys = feature_keys(mod.var_names)
    if not mod.var_names.is_unique:
        repeated = mod.var_names[mod.var_names.duplicated()].unique()
        warn(
            f"Layer {name!r} repeats the feature name {examples(repeated)}; "
            "all are kept, and matched by order of occurrence."
        )
    columns = keys.argsort()
    layer = Layer(name, _numeric_matrix(name, mod, matrix), keys[columns], columns, rows)
    if matrix is None and isinstance(kind := mod.uns.get("kind"), str):
        layer = replace(layer, kind=kind, lists_found_only=bool(mod.uns.get("lists_found_only")))

    observed = np.zeros(layer.present.sum(), bool)
    for positions, block in layer.scan():
        if np.isfinite(entries(block)).all():
            observed[:] = True
        elif np.isinf(entries(block)).any():
            row, column = np.argwhere(np.isinf(dense(block)))[0]
            raise InputError(
                f"Layer {name!r} is infinite for patient {patients[layer.present][row]!r} and "
                f"feature {feature_name(layer.features[positions[column]])!r}: make that a number "
                "or a missing value (the log of zero is a common cause)."
            )
        else:
            observed |= entrywise(np.isnan, block).sum(axis=1) < len(positions)
    blank = layer.present
    blank[blank] = ~observed
    if blank.any():
        warn(
            f"Layer {name!r} has no values for {blank.sum()} of its patients "
            f"({examples(patients[blank])}); they count as lacking the layer."
        )
    return layer.without(blank)

"""Formats that keep their own types: h5mu, h5ad, Zarr and Parquet."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import pandas as pd
import pyarrow.parquet as pq
from anndata import AnnData
from anndata.io import read_elem
from mudata import MuData

from .. import limits
from ..errors import InputError
from ._guards import quietly, reading

# HDF5 reads "/" in a name as a path, so files hold its look-alike, the division slash.
SLASH, STORED_SLASH = "/", "\u2215"
ANNOTATIONS = ("obs", "var", "obsm", "varm", "obsp", "varp", "uns")


@dataclass
class Cohort:
    """The parts of a stored MuData. mudata 0.3 would reorder the patients as it reads them."""

    layers: dict[str, AnnData]
    slots: dict[str, Any]


def load_store(path: Path) -> AnnData | Cohort:
    """An ``.h5mu`` or ``.h5ad`` file or a Zarr store, in memory."""
    with reading(path, f"{path.suffix} data"), quietly():
        if path.suffix.lower() == ".zarr":
            import zarr  # Slow to import.

            _check_size(root := zarr.open_group(path, mode="r"), path.name)
            return _load(root, path.name)
        limits.check_file_size(path.name, path.stat().st_size)
        with h5py.File(path) as file:
            check_hdf5(path)
            return _load(file, path.name)


def check_hdf5(path: Path) -> None:
    """Refuse a file that is too large to load, or would crash the HDF5 library."""
    with h5py.File(path) as file:
        _check_size(file, path.name)
    trial = Path(__file__).with_name("_hdf5_trial.py")
    status = subprocess.run([sys.executable, "-P", trial, path], capture_output=True).returncode
    if status not in (0, 1):  # 1 is an exception, which reading will meet again if it matters.
        raise OSError("reading the file was fatal to the HDF5 library")


def _arrays(group: Any) -> Iterator[Any]:
    for name in group:
        member = group[name]
        yield from [member] if hasattr(member, "shape") else _arrays(member)


def _check_size(root: Any, where: str) -> None:
    """A small file can claim arrays of any size."""
    sizes = [(array.size or 0, array.dtype.itemsize) for array in _arrays(root)]
    if count := sum(size for size, _ in sizes):
        limits.check_values(where, count, sum(size * each for size, each in sizes) / count)


def _load(root: Any, where: str) -> AnnData | Cohort:
    if "mod" not in root:
        return _layer(root, where)
    names = list(root["mod"].attrs.get("mod-order", []))
    if sorted(names) != sorted(root["mod"].keys()):
        names = sorted(root["mod"].keys())
    layers = {name: _layer(root["mod"][name], f"{where} (layer {name!r})") for name in names}
    slots = _slots(root, ANNOTATIONS)
    slots["obs"].index = slots["obs"].index.astype(str)
    return Cohort({_restored(name): layer for name, layer in layers.items()}, slots)


def _layer(group: Any, where: str) -> AnnData:
    if "obs" in group and "X" not in group:
        raise InputError(f"{where} has no matrix: put the layer's values in X.")
    return AnnData(read_elem(group["X"]), **_slots(group, (*ANNOTATIONS, "layers", "raw")))


def _slots(group: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: renamed(read_elem(group[name]), _restored) for name in names if name in group}


def copy_annotations(stored: Cohort, mdata: MuData) -> None:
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


def load_parquet(path: Path) -> pd.DataFrame:
    """A Parquet table, with a stored index as its first column."""
    with reading(path, "a Parquet table"):
        limits.check_file_size(path.name, path.stat().st_size)
        parts = pq.ParquetDataset(path)
        rows = sum(part.count_rows() for part in parts.fragments)
        limits.check_lines(path.name, rows, "rows")
        limits.check_values(path.name, rows * len(parts.schema))
        frame = pd.read_parquet(path)
    index = frame.index
    if index.name is None and index.equals(pd.RangeIndex(len(frame))):
        return frame
    with quietly():
        return frame.reset_index(names=[n or "" for n in index.names], allow_duplicates=True)


def _restored(name: str) -> str:
    return name.replace(STORED_SLASH, SLASH)


def renamed(
    value: Any, rename: Callable[[str], str], frames: Callable[[pd.DataFrame], Any] | None = None
) -> Any:
    """Rename the keys and columns in nested values, and put each data frame through `frames`."""
    if isinstance(value, pd.DataFrame):
        frame = value.rename(columns=lambda name: rename(str(name)))
        return frames(frame) if frames else frame
    if isinstance(value, Mapping):
        return {rename(str(key)): renamed(item, rename, frames) for key, item in value.items()}
    return value

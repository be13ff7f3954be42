"""The stored form of a fitted model: JSON plus a few flat arrays, and never a pickle.

The same form goes into ``uns`` and into a model file. Only dataclasses marked `@stored` can be
rebuilt from it, with each of their fields given. A change to them takes a new entry in
`migrations`.
"""

import dataclasses
import json
import math
import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np

from .. import limits
from ..atomic import replacing
from ..errors import InputError
from .migrations import MIGRATIONS, Node, rebuilt

FORMAT = 1 + len(MIGRATIONS)
_DTYPES = ("bool", "uint8", "int32", "int64", "float32", "float64")
_MOST_AXES = 8
_TYPES: dict[str, type] = {}
_NAMES: dict[type, str] = {}


class UnknownKindError(KeyError):
    """No class that has been imported is stored under this name."""


def stored[T](name: str) -> Callable[[type[T]], type[T]]:
    """Let a dataclass be stored under `name`."""

    def register(cls: type[T]) -> type[T]:
        _TYPES[name], _NAMES[cls] = cls, name
        return cls

    return register


def can_store(value: object) -> bool:
    """Whether its class is marked; what it holds may still not be."""
    return type(value) in _NAMES


def encode(root: object) -> dict[str, Any]:
    """Return the stored form: the format, a JSON description, and one flat array a dtype."""
    pools: dict[str, list[np.ndarray]] = defaultdict(list)
    filled: dict[str, int] = defaultdict(int)

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.name in _DTYPES:
            dtype = value.dtype.name
            pools[dtype].append(value.ravel())
            filled[dtype] += value.size
            return {"array": [dtype, filled[dtype] - value.size, value.shape]}
        if can_store(value):
            fields = {f.name: describe(getattr(value, f.name)) for f in dataclasses.fields(value)}
            return {"object": [_NAMES[type(value)], fields]}
        if isinstance(value, Mapping):
            return {"dict": {key: describe(item) for key, item in value.items()}}
        if isinstance(value, tuple):
            return {"tuple": [describe(item) for item in value]}
        if isinstance(value, list | np.ndarray | range):
            return [describe(item) for item in value]
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        raise InputError(f"A model that holds a {type(value).__name__} cannot be stored.")

    description = json.dumps(describe(root)).encode()
    arrays = {dtype: np.concatenate(pool) for dtype, pool in pools.items()}
    return {"format": FORMAT, "json": np.frombuffer(description, np.uint8), **arrays}


def decode(form: Mapping[str, Any]) -> Any:
    """Rebuild what `encode` stored."""
    if int(form["format"]) > FORMAT:
        raise InputError(
            f"This model has format {int(form['format'])}, and this omicweft reads up to "
            f"{FORMAT}: upgrade omicweft."
        )

    taken: dict[str, int] = defaultdict(int)

    def take(dtype: str, start: int, shape: list[int]) -> np.ndarray:
        # Arrays follow one another, so together they are no larger than what was stored.
        if dtype not in _DTYPES or form[dtype].dtype != dtype or start != taken[dtype]:
            raise ValueError("an array is out of place")
        longest = max(len(form[dtype]), limits.MAX_FEATURES)
        if len(shape) > _MOST_AXES or not all(type(n) is int and 0 <= n <= longest for n in shape):
            raise ValueError("an array has an impossible shape")
        taken[dtype] += math.prod(shape)
        return np.array(form[dtype][start : taken[dtype]]).reshape(shape)

    def build(node: Any) -> Any:
        match node:
            case {"array": [dtype, start, shape]}:
                return take(dtype, start, shape)
            case {"object": [name, fields]}:
                return Node(name, {field: build(item) for field, item in fields.items()})
            case {"dict": items}:
                return {key: build(item) for key, item in items.items()}
            case {"tuple": items}:
                return tuple(build(item) for item in items)
            case list():
                return [build(item) for item in node]
            case dict():
                raise ValueError("a part is of no known kind")
        return node

    root = build(json.loads(np.asarray(form["json"], np.uint8).tobytes()))
    for migrate in MIGRATIONS[int(form["format"]) - 1 :]:
        root = migrate(root)
    return rebuilt(root, _checked)


def _checked(node: Node) -> Any:
    """An instance whose numbers and lists are what its class declares."""
    if node.kind not in _TYPES:
        raise UnknownKindError(node.kind)
    cls, values = _TYPES[node.kind], node.fields
    for field in dataclasses.fields(cls):
        value = values[field.name]
        if field.type in (int, float) and not isinstance(value, int | float):
            raise TypeError(f"{field.name} is not a number")
        if get_origin(field.type) is list:
            [item] = get_args(field.type)
            kind = item if item is str or item in _NAMES else object
            if not all(isinstance(each, kind) for each in value):
                raise TypeError(f"{field.name} holds something foreign")
    return cls(**values)


def write(form: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Write a stored form atomically, as a NumPy archive."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **form)  # weights hardly compress, and trying takes twenty times as long


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read the stored form in a file."""
    with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as archive:
        unpacked = sum(member.file_size for member in archive.zip.infolist())
        limits.check_file_size(Path(path).name, unpacked, limits.MAX_MODEL_BYTES)
        limits.check_packing(Path(path).name, Path(path).stat().st_size, unpacked)
        return dict(archive)

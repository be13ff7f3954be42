"""What tells one job from another."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ..data.cohort import Cohort
from ..evaluation.design import Design
from ..tasks.study import Study


def described(fingerprint: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """What ``job.json`` says of a job."""
    return {"fingerprint": fingerprint, "omicweft": version("omicweft"), **settings}


def fingerprint(design: Design, test: Study | None, settings: Mapping[str, Any]) -> str:
    """Equal for the same measurements, labels, folds and settings, wherever the files lie."""

    def parts() -> Iterator[object]:
        yield settings
        for cohort in (design.cohort, *([test.cohort] if test else [])):
            yield from _measurements(cohort)
        tested = [test.take(test.usable())] if test else []
        for study in (design.scored, *(split.training for split in design.splits), *tested):
            yield [list(study.cohort.patients), study.outcome, study.groups, study.batches]

    return digest(parts())


def digest(parts: Iterable[object]) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(np.ascontiguousarray(part))
        else:
            hashed.update(json.dumps(part, sort_keys=True, default=_plain).encode())
    return hashed.hexdigest()


def _measurements(cohort: Cohort) -> Iterator[object]:
    cohort = cohort.take(cohort.patients.argsort())
    yield [list(cohort.patients), cohort.covariates]
    for name, layer in cohort.layers.items():
        yield [name, list(layer.features), layer.present]
        yield from (values for _, values in layer.blocks())


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return [type(value).__name__, *(getattr(value, field.name) for field in fields(value))]
    if isinstance(value, pd.DataFrame):
        return [value.to_csv(), list(map(str, value.dtypes))]
    return value.tolist()

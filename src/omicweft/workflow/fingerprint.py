"""What tells one job from another."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import pandas as pd

from ..evaluation.design import Design


def fingerprint(design: Design, settings: Mapping[str, Any]) -> str:
    """Equal for the same measurements, labels, folds and settings, wherever the files lie."""
    digest = hashlib.sha256()

    def add(value: object) -> None:
        digest.update(json.dumps(value, sort_keys=True, default=_plain).encode())

    cohort = design.cohort.take(design.cohort.patients.argsort())
    add([settings, list(cohort.patients), cohort.covariates])
    for name, layer in cohort.layers.items():
        add([name, list(layer.features), layer.present])
        for _, values in layer.blocks():
            digest.update(values.tobytes())
    for study in (design.scored, *(split.training for split in design.splits)):
        add([list(study.cohort.patients), study.outcome, study.groups])
    return digest.hexdigest()


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return [type(value).__name__, *(getattr(value, field.name) for field in fields(value))]
    if isinstance(value, pd.DataFrame):
        return [value.to_csv(), list(map(str, value.dtypes))]
    return value.tolist()

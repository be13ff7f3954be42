"""A run's folder, which holds the files of one job and never a mixture."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ..atomic import check_writable, replacing
from ..errors import InputError
from ..evaluation.design import Design

JOB_FILE = "job.json"
FILES = (
    "metrics.csv",
    "comparisons.csv",
    "predictions.csv",
    "biomarkers.csv",
    "report.html",
    "results.h5mu",
    "model.omicweft",
)


def fingerprint(design: Design, settings: Mapping[str, Any]) -> str:
    """Equal for the same measurements, labels, folds and settings, wherever the files lie."""
    digest = hashlib.sha256()

    def add(value: object) -> None:
        digest.update(json.dumps(value, sort_keys=True, default=np.ndarray.tolist).encode())

    cohort = design.cohort.take(design.cohort.patients.argsort())
    add([settings, list(cohort.patients)])
    for name, layer in cohort.layers.items():
        add([name, list(layer.features), layer.present])
        for _, values in layer.blocks():
            digest.update(values.tobytes())
    for study in (design.scored, *(split.training for split in design.splits)):
        add([list(study.cohort.patients), study.outcome.labels, study.groups])
    return digest.hexdigest()


def claim(folder: Path, job: str, overwrite: bool) -> None:
    """Refuse, before any training, a folder that cannot be written or has another job's results."""
    occupied = any((folder / name).exists() for name in (*FILES, JOB_FILE))
    if occupied and not overwrite and not _holds(folder, job):
        raise InputError(
            f"{str(folder)!r} holds the results of another job: choose another --out, or pass "
            "--overwrite."
        )
    check_writable(folder / JOB_FILE)


def _holds(folder: Path, job: str) -> bool:
    file = folder / JOB_FILE
    return file.is_file() and job.encode() in file.read_bytes()


def publish(
    folder: Path, job: Mapping[str, Any], writers: Mapping[str, Callable[[Path], None]]
) -> None:
    """Write every file aside, and move them in only when all are whole."""
    with ExitStack() as stack:
        for name, write in writers.items():
            write(stack.enter_context(replacing(folder / name)))
        # The last one entered moves in first, so a kill leaves only files of the job named there.
        stack.enter_context(replacing(folder / JOB_FILE)).write_text(json.dumps(job, indent=2))
        if not _holds(folder, job["fingerprint"]):
            for name in FILES:
                (folder / name).unlink(missing_ok=True)

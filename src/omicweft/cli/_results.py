"""A run's folder, which holds the files of one job and never a mixture."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from ..atomic import SCRATCH_PREFIX, check_writable, flush, scratch_folder
from ..errors import InputError
from ..evaluation.design import Design

JOB_FILE = "job.json"
FILES = (
    "metrics.csv",
    "comparisons.csv",
    "added_value.csv",
    "predictions.csv",
    "biomarkers.csv",
    "report.html",
    "results.h5mu",
    "model.omicweft",
)
_FITS = f"{SCRATCH_PREFIX}fits"
_LOCK = f"{SCRATCH_PREFIX}lock"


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


@contextmanager
def claim(folder: Path, job: str, overwrite: bool) -> Iterator[Path]:
    """Hold `folder` for one run, and yield where its finished fits go until it has succeeded.

    Refuses a folder that cannot be written, is in use, or has another job's results.
    """
    check_writable(folder / JOB_FILE)
    with _locked(folder):
        occupied = any((folder / name).exists() for name in (*FILES, JOB_FILE))
        if occupied and not overwrite and not _holds(folder, job):
            raise InputError(
                f"{str(folder)!r} holds the results of another job: choose another --out, or "
                "pass --overwrite."
            )
        fits = folder / _FITS
        for leftover in folder.glob(f"{SCRATCH_PREFIX}*"):
            if leftover.name != _LOCK and not (leftover == fits and _is_folder(fits)):
                _remove(leftover)
        yield fits
        _remove(fits)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system releases the lock of a run that is killed."""
    path = folder / _LOCK
    if path.is_symlink() or not path.is_file():
        _remove(path)
    try:
        held = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another run is writing to {str(folder)!r}: wait for it, or choose another --out."
        ) from None
    try:
        with held:
            yield
    finally:
        path.unlink(missing_ok=True)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _remove(path: Path) -> None:
    if _is_folder(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _holds(folder: Path, job: str) -> bool:
    file = folder / JOB_FILE
    return file.is_file() and job.encode() in file.read_bytes()


def publish(
    folder: Path, job: Mapping[str, Any], writers: Mapping[str, Callable[[Path], None]]
) -> None:
    """Write every file aside, and move them in only when all are whole."""
    with scratch_folder(folder) as aside:
        (aside / JOB_FILE).write_text(json.dumps(job, indent=2))
        for name, write in writers.items():
            write(aside / name)
        for file in aside.iterdir():
            flush(file)
        if not _holds(folder, job["fingerprint"]):
            for name in FILES:
                (folder / name).unlink(missing_ok=True)
        # The job's own file goes first, so a kill leaves only files of the job named there.
        for name in (JOB_FILE, *writers):
            (aside / name).replace(folder / name)

"""A job's folder, which never holds a mixture of jobs, and loses only what omicweft wrote.

``job.json`` lists the job's files with their checksums. Any other file is the user's.
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..atomic import SCRATCH_PREFIX, check_writable, flush, scratch_folder
from ..errors import InputError, Option, examples

type Writer = Callable[[Path], None]
JOB_FILE = "job.json"
_FITS = f"{SCRATCH_PREFIX}fits"
_LOCK = f"{SCRATCH_PREFIX}lock"
_UNLISTED = (
    "metrics.csv",
    "comparisons.csv",
    "predictions.csv",
    "biomarkers.csv",
    "report.html",
    "results.h5mu",
)
"""What every job of 0.1.0 wrote. Its ``job.json`` lists no files."""


@contextmanager
def claim(folder: Path, job: str, names: Collection[str], overwrite: bool) -> Iterator[Path]:
    """Hold `folder` for one run, and yield where its finished fits go until it has succeeded.

    Refuses a folder that cannot be written, is in use, has another job's results, or has a file
    of the user's under one of the `names`.
    """
    check_writable(folder / JOB_FILE)
    with _locked(folder):
        earlier = _job_in(folder)
        _check_free(folder, names, _written(folder))
        if earlier and earlier["fingerprint"] != job and not overwrite:
            raise InputError(
                t"{str(folder)!r} holds the results of another job: choose another "
                t"{Option('out')}, or pass {Option('overwrite', True)}."
            )
        fits = folder / _FITS
        for leftover in folder.glob(f"{SCRATCH_PREFIX}*"):
            if leftover.name != _LOCK and not (leftover == fits and _is_folder(fits)):
                _remove(leftover)
        yield fits
        _remove(fits)


def publish(folder: Path, job: Mapping[str, Any], writers: Mapping[str, Writer]) -> list[str]:
    """Write every file aside, and swap them for the earlier job's only when all are whole.

    A writer may make no file, or further ones in a folder. Returns the names of all.
    """
    with scratch_folder(folder) as new, scratch_folder(folder) as old:
        for name, write in writers.items():
            write(new / name)
        files = {
            file.relative_to(new).as_posix(): _checksum(file)
            for file in sorted(new.rglob("*"))
            if file.is_file()
        }
        (new / JOB_FILE).write_text(json.dumps({**job, "files": files}, indent=2))
        for name in (*files, JOB_FILE):
            flush(new / name)
        earlier = _written(folder)
        _check_free(folder, files, earlier)
        # A job's own file leaves last and arrives first, so a kill leaves only files listed there.
        moves = [(folder / name, old / name) for name in earlier]
        moves += [(new / name, folder / name) for name in (JOB_FILE, *files)]
        _move_all(moves)
    for emptied in sorted({p for name in earlier for p in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (folder / emptied).rmdir()
    return [*(name for name in writers if name in files), *(n for n in files if n not in writers)]


def is_part_of_a_job(path: Path) -> bool:
    return path.name in _written(path.parent)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All or none: on Windows, a table that is open in Excel cannot be moved."""
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise


def _check_free(folder: Path, names: Collection[str], written: Collection[str]) -> None:
    paths = {name: folder / name for name in (*names, JOB_FILE) if name not in written}
    if taken := [name for name, path in paths.items() if path.exists(follow_symlinks=False)]:
        raise InputError(
            t"{str(folder)!r} holds {examples(taken)}, which omicweft did not write or which was "
            t"changed since: move that away, or choose another {Option('out')}."
        )


def _job_in(folder: Path) -> dict[str, Any] | None:
    try:
        job = json.loads((folder / JOB_FILE).read_bytes())
    except OSError, ValueError:
        return None
    return job if isinstance(job, dict) and {"fingerprint", "omicweft"} <= set(job) else None


def _written(folder: Path) -> list[str]:
    """The files in `folder` that are as a job left them, with ``job.json`` last."""
    if not (job := _job_in(folder)):
        return []
    listed = job.get("files")
    if listed is None:
        with_covariates = "clinical" in dict(job["models"])
        names = [*_UNLISTED, "model.omicweft", *(["added_value.csv"] if with_covariates else [])]
        return [*(name for name in names if (folder / name).is_file()), JOB_FILE]
    inside = {name: folder / name for name in listed if _is_within(folder / name, folder)}
    intact = [name for name, path in inside.items() if _checksum(path) == listed[name]]
    return [*intact, JOB_FILE]


def _is_within(path: Path, folder: Path) -> bool:
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
            t"Another run is writing to {str(folder)!r}: wait for it, or choose another "
            t"{Option('out')}."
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

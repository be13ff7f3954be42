"""Files that are either whole or untouched."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SCRATCH_PREFIX = ".omicweft-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent`, from which files can be moved in at once."""
    parent.mkdir(parents=True, exist_ok=True)
    # Not mkdtemp: on Windows, files moved out of its folders stay closed to everyone else.
    folder = parent / f"{SCRATCH_PREFIX}{secrets.token_hex(8)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def flush(path: Path) -> None:
    """Put a file on the disk, which may only now turn out to be full."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which replaces it only if the block succeeds."""
    target = Path(path)
    with scratch_folder(target.parent) as folder:
        scratch = folder / target.name
        yield scratch
        flush(scratch)
        scratch.replace(target)


def check_writable(path: Path) -> None:
    """Raise now the OSError that writing `path` would raise after the work is done."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=path.parent):
        pass

"""Which files and worksheets are layers, and which is the sample sheet."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError, examples
from ._guards import reading
from ._tables import Table, workbook_tables

StrPath = str | os.PathLike[str]
Source = Path | Table

SAMPLES = "samples"
_FORMATS = {
    "text": r"\.(csv|tsv|tab|txt|gct)(\.(gz|bz2|zst))?",
    "workbook": r"\.(xlsx|xlsm|xlsb|xls|ods)",
    "parquet": r"\.(parquet|pq)",
    "store": r"\.(h5mu|h5ad|zarr)",
}
# Most likely a layer, so passing over it in silence would lose data.
_UNSUPPORTED = re.compile(
    r"(?i).*\.((csv|tsv|txt)\.(zip|xz)|rds|rdata|feather|mtx|loom|h5|numbers)"
)
_NOT_DATA = re.compile(
    r"(?i)[.~].*|_.*|(read[ _]?me|licen[cs]e|changelog|citation|md5sums?|sha\d+sums?)([\W_].*)?|"
    r"(notes?|legend|info|about|contents|manifest)(\..*)?"
)


def split_name(path: Path) -> tuple[str, str | None]:
    """A file's name without its endings, and its format if that is a known one."""
    for kind, ending in _FORMATS.items():
        if match := re.fullmatch(f"(?i)(.+?){ending}", path.name):
            return match[1], kind
    return path.name, None


def existing(path: StrPath) -> Path:
    """The path, which must be a folder or a file of a known format."""
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist: check the path.")
    if not path.is_dir() and split_name(path)[1] is None:
        raise _unknown_format(path)
    return path


def find_sources(path: Path) -> dict[str, Source]:
    """The tables in a folder, a workbook or a single file, by name."""
    name, kind = split_name(path)
    if kind == "workbook" and not path.is_dir():
        return _by_name(path, _worksheets(path).items())
    if kind == "store" or not path.is_dir():
        return {name: path}
    with reading(path, "a folder"):
        files = sorted(file for file in path.iterdir() if not _NOT_DATA.fullmatch(file.name))
    for file in files:
        if _UNSUPPORTED.fullmatch(file.name):
            raise _unknown_format(file)
    return _by_name(path, [(split_name(f)[0], f) for f in files if split_name(f)[1]])


def only_worksheet(path: Path, name: str) -> Table:
    """The sheet of a workbook that stands for one table: its only one, or that called `name`."""
    sheets = _worksheets(path)
    chosen = [sheet for sheet in sheets if sheet.lower() == name.lower()] or list(sheets)
    if len(chosen) != 1:
        raise InputError(
            f"{path.name} has {len(sheets)} sheets with data ({examples(sheets)}): name the one to "
            f"read {name!r}, or give the workbook itself as the cohort."
        )
    return sheets[chosen[0]]


def describe(source: Source) -> str:
    """A source's name in messages."""
    return source.name if isinstance(source, Path) else source.where


def _worksheets(path: Path) -> dict[str, Table]:
    sheets = workbook_tables(path).items()
    return {name.strip(): table for name, table in sheets if not _NOT_DATA.fullmatch(name.strip())}


def _by_name(path: Path, sources: Iterable[tuple[str, Source]]) -> dict[str, Source]:
    found: dict[str, Source] = {}
    seen: dict[str, Source] = {}
    for name, source in sources:
        if (other := seen.setdefault(name.lower(), source)) is not source:
            raise InputError(
                f"{path} has both {describe(other)} and {describe(source)} for {name!r}: remove "
                "or rename one."
            )
        found[SAMPLES if name.lower() == SAMPLES else name] = source
    return found


def _unknown_format(path: Path) -> InputError:
    return InputError(
        f"{path.name} is not in a format that can be read: use .csv, .tsv or .txt (plain or .gz), "
        ".xlsx, .parquet, .h5ad, .h5mu or .zarr."
    )

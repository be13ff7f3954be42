"""Telling the files that omicweft wrote from the user's own."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError, examples

_MARK = re.compile(rb'<meta name="generator" content="omicweft">|<dc:title>omicweft</dc:title>')


def check_replaceable(files: Iterable[Path]) -> None:
    """Refuse to replace a page or a figure from elsewhere. A figure vouches for its data."""
    if foreign := [file for file in files if file.exists() and not _is_ours(file)]:
        raise InputError(
            f"{str(foreign[0].parent)!r} holds {examples(file.name for file in foreign)}, which "
            "omicweft did not write: choose another folder."
        )


def _is_ours(file: Path) -> bool:
    marked = file.with_suffix(".svg") if file.suffix == ".csv" else file
    if not marked.is_file():
        return False
    with marked.open("rb") as content:
        return bool(_MARK.search(content.read(2000)))

"""Gene sets: the bundled collections, a GMT file, or a mapping."""

import gzip
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import InputError, examples
from ._genes import DATA

type GeneSets = str | os.PathLike[str] | Mapping[str, Iterable[str]]
COLLECTIONS = ("hallmark", "reactome")
_WEIGHT = re.compile(r", ?[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?(?= *(?:\t|$))")
"""Enrichr's files write a member as ``TP53,1.0``."""


def read_gene_sets(source: GeneSets) -> dict[str, set[str]]:
    """The members of each gene set, by the set's name.

    Parameters
    ----------
    source
        ``"hallmark"`` or ``"reactome"``, which come with the package; a GMT file, whose members
        may have weights, which are dropped; or a mapping from names to members.

    Examples
    --------
    >>> "TP53" in read_gene_sets("hallmark")["HALLMARK_P53_PATHWAY"]
    True
    """
    if isinstance(source, Mapping):
        return {str(name): set(map(str, members)) for name, members in source.items()}
    path = DATA / f"{source}.gmt.gz" if source in COLLECTIONS else Path(source)
    if not path.is_file():
        raise InputError(
            f"There is no GMT file {str(path)!r}, and the bundled gene sets are "
            f"{examples(COLLECTIONS)}."
        )
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        lines = file.read().decode("utf-8-sig", "replace").splitlines()
    sets = dict[str, set[str]]()
    for line in lines:
        name, _, listed = [*line.split("\t", 2), "", ""][:3]
        if members := set(map(str.strip, _WEIGHT.sub("", listed).split("\t"))) - {""}:
            sets.setdefault(name.strip(), set()).update(members)
    if not sets:
        raise InputError(
            f"{str(path)!r} holds no gene set: a GMT line has a name, a description and the "
            "members, with tabs between."
        )
    return sets

"""Which human gene a feature's name stands for."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"
_ENSEMBL = re.compile(r"ENSG\d{11}(?!\d|(?:\.\d+)?_PAR_Y)")
_WITH_ENTREZ = re.compile(r"[^|]+\|(\d{1,9})|\S+ \((\d{1,9})\)")
"""TCGA's ``TP53|7157``, and DepMap's ``TP53 (7157)``."""
_UNIPROT = re.compile(
    r"(?:(?:sp|tr)\|)?([A-Z]\d[A-Z0-9]{4}(?:[A-Z0-9]{4})?)(?:-\d+)?(?:$|;|\|\w+_)"
)
"""An accession, its isoform, a FASTA header, or the leading protein of a group."""
_NUMBER = re.compile(r"[0-9]{1,9}")
_KNOWN_IF_ENTREZ = 0.8
_GENES_IF_KNOWN = 0.3
_LONGEST = 64


@cache
def _tables() -> dict[str, np.ndarray]:
    """Each kind of ID in sorted order; ``<kind>_gene`` is its gene's position in ``symbol``."""
    with np.load(DATA / "human_ids.npz") as file:
        tables = dict(file)
    order = tables["entrez"].argsort()
    return tables | {
        "symbol_gene": np.arange(len(order)),
        "entrez": tables["entrez"][order],
        "entrez_gene": order,
    }


def _look_up(kind: str, ids: np.ndarray) -> np.ndarray:
    known = _tables()[kind]
    at = np.searchsorted(known, ids).clip(max=len(known) - 1)
    return np.where(known[at] == ids, _tables()[f"{kind}_gene"][at].astype(int), -1)


def _by_text(kind: str, ids: Iterable[str]) -> np.ndarray:
    return _look_up(kind, np.array([text[:_LONGEST].encode(errors="replace") for text in ids], "S"))


def _by_entrez(names: list[str]) -> np.ndarray:
    """Bare numbers are Entrez IDs only if most are known, and they do not just count columns."""
    numbers = np.array([int(name) if _NUMBER.fullmatch(name) else -1 for name in names])
    bare = numbers[numbers >= 0]
    counting = len(bare) > 1 and np.ptp(bare) < 2 * len(bare)
    if counting or (_look_up("entrez", bare) >= 0).sum() < _KNOWN_IF_ENTREZ * len(bare):
        numbers[:] = -1
    for i, name in enumerate(names):
        if found := _WITH_ENTREZ.fullmatch(name):
            numbers[i] = int(found[1] or found[2])
    return _look_up("entrez", numbers)


def gene_codes(names: list[str], *, aliases: bool = True) -> np.ndarray:
    """A number for each name that is equal for names of one gene, and -1 for any other name."""
    if not names:
        return np.empty(0, int)
    # R turns HLA-A into HLA.A, and some tools write C1ORF43.
    respelled = [re.sub(r"[._]", "-", name).replace("ORF", "orf") for name in names]
    candidates = [
        _by_text("symbol", names),
        _by_text("ensembl", (found[0] if (found := _ENSEMBL.search(n)) else "" for n in names)),
        _by_entrez(names),
        _by_text("uniprot", (found[1] if (found := _UNIPROT.match(n)) else "" for n in names)),
        _by_text("symbol", respelled),
    ]
    if aliases:
        candidates += [_by_text("alias", names), _by_text("alias", respelled)]
    codes = np.stack(candidates)
    return codes[(codes >= 0).argmax(axis=0), np.arange(len(names))]


def gene_symbols(names: Iterable[object]) -> np.ndarray:
    """The human gene symbol for each of a layer's feature names.

    Parameters
    ----------
    names
        Symbols, earlier symbols, Ensembl gene IDs with or without a version, Entrez IDs, UniProt
        accessions, or pairs such as ``TP53|7157``.

    Returns
    -------
    The symbols, with ``""`` for a name that is no known gene. If under 30% are known, all are
    ``""``: the layer is not of genes, and a metabolite may share a gene's abbreviation.

    Examples
    --------
    >>> gene_symbols(["ENSG00000141510.17", "SEPT9", "P00533", "glucose"]).tolist()
    ['TP53', 'SEPTIN9', 'EGFR', '']
    """
    texts = [str(name) for name in names]
    symbols = np.full(len(texts), "", object)
    # A sample spares looking up every probe of a methylation array.
    sample = texts[:: 1 + len(texts) // 2000]
    if (gene_codes(sample) >= 0).sum() >= _GENES_IF_KNOWN * len(sample):
        codes = gene_codes(texts)
        symbols[codes >= 0] = _tables()["symbol"][codes[codes >= 0]].astype(str)
    return symbols

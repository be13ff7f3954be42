"""Profiles of microbiomes. They name only what was found."""

import re
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ... import limits
from .._guards import quietly, reading
from .._layout import Body, find_body
from .._matrix import Matrix, text_frame
from .._stores import check_hdf5
from .._tables import Table
from ._entry import Drop, File, Format, Quantity, body_at, chosen, headerless

_RANKS = {
    "species": "s",
    "genus": "g",
    "family": "f",
    "order": "o",
    "class": "c",
    "phylum": "p",
    "kingdom": "k",
    "strain": "t",
}
_LINEAGE = r"[kd]__[^|;]*"


def _one_rank(where: str, names: pd.Series, wanted: str | None) -> tuple[pd.Series, str]:
    """A table that lists each clade beside its parts would count every read at each rank."""
    parents = names.str.replace(r"[|.][a-z]__[^|.]*$", "", regex=True)
    if wanted is None and not (parents.isin(names) & (parents != names)).any():
        return names == names, ""
    ranks = names.str.extract(r"(?:.*[|.])?([a-z])__", expand=False).replace("d", "k")
    offered = [name for name, letter in _RANKS.items() if (ranks == letter).any()]
    rank = chosen(where, wanted, offered)
    return ranks == _RANKS[rank], f"clades of other ranks than {rank}"


def _metaphlan_body(table: Table) -> Body:
    """MetaPhlAn 2 heads a profile with its ID, and a merged table with two such rows."""
    first = table.cells(table.head[0])
    if first[1:] == ["Metaphlan2_Analysis"]:
        return headerless("clade_name", "relative_abundance")(table)
    if any("Metaphlan2_Analysis" in row.text for row in table.head[:3]):
        return body_at(table, "clade name|id|sample id", through="metaphlan2 analysis")
    return find_body(table)


def _profile_body(table: Table) -> Body:
    if any(re.match(r"#clade_name", row.text) for row in table.head):
        return body_at(table, "clade name")
    return _metaphlan_body(table)


def _load_biom(file: File) -> Matrix:
    import biom
    import h5py

    with reading(file.path, "a BIOM table"), quietly():
        limits.check_file_size(file.path.name, file.path.stat().st_size)
        if h5py.is_hdf5(file.path):
            check_hdf5(file.path)
        table = biom.load_table(str(file.path))
        limits.check_values(file.path.name, table.shape[0] * table.shape[1])
        features, samples = _metadata(table, "observation"), _metadata(table, "sample")
        names = list(map(str, table.ids("observation")))
        return Matrix(
            file.path.name,
            list(map(str, table.ids())),
            text_frame([names, *features.values()], ["feature", *features]),
            table.matrix_data.toarray().astype(float),
            about=samples,
        )


def _metadata(table: Any, axis: str) -> dict[str, list[str]]:
    def text(value: object) -> str:
        return "; ".join(map(str, value)) if isinstance(value, list) else str(value)

    records = [dict(own or {}) for own in table.metadata(axis=axis) or ()]
    keys = dict.fromkeys(key for own in records for key in own)
    return {str(k): ["" if own.get(k) is None else text(own[k]) for own in records] for k in keys}


def _load_artifact(file: File) -> Matrix:
    with (
        tempfile.TemporaryDirectory() as folder,
        reading(file.path, "a QIIME 2 feature table"),
        zipfile.ZipFile(file.path) as archive,
    ):
        [member] = [m for m in archive.infolist() if m.filename.endswith("/feature-table.biom")]
        limits.check_packing(file.path.name, member.compress_size, member.file_size)
        (path := Path(folder) / file.path.name).write_bytes(archive.read(member))
        return _load_biom(replace(file, path=path))


FORMATS = (
    Format(
        name="MetaPhlAn",
        known_by="`#clade_name`, `relative_abundance`",
        taken="a file for each patient: the shares of species; or of a rank such as `genus`",
        opening=r"^#clade_name\b.*\brelative_abundance|\A#SampleID\tMetaphlan2_Analysis\s*$",
        body=_profile_body,
        layout="sample",
        names=("clade name",),
        quantities=(Quantity("relative_abundance", "relative abundance", "shares"),),
        choose=_one_rank,
        lists_found_only=True,
        layer="taxa",
    ),
    Format(
        name="MetaPhlAn, merged",
        known_by="`clade_name`, or `#mpa_v` above it",
        taken="the same; `_profile` is no part of an ID",
        opening=r'\A#mpa_v|^"?#?clade_name\b|^#SampleID(\tMetaphlan2_Analysis){2}',
        body=_metaphlan_body,
        names=("clade name|id",),
        annotations="clade taxid",
        choose=_one_rank,
        kind="shares",
        lists_found_only=True,
    ),
    Format(
        name="HUMAnN",
        known_by="`# Gene Family` or `# Pathway`",
        taken="the community's totals, without the rows for each species and `UNMAPPED`",
        opening=r"\A# (Gene Family|Pathway)",
        body=lambda table: body_at(table, "(gene family|pathway).*"),
        names=("(gene family|pathway).*",),
        drops=(
            Drop("rows for one species", r".*\|.*"),
            Drop("summary rows", "(READS_)?UN(MAPPED|INTEGRATED|GROUPED)"),
        ),
        kind="abundances",
        lists_found_only=True,
        layer="functions",
    ),
    Format(
        name="Bracken",
        known_by="`name`, `new_est_reads`",
        taken="a file for each patient: `new_est_reads`; or `fraction_total_reads`",
        headings=("name", "new est reads"),
        layout="sample",
        names=("name",),
        quantities=(
            Quantity("new_est_reads", "new est reads", "counts"),
            Quantity("fraction_total_reads", "fraction total reads", "shares"),
        ),
        lists_found_only=True,
        layer="taxa",
        companions=r".*(kreport2?|kraken2?[._]report)(\..*)?",
    ),
    Format(
        name="BIOM",
        known_by="`.biom`, as JSON or HDF5",
        taken="counts or shares; what is not stored is 0; its metadata",
        file=r".*\.biom(\.gz)?",
        load=_load_biom,
        kind="counts or shares",
        lists_found_only=True,
    ),
    Format(
        name="QIIME 2's artifact",
        known_by="`.qza`",
        taken="the feature table in it, as BIOM",
        file=r".*\.qza",
        load=_load_artifact,
        kind="counts or shares",
        lists_found_only=True,
    ),
    Format(
        name="clades",
        known_by="features such as `k__Bacteria`, `s__Escherichia_coli` or `ASV12`",
        taken="counts or shares; species alone, if each clade is listed beside its parts",
        features=rf"{_LINEAGE}([|;].*)?|[gs]__.+|(?i:z?otu|asv)[_.]?\d+",
        choose=_one_rank,
        kind="counts or shares",
        lists_found_only=True,
    ),
    Format(
        name="QIIME's metadata",
        known_by="`#SampleID` or `#q2:types`",
        taken="the sheet; `#q2:types` is no patient",
        role="sheet",
        opening=r'^"?#q2:types|\A#SampleID\t(BarcodeSequence|.*\tDescription\s*$)',
        body=lambda table: body_at(table, "(sample )?(id|name)", through="q2 \\w+"),
    ),
)

"""Public archives' matrices: GEO, GCT, Firehose, cBioPortal."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...words import counted
from .._layout import Body, pattern
from .._matrix import Matrix
from .._record import note
from .._tables import Table, text_table
from ._entry import Format, Quantity, first_or_last

_GEO_FIELDS = re.compile(r"(?i)!Sample_(title|source_name|description|characteristics)(?:_ch(\d))?")
_SRA = re.compile(r"\b(SRX\d+|SAM[NED]\w?\d+)\b")
_HYBRIDS = r"(?i)^Hybridi[sz]ation.REF"
_JOINT = " | "
_FIREHOSE = (
    ("Beta_value", "proportions"),
    ("raw_counts?", "counts"),
    ("read_count", "counts"),
    ("normalized_count", "abundances"),
    ("scaled_estimate", "abundances"),
    ("RPKM", "abundances"),
    ("reads_per_million_miRNA_mapped", "abundances"),
)
_CBIOPORTAL_KINDS = {
    "DISCRETE": "calls",
    "DISCRETE_LONG": "calls",
    "Z-SCORE": "normalised",
    "LOG2-VALUE": "normalised",
    "LOG-VALUE": "normalised",
    "METHYLATION": "proportions",
}
_CBIOPORTAL_OTHERS = {
    *("CANCER_TYPE", "TIMELINE", "SEG", "GENE_PANEL_MATRIX", "Q-VALUE", "P-VALUE", "SV", "FUSION"),
    *("CATEGORICAL", "BINARY", "TREATMENT_RESPONSE", "MUTATION_UNCALLED"),
}


def _geo_body(table: Table) -> Body:
    """The table between its marks, and what the lines above say of each sample."""
    about: dict[str, dict[int, str]] = defaultdict(dict)
    ids: list[str] = []
    rows = table.filled_rows()
    for row in rows:
        if row.text.startswith("!series_matrix_table_begin"):
            break
        field, *cells = table.cells(row)
        ids = cells if field.lower() == "!sample_geo_accession" else ids
        match = _GEO_FIELDS.fullmatch(field)
        for at, cell in enumerate(cells):
            if field == "!Sample_relation" and (found := _SRA.search(cell)):
                about["SRA" if found[1].startswith("SRX") else "BioSample"][at] = found[1]
            if not (match and cell):
                continue
            # A sample that lacks a characteristic has its others moved up, so go by their names.
            name, colon, value = cell.partition(":")
            if match[1].lower() != "characteristics" or not colon:
                name, value = match[1].lower(), cell
            name = name.strip() + (" (channel 2)" if match[2] == "2" else "")
            while at in about[name]:
                name += "+"
            about[name][at] = value.strip()
    if (top := next(rows, None)) is None:
        raise InputError(f"{table.where} ends before its table: download it again.")
    header = table.cells(top)
    place = {sample.upper(): at for at, sample in enumerate(ids)}
    columns = [place.get(sample.upper(), -1 if ids else at - 1) for at, sample in enumerate(header)]
    lines = {name: [own.get(at, "") for at in columns] for name, own in about.items()}
    return Body(table, header, top.number, top.text, lines)


def _soft_body(table: Table) -> Body:
    """A curated GEO data set: its subsets describe the samples."""
    subsets: list[dict[str, str]] = []
    rows = table.filled_rows()
    for row in rows:
        key, _, value = row.text.partition(" = ")
        if key.startswith("!dataset_table_begin"):
            break
        if key == "^SUBSET":
            subsets.append({})
        elif subsets and key.startswith("!subset_"):
            subsets[-1][key.removeprefix("!subset_")] = value
    if (top := next(rows, None)) is None:
        raise InputError(f"{table.where} ends before its table: download it again.")
    header = table.cells(top)
    about: dict[str, list[str]] = defaultdict(lambda: [""] * len(header))
    for subset in subsets:
        members = re.findall(r"\w+", subset.get("sample_id", ""))
        for at in (at for at, sample in enumerate(header) if sample in members):
            about[subset.get("type", "subset")][at] = subset.get("description", "")
    return Body(table, header, top.number, top.text, dict(about))


def _gct_sizes(table: Table) -> list[int]:
    """Its features, its patients, its columns of annotation, and its rows of annotation."""
    sizes = [int(size) for size in re.findall(r"\d{1,9}", table.head[1].text)]
    return sizes[:4] if len(sizes) >= 4 else [*sizes[:2], 1, 0]


def _gct_body(table: Table) -> Body:
    _, n_patients, n_notes, n_about = _gct_sizes(table)
    rows = table.filled_rows()
    above = [row for _, row in zip(range(3 + n_about), rows, strict=False)][2:]
    header = table.cells(above[0]) if above else []
    while header and not header[-1]:
        header.pop()
    if len(above) <= n_about or len(header) != 1 + n_notes + n_patients:
        raise InputError(
            f"{table.where} does not have the {n_patients} samples and {n_notes} columns of "
            "annotation that its second line gives: correct that line, or copy the file again."
        )
    body = Body(table, header, above[-1].number, above[0].text, leading=1 + n_notes)
    for row in above[1:]:
        cells = body.cells(row, pad=True)
        body.about[cells[0]] = ["" if cell in ("-666", "-666.0", "na") else cell for cell in cells]
    return body


def _finish_gct(matrix: Matrix, path: Path) -> None:
    if (promised := _gct_sizes(text_table(path, matrix.where))[0]) != len(matrix.text):
        text = f"has {len(matrix.text):,} features where its second line gives {promised:,}"
        note("note", matrix.where, f"{matrix.where} {text}: it may be cut short.", loud=True)
    # GTEx and others put the symbol in Description.
    if list(matrix.text)[1:] == ["Description"] and matrix.rows[0].startswith("ENS"):
        matrix.text["symbol"] = matrix.text["Description"]


def _firehose_body(table: Table) -> Body:
    """Head each column with its sample and its quantity, but the first sample's annotations."""
    top, under = next(pair for pair in pairwise(table.head) if re.match(_HYBRIDS, pair[0].text))
    samples, quantities = table.cells(top), table.cells(under)
    described = pattern("gene symbol|chromosome|genomic coordinate")
    header = [quantities[0]] + [
        quantity
        if sample == samples[1] and described.match(quantity)
        else sample + _JOINT + quantity
        for sample, quantity in zip(samples[1:], quantities[1:], strict=False)
    ]
    return Body(table, header, under.number, top.text)


def _fields(path: Path) -> dict[str, str]:
    lines = (line.partition(":") for line in path.read_text("utf-8", "replace").splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def cbioportal_meta(path: Path | None) -> dict[str, str]:
    """What a cBioPortal study says of one of its files, if this is one."""
    if path is None or not path.name.startswith("data_"):
        return {}
    described = map(_fields, filter(Path.is_file, path.parent.glob("meta_*.txt")))
    name = path.name.lower().removesuffix(".gz")
    return next((own for own in described if own.get("data_filename", "").lower() == name), {})


def _is_no_layer(body: Body) -> bool:
    """Whether a study's file holds no measurements, or the z-scores of another of its files."""
    path = body.table.path
    if not path or not path.name.startswith("data_"):
        return False
    meta = cbioportal_meta(path)
    if "resource_type" in meta or meta.get("patient_level") == "true":
        return True
    plain = re.sub(r"(?i)_(median_)?(all_sample_)?z.?scores\w*", "", path.stem)
    twins = (plain, f"{plain}_median", plain.replace("median", "expression_median"))
    if plain != path.stem and any(path.with_stem(twin).exists() for twin in twins):
        return True
    named = r"data_(timeline|sv|fusions|gene_panel|resource|gistic_genes|mutsig|armlevel)(_.*)?"
    in_study = any(path.parent.glob("data_clinical*"))
    by_name = in_study and bool(re.fullmatch(named, path.stem))
    return by_name or not _CBIOPORTAL_OTHERS.isdisjoint(meta.values())


def _declare_cbioportal(matrix: Matrix, path: Path) -> None:
    meta = cbioportal_meta(path)
    said = (meta.get("datatype", ""), meta.get("genetic_alteration_type", ""))
    matrix.kind = next(filter(None, map(_CBIOPORTAL_KINDS.get, said)), matrix.kind)
    if meta.get("datatype") == "DISCRETE_LONG":
        matrix.values = np.nan_to_num(matrix.values)  # It may list only what is altered.


def add_sequenced(matrix: Matrix, path: Path) -> None:
    """A list of mutations cannot name those who have none. A study's case list does."""
    lists = map(_fields, filter(Path.is_file, path.parent.glob("case_lists/*sequenced.txt")))
    sequenced = [sample for own in lists for sample in own.get("case_list_ids", "").split()]
    listed = set(matrix.columns)
    if absent := [sample for sample in dict.fromkeys(sequenced) if sample not in listed]:
        matrix.columns += absent
        matrix.values = np.pad(matrix.values, ((0, 0), (0, len(absent))))
        text = f"{counted(len(absent), 'sample')} in the study's list of sequenced cases had"
        note("note", matrix.where, f"{matrix.where}: {text} no mutation.")
    elif not sequenced:
        text = "a patient who is not in it counts as not sequenced"
        note("note", matrix.where, f"{matrix.where}: {text}.")


_GENE = ("entity stable id", "composite element ref", "hugo symbol", "entrez gene id")

NO_LAYERS = Format(
    name="cBioPortal's other files",
    known_by="`meta_*`; timelines, segments, fusions; z-scores beside their source",
    taken="passed over",
    role="other",
    file="data_.*",
    body=lambda table: Body(table, [], 0),
    test=_is_no_layer,
)
FORMATS = (
    Format(
        name="a GEO series matrix",
        known_by="`!Series_` or `!series_matrix_table_begin`",
        taken="its table; its characteristics are the sheet, also where the table is empty",
        opening=r"^!(Series_|series_matrix_table_begin)",
        body=_geo_body,
        names=("id ref",),
    ),
    Format(
        name="a GEO data set",
        known_by="`^DATASET`, as in `GDS507.soft`",
        taken="its table; its subsets are the sheet",
        opening=r"^\^DATASET",
        body=_soft_body,
        names=("id ref",),
        quantities=(Quantity("value", r"(GSM\d+)"),),
        symbol="identifier",
    ),
    Format(
        name="GCT",
        known_by="`#1.2` or `#1.3`",
        taken="its values; its rows and columns of annotation, as its second line counts them",
        opening=r"\A#1\.[23]\W*\n\d+\W+\d+",
        body=_gct_body,
        finish=_finish_gct,
    ),
    Format(
        name="Firehose",
        known_by="`Hybridization REF` above a row of quantities",
        taken="`Beta_value`, `raw_count`, `read_count` or `normalized_count`; or `RPKM` and so on",
        opening=rf"{_HYBRIDS}.*\n.",
        body=_firehose_body,
        quantities=tuple(
            Quantity(name.removesuffix("s?"), rf"(.+)\s\|\s{name}", kind)
            for name, kind in _FIREHOSE
        ),
    ),
    Format(
        name="cBioPortal's calls, long",
        known_by="`Hugo_Symbol`, `Sample_Id`, `Value`",
        taken="the values by gene",
        headings=("hugo symbol|entrez gene id", "sample id", "value"),
        layout="long",
        patient=("sample id",),
        names=_GENE,
        quantities=(Quantity("Value", "value"),),
        finish=_declare_cbioportal,
    ),
    Format(
        name="a cBioPortal profile",
        known_by="`Hugo_Symbol`, `Entrez_Gene_Id` or `ENTITY_STABLE_ID` first",
        taken="the values by symbol, else by Entrez ID, of the kind that its `meta_` file gives",
        headings=("|".join(_GENE),),
        test=first_or_last("|".join(_GENE)),
        names=_GENE,
        annotations="name|url|transcript id|phosphosites?|confidence statement",
        finish=_declare_cbioportal,
    ),
)

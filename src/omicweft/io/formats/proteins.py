"""What the programs of mass spectrometry, and the makers of protein panels, write."""

import io

import numpy as np

from ...errors import InputError
from .._columns import Plan
from .._guards import quietly, reading
from .._layout import Body, pattern
from .._matrix import Matrix, read_matrix, text_frame
from .._tables import as_text, cell_table
from ._entry import Drop, File, Format, Quantity, position

_DECOYS = Drop("decoys and contaminants", r"(REV__|CON__|rev_sp|rev_tr|contam_|Cont_|cRAP-).*")
_FLAGGED = tuple(
    Drop(what, r"\+|(?i:true)", column)
    for what, column in (
        ("decoys and contaminants", "reverse|decoy|(potential )?contaminant"),
        ("proteins identified only by a site", "only identified by site"),
    )
)
_OLINK_DROPS = (
    Drop("control assays", r"(?i)(inc|det|ext|amp)[a-z]* (ctrl|control).*"),
    Drop("control assays", r"(?i).*ctrl", "assay type"),
)
_OLINK_CONTROLS = (
    Drop("controls", r"(?i).*(control|ctrl|calibrator).*", "sample type"),
    Drop("controls", r"(?i)(control.?sample|(neg(ative)?|plate|sample).?(control|ctrl)|IPC).*"),
)
_OLINK_FOOT = "lod|(max|plate) lod|missing (data )?freq.*|normalization|assay warning|[lu]loq"
_DIANN_NAMES = ("precursor id", "protein group", "protein ids", "genes")


def _intensities(*headings: tuple[str, str]) -> tuple[Quantity, ...]:
    return tuple(Quantity(name, heading, "intensities") for name, heading in headings)


def _load_adat(file: File) -> Matrix:
    import somadata

    assert file.table
    where, separator = file.table.where, file.table.separator
    text = "\n".join(row.text.replace(separator, "\t") for row in file.table.filled_rows())
    with reading(file.path, "an ADAT file"), quietly():
        values, samples, reagents, _ = somadata.parse_file(io.StringIO(text))
        names, ids = reagents.pop("SeqId"), samples.pop("SampleId")
        matrix = np.array(values, float).reshape(len(ids), len(names))
    return Matrix(
        where,
        [as_text(cell) for cell in ids],
        text_frame(
            [list(map(as_text, own)) for own in (names, *reagents.values())], ["SeqId", *reagents]
        ),
        matrix.T,
        about={name: list(map(as_text, cells)) for name, cells in samples.items()},
    )


def _load_olink_wide(file: File) -> Matrix:
    """Rows that describe the assays, a row for each sample, and then rows such as the LOD."""
    assert file.table
    where = file.table.where
    rows = [file.table.cells(row) for row in file.table.filled_rows()]
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    labels = [row[0] for row in rows]
    assay, last = position(labels, "assay"), position(labels, "olink id")
    if assay is None or last is None:
        raise InputError(f"{where} lacks the row 'Assay' or 'OlinkID': export it again.")
    described = [row for row in rows[: last + 1] if row is not rows[assay] and any(row[2:])]
    samples = [r for r in rows[last + 1 :] if not pattern(f"unit|{_OLINK_FOOT}").match(r[0])]
    values_at = [at for at in range(1, width) if rows[last][at]]
    body = Body(cell_table(where, samples), rows[assay], 0)
    matrix = read_matrix(body, Plan([0], values_at), file.decimal)
    plate = position(rows[assay], "plate id")
    return Matrix(
        where,
        matrix.rows,
        text_frame(
            [[row[at] for at in values_at] for row in (rows[assay], *described)],
            ["Assay", *(row[0] for row in described)],
        ),
        matrix.values.T,
        about={} if plate is None else {"PlateID": [row[plate] for row in samples]},
        kind="normalised" if any("NPX" in label for label in labels[:last]) else None,
    )


def _name_assays_apart(matrix: Matrix, _: object) -> None:
    """An assay that is on several panels gets its OlinkID too, so that no order matters."""
    at = position(list(matrix.text), "olink id")
    names = matrix.text.iloc[:, 0]
    matrix.text["symbol"] = names
    if at is not None:
        apart = names.mask(names.duplicated(keep=False), names + "_" + matrix.text.iloc[:, at])
        matrix.text.isetitem(0, apart)


FORMATS = (
    Format(
        name="DIA-NN's report",
        known_by="`Run`, `Protein.Group`, `PG.MaxLFQ`",
        taken="`PG.MaxLFQ` by protein group and run; or `PG.Normalised`, `PG.Quantity`",
        headings=("run|file name", "protein group", "pg (max lfq|normalised|quantity)"),
        layout="long",
        patient=("run", "file name"),
        names=("protein group",),
        quantities=_intensities(
            *((f"PG.{name}", f"pg {name}") for name in ("MaxLFQ", "Normalised", "Quantity"))
        ),
        drops=(_DECOYS,),
        zero_is_missing=True,
    ),
    Format(
        name="DIA-NN",
        known_by="`Protein.Group`, as in `report.pg_matrix.tsv`",
        taken="intensities; the runs' paths stand for IDs. Its other files are passed over",
        headings=("protein group|n (proteotypic )?sequences", "genes|protein (ids|names)"),
        names=_DIANN_NAMES,
        annotations="protein (group|ids|names)|first protein description|proteotypic|"
        "n (proteotypic )?sequences|(stripped|modified) sequence|precursor charge",
        drops=(_DECOYS,),
        kind="intensities",
        zero_is_missing=True,
        companions=r".*([._](pr|gg|unique_genes|\w*sites_\d+)_matrix|[._](stats|log|manifest|"
        r"protein_description)|lib|report(-first-pass.*)?)\.(tsv|txt|parquet)",
    ),
    Format(
        name="MaxQuant",
        known_by="`Protein IDs` or columns such as `LFQ intensity P1`",
        taken="`LFQ intensity`, else `Reporter intensity corrected`, `Intensity` or `iBAQ`; 0 is "
        "missing; no decoys, contaminants or proteins identified only by a site",
        headings=("(majority )?protein ids|(lfq|reporter) intensity .+|ibaq .+",),
        names=("protein ids", "majority protein ids"),
        quantities=_intensities(
            ("LFQ intensity", "lfq intensity (.+)"),
            ("Reporter intensity corrected", "reporter intensity corrected (.+)"),
            ("Intensity", "intensity (.+)"),
            ("iBAQ", "ibaq (?!.?peptides)(.+)"),
        ),
        annotations="majority protein ids|protein names",
        drops=(_DECOYS, *_FLAGGED),
        zero_is_missing=True,
        companions=r"(allPeptides|evidence|libraryMatch|matchedFeatures|\w*[pP]eptides|ms\w*|"
        r"mzRange|parameters|summary|.*Sites|experimentalDesign\w*)\.txt",
    ),
    Format(
        name="FragPipe",
        known_by="`Protein ID` and columns such as `P1 MaxLFQ Intensity`",
        taken="`MaxLFQ Intensity`, else `Razor Intensity`, `Intensity` or `Spectral Count`; an "
        "intensity of 0 is missing; no contaminants",
        headings=("protein( id)?", "protein probability|entry name|.+ max lfq intensity"),
        names=("protein", "protein id"),
        quantities=(
            *_intensities(
                ("MaxLFQ Intensity", "(.+?) max lfq intensity"),
                ("Razor Intensity", "(.+?) razor intensity"),
                ("Intensity", "(?!.*(?:max lfq|razor|unique|total) intensity)(.+?) intensity"),
            ),
            Quantity(
                "Spectral Count",
                "(?!combined|.*(?:unique|total) spectral)(.+?) spectral count",
                "counts",
            ),
        ),
        annotations="protein id|entry name",
        drops=(_DECOYS,),
        zero_is_missing=True,
        companions=r"(combined_(ion|(modified_)?peptide|site.*)|experiment_annotation|reprint.*|"
        r"msstats.*|filelist.*|log_.*)\.\w+",
    ),
    Format(
        name="FragPipe's TMT-Integrator",
        known_by="`Index`, `ReferenceIntensity`",
        taken="the log abundances or ratios",
        headings=("index", "reference intensity"),
        names=("index",),
        annotations="number psm|protein( id)?|max pep prob|reference intensity",
        kind="normalised",
    ),
    Format(
        name="Spectronaut's report",
        known_by="`R.FileName`, `PG.Quantity`",
        taken="`PG.Quantity` by protein group and run",
        headings=("r file name", "pg quantity"),
        layout="long",
        patient=("r file name",),
        names=("pg protein groups", "pg protein accessions"),
        quantities=_intensities(("PG.Quantity", "pg quantity")),
        about="r condition",
        zero_is_missing=True,
    ),
    Format(
        name="Spectronaut's pivot",
        known_by="columns such as `[1] P1.raw.PG.Quantity`",
        taken="`PG.Quantity`; `Filtered` is missing",
        headings=("pg protein (groups|accessions)",),
        names=("pg protein groups", "pg protein accessions"),
        quantities=_intensities(("PG.Quantity", r"(?:\[\d+\]\s*)?(.+?) pg quantity")),
        zero_is_missing=True,
    ),
    Format(
        name="Olink",
        known_by="`SampleID`, `Assay` or `OlinkID`, `NPX`",
        taken="`NPX` by assay, without control samples and control assays; the plate",
        headings=("sample id", "assay|olink id", "npx|quantified value"),
        layout="long",
        patient=("sample id",),
        names=("assay", "olink id"),
        quantities=(
            Quantity("NPX", "npx", "normalised"),
            Quantity("PCNormalizedNPX", "pc normalized npx", "normalised"),
            Quantity("Quantified_value", "quantified value", "abundances"),
        ),
        annotations="uniprot( id)?|panel|assay type",
        about="plate id|sample type|qc warning|sample qc",
        drops=_OLINK_DROPS,
        controls=_OLINK_CONTROLS,
        finish=_name_assays_apart,
    ),
    Format(
        name="Olink, wide",
        known_by="rows `Assay` and `OlinkID` above the samples",
        taken="the same; rows such as `LOD` are no patients",
        opening=r"(?is)^Assay[\t,;\x1f].*^Olink ?ID[\t,;\x1f]",
        load=_load_olink_wide,
        drops=_OLINK_DROPS,
        controls=_OLINK_CONTROLS,
        finish=_name_assays_apart,
    ),
    Format(
        name="SomaScan",
        known_by="`^HEADER`, as in `.adat`",
        taken="RFU by `SeqId`, without calibrators, buffers, QC samples and control reagents; the "
        "samples' own columns",
        opening=r"^\^HEADER",
        load=_load_adat,
        drops=(Drop("control reagents", "(?i)(hybridization|non.|spuriomer).*", "type"),),
        controls=(Drop("controls", "(?i)calibrator|buffer|qc|blank", "sample type"),),
        kind="intensities",
    ),
    Format(
        name="a search engine's proteins, cut down",
        known_by="features such as `REV__P1` or `CON__P2`, or a column `Reverse`",
        taken="intensities, without those rows; 0 is missing",
        features="(REV|CON)__.*",
        headings=("(majority )?protein ids", "reverse|(potential )?contaminant"),
        names=("protein ids", "majority protein ids"),
        annotations=".*peptides|number of proteins|mol weight.*|score|sequence coverage.*|id",
        drops=(_DECOYS, *_FLAGGED),
        kind="intensities",
        zero_is_missing=True,
    ),
)

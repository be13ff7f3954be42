"""What the counters of sequencing reads write."""

from .._layout import Body, is_name_heading
from .._numbers import NUMBER
from ._entry import Drop, Format, Quantity, headerless

_STAR_ROWS = "N_(unmapped|multimapping|noFeature|ambiguous)"
_HTSEQ_ROWS = "X?(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_STRANDED = tuple(Quantity(name, name, "counts") for name in _STRANDS)
_SUMMARIES = (Drop("summary rows", f"{_STAR_ROWS}|{_HTSEQ_ROWS}"),)
_TPM = Quantity("TPM", "tpm", "abundances")


def _one_count_a_row(body: Body) -> bool:
    if not body.head or is_name_heading(body.head[0][0]):
        return False
    return all(row[-1].isdigit() and not any(map(NUMBER.fullmatch, row[1:-1])) for row in body.head)


FORMATS = (
    Format(
        name="featureCounts",
        known_by="`Geneid`, `Chr`, `Start`, `End`, `Strand`, `Length`",
        taken="counts; the BAM paths stand for IDs; one table, or a file for each patient",
        headings=("geneid", "chr", "start", "end", "strand", "length"),
        names=("geneid",),
        kind="counts",
        layer="rna",
        companions=r".*\.(summary|jcounts)",
    ),
    Format(
        name="GDC's STAR counts",
        known_by="`gene_id`, `unstranded`, `stranded_first`",
        taken="a file for each patient: `unstranded`; or a strand, `TPM`, `FPKM`, `FPKM-UQ`",
        headings=("gene( id)?", "unstranded", "stranded first"),
        layout="sample",
        names=("gene( id)?",),
        quantities=(
            *_STRANDED,
            Quantity("TPM", "tpm unstranded", "abundances"),
            Quantity("FPKM", "fpkm unstranded", "abundances"),
            Quantity("FPKM-UQ", "fpkm uq unstranded", "abundances"),
        ),
        drops=_SUMMARIES,
        layer="rna",
    ),
    Format(
        name="STAR",
        known_by="`ReadsPerGene.out.tab`, which starts with `N_unmapped`",
        taken="a file for each patient: `unstranded`; or `stranded_first`, `stranded_second`",
        opening=r'\A"?N_unmapped"?(\W\d+){3}\s*$',
        body=headerless("gene", *_STRANDS),
        layout="sample",
        names=("gene",),
        quantities=_STRANDED,
        drops=_SUMMARIES,
        layer="rna",
        companions=r".*(SJ\.out\.tab|Log(\.\w+)?\.out)",
    ),
    Format(
        name="Salmon",
        known_by="`Name`, `EffectiveLength`, `NumReads`",
        taken="a file or folder for each patient: `NumReads`; or `TPM`. Genes, if it has both",
        headings=("name", "effective length", "num reads"),
        layout="sample",
        names=("name",),
        quantities=(Quantity("NumReads", "num reads", "counts"), _TPM),
        companions=r"(.*[._])?quant\.sf(\.gz)?",
        layer="rna",
    ),
    Format(
        name="kallisto",
        known_by="`target_id`, `est_counts`",
        taken="a file or folder for each patient: `est_counts`; or `TPM`",
        headings=("target id", "est counts"),
        layout="sample",
        names=("target id",),
        quantities=(Quantity("est_counts", "est counts", "counts"), _TPM),
        layer="rna",
    ),
    *(
        Format(
            name=f"RSEM's {unit}s",
            known_by=f"`{unit}_id`, `expected_count`",
            taken="a file for each patient: `expected_count`; or `TPM`, `FPKM`",
            headings=(f"{unit} id", "expected count"),
            layout="sample",
            names=(f"{unit} id",),
            quantities=(
                Quantity("expected_count", "expected count", "counts"),
                _TPM,
                Quantity("FPKM", "fpkm", "abundances"),
            ),
            layer=layer,
            companions=companions,
        )
        for unit, layer, companions in (
            ("transcript", "transcripts", ""),
            ("gene", "rna", r".*\.isoforms\.results.*"),
        )
    ),
    Format(
        name="GDC's miRNA counts",
        known_by="`miRNA_ID`, `read_count`",
        taken="a file for each patient: `read_count`; or `RPM`",
        headings=("mirna id", "read count", "reads per million mirna mapped"),
        test=lambda body: len(body.header) == 4,
        layout="sample",
        names=("mirna id",),
        quantities=(
            Quantity("read_count", "read count", "counts"),
            Quantity("RPM", "reads per million mirna mapped", "abundances"),
        ),
        layer="mirna",
    ),
    Format(
        name="HTSeq",
        known_by="no header, tabs, and one count a row",
        taken="a file for each patient: counts",
        opening=r"\A[^\t\n]+(\t[^\t\n]*){0,4}\t\d+$",
        body=headerless("gene", "count"),
        test=_one_count_a_row,
        layout="sample",
        names=("gene",),
        quantities=(Quantity("count", "count", "counts"),),
        drops=_SUMMARIES,
        layer="rna",
    ),
    Format(
        name="HTSeq's or STAR's counts, merged",
        known_by="features such as `__no_feature` or `N_unmapped`",
        taken="counts, without those summary rows",
        features=_SUMMARIES[0].cells,
        drops=_SUMMARIES,
        kind="counts",
    ),
)

"""Mutations, genotypes and methylation."""

import re

from .._layout import Body, pattern
from .._matrix import Matrix
from ._entry import Drop, Format, Quantity
from .archives import add_sequenced

_SILENT = (
    "(?i)silent|intron|igr|rna|lincrna|[35].?(utr|flank)|targeted_region|"
    "(synonymous|intron|intergenic|[35]_prime_utr|(up|down)stream_gene)_variant"
)
_NO_GENE = r"Unknown|\.|"
_P_VALUE = "detection( p val(ue)?)?|det(ection)? p(val(ue)?)?|p val(ue)?"
_ARRAY_EXTRAS = (
    f"{_P_VALUE}|(un)?methylated signal|signal [ab]|intensity|(avg )?n beads( [ab])?|"
    "bead std(err|ev)( [ab])?|n arrays|array stdev"
)


def _has_p_values(body: Body) -> bool:
    """Whether each sample has one, unlike a table with a test's result for each feature."""
    headings = body.header[1:200]
    beside = [h for h in headings if pattern(f".*({_P_VALUE})( \\d+)?").match(h)]
    named = any(pattern(".+ avg (beta|signal)|.*detection p.*").match(h) for h in headings)
    return named or (len(beside) > 2 and 3 * len(beside) > len(headings))


def _without_family(matrix: Matrix, _: object) -> None:
    matrix.spellings = matrix.columns
    matches = (re.fullmatch(r"(.+)_\1|[^_]+_(.+)", name) for name in matrix.columns)
    matrix.columns = [
        m[1] or m[2] if m else own for m, own in zip(matches, matrix.columns, strict=True)
    ]


MUTATIONS = (
    Format(
        name="MAF",
        known_by="`Hugo_Symbol`, `Tumor_Sample_Barcode`",
        taken="0 or 1 by gene, for variants that change a protein; or for `all`. One table, or a "
        "file for each patient",
        headings=("hugo symbol", "tumou?r sample barcode"),
        layout="long",
        patient=("tumou?r sample barcode",),
        names=("hugo symbol",),
        unlisted=(
            Drop("variants outside genes", _NO_GENE, "hugo symbol"),
            Drop("silent and non-coding variants", _SILENT, "variant classification"),
        ),
        finish=add_sequenced,
        kind="calls",
        lists_found_only=True,
        layer="mutations",
    ),
    Format(
        name="Xena's mutations",
        known_by="`sample`, `gene`, `effect`",
        taken="the same",
        headings=("sample( id)?", "gene", "effect"),
        layout="long",
        patient=("sample( id)?",),
        names=("gene",),
        unlisted=(
            Drop("variants outside genes", _NO_GENE, "gene"),
            Drop("silent and non-coding variants", _SILENT, "effect"),
        ),
        kind="calls",
        lists_found_only=True,
    ),
)
FORMATS = (
    Format(
        name="PLINK's `.raw`",
        known_by="`IID`, `SEX`, `PHENOTYPE`",
        taken="allele counts by `IID`; `FID`, `SEX` and `PHENOTYPE` go to the sheet",
        headings=("iid", "phenotype|pheno1|pat|sex"),
        layout="rows",
        names=("iid",),
        about="fid|sid|pat|mat|sex|phenotype|pheno1",
        kind="calls",
    ),
    Format(
        name="PLINK's `.traw`",
        known_by="`SNP`, `COUNTED`, `ALT`",
        taken="allele counts; `FID_IID` stands for the ID",
        headings=("snp", "counted", "alt"),
        names=("snp",),
        annotations=r"\(c\)m|counted|alt",
        finish=_without_family,
        kind="calls",
    ),
    Format(
        name="an Illumina array",
        known_by="columns such as `P1 Detection Pval` or `P1.AVG_Beta`",
        taken="`AVG_Beta`, `AVG_Signal` or the columns of values; p-values are no patients",
        headings=(f".*({_P_VALUE})( \\d+)?|.+ avg (beta|signal)",),
        test=_has_p_values,
        quantities=(
            Quantity("AVG_Beta", "(.+?) (?:avg )?beta(?: value)?", "proportions"),
            Quantity("AVG_Signal", "(.+?) avg signal"),
            Quantity("values", f"(?!.*(?:{_ARRAY_EXTRAS})(?: \\d+)?$)(.+)"),
        ),
    ),
    Format(
        name="methylation",
        known_by="features such as `cg00000029`",
        taken="beta values, if all lie from 0 to 1",
        features=r"cg\d{8}(_\w+)?",
        kind="proportions",
    ),
)

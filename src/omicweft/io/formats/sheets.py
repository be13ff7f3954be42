"""Sample sheets with more than a plain header."""

from .._layout import Body
from .._tables import Table
from ._entry import Format, body_at


def _illumina_body(table: Table) -> Body:
    rows = iter(table.head)
    next(row for row in rows if row.text.lstrip('"').lower().startswith("[data]"))
    top = next(rows, table.head[-1])
    return Body(table, table.cells(top), top.number, top.text)


def _below_comments(table: Table) -> Body:
    top = next((row for row in table.head if not row.text.startswith("#")), table.head[-1])
    return Body(table, table.cells(top), top.number, top.text)


FORMATS = (
    Format(
        name="cBioPortal's clinical data",
        known_by="`#STRING` above `PATIENT_ID` or `SAMPLE_ID`",
        taken="the sheet; the patients' file is joined to the samples'",
        role="sheet",
        opening=r'^"?#(STRING|NUMBER|BOOLEAN)\b',
        body=_below_comments,
    ),
    Format(
        name="TCGA's Biotab",
        known_by="a row of `CDE_ID:`",
        taken="the sheet, without its two further headers",
        role="sheet",
        opening=r"\bCDE_ID:",
        body=lambda table: body_at(table, ".+", through="cde id.*"),
        patient=("bcr sample barcode", "bcr patient barcode"),
    ),
    Format(
        name="Illumina's sample sheet",
        known_by="`[Data]`",
        taken="the sheet; `Sentrix_ID` and `Sentrix_Position` together stand for an ID",
        role="sheet",
        opening=r'(?i)^"?\[Data\]',
        body=_illumina_body,
        patient=("sample name", "sample id"),
    ),
    Format(
        name="GDC's sample sheet",
        known_by="`File ID`, `File Name`, `Sample ID`",
        taken="the sheet, which tells whose each file is",
        role="sheet",
        headings=("file id", "file name", "sample id"),
        patient=("sample id",),
    ),
    Format(
        name="GDC's clinical data",
        known_by="`case_submitter_id` or `cases.submitter_id`",
        taken="the sheet: what a case's rows agree on",
        role="sheet",
        headings=("cases? submitter id", "(project )?project id"),
        patient=("cases? submitter id",),
        repeats_patients=True,
    ),
    Format(
        name="ISA-Tab's study",
        known_by="`Source Name`, `Sample Name`, as in MetaboLights' `s_*.txt`",
        taken="the sheet, without the columns that cite ontologies",
        role="sheet",
        headings=("source name", "sample name", r"protocol ref|(characteristics|factor value).*"),
        patient=("sample name",),
        annotations="term source ref|term accession number|protocol ref|unit",
    ),
)

"""Sample sheets with more than a plain header."""

from collections.abc import Callable

from .._layout import Body, find_body
from .._tables import Table
from ._entry import Format, body_at, position


def _last_row_with(heading: str) -> Callable[[Table], Body]:
    """For a header under rows that may repeat its words."""

    def body(table: Table) -> Body:
        rows = [row for row in table.head[:40] if position(table.cells(row), heading) is not None]
        if not rows:
            return find_body(table)
        return Body(table, table.cells(rows[-1]), rows[-1].number, rows[-1].text)

    return body


FORMATS = (
    Format(
        name="cBioPortal's clinical data",
        known_by="`#STRING` above `PATIENT_ID` or `SAMPLE_ID`",
        taken="the sheet; the patients' file is joined to the samples'",
        role="sheet",
        opening=r"(^|\t)#(STRING|NUMBER|BOOLEAN)\b",
        body=_last_row_with("patient id|sample id"),
    ),
    Format(
        name="TCGA's Biotab",
        known_by="a row of `CDE_ID:`",
        taken="the sheet, without its two further headers",
        role="sheet",
        opening=r"\bCDE_ID:",
        body=lambda table: body_at(table, "bcr .+", through="cde id.*"),
        patient=("bcr sample barcode", "bcr patient barcode"),
    ),
    Format(
        name="Illumina's sample sheet",
        known_by="`[Data]`",
        taken="the sheet; `Sentrix_ID` and `Sentrix_Position` together stand for an ID",
        role="sheet",
        opening=r'(?i)^"?\[Data\]',
        body=_last_row_with("sample (name|id)"),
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

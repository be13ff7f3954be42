"""Metabolomics, as its services and archives deliver it."""

import re
from dataclasses import replace

import pandas as pd

from ...errors import InputError, examples
from .._columns import Plan, is_text, plan_columns
from .._layout import Body, find_body, pattern
from .._matrix import Matrix, read_matrix, text_frame
from .._record import note
from .._tables import Table
from ._entry import Drop, File, Format, Quantity, chosen, position

CLASS = "label|class(es)?|group|phenotype|factor"
# Raw areas come first: the later sheets were scaled and filled in with all patients in view.
_METABOLON_SHEETS = {
    "peak area( data)?|orig scale": "intensities",
    "(batch|qc|vol\\w*|mass\\w*|osmo\\w*) norm.*|scaled imp.*": "abundances",
    "log transformed.*": "normalised",
}
_CHEMICAL = "biochemical( name)?"
_METABOLIGHTS = (
    "database( identifier| version)?|chemical (formula|shift)|smiles|inchi|fragmentation|uri|"
    "modifications|species|reliability|search engine( score)?|smallmolecule abundance.*|"
    "multiplicity|metabolite identification"
)


def _load_metabolon(file: File) -> Matrix:
    kinds = {
        name: kind
        for words, kind in _METABOLON_SHEETS.items()
        for name in file.worksheets
        if pattern(words).match(name)
    }
    name = chosen(file.path.name, file.quantity, kinds)
    table = file.worksheets[name]
    if position(table.cells(table.head[0])[:1] if table.head else [], "parent sample name") == 0:
        matrix = _with_other_sheets(file, table)
    else:
        matrix = _crossed(table, file.decimal)
    if others := [own for own in kinds if own != name]:
        text = f"left out the same assay's other sheets: {examples(others)}"
        note("left out", file.path.name, f"{file.path.name}: {text}.")
    return replace(matrix, where=file.path.name, kind=kinds[name], quantity=name)


def _with_other_sheets(file: File, table: Table) -> Matrix:
    """A row for each sample, with the chemicals and the samples described on their own sheets."""
    body = find_body(table)
    matrix = read_matrix(body, plan_columns(body, 0), file.decimal)
    chemicals = _described(file, "chemical annotation", "chem id", matrix.columns)
    samples = _described(file, "sample meta data", "parent sample name", matrix.rows)
    text = text_frame([matrix.columns, *chemicals.values()], ["CHEM_ID", *chemicals])
    return Matrix(table.where, matrix.rows, text, matrix.values.T, about=samples)


def _described(file: File, sheet: str, key: str, names: list[str]) -> dict[str, list[str]]:
    if (at := position(list(file.worksheets), sheet)) is None:
        return {}
    body = find_body(list(file.worksheets.values())[at], names)
    frame = pd.DataFrame([body.cells(row, pad=True) for row in body.rows()], columns=body.header)
    if (at := position(body.header, key)) is None:
        return {}
    frame = frame.set_index(frame.iloc[:, at].rename(None))
    frame = frame[~frame.index.duplicated()].reindex(names, fill_value="")
    return {
        str(h): list(cells) for h, cells in frame.items() if h != body.header[at] and any(cells)
    }


def _crossed(table: Table, decimal: str | None) -> Matrix:
    """The older layout: samples are described above the values, and chemicals to their left."""
    rows = [(row, table.cells(row)) for row in table.head]
    named = (n for n, (_, own) in enumerate(rows) if position(own[:5], _CHEMICAL) is not None)
    at = next(named, None) or next((n for n, (_, own) in enumerate(rows) if own[0]), 0)
    above = [own for _, own in rows[:at] if not own[0] and any(own)]
    if not above:
        raise InputError(f"{table.where} is not laid out as Metabolon's: save it as a table.")
    headings, edge = rows[at][1], next(i for i, cell in enumerate(above[-1]) if cell)
    about = {own[edge]: own for own in above}
    ids = about.pop(list(about)[position(list(about), "(parent )?sample name") or 0])
    about["Group"] = headings
    last = re.sub(r"\s+", " ", headings[edge]).removeprefix("Group ")
    header = [*headings[:edge], last, *ids[edge + 1 :]]
    names = position(header[:edge], _CHEMICAL) or 0
    plan = Plan(
        [names, *(i for i in range(edge + 1) if i != names)],
        [i for i in range(edge + 1, len(header)) if header[i]],
    )
    body = Body(table, header, rows[at][0].number, about=about)
    return read_matrix(body, plan, decimal or ".")


def _with_class_row(table: Table) -> Body:
    top, under = table.head[:2]
    body = Body(table, table.cells(top), under.number, top.text)
    cells = table.cells(under) + [""] * len(body.header)
    body.about[cells[0]] = cells[: len(body.header)]
    return body


def _has_class_column(body: Body) -> bool:
    if len(body.header) < 3 or not pattern(CLASS).match(body.header[1]):
        return False
    # A class of lipids describes features, and numbers under these headings are a class.
    named = position(body.header[:1], "(sample|patient|subject)s?( id| name)?") is not None
    return named and not is_text(body.column(2)) and not is_text(body.column(-1))


def _has_numbers_under_a_full_header(body: Body) -> bool:
    return any(body.header[1:]) and not any(is_text(row[1:]) for row in body.head)


FORMATS = (
    Format(
        name="Metabolon",
        known_by="a workbook with `Peak Area Data` or `OrigScale`",
        taken="that sheet, or another such as `Log Transformed Data`; what it says of chemicals "
        "and samples",
        worksheets="peak area data|orig scale|scaled imp( data)?|batch norm(alized| imputed) data",
        load=_load_metabolon,
        controls=(Drop("controls", r"(?i)(cmtrx|mtrx|prcs|solv)\w*([-_ ].*)?"),),
    ),
    Format(
        name="MetaboLights",
        known_by="`database_identifier`, `metabolite_identification`",
        taken="intensities by `metabolite_identification`, else by identifier or mass",
        headings=("database identifier", "metabolite identification"),
        names=(
            "metabolite identification",
            "database identifier",
            "mass to charge|chemical shift",
        ),
        annotations=_METABOLIGHTS,
        kind="intensities",
        companions=r"[ai]_.*\.txt",
    ),
    Format(
        name="MZmine",
        known_by="`row ID`, `row m/z`",
        taken="`Peak area`, else `Peak height`; 0 is missing",
        headings=("row id", "row m z"),
        names=("row id",),
        quantities=tuple(
            Quantity(f"Peak {size}", f"(.+?) peak {size}", "intensities")
            for size in ("area", "height")
        ),
        annotations="row (m z|retention time|identity.*)",
        zero_is_missing=True,
    ),
    Format(
        name="MetaboAnalyst",
        known_by="`Label`, `Class` or `Group` as the second column",
        taken="that column goes to the sheet",
        headings=(CLASS,),
        test=_has_class_column,
        layout="rows",
        about=CLASS,
    ),
    Format(
        name="MetaboAnalyst, samples in columns",
        known_by="`Label`, `Class` or `Group` as the second row",
        taken="that row goes to the sheet",
        opening=rf'(?i)\A.*\n"?({CLASS})"?[\t,;\x1f]',
        body=_with_class_row,
        test=_has_numbers_under_a_full_header,
    ),
)

"""A cohort's sample sheets, of which there may be several."""

import pandas as pd
from anndata import AnnData

from ..errors import InputError
from ..words import counted
from ._files import SAMPLES
from ._ids import id_columns
from ._layers import Part, about_patients, load
from ._matrix import Matrix
from ._record import note
from ._sheet import Sheet, table_sheet
from ._sources import Source
from ._spellings import match
from ._stores import Cohort, load_store
from ._tables import frame_table
from .formats import PLAIN, r_sheet
from .join import check_unique


def read_sheets(sources: list[Source], parts: dict[str, Part]) -> list[Sheet]:
    """The sample sheets, led by the one that knows most of the layers' samples."""
    contents = [part.content for part in parts.values()]
    axes = [own.obs_names.tolist() for own in contents if isinstance(own, AnnData)]
    for matrix in (own for own in contents if isinstance(own, Matrix)):
        axes += [matrix.rows] if matrix.patients_in != "columns" else []
        axes += [matrix.columns, matrix.spellings] if matrix.patients_in != "rows" else []
    names = {name for axis in axes for name in axis}
    sheets = []
    for source in sources:
        try:
            sheets.append(_sheet(source, names))
        except InputError as error:
            if len(sources) == 1 or source.given or source.name.lower() == SAMPLES:
                raise
            text = f"{source.where} was passed over, as it cannot be read as a sheet. {error}"
            note("passed over", source.where, text, loud=True)
    # GEO's series of sequencing describe their samples, but keep the values in other files.
    for name, part in list(parts.items()):
        if isinstance(part.content, Matrix) and part.content.about and not len(part.content.text):
            sheets.append(Sheet(part.where, about_patients(part.content)))
            del parts[name]

    def known(sheet: Sheet) -> tuple[int, int]:
        lists = [sheet.frame.index.tolist(), *(cells for _, cells in id_columns(sheet.frame))]
        found = (max(int((match(own[:500], ids) >= 0).sum()) for ids in lists) for own in axes)
        return sum(found), sum(name in names for name in lists[0])

    if len(sheets) > 1:
        first = [own.where for own in sources if own.given or own.name.lower() == SAMPLES][:1]
        sheets.sort(key=lambda own: (known(own), own.where in first, len(own.frame)), reverse=True)
    if sheets:
        where, (n_rows, n_columns) = sheets[0].where, sheets[0].frame.shape
        shape = f"{counted(n_rows, 'row')}, {counted(n_columns, 'column')} besides the IDs"
        note("read", where, f"{where} is the sample sheet: {shape}.")
    return sheets


def _sheet(source: Source, names: set[str]) -> Sheet:
    if source.error:
        raise source.error
    if isinstance(source.content, pd.DataFrame):
        sheet = Sheet(source.where, source.content.set_axis(source.content.index.map(str)))
    elif source.path.suffix.lower() == ".rds":
        sheet = table_sheet(frame_table(source.where, r_sheet(source.path)), PLAIN, names)
    elif source.table and not source.format.load:
        entry = source.format if source.format.role == "sheet" else PLAIN
        if source.body and source.body.about and source.body.header[0] == "ID_REF":  # GEO
            ids = source.body.header
            about = {name: cells[1:] for name, cells in source.body.about.items()}
            return Sheet(source.where, pd.DataFrame(about, ids[1:], dtype=object), "\t")
        sheet = table_sheet(source.table, entry, names)
    elif source.format.load:
        [part] = load(source, None, None, None).values()  # type: ignore[union-attr]
        sheet = Sheet(source.where, about_patients(part.content))
    else:
        stored = load_store(source.path)
        sheet = Sheet(
            source.where, stored.slots["obs"] if isinstance(stored, Cohort) else stored.obs
        )
    check_unique(sheet.where, sheet.frame.index)
    return sheet

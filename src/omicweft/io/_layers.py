"""From a source to its layers, and from those to AnnData."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from ..errors import InputError, examples
from ._features import refine, with_features_in_rows
from ._guards import quietly
from ._long import read_long
from ._matrix import Matrix, text_frame
from ._sheet import Sheet
from ._sources import Source
from ._stack import read_stack
from ._stores import Cohort, load_store
from ._wide import read_wide
from .formats import PLAIN, RESULTS, File, Format


@dataclass
class Part:
    """One layer as it was read."""

    where: str
    content: Matrix | AnnData
    format: Format = PLAIN
    quantity: str | None = None
    doubtful: bool = False


def load(
    source: Source, quantity: str | None, decimal: str | None, replicates: str | None
) -> dict[str, Part] | Cohort:
    """A source's layers by name. Most have one, under the source's own."""
    if source.error:
        raise source.error
    entry = source.format
    if source.content is not None:
        return {source.name: Part(source.where, _in_memory(source.where, source.content))}
    if entry is RESULTS:
        raise InputError(f"{source.where} is a result of omicweft's, not a layer: leave it out.")

    def read(file: Source) -> dict[str, Matrix]:
        if entry.load:
            given = File(file.path, file.table, file.worksheets, quantity, decimal)
            return {"": entry.load(given)}
        assert file.body
        if entry.layout == "long":
            return read_long(entry, file.body, quantity, decimal, replicates)
        return {
            "": read_wide(PLAIN if entry.role == "sheet" else entry, file.body, quantity, decimal)
        }

    if source.members:
        matrices = {"": read_stack(source.where, source.members, lambda f: read(f)[""], quantity)}
    elif source.table or entry.load:
        matrices = read(source)
    else:
        stored = load_store(source.path)
        return stored if isinstance(stored, Cohort) else {source.name: Part(source.where, stored)}
    for matrix in matrices.values():
        if entry.finish and len(matrix.text):
            entry.finish(matrix, source.path)
    return {
        name or source.name: Part(matrix.where, matrix, entry, quantity, source.doubtful)
        for name, matrix in matrices.items()
    }


def _in_memory(where: str, content: pd.DataFrame | AnnData) -> Matrix | AnnData:
    """A copy of the caller's layer. Values that nobody can write to, as R's, are shared."""
    if isinstance(content, AnnData):
        with quietly():
            if not _is_read_only(content.X):
                return content.copy()
            shared = AnnData(content.X, content.obs.copy(), content.var.copy(), dict(content.uns))
            for slot in ("obsm", "varm", "obsp", "varp", "layers"):
                stored = getattr(content, slot).items()
                getattr(shared, slot).update({k: v.copy() for k, v in stored if k is not None})
            return shared
    if text := [name for name, dtype in content.dtypes.items() if dtype.kind not in "biuf"]:
        raise InputError(f"{where} has no numbers in {examples(text)}: keep only measurements.")
    names = text_frame([list(map(str, content.index))], [str(content.index.name or "")])
    if not _is_read_only(values := content.to_numpy()) or values.dtype != float:
        values = content.to_numpy(float, copy=True, na_value=np.nan)
    return Matrix(where, list(map(str, content.columns)), names, values, "auto")


def _is_read_only(values: object) -> bool:
    if not isinstance(values, np.ndarray) or values.flags.writeable:
        return False
    return not isinstance(values.base, np.ndarray) or _is_read_only(values.base)


def about_patients(matrix: Matrix, decimal: str | None = None) -> pd.DataFrame:
    """What a file says of its patients, with each column's type."""
    about = {name: cells for name, cells in matrix.about.items() if name and any(cells)}
    frame = pd.DataFrame(about, index=range(len(matrix.columns)), dtype=object)
    if about:
        frame = Sheet(matrix.where, frame, "\t").typed(frame.index, decimal or ".")
    return frame.set_axis(pd.Index(matrix.columns))


def as_anndata(name: str, part: Part, decimal: str | None) -> AnnData:
    """The layer of an oriented part."""
    if not isinstance(matrix := part.content, Matrix):
        return matrix
    matrix.layer = name
    uns = refine(with_features_in_rows(matrix), part.format, part.quantity)
    values, names = matrix.values.T, matrix.rows
    if np.isinf([f.reduce(values, axis=None, initial=0) for f in (np.fmin, np.fmax)]).any():
        patient, feature = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{matrix.where} has an infinite value for patient {matrix.columns[patient]!r}, "
            f"feature {names[feature]!r}: correct it or leave the cell empty."
        )
    var = pd.DataFrame(index=names)
    for at, (heading, column) in list(enumerate(matrix.text.items()))[1:]:
        var[heading or f"note {at}"] = column.array
    with quietly():
        return AnnData(values, obs=about_patients(matrix, decimal), var=var, uns=uns)

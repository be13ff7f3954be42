"""A table with a row for each patient and feature, turned into matrices."""

import numpy as np
import pandas as pd

from .. import limits
from ..errors import InputError, Option
from ..words import counted
from ._blocks import read_columns
from ._columns import ANNOTATION, Plan
from ._layout import Body, is_counter, pattern
from ._matrix import Matrix, text_frame
from ._record import note
from ._wide import first_filled, name_columns, offered
from .formats import Format, chosen, position

_MOST_LAYERS = 12
"""A column with more values names the features' own assays."""


def read_long(
    entry: Format, body: Body, wanted: str | None, decimal: str | None, replicates: str | None
) -> dict[str, Matrix]:
    """The table's layers by name. That is "" if it has just one."""
    header, where = body.header, body.table.where
    patient = position(header, *entry.patient)
    assert patient is not None
    used = [at for at, heading in enumerate(header) if heading and at != patient]
    names = [at for at in name_columns(entry, body) if at != patient] or used[:1]
    rest = [at for at in used if at != names[0]]
    quantity = offered(entry, body, wanted)
    values_at = [at for at in rest if quantity and pattern(quantity.heading).match(header[at])][:1]
    if quantity and not values_at:
        raise InputError(f"{where} has no column of values beside its names: add one.")
    drops = [drop.column for drop in (*entry.drops, *entry.unlisted)]
    words = [entry.annotations, entry.about, entry.layers, *entry.names, *drops]
    kept = pattern("|".join(filter(None, [*words, "(pg )?genes?|entrez gene id"])))
    others = [
        at
        for at in rest
        if at not in values_at
        and kept.match(header[at])
        and not is_counter(header[at], body.column(at))
    ]
    text_at = [patient, names[0], *others]
    text, values = read_columns(body, Plan(text_at, values_at), decimal)
    frame = text_frame(text, [header[at] for at in text_at])
    frame.isetitem(1, first_filled([text[text_at.index(at)] for at in names if at in text_at]))
    counts = _counting(entry, frame, wanted, where) if quantity is None else None
    if (blank := (frame.iloc[:, 1] == "") & (True if counts is None else counts)).any():
        raise InputError(
            f"{where} has a row for {frame[blank].iloc[0, 0]!r} with nothing under "
            f"{header[names[0]]!r}: fill it in or remove the row."
        )

    parts = {"": np.arange(len(frame))}
    split = position(list(frame)[2:], entry.layers)
    if split is not None and 1 < frame.iloc[:, split + 2].nunique() <= _MOST_LAYERS:
        parts = frame.groupby(frame.iloc[:, split + 2].to_numpy(), sort=False).indices
    layers = {}
    for name, rows in parts.items():
        place = f"{where} ({name})" if name else where
        cells = counts[rows].astype(float) if counts is not None else values[rows, 0]
        matrix = _spread(entry, place, frame.iloc[rows], cells, counts is not None, replicates)
        if quantity:
            matrix.kind, matrix.quantity = quantity.kind, header[values_at[0]]
        if header[patient] == "Var1":  # R's melt names a matrix's rows so, whatever they are.
            matrix.patients_in = "auto"
        layers[name] = matrix
    return layers


def _counting(entry: Format, frame: pd.DataFrame, wanted: str | None, where: str) -> np.ndarray:
    """Which rows of a list of findings count."""
    counts = np.ones(len(frame), bool)
    everything = chosen(where, wanted, ("protein-changing", "all")) == "all"
    for drop in entry.unlisted[: 1 if everything else None]:
        if (at := position(list(frame), drop.column)) is None:
            continue
        found = frame.iloc[:, at].str.fullmatch(drop.cells).to_numpy(bool) & counts
        if found.any():
            counts &= ~found
            note("left out", where, f"{where}: left out {int(found.sum()):,} {drop.what}.")
    return counts


def _spread(
    entry: Format,
    where: str,
    frame: pd.DataFrame,
    cells: np.ndarray,
    listing: bool,
    replicates: str | None,
) -> Matrix:
    patient_of, patients = pd.factorize(frame.iloc[:, 0])
    about = _constant(frame, patient_of, entry.about)
    if listing:  # Patients with nothing that counts stay, but no such feature does.
        frame, patient_of, cells = frame[cells > 0], patient_of[cells > 0], cells[cells > 0]
    # An assay may be on several panels, each time with its own ID.
    own_id = position(list(frame), "olink id")
    feature_of, features = pd.factorize(frame.iloc[:, own_id or 1])
    limits.check_values(where, len(features) * len(patients))
    values = np.full(len(features) * len(patients), 0.0 if entry.lists_found_only else np.nan)
    place = feature_of * len(patients) + patient_of
    measured = np.flatnonzero(~np.isnan(cells))[::-1]
    values[place] = np.nan
    values[place[measured]] = cells[measured]  # Backwards, so that the first is kept.
    differing = measured[values[place[measured]] != cells[measured]]
    for control in entry.controls:  # They recur on each plate, and are left out anyway.
        if (at := position(list(frame), control.column) if control.column else 0) is not None:
            differing = differing[~frame.iloc[differing, at].str.fullmatch(control.cells)]
    if len(differing) and replicates is None:
        patient, feature = frame.iloc[differing[-1], :2]
        raise InputError(
            t"{where} has several values for patient {patient!r} and feature {feature!r}: give "
            t"each sample its own ID, or pass {Option('replicates', 'mean')} or "
            t"{Option('replicates', 'first')}."
        )
    if len(differing):
        if replicates == "mean":
            means = pd.Series(cells).groupby(place).mean()
            values[means.index] = means
        count = counted(len(np.unique(patient_of[differing])), "patient")
        note("matched", where, f"{where}: took the {replicates} of the replicates of {count}.")
    described = _constant(frame, feature_of, f"{ANNOTATION}|{entry.annotations}|olink id|.+ id")
    names = frame.iloc[np.unique(feature_of, return_index=True)[1], 1].tolist()
    about = {name: own for name, own in about.items() if name not in described or len(names) == 1}
    text = text_frame([names, *described.values()], [frame.columns[1], *described])
    shape = len(features), len(patients)
    return Matrix(where, patients.tolist(), text, values.reshape(shape), "columns", about)


def _constant(frame: pd.DataFrame, codes: np.ndarray, headings: str) -> dict[str, list[str]]:
    """The columns with one value for each code, which therefore describe it."""
    first = np.unique(codes, return_index=True)[1]
    columns = {}
    for at, heading in enumerate(frame):
        if at > 1 and headings and pattern(headings).match(heading):
            own = pd.factorize(frame.iloc[:, at])[0]
            if (own == own[first][codes]).all():
                columns[heading] = frame.iloc[first, at].tolist()
    return columns

"""Each layer's samples, named as the sheet names its patients."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from ..errors import InputError, Option, examples
from ..words import counted
from ._guards import quietly
from ._layout import pattern
from ._record import note
from ._spellings import NONE, SEVERAL, barcode, is_file_name, loosely, match, stem, tissue
from ._tables import as_text

_ID_HEADING = re.compile(r"(?i)id\b|id[A-Z_]|_id|name|barcode|sample|patient|run|file|accession")
_CHIP = "sentrix (id|barcode)( a)?|slide|chip( id)?"
_PLACE_ON_CHIP = "sentrix position( a)?|array|position"
_TISSUES = {"tumour": "0", "tumor": "0", "normal": "1"}


class Link(NamedTuple):
    """For each sample its row in a sheet, and the two spellings that it was found by."""

    rows: np.ndarray
    own: Sequence[str]
    known: Sequence[str]
    column: str = ""


def id_columns(frame: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    """The columns that could hold IDs, as text. An Illumina array's takes two."""
    text = {}
    for name, column in frame.items():
        if column.dtype.kind == "b" or (column.dtype.kind == "f" and not _ID_HEADING.search(name)):
            continue
        text[name] = cells = [as_text(cell) for cell in column]
        filled = [cell for cell in cells if cell not in ("", "NA")]
        # Ages and counts match numeric IDs by chance.
        numbers = all(re.fullmatch(r"[-\d.,]+", cell) for cell in filled)
        if 4 * len(set(filled)) > len(filled) and (not numbers or _ID_HEADING.search(name)):
            yield name, cells
    chip, place = ([h for h in text if pattern(p).match(h)] for p in (_CHIP, _PLACE_ON_CHIP))
    if chip and place:
        pairs = zip(text[chip[0]], text[place[0]], strict=True)
        yield f"{chip[0]} and {place[0]}", [f"{a}_{b}" for a, b in pairs]


def link(
    where: str,
    spellings: Sequence[Sequence[str]],
    about: pd.DataFrame,
    sheet: pd.DataFrame,
    column: str | None = None,
) -> Link:
    """Find samples in a sheet by their IDs, or by what both say of them, if that finds more."""
    ids = sheet.index.tolist()
    if column is not None:
        if column not in sheet:
            raise InputError(
                t"The sample sheet has no column {column!r} besides its IDs: give {Option('ids')} "
                t"one of {examples(sheet.columns, 12)}."
            )
        ids = [as_text(cell) for cell in sheet[column]]

    def found(link: Link) -> int:
        return int((link.rows != NONE).sum())

    best = Link(match(spellings[0], ids), spellings[0], ids, column or "")
    for own in spellings[1:]:
        if found(best) < len(own):
            best = max(best, Link(match(own, ids), own, ids, column or ""), key=found)
    enough = min(len(spellings[0]), len(sheet)) / 2
    if found(best) >= enough or column is not None:
        return best
    theirs = [("", ids), *id_columns(sheet)]
    links = [
        Link(match(own, known), own, known, name)
        for own in (*spellings, *(cells for _, cells in id_columns(about)))
        for name, known in theirs
    ]
    links = [own for own in links if found(own) >= enough]
    if not links:
        return best
    most = max(int((own.rows >= 0).sum()) for own in links)
    best, *rivals = [own for own in links if (own.rows >= 0).sum() == most]
    for rival in rivals:
        if not np.array_equal(rival.rows, best.rows) and most:
            raise InputError(
                t"The IDs of {where} are in the sample sheet's columns {best.column!r} and "
                t"{rival.column!r}, on different rows: say which is its own with {Option('ids')}."
            )
    return best


@dataclass
class Matcher:
    """Renames the layers' samples one layer after another, and remembers who became whom."""

    sample_type: Sequence[str] = ()
    replicates: str | None = None

    def __post_init__(self) -> None:
        self.codes = tuple(_TISSUES.get(own.lower()) or own.zfill(2) for own in self.sample_type)
        if bad := [code for code in self.codes if not re.fullmatch(r"\d\d?", code)]:
            raise InputError(
                t"{Option('sample_type')} takes 'tumour', 'normal' or TCGA's codes such as '01', "
                t"not {examples(bad)}."
            )
        self.merged: dict[str, tuple[str, str]] = {}
        """By patient: a sample whose tissue the patient's ID does not show, and its file."""

    def wanted(self, ids: Sequence[str]) -> np.ndarray:
        """Which IDs are of the chosen sample types, or do not say."""
        kinds = map(_sample_type, ids)
        return np.array([not kind or kind.startswith(self.codes) for kind in kinds], bool)

    def renamed(
        self,
        where: str,
        layer: AnnData,
        headings: Sequence[str],
        sheet: pd.DataFrame,
        sheet_name: str | None,
        column: str | None,
    ) -> AnnData:
        """The layer under the IDs of `sheet`. If that has no name, it is of the layers so far."""
        spellings = [own for own in (layer.obs_names.tolist(), list(headings)) if own]
        if self.codes:
            kept, of_type = self.wanted(spellings[0]), self.wanted(sheet.index)
            if not of_type.all():  # Only the sheet may tell, as of files named by a UUID.
                rows = link(where, spellings, layer.obs, sheet, column).rows
                kept &= (rows < 0) | of_type[np.maximum(rows, 0)]
            layer, sheet = _of_type(where, layer, kept), sheet[of_type]
            spellings = [np.array(own, object)[kept].tolist() for own in spellings]
        own = spellings[0]
        found = link(where, spellings, layer.obs, sheet, column)
        self._check_unambiguous(where, found, sheet_name or "the other layers")
        ids = [
            sheet.index[row] if row >= 0 else _tidied(name)
            for name, row in zip(own, found.rows, strict=True)
        ]
        if len({*ids}) < len({*own}) and not (found.rows >= 0).any():
            ids = own  # Only their folders tell these files apart.
        if sheet_name:
            _check_shared(where, layer, ids, sheet_name, sheet.index)
        changed = [at for at, name in enumerate(own) if name != ids[at]]
        # Where the sheet itself lists a sample, it has said whose that is.
        told = {at for at in changed if found.column and _sample_type(found.known[found.rows[at]])}
        self._check_tissues(where, [(own[at], ids[at]) for at in changed if at not in told])
        if changed:
            at = changed[0]
            through = f", through the column {found.column!r}" if found.column else ""
            text = f"{counted(len(changed), 'ID')} respelled{through}: {own[at]!r} is {ids[at]!r}"
            note("matched", where, f"{where}: {text}.")
            with quietly():
                layer.obs_names = ids
        return self._one_each(where, layer, own)

    def _check_unambiguous(self, where: str, found: Link, sheet: str) -> None:
        if len(several := np.flatnonzero(found.rows == SEVERAL)):
            name = found.own[several[0]]
            twins = [known for known in found.known if match([name], [known])[0] == 0]
            way_out = Option("sample_type" if barcode(stem(name)) else "ids")
            raise InputError(
                t"{where} has the sample {name!r}, which could be any of {examples(twins)} in "
                t"{sheet}: spell the IDs the same way in both, or choose with {way_out}."
            )

    def _check_tissues(self, where: str, pairs: list[tuple[str, str]]) -> None:
        """Refuse to give a patient's one row to a tumour here and to a normal sample there."""
        for sample, patient in pairs:
            if not (kind := _sample_type(sample)) or _sample_type(patient):
                continue
            first = next(iter(self.merged.values()), (sample, where))
            other, place = self.merged.setdefault(patient, (sample, where))
            if _sample_type(other) == kind:
                if self.codes or tissue(first[0]) == tissue(sample):
                    continue
                other, place = first
            raise InputError(
                t"{other!r} in {place} and {sample!r} in {where} are of different tissues, which "
                t"the sheet's IDs do not tell apart: keep one with {Option('sample_type', '01')} "
                t"(primary tumours), 'tumour' or 'normal', or give the sheet a row for each sample."
            )

    def _one_each(self, where: str, layer: AnnData, own: list[str]) -> AnnData:
        ids = layer.obs_names
        if ids.is_unique:
            return layer
        if self.replicates is None:
            repeated = ids[ids.duplicated()].unique()
            samples = dict.fromkeys(np.array(own, object)[ids == repeated[0]])
            spelled = f" (as {examples(samples)})" if len(samples) > 1 else ""
            raise InputError(
                t"{where} repeats the patient ID {examples(repeated)}{spelled}: give each sample "
                t"its own ID and name the patient in a group column, or pass "
                t"{Option('replicates', 'mean')} or {Option('replicates', 'first')}."
            )
        with quietly():
            kept = layer[~ids.duplicated()].copy()
        repeated = ids[ids.duplicated()].unique()
        if self.replicates == "mean":
            kept.X = (kept.X.toarray() if sparse.issparse(kept.X) else kept.X).astype(float)
            for patient in repeated:
                rows = layer.X[ids == patient]
                mean = pd.DataFrame(rows.toarray() if sparse.issparse(rows) else rows).mean()
                kept.X[kept.obs_names.get_loc(patient)] = mean
        count = f"{counted(len(repeated), 'patient')} ({examples(repeated)})"
        note("matched", where, f"{where}: took the {self.replicates} of the replicates of {count}.")
        return kept


def _of_type(where: str, layer: AnnData, kept: np.ndarray) -> AnnData:
    if kept.all():
        return layer
    if not kept.any():
        raise InputError(t"{where} has no sample of that {Option('sample_type')}.")
    count = counted(int((~kept).sum()), "sample")
    note("chosen", where, f"{where}: left out {count} of other types.")
    with quietly():
        return layer[kept].copy()


def _sample_type(name: str) -> str:
    """TCGA's code for a sample's tissue, also where the ID says it in words."""
    code = barcode(stem(name))
    return code.sample_type if code else {"tumour": "01", "normal": "11", "": ""}[tissue(name)]


def _tidied(name: str) -> str:
    return stem(name) if is_file_name(name) or name.endswith("_profile") else name


def _check_shared(where: str, layer: AnnData, ids: list[str], sheet: str, known: pd.Index) -> None:
    """Refuse a layer whose IDs are not spelled as the sample sheet's are."""
    own = pd.Index(ids)
    if not own.isin(known).any():
        raise InputError(
            t"{where} shares no patient ID with {sheet}, which has {examples(known)}, against "
            t"{examples(layer.obs_names)} (and, the other way round, {examples(layer.var_names)}): "
            t"spell the IDs the same way in both, add a column of this layer's IDs to the sheet "
            t"({Option('ids')} names it), or leave the layer out with {Option('skip')}."
        )
    absent = {loosely(patient): patient for patient in known.difference(own)}
    for patient in own.difference(known):
        if (twin := absent.get(loosely(patient))) is not None:
            raise InputError(
                f"{where} has the patient {patient!r} where {sheet} has {twin!r}: spell the ID "
                "the same way in both, or more distinctly if they are two patients."
            )


def known_so_far(layers: Mapping[str, AnnData]) -> pd.DataFrame:
    """In place of a sheet: the patients of these layers, and what the layers say of them."""
    with quietly():
        frame = pd.concat([pd.DataFrame(), *(layer.obs for layer in layers.values())])
    return frame[~frame.index.duplicated()]

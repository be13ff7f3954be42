"""Layers and sheets that have been read, as one MuData."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..errors import InputError, Option, examples
from ..limits import check_shape
from ..words import counted
from ._guards import quietly
from ._ids import Matcher, known_so_far, link
from ._layers import Part, as_anndata
from ._matrix import Matrix
from ._orient import orient
from ._record import note
from ._select import Classes, choose_patients
from ._sheet import Sheet
from .join import all_patients, extended, join


@dataclass
class Choices:
    """What the user has said about the data. :func:`omicweft.read` describes each."""

    features: Mapping[str, Sequence[str]] = field(default_factory=dict)
    patients_in: str = "auto"
    decimal: str | None = None
    where: Sequence[str] = ()
    classes: Mapping[str, Classes] = field(default_factory=dict)
    ids: Mapping[str, str] = field(default_factory=dict)
    sample_type: Sequence[str] = ()
    replicates: str | None = None


def assemble(
    parts: Mapping[str, Part],
    sheets: Sequence[Sheet],
    choices: Choices,
    stored_obs: pd.DataFrame | None = None,
) -> MuData:
    """Join the layers with the first sheet, and add the other sheets' columns."""
    sheet = sheets[0] if sheets else None
    layers = _matched_layers(parts, sheet, choices, keep_ids=stored_obs is not None and not sheet)
    patients = all_patients(layers)
    if sheet:
        obs = sheet.typed(patients, choices.decimal)
    else:
        obs = pd.DataFrame() if stored_obs is None else stored_obs[stored_obs.index.isin(patients)]
    for other in sheets[1:]:
        obs = _with_columns(obs, other, choices.decimal)
    mdata = join(layers, obs)
    if choices.where or choices.classes:
        obs = choose_patients(mdata.obs, choices.where, choices.classes)
        mdata = join(_of_patients(layers, obs.index), obs)
    if not sheet:
        return mdata
    where, listed = sheet.where, sheet.frame.index
    if len(unlisted := mdata.obs_names.difference(listed, sort=False)):
        text = f"{where} has no row for {examples(unlisted)}: kept, without a label."
        note("note", where, text, loud=True)
    if len(absent := listed.difference(patients, sort=False)):
        text = f"{where} lists {examples(absent)}, but no layer does: left out."
        note("left out", where, text, loud=True)
        mdata.uns["patients_without_layers"] = np.array(absent, dtype=object)
    return mdata


def _matched_layers(
    parts: Mapping[str, Part], sheet: Sheet | None, choices: Choices, *, keep_ids: bool
) -> dict[str, AnnData]:
    """The layers with patients in rows, whose IDs are unique and spelled as the sheet's are."""
    matrices = {name: p.content for name, p in parts.items() if isinstance(p.content, Matrix)}
    ready = {name: p.content for name, p in parts.items() if isinstance(p.content, AnnData)}
    frame = sheet.frame if sheet else known_so_far(ready)
    orient(matrices, frame, choices.features, choices.patients_in)
    if choices.ids and not sheet:
        raise InputError(t"{Option('ids')} names a column of the sample sheet, but there is none.")
    matcher = Matcher(choices.sample_type, choices.replicates)
    layers: dict[str, AnnData] = {}
    # Without a sheet, a layer that describes its patients gives the others their IDs.
    for name in sorted(parts, key=lambda name: not (name in matrices and matrices[name].about)):
        part = parts[name]
        layer = as_anndata(name, part, choices.decimal)
        check_shape(part.where, *layer.shape)
        headings = matrices[name].spellings if name in matrices else []
        if not sheet:
            frame = layer.obs.iloc[:, :0] if keep_ids and name in ready else known_so_far(layers)
            frame = frame[~frame.index.duplicated()]
        layers[name] = matcher.renamed(
            part.where,
            layer,
            headings,
            frame,
            sheet.where if sheet else None,
            choices.ids.get(name),
        )
    return {name: layers[name] for name in parts}


def _with_columns(obs: pd.DataFrame, sheet: Sheet, decimal: str | None) -> pd.DataFrame:
    """Add a further sheet's columns. A row of it may hold for several samples."""
    found = link(sheet.where, [obs.index.tolist()], obs, sheet.frame)
    if not (rows := found.rows).max(initial=-1) >= 0:
        text = f"{sheet.where} shares no ID with the sample sheet, so it was passed over."
        note("passed over", sheet.where, text, loud=True)
        return obs
    keys = pd.Index(np.where(rows >= 0, sheet.frame.index.to_numpy(object)[rows], ""))
    columns = extended(sheet.typed(keys, decimal), keys).set_axis(obs.index)
    if repeated := [name for name in columns if name in obs]:
        text = f"left out {examples(repeated)}, which the sample sheet has too"
        note("left out", sheet.where, f"{sheet.where}: {text}.")
    count = counted(int((rows >= 0).sum()), "patient")
    note("read", sheet.where, f"{sheet.where} adds its columns to the sample sheet, for {count}.")
    return pd.concat([obs, columns.drop(columns=repeated)], axis=1)


def _of_patients(layers: Mapping[str, AnnData], patients: pd.Index) -> dict[str, AnnData]:
    chosen = {}
    for name, layer in layers.items():
        if not (kept := layer.obs_names.isin(patients)).any():
            text = f"None of the chosen patients has the layer {name!r}, so it was left out."
            note("chosen", "", text, loud=True)
            continue
        with quietly():
            chosen[name] = layer if kept.all() else layer[kept].copy()
    return chosen

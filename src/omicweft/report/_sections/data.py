"""The layers, and what was made of them."""

from collections.abc import Iterator
from functools import partial

from ... import pl
from ...data.cohort import modalities
from .._analysis import Analysis
from .._blocks import Block, Plot, Table
from .._tasks import Task
from .base import Section

_HEADS = {"usable": "Features that pass the filters", "taken as": "Kind of values"}
_APART = "It was built apart from the model, and takes no part in the scores."


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    if analysis.is_validation:
        return
    data, overview = analysis.data, analysis.overview
    cells = overview.set_index(["layer", "taken as"]).map("{:,}".format).reset_index()
    yield Table(
        "layers",
        "The layers",
        "Each fit filtered and transformed them on its own training patients, as the Methods say. "
        "This is where those steps lead for all training patients together.",
        cells.rename(columns=lambda name: _HEADS.get(name, name.capitalize())),
        2,
        data=overview,
    )
    if (overview["patients"] < data.n_obs).any():
        caption = "Dark where a patient has the layer."
        yield Plot("layer_presence", "Who has which layer", caption, pl.layer_presence)
    layers = modalities(data).values()
    if {"snf", "psn"} & set(data.obsp):
        # Marked features may have been chosen by the outcome, which then shows even in noise.
        marked = any("mask_var" in mod.uns.get("psn", {}).get("params", {}) for mod in layers)
        color = task.network_color if task.network_color in data.obs and not marked else None
        yield Plot(
            "patient_network",
            "Patients who resemble each other",
            f"The patient network. {_APART}{task.network_note if color else ''}",
            partial(pl.patient_network, color=color),
        )
    if any("fit_table" in mod.uns.get("coexpression", {}) for mod in layers):
        yield Plot(
            "scale_free_fit",
            "Scale-free fit",
            f"The choice of power for each layer's co-expression network. {_APART}",
            pl.scale_free_fit,
        )


SECTION = Section("The data", blocks, folded=True)

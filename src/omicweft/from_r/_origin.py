"""What R needs to treat new patients as it did the training ones. Models keep it in their files.

``assays`` names each layer's assay, ``terms`` lists the columns that a formula computed, and
``levels`` has the levels of a target that is a factor, unused ones too, in their order.
"""

import json
from typing import Any

import pandas as pd
from mudata import MuData

KEY = "r_origin"


def read(text: object) -> dict[str, Any]:
    return json.loads(text) if isinstance(text, str) and text else {}


def note(data: MuData, **entries: Any) -> None:
    if entries := {name: entry for name, entry in entries.items() if entry}:
        data.uns[KEY] = json.dumps(read(data.uns.get(KEY)) | entries)


def note_levels(data: MuData, target: object) -> None:
    column = data.obs.get(target) if isinstance(target, str) else None
    if column is not None and isinstance(column.dtype, pd.CategoricalDtype):
        names = column.cat.categories.tolist()
        note(data, levels={"target": target, "names": names, "ordered": column.cat.ordered})


def labels(origin: dict[str, Any], task: str, target: str, classes: Any) -> pd.Series:
    """The type for R to give predictions: the target's factor, or else the classes."""
    levels = origin.get("levels", {})
    if task == "classification" and levels.get("target") == target:
        return pd.Series(pd.Categorical([], levels["names"], levels["ordered"]))
    return pd.Series(classes)

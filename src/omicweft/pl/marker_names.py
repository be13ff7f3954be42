"""What plots of markers share."""

import pandas as pd

from .. import get
from ..get.records import Data, remembered

CUTOFF = 0.3


def clear_links(correlations: pd.DataFrame, cutoff: float = CUTOFF) -> pd.DataFrame:
    """The rows of `get.marker_correlations` that are worth drawing."""
    return correlations[(correlations["correlation"].abs() >= cutoff) & (correlations["q"] < 0.05)]


def shown_names(markers: pd.DataFrame) -> pd.Series:
    """Each marker's gene symbol; or its own name, if it has none or is a microRNA."""
    names, symbols = markers["feature"], markers["symbol"]
    return symbols.where((symbols != "") & ~symbols.str.startswith("MIR"), names)


@remembered
def by_marker(data: Data, key: str) -> pd.DataFrame:
    """By layer and feature: the ``name`` to show, and what it is ``higher_in``."""
    markers = get.biomarkers(data, key).drop_duplicates(["layer", "feature"])
    return markers.assign(name=shown_names(markers)).set_index(["layer", "feature"])
